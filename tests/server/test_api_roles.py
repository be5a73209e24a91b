"""Every route against every role. The routes come from the app, so a new one fails until listed."""

import re

import pytest
from fastapi.routing import iter_route_contexts
from pydantic import TypeAdapter

from astragal.ledger import verify
from astragal.server.access import cookie_name
from astragal.server.app import create_app
from astragal.tables.loading import collect
from tests.server.table import API, events, ok, refused, seated

pytestmark = pytest.mark.slow

ROUTES = {
    f"{method} {route.path.replace('/api/v1/campaigns/{name}', '~')}": route
    for route in iter_route_contexts(create_app().routes)
    for method in route.methods or ()
    if route.path.startswith(("/api/", "/healthz"))
    if route.path != "/api/v1/campaigns"  # no role of a campaign may use it: see test_host.py
}
BODIES = {
    "POST /api/v1/roll": {"notation": "d6"},
    "POST /api/v1/odds": {"notation": "d6, d4"},
    "POST /api/v1/advise": {"notation": "r = d6; choose(r, d6)"},
    "POST /api/v1/anydice": {"program": "output d6"},
    "POST /api/v1/preview": {"source": "[dice]d20sh9[/dice][quote][dice]d6 @3-0000[/dice][/quote]"},
    "POST ~/rolls": {"notation": "d6"},
    "PUT ~/posts/{id}": {"source": "Mine now. [dice]d6[/dice]"},
    "POST ~/invitations": {"player": "Flo"},
    "POST ~/posts/{id}/preview": {"source": "[roll]luck[/roll] [draw]Doom[/draw]"},
    "POST ~/players/{player}/rename": {"name": "FLO"},
    "PUT ~/sheet": {"text": "bless = d4"},
    "PUT ~/players/{player}/sheet": {"text": "luck = 7999"},
    "POST ~/tables": {"files": [{"name": "Omens", "text": "- A raven\n- A toad"}]},
    "POST ~/draws": {"table": "Cards", "deck": True},
    "PATCH ~/tables/{table:path}": {"deck": True},
    "PUT ~/read-mark": {"position": 3},
    "PUT ~/webhook": {"url": f"https://discord.com/api/webhooks/347/{'a' * 68}"},
    "PUT ~/pin": {"post": "open"},
    "POST ~/turn-orders": {"players": ["Bo", "Cy"], "notation": "d20"},
    "POST ~/shuffles": {"table": "Cards"},
    "POST ~/shuffles/open": {"table": "Tarot"},
    "POST ~/hand/show": {"cards": ["A key"]},
    "POST ~/hand/discard": {"cards": ["A key"]},
}
# Who asks, for whom, and the hidden things that they may see.
READERS = [
    ("Ann", None, "secret blind table row sheet"),
    ("Bo", None, "secret whisper message prose"),
    ("Cy", None, "whisper message prose"),
    ("Di", None, ""),
    ("forum", None, ""),
    ("forum", "ann", "secret blind table row sheet"),
    ("forum", "Cy", "whisper message prose"),
    ("forum", "Di", ""),
    ("forum", "Nobody", ""),
]
# The modifier of each hidden roll, and the message's words.
MARKS = {"secret": "+7101", "whisper": "+7102", "message": "+73", "prose": "mellon"}
MARKS |= {"blind": "+7104", "table": "Dooms", "row": "wyrm", "sheet": "= 7999"}
EVERYONE = {"Ann", "Bo", "Cy", "Di", "forum"}
# Who succeeds, on Bo's secret roll, Bo's public post, Bo's card, a hidden table, or Flo.
ALLOWED = dict.fromkeys(
    [
        *("GET ~", "GET ~/checkpoint", "GET ~/events", "GET ~/export", "GET ~/posts/{id}"),
        *("GET ~/rolls", "GET ~/rolls/{number}", "GET ~/rolls/{number}/receipt", "POST ~/rolls"),
        *("GET ~/sheet", "GET ~/tables", "POST ~/draws", "GET ~/hand", "GET ~/consistency"),
        *("GET ~/read-mark", "PUT ~/read-mark", "GET ~/pin", "GET ~/posts", "GET ~/transcript"),
    ],
    EVERYONE,
) | {
    "POST ~/rolls/{number}/reveal": {"Ann", "Bo"},
    "POST ~/rolls/{number}/void": {"Ann"},
    "PUT ~/posts/{id}": {"Bo"},
    "POST ~/posts/{id}/preview": {"Bo"},
    "DELETE ~/posts/{id}": {"Ann", "Bo"},
    "POST ~/players/{player}/rename": {"Ann", "forum"},
    "GET ~/players/{player}/sheet": {"Ann"},
    "PUT ~/players/{player}/sheet": {"Ann"},
    "PUT ~/sheet": {"Ann"},
    "POST ~/tables": {"Ann"},
    "GET ~/tables/{table:path}": {"Ann"},
    "DELETE ~/tables/{table:path}": {"Ann"},
    "PATCH ~/tables/{table:path}": {"Ann"},
    "PUT ~/pin": {"Ann"},
    **{f"{method} ~/webhook": {"Ann"} for method in ("GET", "PUT", "DELETE")},
    "POST ~/turn-orders": {"Ann"},
    "POST ~/shuffles": {"Ann"},
    "POST ~/shuffles/open": {"Ann"},
    "POST ~/hand/show": {"Bo"},
    "POST ~/hand/discard": {"Bo"},
    "POST ~/links": EVERYONE - {"forum"},
    "DELETE ~/links": EVERYONE - {"forum"},
    "GET ~/invitations": {"Ann"},
    "POST ~/invitations": {"Ann"},
    "DELETE ~/invitations/{player}": {"Ann"},
}
NOT_FOUND = "GET ~/tables/{table:path}", "POST ~/hand/show", "POST ~/hand/discard"
IN_CAMPAIGN = [name for name in ROUTES if "~" in name]


def hide_things(moria):
    moria.roll("d20+7101", player="Bo", secret=True)
    moria.roll("d20+7102", player="Bo", to=["Cy"])
    moria.save_post("pm", "Say mellon. [dice]d20+73[/dice]", player="Bo", to=["Cy"])
    stamp = moria.recorded(3).stamp_check
    moria.save_post(
        "open", f"[quote][dice]d4 @3-{stamp}[/dice][/quote][dice]d8[/dice]", player="Bo"
    )
    moria.roll("d20+7104", player="Bo", blind=True)
    hide_table(moria)
    moria.invite("Flo")
    moria.set_sheet("luck = 7999", player="Flo")


def hide_table(moria):
    moria.load_tables(collect({"Dooms": "- A wyrm\n- A lich"}, "Dooms"))


def deal(moria, player):
    """A finished shuffle of the tarot, and a card that only this player holds."""
    moria.load_tables(collect({"Keys": "- A key"}, "Keys"), public=True, deck=True)
    moria.draw("Tarot", player=player)
    for deck in "Tarot", "Keys":
        moria.shuffle(deck)
    moria.draw("Keys", player=player, secret=True)


@pytest.fixture(scope="module")
def table(tmp_path_factory):
    with seated(tmp_path_factory.mktemp("home")) as table:
        hide_things(table.moria)
        yield table


def ask(client, route, number=1, id="open", **options):
    method, path = route.replace("~", API).split()
    path = path.replace(":path", "").format(number=number, id=id, player="Flo", table="dooms")
    return client.request(method, path, json=BODIES.get(route), **options)


def test_every_campaign_route_has_a_rule():
    assert set(IN_CAMPAIGN) == set(ALLOWED)


@pytest.mark.parametrize("route", IN_CAMPAIGN)
def test_only_those_allowed_succeed(table, route):
    number = table.moria.roll("d6", player="Bo", secret=True).number
    table.moria.save_post(id := f"p{number}", "[dice]d6[/dice]", player="Bo")
    hide_table(table.moria)
    deal(table.moria, "Bo")
    for outsider, status in (None, 401), ("revoked", 401), ("stranger", 403):
        refused(ask(table[outsider], route, number, id), status)
    statuses = {name: ask(table[name], route, number, id).status_code for name in sorted(EVERYONE)}
    refusal = 404 if route in NOT_FOUND else 403
    assert statuses == {name: 200 if name in ALLOWED[route] else refusal for name in EVERYONE}


@pytest.mark.parametrize("route", [name for name in ROUTES if name not in IN_CAMPAIGN])
def test_the_other_routes_are_open_to_all(table, route):
    ok(ask(table[None], route))


@pytest.mark.parametrize("route", ROUTES)
def test_answers_have_exactly_the_members_that_the_document_gives(table, route):
    number = table.moria.roll("d6", player="Ann").number
    table.moria.save_post(id := f"p{number}", "[dice]d6[/dice] [dice]d4[/dice]", player="Ann")
    source = table.moria.post(id).tags[0].source.replace("d6", "d8", 1)
    table.moria.save_post(id, source, player="Ann")  # one altered and one removed
    hide_table(table.moria)
    deal(table.moria, "Ann")
    answer, model = ask(table["Ann"], route, number, id), ROUTES[route].response_model
    documented = table.app.openapi()["paths"][ROUTES[route].path_format][route.split()[0].lower()]
    on_request = ["text/html"] * (route == "GET ~/transcript")
    assert list(documented["responses"]["200"]["content"]) == [
        answer.headers["content-type"].split(";")[0],
        *on_request,
    ]
    if answer.headers["content-type"] == "application/json":
        TypeAdapter(model).validate_json(answer.text, strict=True, extra="forbid")


@pytest.mark.parametrize(("name", "acting", "visible"), READERS)
def test_no_route_shows_what_is_hidden(tmp_path, name, acting, visible):
    with seated(tmp_path) as table:
        hide_things(table.moria)
        query = {"after": 0} | ({"as": acting} if acting else {})
        seen = "".join(
            ask(table[name], route, number, id, params=query).text
            for route in sorted(IN_CAMPAIGN, key=lambda route: not route.startswith("GET"))
            for number in ((1, 2, 3, 5) if "{number}" in route else [1])
            for id in (("pm", "open") if "{id}" in route else ["open"])
        )
    assert [what for what, mark in MARKS.items() if re.search(rf"{re.escape(mark)}\b", seen)] == (
        visible.split()
    )


@pytest.mark.parametrize(("name", "acting", "visible"), READERS)
def test_events_and_exports_withhold_the_same(table, name, acting, visible):
    query = {"after": 0} | ({"as": acting} if acting else {})
    told = events(table[name].get(f"{API}/events", params=query).iter_lines())
    named = [data for _, kind, data in told if kind != "notice"]
    message = {"id": "pm"} if "message" in visible else {"number": 3}
    assert named[:4] == [{"number": 1}, {"number": 2}, message, {"id": "open"}]
    assert verify(table[name].get(f"{API}/export", params=query).text, key=table.moria.key)


@pytest.mark.parametrize("route", IN_CAMPAIGN)
def test_only_a_service_acts_for_another(table, route):
    parameters = table.app.openapi()["paths"][ROUTES[route].path_format][route.split()[0].lower()]
    if "as" in [one["name"] for one in parameters["parameters"]]:
        for name in "Ann", "Di":
            assert "service" in refused(ask(table[name], route, params={"as": "Bo"}), 403)
    else:
        assert route == "GET ~" or re.search(
            "checkpoint|pin|consistency|invitations|links|rename|webhook", route
        )


@pytest.mark.parametrize("route", [name for name in IN_CAMPAIGN if not name.startswith("GET")])
@pytest.mark.parametrize(
    "headers",
    [
        {},
        {"Origin": "null"},
        {"Origin": "http://["},
        {"Origin": "https://other.example"},
        {"Sec-Fetch-Site": "cross-site"},
        {"Sec-Fetch-Site": "same-site"},
    ],
    ids=str,
)
def test_another_site_cannot_use_the_cookie(table, route, headers):
    cookie = {"Cookie": f"{cookie_name('moria')}={table.tokens['Ann']}"}
    assert "own pages" in refused(ask(table[None], route, headers=cookie | headers), 403)


def test_our_own_pages_can_use_the_cookie(table):
    cookie = {"Cookie": f"{cookie_name('Moria')}={table.tokens['Di']}"}
    assert ok(ask(table[None], "GET ~", headers=cookie))["player"] == "Di"
    for ours in {"Origin": table.url}, {"Sec-Fetch-Site": "same-origin"}:
        assert ok(ask(table[None], "POST ~/rolls", headers=cookie | ours))["player"] == "Di"
