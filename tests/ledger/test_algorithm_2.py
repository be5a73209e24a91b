"""What algorithm 2 added. Like golden/1, golden/2 is never made again."""

import json
import shutil
from fractions import Fraction

import pytest

from astragal import LimitError, roll
from astragal.language.dialects import DIALECTS
from astragal.ledger import Ledger, verify
from astragal.ledger.rolls.recorded import NOT_REBUILT
from tests.ledger import later_cheats
from tests.ledger.dishonest import Host
from tests.ledger.test_golden import GOLDEN, assert_begins_with, facts, narrowed

FOLDER = GOLDEN.with_name("2")
SHOWN = json.loads((FOLDER / "shown.json").read_text(encoding="utf-8"))
EXPORT = (FOLDER / "export.jsonl").read_text(encoding="utf-8")


@pytest.mark.parametrize(("name", "rolls"), [("export", len(SHOWN["rolls"])), ("receipt", 1)])
def test_the_golden_files_verify(name, rolls):
    verdict = verify((FOLDER / f"{name}.jsonl").read_text(encoding="utf-8"), key=SHOWN["key"])
    assert (verdict.problem, verdict.rolls) == (None, rolls)
    assert "breakdown" not in str(verdict)


def test_the_golden_database_shows_the_same_and_rolls_on(tmp_path, monkeypatch):
    monkeypatch.delenv("ASTRAGAL_DATABASE_URL", raising=False)
    with Ledger(shutil.copytree(FOLDER, tmp_path / "home")) as ledger:
        campaign = ledger.campaign("moria")
        rolls = [recorded.as_json() for recorded in campaign.log(reader="Ann")]
        assert narrowed(facts(rolls), SHOWN["rolls"]) == SHOWN["rolls"]
        for post in SHOWN["posts"]:
            assert narrowed(campaign.post(post["id"]).as_json(), post) == post
        assert_begins_with(campaign.export(reader="Ann"), EXPORT)
        assert all(verify(campaign.receipt(roll["number"], reader="Ann")) for roll in rolls)
        campaign.roll("stealth adv", player="Bo")
        campaign.draw("Cards", player="Bo", deck=True, count=49)
        verdict = verify(campaign.export(), checkpoint=EXPORT)
        assert (verdict.problem, verdict.withheld) == (None, 2)


def test_the_golden_export_has_every_dialect_and_every_later_kind():
    entries = [json.loads(line) for line in EXPORT.splitlines()[1:-1]]
    later = [entry for entry in entries if entry["header"]["algorithm"] == 2]
    kinds = {entry["header"]["kind"] for entry in later}
    assert kinds == {"roll", "post", "tables", "shuffle", "rename"}
    assert {roll["dialect"] for roll in SHOWN["rolls"]} | {"rpgcrossing-legacy"} > set(DIALECTS)


@pytest.mark.parametrize(("why", "cheat"), later_cheats.CHEATS)
def test_a_host_who_signs_a_dishonest_log(why, cheat):
    host = Host()
    host.roll()
    cheat(host)
    assert why in verify(host.export()).problem.lower()


def test_a_false_row_of_a_hidden_table_is_caught_by_whoever_may_read_it():
    host = Host()
    host.tables(*later_cheats.COINS, visibility="secret")
    body = host.draw("Coins", 2)[1]
    body["result"]["rows"][0]["text"] = "Ducat"
    assert "dice are checked here, but not the rows" in str(verify(host.export(withheld=[2])))
    assert "not what its dice come to" in verify(host.export()).problem
    body["draws"] = [f"f3:{int(body['draws'][0][3:]) % 3 + 1}"]
    assert "not those that its seed gives" in verify(host.export(withheld=[2])).problem


def test_cards_that_are_fractions_are_recorded_as_text(moria):
    moria.roll("draw(2, {1/2, 7/2})", player="Bo")
    moria.roll("draw(1, {1/2}) / (d1 - 1)", player="Bo")
    drawn, failed = moria.log()
    assert (sorted(drawn.as_json()["faces"]), drawn.as_json()["value"]) == (["1/2", "7/2"], 4)
    assert sorted(drawn.result.faces) == [Fraction(1, 2), Fraction(7, 2)]
    assert failed.as_json()["faces"] == ["1/2", 1] and verify(moria.export())


@pytest.mark.parametrize(
    ("notation", "value"),
    [
        ("f(n) = if n == 0 then 7d1 else f(n - 1); f(5000)", 7),
        ("repeat(repeat(1, 200), 200)", 40_000),
        ("count(draw(3000, {1..3000}))", 3000),
    ],
)
def test_a_long_roll_is_shown_without_its_reading(moria, notation, value):
    shown = moria.roll(notation, player="Bo").as_json()
    assert (shown["value"], shown["warnings"]) == (value, [NOT_REBUILT])
    assert moria.recorded(1).as_json() == shown and verify(moria.export())


def test_a_loop_that_fails_at_a_limit_is_recorded_and_says_so(moria):
    assert "f keeps calling itself" in moria.roll("f(n) = f(n + d2); f(0)", player="Bo").error
    assert moria.recorded(1).error == "It went past a limit."
    assert "Failed, and counted all the same: 1 roll" in str(verify(moria.export()))


def test_a_huge_result_is_a_failure_that_is_small_to_show(moria):
    moria.roll(f'1000d{{"{"x" * 1000}"}}', player="Bo")
    shown = moria.recorded(1).as_json()
    assert shown["error"] and len(json.dumps(shown)) < 5000 and verify(moria.export())


@pytest.mark.parametrize(
    "notation",
    [
        'f(t, n) = if n == 0 then count(t) else f(repeat(t, 10), n - 1); f({"a"}, 9)',
        't = repeat(repeat("abcdefgh", 100), 100); count(repeat(t, 1000))',
    ],
)
def test_text_cannot_grow_without_bound(notation):
    with pytest.raises(LimitError, match="steps"):
        roll(notation)
