"""A stored roll is shown from its record, whatever has become of the engine."""

from dataclasses import replace

import pytest

from astragal import Seeded
from astragal.api import PLANS
from astragal.language.functions import FUNCTIONS
from astragal.ledger import Ledger, log, verify
from astragal.ledger.proofs import outcomes
from astragal.ledger.rolls.recorded import NOT_REBUILT
from tests.ledger.dishonest import Host
from tests.server.table import API, ok, seated


@pytest.fixture
def moria(tmp_path):
    with Ledger(tmp_path) as ledger:
        yield ledger.create("moria")


@pytest.fixture
def change_round(monkeypatch):
    """Calling it gives the engine a ``round`` that rounds down."""

    def change():
        monkeypatch.setitem(FUNCTIONS, "round", replace(FUNCTIONS["floor"], name="round"))
        PLANS.clear()

    yield change
    PLANS.clear()


def test_a_changed_function_changes_no_stored_value(moria, change_round):
    before = moria.roll("round(3d1/2)", player="Bo").as_json()
    change_round()
    roll = moria.recorded(1)
    plain = "round(3d1/2) = 2\nIts dice showed 1, 1, 1"
    assert roll.as_json() == before | {
        "text": plain,
        "warnings": [NOT_REBUILT],
        "dice": None,
        "subtotals": None,
    }
    assert (before["value"], roll.result, roll.error) == (2, None, None)
    assert "its result is not what its dice come to" in verify(moria.export()).problem


def test_a_tag_that_reads_differently_shows_its_recorded_numbers(moria, monkeypatch):
    [before] = moria.save_post("p", "[dice=Hit]2d1+5 d1[/dice]", player="Bo").tags
    parse_tag = outcomes.parse_tag
    monkeypatch.setattr(outcomes, "parse_tag", lambda _, legacy: parse_tag("2d1+6 d1", legacy))
    [tag] = moria.post("p").tags
    assert (tag.status, tag.source, tag.warnings) == ("genuine", before.source, (NOT_REBUILT,))
    assert [(line.faces, line.total) for line in tag.lines] == [((1, 1), 7), ((1,), 1)]
    assert "Total = 7" in tag.html and moria.recorded(1).as_json()["value"] == [7, 1]


def test_showing_rolls_and_posts_draws_nothing_from_a_seed(moria, monkeypatch):
    notations = "4d6!kh3", "4dF", "d6, d8", "d20/(d1-1)", "(d2+10000)d6"
    rolls = [moria.roll(notation, player="Bo").as_json() for notation in notations]
    post = moria.save_post("p", "[dice]3d6 6x3d6pbEQ20[/dice] [dice]9/(d1-1)[/dice]", player="Bo")
    monkeypatch.delattr(Seeded, "_read")
    assert [moria.recorded(roll["number"]).as_json() for roll in rolls] == rolls
    assert moria.post("p").as_json() == post.as_json() and not post.tags[0].warnings


def test_a_stored_result_is_not_overturned_by_a_limit(moria, monkeypatch):
    before = moria.roll("50x d6/2 + 1/3", player="Bo").as_json()
    monkeypatch.setattr(outcomes, "LIMITS", replace(outcomes.LIMITS, steps=10))
    assert moria.recorded(1).as_json() == before and verify(moria.export())


def test_a_limit_failure_that_no_longer_repeats_is_a_breakdown(moria, monkeypatch):
    assert "limit" in moria.roll("(d2+10000)d6", player="Bo").error
    assert "broke down" not in str(verify(moria.export()))
    for limits in "LIMITS", "_READING_LIMITS":
        monkeypatch.setattr(outcomes, limits, replace(getattr(outcomes, limits), dice=20_000))
    roll = moria.recorded(1)
    assert (roll.error, roll.as_json()["value"]) == ("It went past a limit.", None)
    verdict = verify(moria.export())
    assert verdict.ok and "broke down on 1 roll" in str(verdict)


def test_a_claimed_limit_failure_must_still_have_the_dice_of_its_seed():
    _, body = (host := Host()).roll("d20")
    body["result"] = {"error": "limit"}
    assert "broke down on 1 roll" in str(verify(host.export()))
    body["draws"] = [f"d20:{int(body['draws'][0][4:]) % 20 + 1}"]
    assert "not those that its seed gives" in verify(host.export()).problem


def test_a_roll_of_a_later_algorithm_is_shown_plainly(moria, monkeypatch):
    monkeypatch.setattr(log, "ALGORITHM", 4)
    value = moria.roll("d20", player="Bo").result.value
    shown = moria.recorded(1).as_json()
    assert (shown["value"], shown["warnings"]) == (value, [NOT_REBUILT])
    assert "uses algorithm 4" in verify(moria.export()).problem


def test_the_service_does_not_replay_a_stored_roll_past_its_size(tmp_path):
    with seated(tmp_path) as table:
        assert table.moria.roll("{120x {120x 1}} + d1", player="Bo").value == 120 * 120 + 1
        shown = ok(table["Bo"].get(f"{API}/rolls/1"))
        assert (shown["value"], shown["faces"]) == (14_401, [1]) and len(shown["text"]) < 60
        assert "14401" in table["Bo"].get("/campaigns/moria").text
