"""What one caller can cost the others."""

import asyncio
import contextlib
import re
import threading
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import httpx
import pytest
from fastapi import HTTPException
from opentelemetry import trace

from astragal.ledger import StorageError, verify
from astragal.ledger.campaign import Campaign
from astragal.ledger.proofs import outcomes
from astragal.server import audits, metering, throttle
from astragal.server.api import rolls
from astragal.server.throttle import Throttle, Turns, address_of
from tests.server.table import API, LIVE, eventually, ok, refused, seated

pytestmark = pytest.mark.slow

ROLLS, D6 = f"{API}/rolls", {"notation": "d6"}


@pytest.fixture
def clock(monkeypatch):
    """Buckets refill only when ``now`` is moved on, and each piece of work takes ``step``."""
    clock = SimpleNamespace(now=0, step=0, worked=0)

    def thread_time():
        clock.worked += clock.step
        return clock.worked

    monkeypatch.setattr(throttle, "time", SimpleNamespace(monotonic=lambda: clock.now))
    for module in metering, rolls:
        monkeypatch.setattr(module, "processor_time", thread_time)
    return clock


def test_a_body_past_the_limit_is_refused_whether_or_not_its_length_is_given(table):
    def send(size, chunked):
        body = b'{"notation": "d6"}'.ljust(size)
        content, headers = iter([body]) if chunked else body, {"Content-Type": "application/json"}
        return table[None].post("/api/v1/roll", content=content, headers=headers)

    for chunked in False, True:
        ok(send(1_000_000, chunked))
        assert "1,000,000 bytes" in refused(send(1_000_001, chunked), 413)


def test_work_past_a_limit_is_refused(table):
    for path, notation, cause in [
        ("/api/v1/roll", "1+" * 1000 + "1", "2,000 characters"),
        ("/api/v1/roll", "1000x " + "1/7+" * 50 + "1", "30,000 steps"),
        ("/api/v1/odds", "1000d1000!kh500", "20,000,000 steps"),
        ("/api/v1/odds", "2000d6", "10 MB"),
        (ROLLS, "1+" * 1000 + "1", "2,000 characters"),
        (ROLLS, "1000x " + "1/7+" * 50 + "d6", "10,000 terms"),
    ]:
        assert cause in refused(table["Bo"].post(path, json={"notation": notation}), 422)
    assert ok(table["Bo"].post(ROLLS, json={"notation": "1000x 4d6kh3"}))["number"] == 1


@pytest.mark.parametrize(
    ("roll", "tags"), [("200d6 " * 50, 2), ("9xd6 " * 100, 3)], ids=["dice", "lines"]
)
def test_a_post_cannot_grow_past_its_limit_by_removing_rolls(table, roll, tags):
    def save(*titles):
        source = "So: " + "".join(f"[dice={title}]{roll}[/dice]" for title in titles)
        return table["Bo"].put(f"{API}/posts/big", json={"source": source})

    assert "20,000 dice in 3,000 lines" in refused(save(*range(tags + 1)), 422)
    assert ok(save(*range(tags))) == ok(save(*range(tags)))
    assert "removed" in refused(save("another"), 422)
    assert len(ok(save())["removed"]) == tags


def test_one_token_makes_500_rolls_in_a_burst(table):
    with ThreadPoolExecutor(20) as pool:
        made = pool.map(lambda _: ok(table["Bo"].post(ROLLS, json=D6))["number"], range(500))
        assert sorted(made) == list(range(1, 501))
    assert verify(table["Bo"].get(f"{API}/export").text).rolls == 500


@pytest.mark.parametrize(
    ("name", "path", "status"),
    [("Bo", ROLLS, 200), (None, "/api/v1/roll", 200), ("revoked", ROLLS, 401)],
)
def test_past_the_burst_only_that_caller_waits(tmp_path, monkeypatch, clock, name, path, status):
    monkeypatch.setenv("ASTRAGAL_BURST", "5")
    with seated(tmp_path) as table:
        answers = [table[name].post(path, json=D6) for _ in range(6)]
        assert [one.status_code for one in answers] == [status] * 5 + [429]
        assert answers[-1].headers["Retry-After"] == "10"
        ok(table["Cy"].post(ROLLS, json=D6))
        clock.now += 10
        assert table[name].post(path, json=D6).status_code == status


@pytest.mark.parametrize(("name", "path"), [("Bo", ROLLS), (None, "/api/v1/roll")])
def test_processor_time_is_charged(table, clock, name, path):
    clock.step = 4  # 400 requests' worth
    assert [table[name].post(path, json=D6).status_code for _ in range(4)] == [200, 200, 200, 429]
    ok(table["Cy"].post(ROLLS, json=D6))


def test_a_costly_page_of_the_log_ends_early(table, clock):
    for _ in range(3):
        table.moria.roll("d6", player="Bo")
    clock.step = 1
    page = ok(table["Bo"].get(ROLLS))
    assert (len(page["rolls"]), page["next"]) == (1, 1)


def test_an_export_is_charged_and_slowed_but_never_cut_short(table, clock, monkeypatch):
    waits = []

    async def sleep(seconds):
        waits.append(seconds)

    monkeypatch.setattr(metering, "asyncio", SimpleNamespace(sleep=sleep))
    clock.step = 6  # for the route, and for each piece of the stream
    assert verify(table["Bo"].get(f"{API}/export").text)
    assert waits == pytest.approx([0, (600 + 600 - 1000) / 20])
    refused(table["Bo"].get(API), 429)


def test_a_seat_keeps_at_most_20_streams_open(table):
    with contextlib.ExitStack() as stack:
        for _ in range(20):
            live = stack.enter_context(table["Bo"].stream("GET", f"{API}/events", headers=LIVE))
            assert live.status_code == 200
        for stream in "events", "export":
            assert "20" in refused(table["Bo"].get(f"{API}/{stream}"), 429)
        ok(table["Bo"].post(ROLLS, json=D6))
        assert table["Cy"].get(f"{API}/export").status_code == 200
    eventually(lambda: table["Bo"].get(f"{API}/export").status_code == 200)


def test_one_token_cannot_take_every_thread(table, monkeypatch):
    running, release = [], threading.Event()

    def stuck(_):
        running.append(1)
        release.wait(30)
        return "done"

    monkeypatch.setattr(Campaign, "checkpoint", stuck)
    present = table.app.state.service.requests._present
    with ThreadPoolExecutor(50) as pool:
        answers = pool.map(table["Bo"].get, [f"{API}/checkpoint"] * 50)
        eventually(lambda: present[False, table.tokens["Bo"]] == 50 and len(running) >= 4)
        ok(table["Cy"].post(ROLLS, json=D6))
        ok(table["Bo"].post(ROLLS, json=D6))
        assert len(running) == 4
        release.set()
        assert [one.text for one in answers] == ["done"] * 50


def test_more_links_bring_a_player_no_more_allowance(tmp_path, monkeypatch, clock):
    monkeypatch.setenv("ASTRAGAL_BURST", "5")
    with seated(tmp_path) as table:
        tokens = [ok(table["Bo"].post(f"{API}/links"))["token"] for _ in range(3)]
        bearers = [{"Authorization": f"Bearer {token}"} for token in tokens]
        answers = [table[None].post(ROLLS, json=D6, headers=bearer) for bearer in bearers]
        assert [one.status_code for one in answers] == [200, 200, 429]


def test_one_campaign_cannot_take_every_thread(table, monkeypatch):
    running, release, real = [], threading.Event(), Campaign.roll

    def roll(campaign, *arguments, **named):
        if campaign.name == "moria":
            running.append(1)
            release.wait(30)
        return real(campaign, *arguments, **named)

    def send(token):
        return table[None].post(ROLLS, json=D6, headers={"Authorization": f"Bearer {token}"})

    monkeypatch.setattr(Campaign, "roll", roll)
    tokens = [table.moria.invite(f"Twin {number}") for number in range(12)]
    present = table.app.state.service.changes._present
    with ThreadPoolExecutor(48) as pool:
        answers = pool.map(send, tokens * 4)
        try:
            eventually(lambda: present[table.moria.id] == 48 and len(running) >= 2)
            ok(table["stranger"].post("/api/v1/campaigns/shire/rolls", json=D6))
            ok(table["Bo"].get(API))
            assert len(running) == 2
        finally:
            release.set()
        assert sorted(ok(one)["number"] for one in answers) == list(range(1, 49))


def test_a_page_of_posts_rolls_none_of_their_dice_again(table, monkeypatch):
    table.moria.set_sheet("g = s = {6x 4d6kh3}; s given s >= 80", player="Bo")
    values = [
        tag.value for tag in table.moria.save_post("a", "[roll]g[/roll]" * 3, player="Bo").tags
    ]
    monkeypatch.delattr(outcomes, "perform")
    for path in "/campaigns/moria", f"{API}/posts/a":
        answer = table["Cy"].get(path)
        leads = re.findall(r"astragal-total\W+(\d+)", answer.text)
        assert answer.status_code == 200 and set(map(str, values)) <= set(leads)


def test_a_long_log_is_audited_seldom(monkeypatch):
    clock, campaign = SimpleNamespace(now=0, worked=0), SimpleNamespace(id="a", is_whole=True)

    def is_as_signed():
        clock.worked += 0.5
        return campaign.is_whole

    monkeypatch.setattr(audits, "time", SimpleNamespace(monotonic=lambda: clock.now))
    monkeypatch.setattr(audits, "processor_time", lambda: clock.worked)
    campaign.prover = SimpleNamespace(is_as_signed=is_as_signed)
    auditor, verdicts = audits.Audits(), []
    for clock.now in 0, 49, 50, 99:
        verdicts.append(auditor.passes(campaign))
        campaign.is_whole = False
    assert (verdicts, clock.worked) == ([True, True, False, False], 1)


def test_no_campaign_passes_while_its_first_audit_is_still_running():
    def is_as_signed():
        campaign.prover.is_as_signed = lambda: False
        verdicts.append(auditor.passes(campaign))  # as another request would, meanwhile
        return False

    campaign = SimpleNamespace(id="c", prover=SimpleNamespace(is_as_signed=is_as_signed))
    auditor, verdicts = audits.Audits(), []
    verdicts.append(auditor.passes(campaign))
    assert verdicts == [False, False]


def test_turns_are_refused_past_the_queue_and_then_forgotten():
    turns = Turns("things", at_once=1, most=2)

    async def take(who):
        async with turns.taken(who):
            await asyncio.sleep(0)

    async def crowd():
        return await asyncio.gather(*map(take, "aaab"), return_exceptions=True)

    assert [type(one) is HTTPException for one in asyncio.run(crowd())] == [0, 0, 1, 0]
    assert not turns._queues and not turns._present


def test_a_roll_is_answered_while_odds_are_stuck(table):
    """The workers are kept busy until the roll has been made."""
    workers, signal = table.app.state.service.workers, table.ledger.home / "go"
    ok(table[None].post("/api/v1/odds", json=D6))
    busy = [workers._pool.submit(exec, WAIT_FOR.format(str(signal)), {}) for _ in range(2)]
    with ThreadPoolExecutor(17) as pool:
        odds = [pool.submit(table[None].post, "/api/v1/odds", json=D6) for _ in range(17)]
        try:
            eventually(lambda: any(one.done() for one in odds))
            ok(table["Bo"].post(ROLLS, json=D6))
            ok(table[None].post("/api/v1/roll", json=D6))
            assert [one.result().status_code for one in odds if one.done()] == [429]
        finally:
            signal.touch()
    assert [one.result() for one in busy] == [None, None]
    assert sorted(one.result().status_code for one in odds) == [200] * 16 + [429]


WAIT_FOR = "import os, time\nwhile not os.path.exists({!r}): time.sleep(0.01)"


def test_a_worker_that_dies_is_replaced(table):
    ok(table[None].post("/api/v1/odds", json=D6))
    pool = table.app.state.service.workers._pool
    next(iter(pool._processes.values())).kill()
    eventually(lambda: pool._broken)
    refused(table[None].post("/api/v1/odds", json=D6), 503)
    ok(table[None].post("/api/v1/odds", json=D6))


def test_an_export_that_the_database_interrupts_is_seen_to_break_off(table, monkeypatch, caplog):
    def export(*_, **__):
        yield from ["line\n"] * 60
        raise StorageError("The database is gone.")

    monkeypatch.setattr(Campaign, "export", export)
    with pytest.raises(httpx.RemoteProtocolError):
        table["Bo"].get(f"{API}/export")
    assert "is gone" in caplog.text and "Traceback" not in caplog.text


def test_an_ipv6_network_shares_a_limit():
    def who(host):
        return address_of(SimpleNamespace(client=SimpleNamespace(host=host)))

    assert who("2001:db8::1") == who("2001:db8::2") != who("2001:db8:0:1::1")
    assert who("::ffff:192.0.2.1") == who("192.0.2.1") != who("192.0.2.2")


def test_the_buckets_are_bounded():
    limiter = Throttle(10)
    for who in range(50_010):
        limiter.admit(who)
    assert len(limiter._buckets) == 50_000


def test_no_telemetry_is_gathered_even_where_a_provider_is_set_up(table, monkeypatch):
    tracers = []

    class Provider(trace.TracerProvider):
        def get_tracer(self, *arguments, **_):
            tracers.append(arguments)
            return trace.NoOpTracer()

    monkeypatch.setattr(trace, "get_tracer_provider", Provider)
    ok(table["Bo"].post(ROLLS, json=D6))
    assert tracers == []


def test_no_amount_of_reading_costs_a_player_their_turn(table, clock):
    bo, clock.step = table["Bo"], 6
    assert [bo.get(ROLLS).status_code for _ in range(3)][-1] == 429
    clock.step = 0
    ok(bo.post(ROLLS, json=D6))
    ok(bo.put(f"{API}/posts/p", json={"source": "[dice]d6[/dice]"}))


def test_anothers_post_is_refused_whatever_is_sent_for_it(table):
    def tags(count):
        return "".join(f"[dice={title}]{'200d6 ' * 50}[/dice]" for title in range(count))

    ok(table["Bo"].put(f"{API}/posts/p", json={"source": tags(1), "to": ["Di"]}))
    bodies = [{"source": "So: " + tags(count).replace("=", "=x")} for count in range(4)]
    bodies.append({"source": "Hi", "to": ["a/b"]})
    assert len({refused(table["Cy"].put(f"{API}/posts/p", json=body), 403) for body in bodies}) == 1


def test_the_host_still_records_what_the_service_would_refuse(table):
    number = table.moria.roll("1+" * 1000 + "1", player="Bo").number
    assert ok(table["Bo"].get(f"{ROLLS}/{number}"))["value"] == 1001
    assert verify(table.moria.export())
