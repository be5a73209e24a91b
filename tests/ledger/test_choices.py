"""A choice is a player's to make, so no record holds one."""

import pytest

from astragal import DiceError, tables
from astragal.ledger import Ledger, verify
from astragal.probability import policy

REFUSAL = "does not record a choice"


@pytest.fixture
def moria(tmp_path):
    with Ledger(tmp_path) as ledger:
        yield ledger.create("moria", gm="Ann")


@pytest.mark.parametrize("text", ["choose(d6, 4)", "if d2 == 3 then luck else 1", "hand(16, 10)"])
def test_a_roll_is_refused_and_leaves_no_record(moria, text):
    moria.set_sheet("use blackjack\nluck = choose(d6, 4)\nplain = d6")
    with pytest.raises(DiceError, match=REFUSAL):
        moria.roll(text, player="Bo")
    assert moria.roll("plain", player="Bo").number == 1


def test_a_name_or_a_definition_called_choose_is_recorded_as_before(moria):
    assert moria.roll("choose = 2d1; choose + 1", player="Bo").value == 3
    assert moria.roll("choose(a, b) = a + b; choose(d1, 4)", player="Bo").value == 5
    assert verify(moria.export()).ok


def test_a_tag_is_refused(moria):
    post = moria.save_post("a", "[roll]choose(d6, 4)[/roll]", player="Bo")
    assert REFUSAL in post.tags[0].error and not list(moria.log())


def test_a_row_is_refused(moria):
    with pytest.raises(DiceError, match=REFUSAL):
        moria.load_tables(tables.loads("[[choose(d6, 4)]] rats\n"))


@pytest.mark.parametrize("kind", ["roll", "draw"])
def test_a_verifier_does_not_run_one_that_a_host_recorded(moria, monkeypatch, kind):
    with monkeypatch.context() as dishonest:
        for module in "proofs.requests", "proofs.table_draws", "tables.loading":
            dishonest.setattr(f"astragal.ledger.{module}.recordable", lambda plan: plan)
        if kind == "roll":
            moria.roll("choose(d6, 2)", player="Bo")
        else:
            moria.load_tables(tables.loads("[[choose(d6, 2)]] rats\n"), public=True)
            moria.draw("Table", player="Bo")
    asked = []
    monkeypatch.setattr(policy, "best_policy", lambda *given: asked.append(given))
    assert not verify(moria.export()).ok and not asked
