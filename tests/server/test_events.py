"""Event streams share one listener."""

import contextlib
import time
from itertools import islice

import pytest
from sqlalchemy import event

from astragal.ledger.people import PUBLIC
from astragal.server.access import cookie_name
from astragal.server.listener import news_of
from tests.server.table import API, LIVE, events, ok, seated

pytestmark = pytest.mark.slow


@pytest.fixture(params=["sqlite", "postgresql", "pgbouncer"])
def table(request, tmp_path):
    url = None
    if request.param != "sqlite":
        url = request.getfixturevalue("postgres").new_database()
    if request.param == "pgbouncer":
        url = request.getfixturevalue("pooled_url")
    with seated(tmp_path, url) as table, contextlib.ExitStack() as table.open_streams:
        table.kind = request.param
        yield table


def stream(table, name, query="", **headers):
    request = table[name].stream("GET", f"{API}/events{query}", headers=LIVE | headers)
    return table.open_streams.enter_context(request).iter_lines()


def test_idle_streams_make_no_queries_of_their_own(table):
    streams = [events(stream(table, name)) for name in ("Bo", "Cy") for _ in range(15)]
    for number in 1, 2:
        table.moria.roll("d6", player="Bo")
        assert [next(live)[2] for live in streams] == [{"number": number}] * 30
    time.sleep(0.5)
    queries, started = [], time.monotonic()
    engine = table.app.state.service.ledger.database.engine
    event.listen(engine, "checkout", lambda *_: queries.append(1))
    time.sleep(1.3)
    polls = (time.monotonic() - started) / (5 if table.kind == "postgresql" else 0.3)
    assert len(queries) <= polls + 1


def test_each_reader_gets_their_own_events_until_they_are_revoked(table):
    bo, cy, di = (events(stream(table, name)) for name in ("Bo", "Cy", "Di"))
    table.moria.roll("d6", player="Bo")
    assert [next(live)[2] for live in (bo, cy, di)] == [{"number": 1}] * 3
    table.moria.save_post("whisper", "[dice]d6[/dice]", player="Bo", to=["Cy"])
    assert [next(live)[2] for live in (bo, cy, di)] == [{"id": "whisper"}] * 2 + [{"number": 2}]
    table.moria.revoke("Cy")
    assert list(cy) == []


def test_nothing_that_follows_a_revocation_is_sent_on_the_word_of_an_earlier_state(table):
    moria = table.moria
    after = moria.roll("d6", player="Bo").position - 1
    state = table.ledger.states([moria.id])[moria.id]
    moria.revoke("Cy")
    moria.roll("d6", player="Bo")
    sent = news_of(moria, after, state, most=100).events(PUBLIC, after)
    assert sent == f'event: roll\nid: {after + 1}\ndata: {{"number": 1}}\n\n'
    assert not news_of(moria, state.position + 1, state, most=100).changes.rows


def test_a_burst_longer_than_a_page_is_delivered_whole(table):
    live = events(stream(table, "Di"))
    table.moria.roll("d6", player="Bo")
    next(live)
    for post in "abc":
        table.moria.save_post(post, "[dice]d6[/dice]" * 90, player="Bo", to=["Cy"])
    late = events(stream(table, "Di", f"?after={table.moria.recorded(1).position}"))
    for each in live, late:
        assert [data["number"] for *_, data in islice(each, 270)] == list(range(2, 272))


def test_only_a_page_is_told_that_the_players_or_the_pin_have_changed(table):
    page = stream(table, None, Cookie=f"{cookie_name('moria')}={table.tokens['Bo']}")
    program = stream(table, "Bo")

    def next_kind(lines):
        return next(line for line in lines if line.startswith("event: "))

    table.moria.roll("d6", player="Bo")
    assert next_kind(page) == next_kind(program) == "event: roll"
    table.moria.invite("Flo")
    assert next_kind(page) == next_kind(program) == "event: notice"
    assert next_kind(page) == "event: refresh"
    table.moria.save_post("a", "Notice.", player="Ann")
    assert next_kind(page) == next_kind(program) == "event: post"
    ok(table["Ann"].put(f"{API}/pin", json={"post": "a"}))
    assert next_kind(page) == "event: refresh"
    table.moria.roll("d6", player="Bo")
    assert next_kind(program) == "event: roll"
