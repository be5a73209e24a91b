"""The API as a forum or a bot uses it."""

import json
from base64 import b64decode
from hashlib import sha256
from itertools import islice

import pytest
from sqlalchemy import select

from astragal.ledger import verify
from astragal.ledger.proofs.checkpoints import in_invitation, open_checkpoint
from astragal.ledger.storage.schema import tokens
from tests.ledger.test_merkle import is_consistent_by_the_rfc
from tests.server.table import API, LIVE, events, ok, refused, seated
from tests.servers import client_of

ROLLS = f"{API}/rolls"


@pytest.fixture(scope="module")
def table(tmp_path_factory):
    with seated(tmp_path_factory.mktemp("home")) as table:
        yield table


def rolls_made(table):
    return ok(table["Bo"].get(API))["rolls"]


def test_open_routes_answer_as_the_commands_do(table, astragal_cli):
    asked = {"notation": "2d1+n", "variables": {"n": 3}, "dialect": None}
    for route in "roll", "odds":
        printed = astragal_cli(route, "2d1+n", "--var", "n=3", "--json").stdout
        assert ok(table[None].post(f"/api/v1/{route}", json=asked)) == json.loads(printed)
    post = "[dice]d20sh11[/dice]"
    printed = astragal_cli("post", "-", "--preview", "--json", input=post).stdout
    assert ok(table[None].post("/api/v1/preview", json={"source": post})) == json.loads(printed)


def test_an_anydice_program_is_answered_as_the_command_does(table, astragal_cli):
    def answer(program):
        return table[None].post("/api/v1/anydice", json={"program": program})

    program = 'output 2d2 named "two" output d{}'
    printed = astragal_cli("anydice", "-", "--json", input=program).stdout.splitlines()
    assert ok(answer(program)) == {"outputs": list(map(json.loads, printed))}
    assert "Line 2, column 8" in refused(answer("\noutput X"), 422)
    assert "20,000,000 steps" in refused(answer("loop N over {1..10^9} { }"), 422)
    assert "10 MB" in refused(answer("output 1000d6 output 1000d6"), 422)


@pytest.mark.parametrize("path", ["/api/v1/roll", "/api/v1/odds"])
def test_a_refusal_names_the_dialects_that_would_read_it(table, path):
    answer = table[None].post(path, json={"notation": "1d20 + @abilities.str.mod"})
    assert "foundry" in answer.json()["dialects"]


@pytest.mark.parametrize("path", ["/api/v1/roll", "/api/v1/odds", ROLLS])
def test_bad_notation_is_refused_with_its_place_and_remedies(table, path):
    before, answer = rolls_made(table), table["Bo"].post(path, json={"notation": "8d10>=7"})
    refused(answer, 422)
    assert answer.json()["position"] == 4
    assert list(answer.json()["suggestions"]) == ["8d10cs>=7", "(8d10)>=7"]
    assert rolls_made(table) == before


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ("{", "must be JSON"),
        ("[]", "body"),
        ("{}", "notation"),
        ('{"notation": "d6", "secert": true}', "secert"),
        ('{"notation": "d6", "secret": "no"}', "secret"),
        ('{"notation": "d6", "seed": 1}', "seed"),
        ('{"notation": "d6+n", "variables": {"n": 1.5}}', "variables.n"),
        ('{"notation": "d6", "dialect": "elvish"}', "no dialect"),
        ('{"notation": "d6", "dialect": "elvish"}', "elvish"),
        ('{"notation": "d6 # \\ud800"}', "Unicode"),
        ('{"notation": "d6", "label": "\\u0000"}', "control"),
        ('{"notation": "d6", "secret": true, "to": ["Cy"]}', "not both"),
        (json.dumps({"notation": "d6", "to": [0] * 201}), "more than 200"),
        (json.dumps(dict.fromkeys(range(201), 0)), "more than 200"),
    ],
    ids=lambda text: text[:50],
)
def test_a_bad_body_is_refused_with_its_cause(table, body, cause):
    answer = table["Bo"].post(ROLLS, content=body, headers={"Content-Type": "application/json"})
    assert cause in refused(answer, 422)


def test_a_form_or_a_wrong_address_gets_json_too(table):
    assert "Content-Type" in refused(table["Bo"].post(ROLLS, data={"notation": "d6"}), 422)
    refused(table["Bo"].get("/api/v1/nothing"), 404)
    refused(table["Bo"].get(f"{ROLLS}/{10**30}"), 404)
    refused(table["Bo"].get("/api/v1/roll"), 405)


@pytest.mark.parametrize("date", [0, "0", "29/04/2010"])
def test_a_number_is_not_a_date(table, date):
    answer = table["Bo"].put(f"{API}/posts/dated", json={"source": "Hi", "date": date})
    assert "2010-04-29" in refused(answer, 422)


def test_a_failed_roll_is_recorded(table):
    failed = ok(table["Bo"].post(ROLLS, json={"notation": "1/(d6>6)"}))
    assert failed["value"] is None and "zero" in failed["error"]
    assert ok(table["Cy"].get(f"{ROLLS}/{failed['number']}")) == failed


def test_a_token_is_stored_hashed_and_works_until_it_is_revoked(table):
    invited = ok(table["Ann"].post(f"{API}/invitations", json={"player": "Zoë Q"}))
    token = invited["token"]
    assert invited["url"].startswith(f"{table.url}/join#token={token}&key={table.moria.key}&")
    assert in_invitation(invited["url"]) == table.moria.checkpoint()
    with table.ledger.database.reading() as connection:
        assert sha256(token.encode()).digest() in connection.scalars(select(tokens.c.hash)).all()
    assert not any(token.encode() in file.read_bytes() for file in table.ledger.home.glob("*-wal"))
    with (
        client_of(table.url, token) as zoe,
        zoe.stream("GET", f"{API}/events", headers=LIVE) as live,
    ):
        assert ok(zoe.get(API))["player"] == "Zoë Q"
        assert ok(table["Ann"].delete(f"{API}/invitations/zoë q")) == {"revoked": 1}
        assert "revoked" in refused(zoe.get(API), 401)
        table.moria.roll("d6", player="Bo")
        assert list(events(live.iter_lines())) == []


def test_a_service_names_the_player_in_the_body_or_the_query(table):
    def roll(name, query="", **body):
        return table[name].post(ROLLS + query, json={"notation": "d6", **body})

    assert ok(roll("forum", player="bo"))["player"] == ok(roll("forum", "?as=Bo"))["player"] == "Bo"
    assert ok(roll("forum"))["player"] == "forum"
    assert ok(roll("Bo", player="BO"))["player"] == "Bo"
    refused(roll("forum", "?as=Cy", player="Bo"), 422)
    refused(roll("Ann", player="Bo"), 403)
    post = f"{API}/posts/by-proxy"
    assert ok(table["forum"].put(f"{post}?as=Cy", json={"source": "Hi"}))["player"] == "Cy"
    refused(table["forum"].delete(f"{post}?as=Bo"), 403)
    assert ok(table["forum"].delete(f"{post}?as=Cy"))["deleted"]


def test_an_idempotency_key_gives_the_same_roll_to_the_same_player(table):
    def roll(name, notation="d1000000"):
        return table[name].post(
            ROLLS, json={"notation": notation}, headers={"Idempotency-Key": "k"}
        )

    first = ok(roll("Bo"))
    assert ok(roll("Bo")) == first
    assert f"#{first['number']}" in refused(roll("Bo", "d4"), 409)
    assert ok(roll("Cy"))["number"] == first["number"] + 1


def test_if_match_guards_edits_and_a_retry_passes(table):
    def send(method, etag, source=None):
        body = source and {"source": source}
        return table["Bo"].request(method, f"{API}/posts/t", json=body, headers={"If-Match": etag})

    refused(send("PUT", "*", "One"), 412)
    refused(send("PUT", '"1"', "One"), 412)
    first = send("PUT", '"0"', "One [dice]d20[/dice]")
    assert first.headers["ETag"] == table["Cy"].get(f"{API}/posts/t").headers["ETag"] == '"1"'
    second = ok(send("PUT", 'W/"1"', "Two [dice]d20[/dice]"))
    assert second["tags"][0]["lines"] == ok(first)["tags"][0]["lines"]
    assert ok(send("PUT", '"1"', "Two [dice]d20[/dice]")) == second
    before = rolls_made(table)
    for etag in '"0"', '"1"', "nonsense":
        refused(send("PUT", etag, "Three [dice]d4[/dice]"), 412)
        refused(send("DELETE", etag), 412)
    assert rolls_made(table) == before
    assert ok(send("PUT", "*", "Three"))["revision"] == 3
    assert [tag["status"] for tag in ok(send("DELETE", '"3"'))["removed"]] == ["removed"]


@pytest.mark.parametrize("source", ["", " \n\t\u00a0"])
def test_a_blank_post_is_refused(table, source):
    assert "blank" in refused(table["Bo"].put(f"{API}/posts/blank", json={"source": source}), 422)
    refused(table["Bo"].get(f"{API}/posts/blank"), 404)


def test_an_earlier_revision_can_be_read_until_the_post_is_deleted(table):
    def source(revision):
        return ok(table["Cy"].get(post, params={"revision": revision}))["source"]

    post = f"{API}/posts/revised"
    for text in "One", "Two":
        ok(table["Bo"].put(post, json={"source": text}))
    assert [source(1), source(2)] == ["One", "Two"]
    for revision in 0, 3, 10**30:
        refused(table["Cy"].get(post, params={"revision": revision}), 404)
    ok(table["Bo"].delete(post))
    assert [source(1), source(2)] == ["", ""]


def test_a_consistency_proof_joins_any_earlier_checkpoint_to_the_latest(table):
    notes = []
    for _ in range(9):
        notes.append(table["Bo"].get(f"{API}/checkpoint").text)
        table.moria.roll("d6", player="Bo")
    for note in notes:
        size, root = int(note.split("\n")[1]), b64decode(note.split("\n")[2])
        answer = ok(table["Bo"].get(f"{API}/consistency", params={"size": size}))
        public_key = bytes.fromhex(answer["public_key"])
        assert sha256(public_key).hexdigest() == table.moria.key
        latest = open_checkpoint(answer["checkpoint"], public_key)
        proof = list(map(bytes.fromhex, answer["proof"]))
        assert is_consistent_by_the_rfc(size, latest.size, root, latest.root, proof)
    assert ok(table["Bo"].get(f"{API}/consistency?size={latest.size + 1}"))["proof"] is None


def test_pages_of_the_log_hold_each_roll_once(table):
    numbers = [table.moria.roll("d6", player="Pat").number for _ in range(60)]
    for limit, sizes in (30, [30, 30]), (55, [55, 5]):
        pages, query = [], {"player": "pat", "limit": limit, "after": 0}
        while query["after"] is not None:
            page = ok(table["Bo"].get(ROLLS, params=query))
            pages.append([roll["number"] for roll in page["rolls"]])
            query["after"] = page["next"]
        assert list(map(len, pages)) == sizes and [*pages[0], *pages[1]] == numbers


def test_proofs_verify(table):
    checkpoint = table["Bo"].get(f"{API}/checkpoint").text
    number = ok(table["Bo"].post(ROLLS, json={"notation": "d6", "nonce": "n"}))["number"]
    assert verify(table["Bo"].get(f"{ROLLS}/{number}/receipt").text, key=table.moria.key)
    assert verify(table["Bo"].get(f"{API}/export").text, checkpoint=checkpoint).rolls == number


@pytest.mark.parametrize("query", ["", f"?after={10**12}"])
def test_events_start_from_now_and_name_changes(table, query):
    with table["Cy"].stream("GET", f"{API}/events{query}", headers=LIVE) as live:
        number = table.moria.roll("d6", player="Bo", secret=True).number
        news = (event[1:] for event in events(live.iter_lines()))
        assert next(news) == ("roll", {"number": number})
        table.moria.reveal(number)
        table.moria.save_post(f"n{number}", "Hi", player="Bo")
        assert list(islice(news, 2)) == [
            ("roll", {"number": number}),
            ("post", {"id": f"n{number}"}),
        ]


def test_no_answer_may_be_cached_framed_or_read_by_another_site(table):
    for path in API, "/api/v1/nothing", f"{API}/export":
        headers = table["Bo"].get(path, headers={"Origin": "https://other.example"}).headers
        assert headers["Cache-Control"] == "no-store"
        assert "frame-ancestors 'none'" in headers["Content-Security-Policy"]
        assert "Access-Control-Allow-Origin" not in headers
