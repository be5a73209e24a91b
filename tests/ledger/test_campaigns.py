import json
from hashlib import sha256

import pytest
from sqlalchemy import select

from astragal import DiceError, Scripted, roll
from astragal.ledger import verify
from astragal.ledger.errors import Conflict, Forbidden, NotFound
from astragal.ledger.storage import schema


def headers(campaign, kind):
    entries = [json.loads(line)["header"] for line in list(campaign.export())[1:-1]]
    return [header for header in entries if header["kind"] == kind]


def test_campaigns_are_found_in_any_case_and_kept_apart(ledger, moria):
    shire = ledger.create("  Élan   Vale ")
    assert [moria.roll("d6", player="Bo").number for _ in "ab"] == [1, 2]
    assert ledger.campaign("élan vale").roll("d6", player="Bo").number == 1
    assert [one.name for one in ledger.campaigns()] == ["moria", "Élan Vale"]
    assert [verify(one.export(), key=moria.key).rolls for one in (moria, shire)] == [2, 1]
    with pytest.raises(Conflict, match="already a campaign"):
        ledger.create("MORIA")
    with pytest.raises(NotFound, match='no campaign "mordor"'):
        ledger.campaign("mordor")
    for name in "", "..", "a/b", "a\0b", "\u202e", "\ud800", "x" * 65:
        with pytest.raises(DiceError, match="A campaign's name"):
            ledger.create(name)
    with pytest.raises(DiceError, match="A player's name"):
        ledger.create("rohan", gm="")
    assert len(ledger.campaigns()) == 2


def test_a_roll_reads_back_as_it_was_shown(moria):
    made = moria.roll("4d6kh3 + str", player="Bo", variables={"str": 3, "dex": 1}, label="Hit 🎲")
    faces = made.result.faces
    assert made.result.total == sum(faces) - min(faces) + 3
    assert moria.recorded(1).as_json() == made.as_json()
    assert made.as_json()["variables"] == {"str": 3}
    reading = roll("4d6kh3 + str", variables={"str": 3}, source=Scripted(faces))
    assert str(moria.recorded(1)) == f"#1 by Bo, their 1st roll. Hit 🎲:\n  {reading}"


def test_the_log_filters_and_counts_each_players_rolls(moria):
    for player in "Bo", "Cy", "BO", " bo":
        moria.roll("d6", player=player)
    theirs = [(one.number, one.player, one.as_json()["ordinal"]) for one in moria.log(player="bO")]
    assert theirs == [(1, "Bo", 1), (3, "Bo", 2), (4, "Bo", 3)]
    for after, numbers in (2, [3, 4]), (10**30, []), (-(10**30), [1, 2, 3, 4]):
        assert [one.number for one in moria.log(after=after)] == numbers
    with pytest.raises(NotFound, match='called "Zed"'):
        moria.log(player="Zed")
    for number in 0, -1, 5, 10**30:
        with pytest.raises(NotFound, match="has no roll"):
            moria.recorded(number)


def test_a_refused_request_leaves_no_trace(moria):
    before = moria.checkpoint()
    for notation, options in [
        ("2d", {}),
        ("d6 + x", {}),
        ("d6 + x", {"variables": {"x": 10**5000}}),
        ("d6 + x", {"variables": {"x": 1.5}}),
        ('d{"\ud800"}', {}),
        ("d6", {"dialect": "klingon"}),
        ("d6", {"label": "a\0b"}),
        ("d6", {"label": "x" * 201}),
        ("d6", {"nonce": "a b"}),
        ("d6", {"idempotency_key": "a\0"}),
        ("d6", {"to": ["Cy"], "secret": True}),
        ("d6", {"to": [""]}),
        ("d6", {"to": map(str, range(51))}),
    ]:
        with pytest.raises(DiceError):
            moria.roll(notation, player="Bo", **options)
    assert moria.checkpoint() == before
    with pytest.raises(NotFound):
        moria.log(player="Cy")
    assert moria.roll("d6", player="Bo").as_json()["ordinal"] == 1


def test_a_roll_that_fails_spends_its_number(moria):
    rolls = [moria.roll("1/(d20>10)", player="Bo") for _ in range(40)]
    assert {one.error for one in rolls} == {None, "This divides by zero."}
    assert [one.error for one in moria.log()] == [one.error for one in rolls]
    assert "limit" in moria.roll("(d2+10000)d6", player="Bo").error
    assert [header["number"] for header in headers(moria, "roll")] == list(range(1, 42))
    assert verify(moria.export())


def test_a_failed_roll_tells_the_faces_that_it_drew(moria):
    made = moria.roll("d{7,7} / (2d1 - 2)", player="Bo")
    assert made.error and made.as_json()["text"].endswith("\nIts dice showed 7, 1, 1")
    assert made.as_json()["faces"] == [7, 1, 1]
    assert str(moria.roll("500d1 / (d1 - 1)", player="Bo")).endswith(f"showed {'1, ' * 20}...")
    assert moria.recorded(1).as_json() == made.as_json()


def test_each_reader_sees_what_is_theirs_to_see(moria):
    moria.roll("d6", player="Bo", label="open")
    moria.roll("d6", player="Bo", label="sneak", secret=True)
    moria.roll("d6", player="Bo", label="whisper", to=["Cy"])
    moria.roll("d6", player="Di", label="aside", to="ann")
    labels = ["open", "sneak", "whisper", "aside"]
    for reader, seen in {
        None: ["open"],
        "Stranger": ["open"],
        "C": ["open"],
        "bo": ["open", "sneak", "whisper"],
        "Cy": ["open", "whisper"],
        "Di": ["open", "aside"],
        "Ann": ["open", "sneak", "aside"],
    }.items():
        export = "".join(moria.export(reader=reader))
        receipts = [moria.receipt(number, reader=reader) for number in (1, 2, 3, 4)]
        for shown in (
            export,
            "".join(receipts),
            "".join(map(str, moria.log(reader=reader))),
            str([moria.recorded(number, reader=reader).as_json() for number in (1, 2, 3, 4)]),
        ):
            assert [label for label in labels if label in shown] == seen, reader
        assert (verify(export).ok, verify(export).withheld) == (True, 4 - len(seen))
        assert all(map(verify, receipts))
    hidden = moria.recorded(3)
    assert (hidden.result, hidden.as_json()["faces"], hidden.as_json()["to"]) == (None,) * 3


def test_an_idempotency_key_gives_the_same_roll_to_the_same_request(moria):
    asked = {"player": "Bo", "to": ["Cy", "Di"], "variables": {"x": 1}, "idempotency_key": "k"}
    first = moria.roll("9d100 + x", **asked)
    again = moria.roll("9d100 + x", **asked | {"player": "bo", "to": ["di", "cy"]})
    assert again.as_json() == first.as_json()
    for change in {"label": "x"}, {"to": []}, {"variables": {"x": 2}}, {"nonce": "n"}:
        with pytest.raises(Conflict, match="another request, roll #1"):
            moria.roll("9d100 + x", **asked | change)
    with pytest.raises(Conflict):
        moria.roll("9d100", **asked)
    assert moria.roll("9d100 + x", **asked | {"player": "Cy"}).number == 2
    failed = [moria.roll("1/(d1-1)", player="Bo", idempotency_key="f") for _ in "ab"]
    assert [(one.number, one.as_json()["ordinal"]) for one in failed] == [(3, 2), (3, 2)]


def test_its_player_or_a_game_master_who_sees_it_reveals_a_roll(moria):
    made = [moria.roll("9d100", player="Bo", secret=True) for _ in "abc"]
    made.append(moria.roll("9d100", player="Bo", to=["Cy"]))
    for number, by in (1, "Cy"), (1, "Stranger"), (4, "Cy"), (4, "Ann"), (4, None):
        with pytest.raises(Forbidden):
            moria.reveal(number, by=by)
    assert verify(moria.export()).withheld == 4
    for number, by in (1, "Bo"), (1, "Bo"), (2, "Ann"), (3, None), (4, "Bo"):
        assert moria.reveal(number, by=by).result.faces == made[number - 1].result.faces
        assert verify(moria.receipt(number))
    assert [header["roll"] for header in headers(moria, "reveal")] == [1, 2, 3, 4]
    assert (verify(moria.export()).ok, verify(moria.export()).withheld) == (True, 0)


def test_a_game_master_voids_a_roll_which_stays(moria):
    made = moria.roll("9d100", player="Bo")
    moria.roll("d6", player="Bo", to=["Cy"])
    for by in "Bo", "Stranger":
        with pytest.raises(Forbidden):
            moria.void(1, by=by)
    assert not moria.recorded(1).voided
    for _ in "ab":
        voided = moria.void(1, by="Ann", reason="wrong die")
    assert voided.voided and voided.result.faces == made.result.faces and "VOID" in str(voided)
    assert moria.void(2).withheld
    reasons = [(header["player"], header["reason"]) for header in headers(moria, "void")]
    assert reasons == [("Ann", "wrong die"), (None, "")]
    assert "Voided by a game master: 1 roll" in str(verify(moria.receipt(1)))


def test_each_roll_is_proved_by_the_key_of_its_time(moria):
    earlier = moria.checkpoint()
    for reason in "a leak", "":
        moria.roll("d6", player="Bo")
        moria.rotate(reason=reason)
    moria.roll("d6", player="Bo")
    keys = [header["key"] for kind in ("key", "rotate") for header in headers(moria, kind)]
    assert len(set(keys)) == 3 and not headers(moria, "batch")
    assert "2 rotations" in str(verify(moria.export(), checkpoint=earlier))
    for number, key in enumerate(keys, 1):
        receipt = moria.receipt(number)
        assert verify(receipt) and [one for one in keys if one in receipt] == [key]


def test_an_export_is_of_the_log_as_it_was_when_asked_for(moria):
    moria.roll("d6", player="Bo", secret=True)
    lines = moria.export()
    first = next(lines)
    moria.roll("d6", player="Bo")
    moria.reveal(1)
    verdict = verify([first, *lines])
    assert (verdict.ok, verdict.rolls) == (True, 1)


def test_only_a_tokens_hash_is_kept_and_revoking_ends_a_role(ledger, moria):
    def kept():
        with ledger.database.reading() as connection:
            return set(connection.execute(select(*schema.tokens.c["hash", "role"])))

    invited = [("Cy", "player"), ("Cy", "gm"), ("Forum", "service")]
    tokens = [moria.invite(name, role=role) for name, role in invited]
    tokens.append(ledger.create("shire").invite("Cy"))
    rows = [
        (sha256(token.encode()).digest(), who[1])
        for token, who in zip(tokens, [*invited, ("Cy", "player")], strict=True)
    ]
    assert kept() == set(rows[1:])
    moria.roll("d6", player="Bo", secret=True)
    assert [moria.recorded(1, reader=name).withheld for name in ("Cy", "Forum")] == [False, True]
    assert moria.revoke("cy") == 1
    assert kept() == set(rows[2:])
    assert moria.recorded(1, reader="Cy").withheld
    with pytest.raises(NotFound):
        moria.revoke("Zed")
    with pytest.raises(DiceError, match="A role is"):
        moria.invite("Cy", role="king")


def test_a_reader_that_the_campaign_does_not_know_is_warned_of_each_time(moria):
    moria.invite("Cy")
    moria.roll("d6", player="Di")
    moria.save_post("hello", "Hello", player="Ed")
    to = ["ann", "cy", "Di", "Ed", "Sma"]
    for id in "ab":
        roll = moria.roll("d6", player="Bo", to=to)
        [warning] = roll.as_json()["warnings"]
        assert 'Nobody called "Sma"' in warning and warning in str(roll)
        assert moria.save_post(id, "Psst", player="Bo", to=to).warnings == (warning,)
