"""The pages over HTTP: who sees what, cookies, refusals and users' text."""

import re
from html import unescape
from itertools import product
from urllib.parse import urlencode

import pytest
from fastapi.routing import iter_route_contexts

from astragal.ledger import verify
from astragal.server import links
from astragal.server.access import cookie_name
from astragal.server.app import create_app
from astragal.tables.loading import collect
from tests.server.table import ok, seated
from tests.servers import client_of

pytestmark = pytest.mark.slow

THREAD = "/campaigns/moria"
OURS = {"Sec-Fetch-Site": "same-origin"}
SCRIPT = {"Accept": "application/json"}
HOSTILE = "<img src=x>\"'&"
ROUTES = {
    f"{method} {route.path}"
    for route in iter_route_contexts(create_app().routes)
    for method in route.methods or ()
    if route.endpoint.__module__.startswith("astragal.server.pages") and route.name != "transcript"
}
# Each hidden thing has a word and a number of its own, and these may see it.
SECRETS = {
    ("sneaking", "771000"): {"Ann", "Bo"},
    ("whispering", "772000"): {"Bo", "Cy"},
    ("plotting", "773000"): {"Bo", "Cy"},
    ("listening", "774000"): {"Ann"},
    ("Dooms", "775000"): {"Ann"},
    ("hiding", "776000"): {"Ann", "Cy"},
}


@pytest.fixture
def table(tmp_path, database_url):
    with seated(tmp_path, database_url) as table:
        yield table


def as_browser(table, name):
    cookie = f"{cookie_name('moria')}={table.tokens[name]}" if name else ""
    return OURS | {"Cookie": cookie}


def get(table, name, path):
    return table[None].get(path, headers=as_browser(table, name))


def post(table, name, path, **body):
    return table[None].post(path, json=body, headers=as_browser(table, name) | SCRIPT)


def test_the_addresses_are_pinned_and_kept_out_of_the_api_document(table):
    assert {route.split()[1] for route in ROUTES if "/parts/" not in route} == {
        *("/", "/join", "/tables", "/verifier", "/verifier.html", "/static/{name}"),
        *("/host", "/workbench"),
        *(f"/campaigns/{{name}}{rest}" for rest in ("", "/posts/{id}", "/records", "/sign-out")),
        *(f"/campaigns/{{name}}/{rest}" for rest in ("players", "sheets", "statistics", "tables")),
        *(f"/campaigns/{{name}}/rolls/{{number}}/{{given}}{rest}" for rest in ("", "/download")),
    }
    assert not {route.split()[1] for route in ROUTES} & set(table.app.openapi()["paths"])


def test_no_page_shows_what_is_hidden_from_a_role(table):
    moria = table.moria
    moria.roll("d6+771000", player="Bo", label="sneaking", secret=True)
    moria.roll("d6+772000", player="Bo", label="whispering", to=["Cy"])
    message = moria.save_post("pm", "plotting [dice]d6+773000[/dice]", player="Bo", to=["Cy"])
    quote = "[quote][dice]d6 " + re.search(r"@\S+?(?=\[)", message.source)[0] + "[/dice][/quote]"
    moria.save_post("open", quote, player="Di")
    moria.roll("d6+774000", player="Bo", label="listening", blind=True)
    moria.load_tables(collect({"Dooms": "- Wyrm 775000\n- Lich 775000"}, "Dooms"))
    moria.draw("Dooms", player="Ann", secret=True)
    moria.set_sheet("hiding = d6 + 776000", player="Cy")
    moria.void(1)
    for name in [*table.tokens, None]:
        seen = ""
        for route, number, id in product(sorted(ROUTES), range(1, 6), ("pm", "open")):
            if (number > 1 and "{number}" not in route) or (id == "open" and "{id}" not in route):
                continue
            given = links.receipt(moria, number).rpartition("/")[2]
            filled = route.format(name="moria", number=number, id=id, given=given, revision=1)
            method, path = filled.split()
            path += "?table=dooms" * (id == "pm" and path.endswith("moria/tables"))
            body = {"source": quote} if method == "POST" else None
            answer = table[None].request(method, path, json=body, headers=as_browser(table, name))
            assert answer.status_code < 500
            seen += answer.text
        for words, readers in SECRETS.items():
            found = [bool(re.search(rf"\b{word}\b", seen)) for word in words]
            assert found == [name in readers] * 2, (name, words)


def counts_a_d37(table, name):
    """As a whole word, since an id in hex may hold those characters."""
    return bool(re.search(r"\bd37\b", get(table, name, f"{THREAD}/statistics").text))


def test_statistics_and_recipients_tell_nothing_of_what_is_hidden(table):
    table.moria.roll("d37", player="Bo", secret=True)
    table.moria.save_post("pm", "Hush.", player="Bo", to=["Nazgul"])
    for name in "Ann", "Bo", "Cy":
        assert counts_a_d37(table, name) == (name != "Cy")
        pages = "".join(
            get(table, name, THREAD + rest).text for rest in ("", "/records", "/players")
        )
        assert ("Nazgul" in pages) == (name == "Bo")


def test_a_campaigns_pages_need_its_own_invitation(table):
    table.moria.save_post("open", "[dice]d6[/dice]", player="Bo")
    table.moria.draw("Cards", player="Bo", deck=True)
    table.moria.shuffle("Cards")
    for route in ROUTES:
        if route.startswith("GET /campaigns") and "{given}" not in route:
            number = table.ledger.campaign("moria").size - 2 if "notices" in route else 1
            path = route.split()[1].format(name="moria", number=number, id="open", revision=1)
            expected = {"Ann": 200, None: 401, "revoked": 401, "stranger": 403}
            expected["Cy"] = 403 if path.endswith(("seat", "webhook")) else 200
            path += "?player=Bo"
            assert {name: get(table, name, path).status_code for name in expected} == expected


def test_a_receipt_needs_only_its_address(table):
    table.moria.roll("d6", player="Bo")
    table.moria.roll("d6", player="Bo")
    address = links.receipt(table.moria, 1)
    shown = re.search(r"(?s)<textarea[^>]*>(.*)</textarea>", get(table, None, address).text)[1]
    kept = get(table, None, f"{address}/download")
    assert unescape(shown) == kept.text and verify(kept.text).ok
    assert "attachment" in kept.headers["content-disposition"]
    guesses = address.replace("/1/", "/2/"), address.replace("moria", "mordor"), address[:-1]
    answers = [get(table, "Ann", guess) for guess in guesses]
    assert {(answer.status_code, answer.text) for answer in answers} == {(404, answers[0].text)}


@pytest.mark.parametrize("site", ["", "https://dice.example"])
def test_an_invitation_becomes_a_guarded_cookie(table, monkeypatch, site):
    monkeypatch.setenv("ASTRAGAL_URL", site)
    joined = post(table, None, "/join", token=table.tokens["Bo"], key=table.moria.key)
    assert ok(joined)["url"] == THREAD
    flags = set(joined.headers["set-cookie"].lower().split("; "))
    assert {"httponly", "samesite=lax", "path=/"} <= flags and ("secure" in flags) == bool(site)
    assert table.tokens["Bo"] not in get(table, "Bo", THREAD).text + get(table, "Bo", "/").text
    assert "Max-Age=0" in post(table, "Bo", f"{THREAD}/sign-out").headers["set-cookie"]


def test_a_bad_invitation_sets_no_cookie(table):
    for name, invitation, status in [
        (None, {"token": table.tokens["revoked"]}, 401),
        (None, {"token": table.tokens["Bo"], "key": "0" * 64}, 403),
        ("Ann", {"token": table.tokens["Bo"]}, 409),
    ]:
        answer = post(table, name, "/join", **invitation)
        assert (answer.status_code, answer.headers.get("set-cookie")) == (status, None)
    ok(post(table, "Ann", "/join", token=table.tokens["Bo"], replace=True))


@pytest.mark.parametrize(
    "headers",
    [{}, {"Origin": "https://other.example"}, {"Origin": "null"}]
    + [{"Sec-Fetch-Site": site} for site in ("cross-site", "same-site")],
)
def test_another_site_is_refused(table, headers):
    headers = headers | {"Cookie": as_browser(table, "Bo")["Cookie"]}
    for path in "/join", f"{THREAD}/sign-out", f"{THREAD}/parts/posts/new/preview":
        body = {"token": table.tokens["Bo"]} if path == "/join" else {"source": "Hi."}
        answer = table[None].post(path, json=body, headers=headers)
        assert (answer.status_code, answer.headers.get("set-cookie")) == (403, None)
        assert table[None].post(path, json=body, headers=as_browser(table, "Bo")).is_success


def test_errors_are_pages_for_people_and_json_for_programs(table):
    person = {"Accept": "text/html"}
    for path, headers, status, kind in [
        (THREAD, {}, 401, "text/html"),
        ("/?view=sideways", {}, 422, "text/html"),
        ("/nowhere", person, 404, "text/html"),
        ("/static/verifier.html", {}, 404, "text/html"),
        (THREAD, SCRIPT, 401, "application/json"),
        (f"/api/v1{THREAD}", person, 401, "application/json"),
    ]:
        answer = table[None].get(path, headers=headers)
        assert (answer.status_code, answer.headers["content-type"].split(";")[0]) == (status, kind)


def test_users_text_stays_text(table):
    campaign = table.ledger.create(HOSTILE)
    token, thread = campaign.invite(HOSTILE, role="gm"), links.thread(campaign)
    campaign.invite(f"{HOSTILE}2")
    campaign.roll('d{"<img>"} # <img>', player=HOSTILE, label=HOSTILE, to=[f"{HOSTILE}2"])
    campaign.roll("d6", player=HOSTILE)
    campaign.void(1, reason=HOSTILE)
    source = f"{HOSTILE}[quote={HOSTILE}]x[/quote][dice=<img>]d6[/dice][dice]<img>[/dice]"
    campaign.save_post("a", source, player=HOSTILE)
    sheet = {"dice": ['d{"<img>","b"}', "d6 # <img>"]}
    with client_of(table.url) as client:
        client.post("/join", json={"token": token}, headers=OURS)
        paths = (
            "/",
            thread,
            f"{thread}/records?label=<img>",
            f"{thread}/players",
            f"{thread}/records",
            f"{thread}/statistics",
        )
        pages = [client.get(path).text for path in (*paths, links.receipt(campaign, 1))]
        pages += [
            client.get("/", params=dict.fromkeys(("dice", "dialect", "variables"), HOSTILE)).text,
            client.get(f"{thread}/parts/posts/<img>").text,
            client.post(
                f"{thread}/parts/posts/a/preview", json={"source": source}, headers=OURS
            ).text,
            *(ok(client.post(f"/parts/{part}", json=sheet))["html"] for part in ("odds", "roll")),
        ]
        files = [{"name": "Table", "text": "<img>\n<img>2"}]
        drawn = ok(client.post("/parts/table", json={"files": files, "count": 1}))
    for html in *pages, drawn["odds"], drawn["draws"]:
        assert "&lt;img" in html and not re.search('<img(?! src="/static/)', html)


def test_previewing_an_edit_knows_its_stamps_and_rolls_nothing(table):
    saved = table.moria.save_post("a", "[dice=Hit]d20[/dice]", player="Bo").source

    def previewed(source, name="Bo", id="a"):
        html = post(table, name, f"{THREAD}/parts/posts/{id}/preview", source=source).text
        return re.findall(r"astragal-roll astragal-(\w+)", html), html

    statuses, html = previewed(f"{saved} And [dice]2d6[/dice]")
    assert statuses == ["genuine", "unrecorded"] and "2 to 12" in html and "marked" not in html
    assert previewed(saved.replace("]d20", "]d20+1"))[0] == ["altered"]
    assert previewed("Nothing.")[0] == ["removed"]
    assert previewed(f"[quote]{saved}[/quote]", "Cy", "new")[0] == ["quoted"]
    assert "only its author" in previewed(saved, "Cy")[1]
    assert len(list(table.moria.log())) == 1


def test_every_roll_of_a_post_links_to_its_receipt_and_its_heading_tells_its_fate(table):
    moria = table.moria
    saved = moria.save_post("a", "[dice]d4[/dice][dice]d6[/dice][dice]d8[/dice]", player="Bo")
    first, second, _ = (tag.source for tag in saved.tags)
    moria.save_post("a", f"[spoiler]{first}{second.replace('d6 ', 'd7 ')}[/spoiler]", player="Bo")
    moria.void(1, reason="Out of turn")
    html = get(table, "Cy", f"{THREAD}/parts/posts/a").text
    receipts = [links.receipt(moria, number) for number in (1, 2, 3)]
    assert re.findall(r'href="([^"]+)"', html) == [f"{THREAD}/posts/a", *receipts]
    assert re.findall(r'class="mark (\w+)', html) == ["altered", "removed", "void"]
    assert "Out of turn" in get(table, None, links.receipt(moria, 1)).text


def test_the_verifier_is_served_to_use_and_to_keep(table):
    used, kept = table[None].get("/verifier"), table[None].get("/verifier.html")
    assert used.text == kept.text and "attachment" in kept.headers["content-disposition"]
    policy = used.headers["content-security-policy"]
    assert "script-src 'sha256-" in policy and "unsafe" not in policy and "'self'" not in policy


def test_a_file_that_has_not_changed_is_not_sent_again(table):
    tag = table[None].get("/static/base.css").headers["etag"]
    for name, status in ("base.css", 304), ("dice.css", 200):
        answer = table[None].get(f"/static/{name}", headers={"If-None-Match": tag})
        assert answer.status_code == status


def test_a_players_own_statistics_leave_out_their_blind_rolls(table):
    table.moria.roll("d37", player="Bo", blind=True)
    shown = {name: counts_a_d37(table, name) for name in ("Ann", "Bo")}
    assert shown == {"Ann": True, "Bo": False}


def test_a_public_draw_shows_one_row_of_a_hidden_table(table):
    table.moria.load_tables(collect({"Dooms": "- A wyrm\n- A lich"}, "Dooms"))
    (drawn,) = table.moria.draw("Dooms", player="Ann").draws
    other, receipt = "lich" if "wyrm" in drawn else "wyrm", links.receipt(table.moria, 1)
    for path in THREAD, f"{THREAD}/records", receipt, f"{receipt}/download":
        assert drawn in (seen := get(table, "Bo", path).text) and other not in seen
    shared, _, own = get(table, "Ann", receipt).text.partition("Your own receipt")
    assert other in own and other not in shared + get(table, "Ann", f"{receipt}/download").text


def test_sheets_tables_and_characters_stay_text(table):
    moria = table.moria
    moria.set_sheet(f"a = d4 # </textarea>{HOSTILE}")
    moria.set_sheet(f"b = d4 # {HOSTILE}", player="Bo")
    moria.load_tables(
        collect({"t.csv": "d2,<img>&\n1,<img src=x>\n2,<img src=y>"}, ""), public=True, deck=True
    )
    (name,) = (one.name for one in moria.table_infos() if not one.packaged)
    moria.draw(name, player="Bo", character=HOSTILE)
    moria.shuffle(name)
    moria.draw(name, player="Bo", count=2, secret=True)
    moria.show_cards(["2.1"], player="Bo")
    for who, path in product(
        ("Ann", "Bo"), ("", "/sheets", f"/tables?{urlencode({'table': name})}")
    ):
        answer = get(table, who, THREAD + path)
        assert answer.status_code == 200 and answer.text.count("<img") == 1  # the site's own


def test_a_sheet_is_checked_for_its_faults_and_its_slips(table):
    def check(text):
        return ok(post(table, "Bo", f"{THREAD}/parts/sheet-check", text=text, shared=False))

    table.moria.set_sheet("dex = 3")
    assert check("a = d4\n\nb = d20 +\n  $")["at"] == len("a = d4\n\nb = d20 +\n  ")
    assert check("a = d20 + dex + dx") == {"warnings": ['a: No line gives "dx".']}


def test_a_removed_post_says_who_removed_it(table):
    table.moria.save_post("a", "Rude [roll]d1+770000[/roll]", player="Bo", character="Irsa")
    assert ">Remove<" not in (seen := get(table, "Cy", THREAD).text) and "Irsa" in seen
    assert ">Remove<" in get(table, "Ann", THREAD).text
    ok(table["Ann"].delete("/api/v1/campaigns/moria/posts/a"))
    seen = get(table, "Cy", THREAD).text
    assert "Rude" not in seen and "770001" in seen and "Removed by Ann" in seen


def test_a_forums_markdown_post_is_shown_as_markdown(table):
    source = (
        f"> *Hush* {HOSTILE}\n\n[a](https://b.test) [roll]d6[/roll]\n\n```\n[roll]d4[/roll]\n```"
    )
    table.moria.save_post("a", source, player="Bo", markup="markdown")
    shown = get(table, "Cy", f"{THREAD}/parts/posts/a").text
    assert re.search(r"<blockquote>\s*<p><em>Hush</em> &lt;img", shown)
    assert re.findall(r'href="https://b.test"[^>]*>([^<]*)', shown) == ["https://b.test"]
    assert shown.count("astragal-genuine") == 1 and "<code>[roll]d4[/roll]" in shown


def test_the_sender_is_warned_of_a_mistyped_reader_until_they_are_invited(table):
    table.moria.save_post("a", "Hush.", player="Bo", to=["Cy", "Dy"])
    table.moria.roll("d6", player="Bo", to=["Cy", "Dy"])
    table.moria.rename("Cy", "Cyril")

    def warned_of(player):
        return re.findall(r'Nobody called "(\w+)"', unescape(get(table, player, THREAD).text))

    assert warned_of("Bo") == ["Dy", "Dy"] and warned_of("Cy") == []
    assert get(table, "Bo", THREAD).text.count("<bdi>Cyril, Dy</bdi>") == 2
    table.moria.invite("Dy")
    assert warned_of("Bo") == []
