"""Sheets in campaigns, and what a player or a host might try with them."""

import json

import pytest

from astragal import DiceError, LimitError, NotationError
from astragal.language.dialects import DIALECTS
from astragal.ledger import Forbidden, verify
from astragal.ledger.errors import Stale
from astragal.ledger.people import Reader
from astragal.ledger.proofs import seeds
from astragal.ledger.proofs.requests import Request
from astragal.ledger.store import Ledger
from astragal.sheets import game, games, texts_of
from tests.ledger.dishonest import ID, Host

IRSA = """# Irsa, a rogue
dex = 3
stealth = d1 + dex    # quietly
poison = 7d1
sword(ac) = if d1 + dex >= ac
    then d1 + dex else 0
"""


@pytest.fixture
def moria(moria):
    moria.set_sheet("dex = 1\nbless = 2d1")
    moria.set_sheet(IRSA, player="Bo")
    return moria


def test_a_variable_hides_a_players_line_which_hides_a_shared_one(moria):
    rolls = [
        moria.roll("dex + bless", player="Cy"),
        moria.roll("dex + bless", player="bo"),
        moria.roll("stealth", player="Bo", variables={"Dex": 20, "unused": 1}),
    ]
    assert [roll.result.total for roll in rolls] == [3, 5, 21]
    assert [(roll.as_json()["sheet"], roll.as_json()["variables"]) for roll in rolls] == [
        (["bless = 2d1", "dex = 1"], {}),
        (["bless = 2d1", "dex = 3"], {}),
        (["stealth = d1 + dex"], {"dex": 20}),
    ]
    with pytest.raises(NotationError, match='no name "poison"'):
        moria.roll("poison", player="Cy")
    assert verify(moria.export()).rolls == 3 and verify(moria.export())


def test_the_reading_shows_what_a_saved_roll_stood_for(moria):
    shown = str(moria.roll("stealth", player="Bo"))
    assert shown == "#1 by Bo, their 1st roll, from a sheet.\n  stealth (d1 (1) + dex (3) = 4) = 4"
    lines = moria.roll("sword(2)", player="Bo").as_json()["text"].split("\n")
    assert lines[1] == "where dex = 3; sword(ac) = if d1 + dex >= ac then d1 + dex else 0"


def test_a_long_line_leaves_room_for_the_result(moria):
    moria.set_sheet(f"long(n) = if n then {'1 + ' * 400}d1 else 0", player="Bo")
    reading = moria.roll("long(1)", player="Bo").wording.reading(max_length=100)
    assert len(reading) <= 100 and "= 401\nwhere long(n)" in reading


def test_changing_a_sheet_changes_no_roll_and_no_receipt(moria):
    first = moria.roll("stealth", player="Bo", idempotency_key="k").as_json()
    receipt = moria.receipt(1)
    for changed in IRSA.replace("3", "9"), "":
        moria.set_sheet(changed, player="Bo")
        assert moria.recorded(1).as_json() == first and moria.receipt(1) == receipt
        assert moria.roll("stealth", player="Bo", idempotency_key="k").as_json() == first
    assert '  sheet: ["dex = 3", "stealth = d1 + dex"]' in str(verify(receipt))
    assert not any(word in receipt for word in ("poison", "bless", "sword", "quietly", "Irsa"))
    assert not verify(receipt.replace("dex = 3", "dex = 9"))
    with pytest.raises(DiceError, match="another request"):
        moria.roll("poison", player="Bo", idempotency_key="k")


def test_notation_is_refused_without_holding_up_other_players(moria, monkeypatch):
    monkeypatch.setattr(moria, "_appending", None)
    with pytest.raises(NotationError):
        moria.roll("stelth", player="Bo")


def test_a_hidden_roll_hides_its_lines(moria):
    moria.roll("poison", player="Bo", secret=True, character="the spy")
    seen = json.dumps([moria.recorded(1).as_json(), str(moria.recorded(1)), *moria.export()])
    assert "poison" not in seen and "spy" not in seen


@pytest.mark.slow
@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("a = 1\n\nb = 2d", "Line 3 of the sheet"),
        ("a = 1\nA = 2", "Line 2 of the sheet: a is already saved"),
        ("a = 1\r\nb = nothing(3)", "Line 2 of the sheet: There is no function"),
        ("a = 1\nb = d0", "Line 2 of the sheet"),
        ("a = 1\nb = bless(2)", "Line 2 of the sheet: bless takes no values"),
        ("a = 1\nb = 2 # \x1b[2J", "Line 2 of the sheet: .* control characters"),
        ("a = 1 # \ud800", "not valid Unicode"),
        ("#" * 20_001, "at most 20,000 characters"),
        ("a0 = d6\n" + "".join(f"a{n + 1} = a{n} * a{n}\n" for n in range(60)), "Line .* terms"),
        (None, "must be text"),
    ],
    ids=lambda value: ascii(value)[:20],
)
def test_a_faulty_sheet_is_refused_and_the_old_one_stays(moria, text, cause):
    with pytest.raises(DiceError, match=cause):
        moria.set_sheet(text, player="Bo")
    assert moria.sheet("Bo") == IRSA


def test_every_game_can_be_a_campaigns_sheet(moria):
    for name in games():
        moria.set_sheet(text := texts_of(game(name))[0])
        assert moria.sheet() == text


def test_who_reads_and_sets_a_sheet(moria):
    store = moria
    store.set_sheet("dex = 5", player="Cy", by=Reader("Ann", gm=True))
    assert store.sheet("cy", by="Cy") == store.sheet("Cy", by="Ann") == "dex = 5"
    assert store.sheet(by="Cy") == moria.sheet()
    for by in "Bo", "Nobody", Reader("Ann", gm=False):
        for player in "Cy", "Zed":
            with pytest.raises(Forbidden):
                store.sheet(player, by=by)
        for player in "Cy", "Zed", None:
            with pytest.raises(Forbidden):
                store.set_sheet("dex = 9", player=player, by=by)
    assert moria.sheet("Zed") == ""


def test_an_edit_from_an_old_tab_is_refused(moria):
    moria.set_sheet("dex = 4", player="Bo", expected=IRSA.replace("\n", "\r\n"))
    with pytest.raises(Stale):
        moria.set_sheet("dex = 5", player="Bo", expected=IRSA)
    assert moria.sheet("Bo") == "dex = 4"


def test_another_server_uses_a_changed_sheet_at_once(moria, ledger_env, database_url):
    other = Ledger(ledger_env["ASTRAGAL_HOME"], url=database_url, size_limit=True)
    campaign = other.campaign("moria")
    assert campaign.roll("dex", player="Bo").value == 3
    moria.set_sheet(f'dex = 4\nlong = "{"x" * 4000}"', player="Bo")
    assert campaign.roll("dex", player="Bo").value == 4
    with pytest.raises(LimitError, match="4,000 characters of saved rolls"):
        campaign.roll("long", player="Bo")
    other.close()


def test_every_dialect_is_recorded(moria):
    for dialect in DIALECTS:
        result = moria.roll("3d2+2", player="Bo", dialect=dialect).result
        assert (len(result.faces), result.total) == (3, sum(result.faces) + 2)
    assert moria.roll("1d1+@{dex}+?{Bonus|2}", player="Bo", dialect="roll20").result.total == 6
    assert moria.roll("1d1+@dex", player="Bo", dialect="foundry").result.total == 4
    assert [roll.result is not None for roll in moria.log()] == [True] * (len(DIALECTS) + 2)
    assert verify(moria.export())


def test_nothing_new_gives_a_host_other_dice():
    def seed(**changes):
        asked = Request("Bo", "stealth", "native", {}, sheet=["dex = 3", "stealth = d20 + dex"])
        return seeds.message(ID, 1, asked._replace(**changes))

    tries = [
        seed(sheet=["dex=3", "stealth = d20+dex"]),
        seed(sheet=["stealth = d20 + dex"], variables={"dex": "3"}),
        seed(character="the ogre", for_player="Cy"),
        seed(entry=7, out=[1]),
        *(seed(dialect=name) for name in DIALECTS if not name.startswith("rpgcrossing")),
    ]
    assert set(tries) == {seed()} and seed(nonce="n") != seed()
    assert seed(sheet=["dex = 4", "stealth = d20 + dex"]) != seed()  # or a lost seed would serve it


@pytest.mark.parametrize(
    "lines",
    [
        ["dex = 3", "other = 1"],
        ["dex = 3 # a note"],
        ["dex = 3\nother = 1"],
        ["dex = 3", ""],
        [" dex = 3"],
    ],
)
def test_a_receipt_may_hold_only_the_lines_that_were_used(lines):
    host = Host()
    _, body = host.roll("d20 + dex", sheet=["dex = 3"], algorithm=2)
    assert verify(host.export())
    body["sheet"] = lines
    assert "no player sends" in verify(host.export()).problem


def test_a_host_who_shows_other_lines_than_it_rolled_is_caught():
    host = Host()
    host.roll("d20 + dex", sheet=["dex = 9"], algorithm=2)[1]["sheet"] = ["dex = 3"]
    assert "its result is not what its dice come to" in verify(host.export()).problem


@pytest.mark.parametrize("notation", ["vampire_mayr", "bite", "bite(1, 2)"])
def test_a_refused_tag_tells_nothing_of_a_game_masters_sheet(moria, notation):
    sheet = "vampire_mayor = 7\nbite(victim) = victim + d6"
    for player, is_told in ("Ann", False), ("Cy", True):
        moria.set_sheet(sheet, player=player)
        text = moria.save_post(player, f"[roll]{notation}[/roll]", player=player).text
        assert "Not rolled" in text and ("mayor" in text or "victim" in text) == is_told


def test_a_game_master_is_told_of_a_slip_that_is_not_about_her_sheet(moria):
    moria.set_sheet("ac = 19", player="Ann")
    assert '"bless"' in moria.save_post("p", "[roll]blesss[/roll]", player="Ann").text
