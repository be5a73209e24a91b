"""A seat is a person, and not a name: links, renaming, forum accounts, and rolling for another."""

import json

import pytest

from astragal import DiceError
from astragal.ledger import Conflict, Forbidden, NotFound, verify
from astragal.ledger.store import Ledger


@pytest.fixture
def store(ledger_env, database_url):
    with Ledger(ledger_env["ASTRAGAL_HOME"], url=database_url) as opened:
        yield opened


@pytest.fixture
def game(store):
    yield (campaign := store.create("moria", gm="Ann"))
    assert verify(campaign.export()).problem is None


@pytest.fixture
def seated(store, game):
    """Gives the reader that a new link stands for."""
    return lambda player, **how: store.holder(game.invite(player, **how)).reader


def notices(game):
    items = reversed([*game.feed.thread(game.reader(None), 10**6)])
    return [game.feed.notice(item.notice) for item in items if item.notice]


def test_a_new_link_ends_the_others_keeps_the_role_and_is_shown(store, game, seated):
    ann = seated("Ann")
    first = game.invite("Bo", by=ann)
    second = game.invite("bo", by=ann)
    assert (store.holder(first), store.holder(second).player) == (None, "Bo")
    assert [seated("Ann", role=role).role for role in (None, "player")] == ["gm", "gm"]
    assert notices(game)[1:3] == [
        "Ann invited Bo.",
        "Ann made a new link for Bo. The earlier ones no longer work.",
    ]


def test_a_game_masters_link_opens_nothing_private_from_before_it(store, game, seated):
    ann, bo, _ = seated("Ann"), seated("Bo"), seated("Cy")
    asked = {"label": "plot1", "to": ["Cy"], "idempotency_key": "k"}
    game.roll("d997", player=bo, **asked)
    game.draw("Tarot", player="Cy", label="plot2", to=["Bo"])
    game.draw("Tarot", player=bo, label="plot3", to=["Bo"])
    game.save_post("mine", "plot4 [roll]d997[/roll]", player=bo, to=["Cy"])
    game.save_post("theirs", "plot5", player="Cy", to=["Bo"])
    game.save_post("open", "Hello [private=Cy]plot6[/private]", player=bo)
    thief = seated("Bo", by=ann)
    game.save_post("theirs", "plot5, edited", player="Cy")

    def everything(reader):
        items = [*game.feed.thread(reader, 10**6), *game.feed.changes(0).items(reader)]
        posts = [game.post(item.post, reader=reader).as_json() for item in items if item.post]
        dice = [die.sides for stats in game.statistics(reader) for die in stats.dice]
        rolls = [roll.as_json() for roll in game.log(reader=reader)]
        return json.dumps([posts, rolls, [f"d{n}:" for n in dice], *game.export(reader=reader)])

    for reader in thief, seated("Bo", by=thief, keep_others=True), seated("Bo", by=thief):
        assert "plot" not in everything(reader) and "d997:" not in everything(reader)
    assert [card.text for card in game.hand(thief)] == [None]
    for attempt, error in [
        (lambda: game.roll("d997", player=thief, **asked), Conflict),
        (lambda: game.reveal(1, by=thief), Forbidden),
        (lambda: game.show_cards(["3.1"], player=thief), Forbidden),
        (lambda: game.preview_post("open", "", player=thief), Forbidden),
        (lambda: game.post("theirs", reader=thief), NotFound),
        (lambda: game.preview_post("mine", "", player=thief), NotFound),
        (lambda: game.save_post("mine", "", player=thief), NotFound),
        (lambda: game.delete_post("mine", player=thief), NotFound),
    ]:
        with pytest.raises(error):
            attempt()
    game.save_post("later", "news", player="Cy", to=["Bo"])
    assert game.post("later", reader=thief).source == "news"
    assert all(f"plot{number}" in everything(seated("Bo")) for number in range(1, 7))


def test_a_player_makes_links_only_for_their_own_devices(store, game, seated):
    first = game.invite("Bo")
    bo = store.holder(first).reader
    assert seated("Bo", by=bo, keep_others=True) == bo and store.holder(first)
    for player, how in ("Cy", {}), ("Ann", {}), ("Bo", {"role": "gm"}), ("Bo", {"role": "service"}):
        with pytest.raises(Forbidden):
            game.invite(player, by=bo, **how)
    with pytest.raises(Forbidden):
        game.invite("Bo", by=seated("Ann"), keep_others=True)


def test_only_the_host_makes_a_service(game, seated):
    ann, forum = seated("Ann"), seated("Forum", role="service")
    for player, role, by in ("Bot", "service", ann), ("Forum", None, ann), ("Forum", None, forum):
        with pytest.raises(Forbidden, match="Only the host"):
            game.invite(player, role=role, by=by)


def test_a_message_to_a_seat_reaches_it_whatever_it_is_called(game, seated):
    bo, cy = seated("Bo"), seated("Cy")
    game.rename("Cy", "Cyrus")
    with pytest.raises(NotFound, match='called "Cy"'):
        game.save_post("m", "Psst", player=bo, to=["Cy"])
    newcomer = seated("Cy")
    assert game.save_post("m", "Psst", player=bo, to=[cy.seat]).to == ("Cyrus",)
    with pytest.raises(NotFound):
        game.post("m", reader=newcomer)
    with pytest.raises(NotFound):
        game.roll("d6", player="~" + "0" * 16)


def test_a_rename_can_be_undone_even_after_the_old_name_was_written_to(game):
    game.roll("d6", player="Bo")
    game.rename("Bo", "Zed")
    game.save_post("m", "For nobody", player="Cy", to=["Bo"])
    game.rename("Zed", "Bo")
    assert game.roll("d6", player="Bo").header["ordinal"] == 2
    with pytest.raises(NotFound):
        game.post("m", reader="Bo")


def test_a_joiner_is_ordinary_in_a_name_but_tells_no_two_apart(game):
    for name in "🧙\u200d♀️", "علی\u200cرضا":
        assert game.roll("d6", player=name, character=name).player == name
    assert game.roll("d6", player="A\u200dnn").player == "Ann"
    with pytest.raises(DiceError, match="visible"):
        game.roll("d6", player="\u200d")


def test_a_forums_next_user_of_a_name_gets_a_seat_of_their_own(game):
    first = game.seat("7", "Bo")
    game.set_sheet("dex = 3", player=first)
    second, impostor = game.seat("8", "Bo"), game.seat("9", "Ann")
    assert game.seat("7", "Bob") == first and game.seat("8", "Bo") == second
    assert (game.reader(second).player, game.sheet(second)) == ("Bo", "")
    assert game.reader(impostor)[:2] == ("Ann (2)", False)
    assert game.seat("10", first) != first
    assert game.reader(game.seat("1", "Ann", adopt=True)).gm
    assert not game.reader(game.seat("2", "Ann", adopt=True)).gm


def test_a_game_master_rolls_for_an_absent_player_with_their_sheet(game):
    game.set_sheet("stealth = 7d1", player="Ed")
    game.set_sheet("stealth = 2d1", player="Ann")
    roll = game.roll("stealth", player="Ann", for_player="ed")
    assert (roll.value, roll.caption) == (7, "#1 by Ann, for Ed, their 1st roll, from a sheet")
    game.roll("stealth", player="Ann", for_player="Ed", secret=True)
    assert [game.recorded(2, reader=name).withheld for name in ("Ed", "Bo")] == [False, True]
    with pytest.raises(Forbidden):
        game.roll("stealth", player="Bo", for_player="Ed")
    with pytest.raises(NotFound):
        game.roll("d6", player="Ann", for_player="Nobody")


def test_a_game_masters_own_sheet_stays_hers(game):
    game.set_sheet("bless = d4")
    game.set_sheet("ac = 7719\nhit(n) = n >= ac\nbad = ac / (d1 - 1)", player="Ann")
    made = [game.roll(text, player="Ann") for text in ("hit(d20 + bless)", "bad", "bless")]
    assert made[0].result.value == 0 and "hit(d20 + bless) = no" in made[0].wording.indented()
    assert made[2].request.sheet == ["bless = d4"]
    game.roll("hit(d20)", player="Ann", secret=True)
    made.append(game.reveal(4))
    post = game.save_post("p", "[roll]hit(d20)[/roll] [roll]hit(d20, 2)[/roll]", player="Ann")
    altered = game.save_post("p", post.source.replace("hit(d20) ", "ac "), player="Ann")

    def seen(reader):
        files = ["".join(game.export(reader=reader)), game.receipt(1, reader=reader)]
        assert all(map(verify, files))
        rolls = [roll.as_json() for roll in game.log(reader=reader)]
        return json.dumps([files, rolls, game.post("p", reader=reader).as_json()])

    answers = json.dumps([one.as_json() for one in (*made, post, altered)])
    secrets = "= 7719", "(7719)"
    assert not any(secret in seen("Bo") + answers for secret in secrets)
    assert all(secret in seen("Ann") for secret in secrets)
    assert "From hidden sheets: 4 rolls" in str(verify(game.export()))
    assert "hidden sheets" not in str(verify(game.export(reader="Ann")))
