"""What a cheating player or game master would try over HTTP."""

import json
import re
from html import unescape
from urllib.parse import unquote

import pytest

from astragal.ledger import verify
from astragal.server import links
from astragal.server.access import cookie_name
from astragal.tables.loading import collect
from tests.server.table import API, ok, refused, seated, without_tables

pytestmark = pytest.mark.slow

THREAD = "/campaigns/moria"
# Of very different lengths, and each draws from a table of its own.
CARDS = {"Zimp": "Zimp [[Short]]", "Zogre": f"Zogre {'x' * 900} [[Long]] [[Long]]"}
ASIDE = "Before. [private=Cy]Zmayor [roll=Zbite]d1+770000[/roll][/private] After."
OF_THE_ASIDE = re.compile(r"Zmayor|Zbite|\b77000[01]\b")


def asker(table, token):
    """Asks the API and the pages, as a browser with this token would."""
    headers = {"Cookie": f"{cookie_name('moria')}={token}", "Sec-Fetch-Site": "same-origin"}

    def ask(path, body=None, method=None, **more):
        method = method or ("POST" if body else "GET")
        answer = table[None].request(method, path, json=body, headers=headers | more)
        assert answer.status_code < 500
        return answer

    return ask


def all_that_can_be_read(table, token, posts=()):
    campaign, ask = table.ledger.campaign("moria"), asker(table, token)
    paths = [
        *(f"{API}/{rest}" for rest in ("rolls", "export", "hand", "tables", "events?after=0")),
        *(f"{API}/{rest}" for rest in ("posts", "transcript", "transcript?format=html")),
        *(f"{THREAD}{rest}" for rest in ("", "/records", "/statistics", "/tables", "/players")),
        *(f"{THREAD}/parts/{part}" for part in ("cards", "pinned", "deck-choices")),
    ]
    for number in range(1, campaign.rolls + 1):
        receipt = links.receipt(campaign, number)
        paths += [f"{API}/rolls/{number}", f"{API}/rolls/{number}/receipt", receipt]
        paths += [f"{receipt}/download", f"{THREAD}/parts/rolls/{number}"]
    for id in posts:
        paths += [f"{API}/posts/{id}{rest}" for rest in ("", "?revision=1", "?revision=2")]
        paths += [f"{THREAD}/parts/posts/{id}{rest}" for rest in ("", "/text", "/revisions/1")]
        paths += [f"{THREAD}/posts/{id}"]
    return {path: ask(path).text for path in paths}


def load_deck(moria):
    texts = {"Foes": "\n".join(f"- {row}" for row in CARDS.values())}
    texts |= {"Short": "- a", "Long": "- bbbbbbbb"}
    moria.load_tables(collect(texts, "these"), public=True, deck=True)


def test_nothing_that_an_onlooker_gets_depends_on_a_hidden_card(tmp_path):
    """Whichever card it is, every answer is the same, but for hashes, times and its place."""
    seen = {}
    for attempt in range(60):  # both cards come up but once in 2**59
        with seated(tmp_path / str(attempt)) as table:
            load_deck(table.moria)
            asked = {"table": "Foes", "secret": True, "for_player": "Bo"}
            card = ok(table["Ann"].post(f"{API}/draws", json=asked))["value"].split()[0]
            if card not in seen:
                seen[card] = onlookers_answers(table)
        if len(seen) == 2:
            break
    for one, other in zip(seen["Zimp"], seen["Zogre"], strict=True):
        assert one.split() == other.split()


def onlookers_answers(table):
    ask = asker(table, table.tokens["Cy"])
    found = list(all_that_can_be_read(table, table.tokens["Cy"]).values())
    found += [ask(f"{API}/tables/Foes").text, ask(f"{THREAD}/tables?table=Foes").text]
    found += [ask(f"{THREAD}/records?label={card}").text for card in CARDS]
    found += [ask(f"{API}/draws", {"table": "Foes", "count": 2}).text]
    found += [ask(f"{API}/rolls/1/reveal", method="POST").text]
    for action in "show", "discard":
        for guess in "1.1", "Zimp a", f"Zogre {'x' * 900} bbbbbbbb bbbbbbbb":
            found.append(ask(f"{API}/hand/{action}", {"cards": [guess]}).text)
    ok(table["Bo"].post(f"{API}/hand/discard", json={"cards": ["1.1"]}))
    found += all_that_can_be_read(table, table.tokens["Cy"]).values()
    return [without_chance(text.replace(table.url, "SITE")) for text in found]


def without_chance(text):
    text = re.sub(r"[0-9A-Za-z+/=]{43,}|[0-9a-f]{16,}", "HASH", unquote(unescape(text)))
    text = re.sub(r"(places\D{1,16})\d", r"\1N", text)
    return re.sub(r"\d{4}-\d\d-\d\d[T ][\d:]+", "TIME", text)


def test_a_blind_card_cannot_be_guessed_or_shown_by_its_holder(table):
    load_deck(table.moria)
    bo = table["Bo"]
    ok(bo.post(f"{API}/draws", json={"table": "Foes", "blind": True}))
    card = ok(table["Ann"].get(f"{API}/rolls/1"))["value"]
    for action in "show", "discard":
        refused(bo.post(f"{API}/hand/{action}", json={"cards": [card]}), 404)
    refused(bo.post(f"{API}/hand/show", json={"cards": ["1.1"]}), 403)
    assert [row["probability"] for row in ok(bo.get(f"{API}/tables/Foes"))["rows"]] == ["1/2"] * 2
    assert ok(bo.post(f"{API}/hand/discard", json={"cards": ["1.1"]}))["cards"][0]["text"] is None


def test_a_shuffle_in_play_is_not_opened_and_showing_one_card_shows_no_other(table):
    dealt = ok(table["Bo"].post(f"{API}/draws", json={"table": "Cards", "count": 2, "to": ["Bo"]}))
    shown, kept = dealt["value"]
    refused(table["Ann"].post(f"{API}/shuffles/open", json={"table": "Cards"}), 409)
    ok(table["Bo"].post(f"{API}/hand/show", json={"cards": [shown]}))
    for name in "Ann", "Cy":
        seen = all_that_can_be_read(table, table.tokens[name])
        without_the_deck = [
            text for path, text in seen.items() if not re.search("export|receipt|rolls/1/", path)
        ]
        assert shown in str(without_the_deck) and kept not in str(without_the_deck)
        for proof in seen[f"{API}/export"], seen[f"{API}/rolls/1/receipt"]:
            assert verify(proof)
            assert [card in without_tables(proof) for card in (shown, kept)] == [True, False]


def test_an_aside_is_in_nothing_that_others_can_read(table):
    saved = ok(table["Bo"].put(f"{API}/posts/a", json={"source": ASIDE}))
    assert not OF_THE_ASIDE.search(json.dumps(saved))  # a forum shows this answer to everyone
    source = ok(table["Bo"].get(f"{API}/posts/a"))["source"]
    ok(table["Bo"].put(f"{API}/posts/a", json={"source": f"{source} More."}))
    for name in "Ann", "Bo", "Cy", "Di", "forum":
        seen = all_that_can_be_read(table, table.tokens[name], ["a"])
        assert bool(OF_THE_ASIDE.search(str(seen))) == (name in ("Bo", "Cy")), name
        quotation = json.loads(seen[f"{THREAD}/parts/posts/a/text"])["quotation"]
        assert "Before." in quotation and not re.search("Zmayor|private|aside", quotation)


def test_the_size_of_an_answer_tells_nothing_of_an_aside(table):
    for id, aside in ("a", "[note=Cy]No[/note]"), ("b", f"[secret]{'Yes [b ' * 300}[/secret]"):
        ok(table["Bo"].put(f"{API}/posts/{id}", json={"source": f"Hm. {aside}"}))
    assert len({len(table["Di"].get(f"{API}/posts/{id}").text) for id in "ab"}) == 1


def test_an_aside_is_not_learned_by_quoting_its_stand_in_or_its_stamp(table):
    ok(table["Bo"].put(f"{API}/posts/a", json={"source": ASIDE}))
    stand_in = ok(table["Di"].get(f"{API}/posts/a"))["source"]
    stamp = f"@1-{table.moria.recorded(1).stamp_check}"  # the header gives it to anyone

    def answers(guess):
        tag = f"[roll=Guess]d1+{guess} {stamp}[/roll]"
        body = {"source": f"{stand_in} [quote]{stand_in}{tag}[/quote] {tag}"}
        refused(table["Di"].post(f"{API}/posts/a/preview", json=body), 403)
        refused(table["Di"].put(f"{API}/posts/a", json=body), 403)
        previewed = ok(table["Di"].post(f"{API}/posts/{guess}/preview", json=body))
        saved = ok(table["Di"].put(f"{API}/posts/{guess}", json=body))
        return (previewed["html"] + saved["html"]).replace(str(guess), "GUESS")

    assert answers(770000) == (wrong := answers(660000)) and not OF_THE_ASIDE.search(wrong)


@pytest.fixture
def as_bo(table):
    """The token of a link that the game master made, after Bo's seat had many secrets."""
    bo, cy = table["Bo"], table["Cy"]
    ok(bo.put(f"{API}/posts/a", json={"source": ASIDE}))
    ok(bo.put(f"{API}/posts/sent", json={"source": "Zsent [roll]d37[/roll]", "to": ["Cy"]}))
    ok(cy.put(f"{API}/posts/got", json={"source": "Zgot", "to": ["Bo"]}))
    ok(cy.put(f"{API}/posts/b", json={"source": "[note=Bo]Znote[/note]"}))
    roll = {"notation": "d37", "label": "Zlabel", "to": ["Cy"]}
    ok(bo.post(f"{API}/rolls", json=roll, headers={"Idempotency-Key": "k"}))
    table.card = ok(bo.post(f"{API}/draws", json={"table": "Cards", "to": ["Bo"]}))["value"]
    return ok(table["Ann"].post(f"{API}/invitations", json={"player": "Bo"}))["token"]


EARLIER = re.compile(rf"{OF_THE_ASIDE.pattern}|Zsent|Zgot|Znote|Zlabel|\bd37\b")


def test_a_link_from_a_game_master_reads_nothing_private_from_before_it(table, as_bo):
    second = ok(asker(table, as_bo)(f"{API}/links", method="POST"))["token"]
    for token in as_bo, second:
        seen = all_that_can_be_read(table, token, ["a", "b", "sent", "got"])
        assert [path for path, text in seen.items() if EARLIER.search(text)] == []
        assert table.card not in seen[f"{API}/hand"] + seen[THREAD] + seen[f"{API}/rolls"]
        assert table.card not in without_tables(seen[f"{API}/export"])
        assert not re.search("sent|got", seen[f"{API}/events?after=0"])
    rows = ok(asker(table, as_bo)(f"{API}/tables/Cards"))["rows"]
    assert {row["probability"] for row in rows} == {"1/52"}
    ok(table["Cy"].put(f"{API}/posts/later", json={"source": "Welcome back", "to": ["Bo"]}))
    assert ok(asker(table, as_bo)(f"{API}/posts/later"))["source"] == "Welcome back"


def test_nor_does_it_bring_anything_to_light(table, as_bo):
    ask = asker(table, as_bo)
    for number in 1, 2, 3, 4:
        refused(ask(f"{API}/rolls/{number}/reveal", method="POST"), 403)
    refused(ask(f"{API}/hand/show", {"cards": ["4.1"]}), 403)
    refused(ask(f"{API}/hand/show", {"cards": [table.card]}), 404)
    again = {"notation": "d37", "label": "Zlabel", "to": ["Cy"]}
    refused(ask(f"{API}/rolls", again, **{"Idempotency-Key": "k"}), 409)
    refused(ask(f"{API}/posts/sent", {"source": "Edited"}, "PUT"), 404)
    refused(ask(f"{API}/posts/sent", method="DELETE"), 404)


def test_nor_can_it_test_a_guess_at_an_aside_by_a_preview_or_an_edit(table):
    ok(table["Bo"].put(f"{API}/posts/open", json={"source": "Hi. [secret]Psst[/secret]"}))
    for id, sources in ("a", [ASIDE]), ("edited", [ASIDE, "It is gone."]):
        for source in sources:
            ok(table["Bo"].put(f"{API}/posts/{id}", json={"source": source}))
    invited = ok(table["Ann"].post(f"{API}/invitations", json={"player": "Bo"}))
    ask = asker(table, invited["token"])
    guesses = ASIDE, ASIDE.replace("mayor", "vicar"), "[roll=Zbite]d1+770000[/roll]"
    refusals = {
        refused(ask(f"{API}/posts/{id}{rest}", {"source": guess}, method), 403)
        for id in ("a", "edited")
        for guess in guesses
        for rest, method in (("/preview", "POST"), ("", "PUT"))
    }
    assert len(refusals) == 1
    ok(ask(f"{API}/posts/open", {"source": "Hello. [secret]Psst[/secret]"}, "PUT"))
    assert not OF_THE_ASIDE.search(json.dumps(ok(ask(f"{API}/posts/a", method="DELETE"))))


def test_a_game_masters_own_sheet_shows_its_working_to_game_masters_only(table):
    table.moria.set_sheet("zarmour = 771000\nhit(r) = r >= zarmour", player="Ann")
    made = table["Ann"].post(f"{API}/rolls", json={"notation": "d20 + 5 >= zarmour"})
    ok(table["Ann"].put(f"{API}/posts/a", json={"source": "[roll]hit(d20)[/roll]"}))
    assert ok(made)["value"] == 0 and not re.search(r"\b771000\b", made.text)
    for name in "Ann", "Bo":
        seen = all_that_can_be_read(table, table.tokens[name], ["a"])
        telling = {path for path, text in seen.items() if re.search(r"\b771000\b", text)}
        assert (THREAD in telling) if name == "Ann" else (telling == set()), (name, telling)
        assert not any(path.endswith("/download") for path in telling)
