"""`verify`, against anyone who edits a file, and against a host who signs a dishonest log."""

import io
import json
import random
import re

import pytest

from astragal import DiceError
from astragal.ledger import Ledger, verify
from astragal.ledger.proofs import checkpoints, draws, outcomes
from astragal.ledger.proofs.encoding import encode
from tests.ledger import cheats
from tests.ledger.dishonest import Host, batch


@pytest.fixture
def host():
    """Its log has the campaign, a batch and roll 1, at 0 to 2."""
    host = Host()
    host.roll()
    return host


def problem(text, **options):
    verdict = verify(text, **options)
    assert not verdict
    assert str(verdict) == verdict.problem
    return verdict.problem


# Anyone who edits the file


def eventful(host):
    host.roll("4d6kh3+str", variables={"str": "3"}, label="Déjà vu", nonce="n")
    host.roll(visibility="secret")
    host.roll(visibility="private", to=["Ann"])
    host.add("reveal", roll=4, player="Bo")
    host.add("void", roll=4, player=None, reason="")
    host.tag(1)
    host.post()
    return {"export": host.export(withheld=[4]), "receipt": host.receipt(0, 1, 5, 6, 7)}


def damaged(data, chance):
    """Change, drop, swap or repeat bytes, tokens, members or lines."""
    parts = re.findall(chance.choice([rb"(?s).", rb"\w+|\W", rb"[^,]+|,", rb".*\n"]), data)
    one, other = chance.randrange(len(parts)), chance.randrange(len(parts))
    oddities = [b"null", b"true", b"-1", b"1e999", b"[]", b"{}", b"9" * 5000, b"[" * 5000, b" "]
    match chance.randrange(5):
        case 0:
            parts[one] = chance.choice([parts[other], chance.randbytes(1), *oddities])
        case 1:
            del parts[one]
        case 2:
            parts[one], parts[other] = parts[other], parts[one]
        case 3:
            parts.insert(chance.choice([one, other]), parts[one])
        case 4:
            del parts[one:]
    return b"".join(parts)


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["export", "receipt"])
def test_no_part_of_a_file_can_be_changed_dropped_swapped_or_repeated(host, kind):
    data, chance, rejected = eventful(host)[kind].encode(), random.Random(6962), 0
    assert verify(data)
    for _ in range(1500):
        edited = damaged(data, chance)
        if re.split(rb"[ \t]*[\r\n][ \t\r\n]*", edited.strip(b" \t\r\n")) == data.splitlines():
            continue
        if b'"astragal-' in edited or b'"header":' in edited:
            assert problem(edited).startswith(("Not verified", "Cannot verify"))
            rejected += 1
        else:
            with pytest.raises(DiceError, match="not an Astragal export"):
                verify(edited)
    assert rejected > 1200


def test_a_body_cannot_be_taken_out_or_put_in_after_sealing(host):
    host.roll(visibility="secret")
    shown, withheld = host.export().splitlines(), host.export(withheld=[3]).splitlines()
    assert (verify(shown).withheld, verify(withheld).withheld) == (0, 1)
    assert "since the host sealed it" in problem(shown[:-1] + withheld[-1:])
    assert "since the host sealed it" in problem(withheld[:-1] + shown[-1:])


def test_an_edit_is_placed_by_its_line_and_roll(host):
    host.roll("d12")
    assert problem(host.export().replace('"d12"', '"d13"')) == (
        "Not verified: line 5 (roll 2) fails: its body is not the one that its header names."
    )


@pytest.mark.parametrize(
    "saved",
    [
        lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
        lambda text: "\ufeff" + text.replace("\n", " \n\t\n  "),
        lambda text: text.rstrip().splitlines(keepends=True),
        lambda text: io.BytesIO(text.replace("\n", "\r").encode()),
        lambda text: io.BytesIO(("\ufeff" + text).replace("\n", "\r\n").encode("utf-16-le")),
        lambda text: ("\ufeff" + text).encode("utf-16-be"),
    ],
)
def test_how_a_file_was_saved_does_not_matter(host, saved):
    assert verify(saved(host.export())) == verify(host.export())


@pytest.mark.parametrize("text", ["", "d20\n", '{"a":1}', "d20".encode("utf-16"), b"\xff\xfe\0"])
def test_another_kind_of_file_is_bad_input(text):
    with pytest.raises(DiceError, match="not an Astragal export or receipt"):
        verify(text)


# A host who signs a dishonest log


def test_the_honest_log_verifies(host):
    verdict = verify(eventful(host)["export"])
    assert (verdict.ok, verdict.problem, verdict.campaign) == (True, None, "moria")
    assert (verdict.entries, verdict.rolls, verdict.withheld) == (10, 5, 1)
    assert "Withheld: 1 roll" in str(verdict)
    assert "Voided by a game master: 1 roll" in str(verdict)


@pytest.mark.parametrize(
    ("chosen", "why"),
    [
        ({"result": {"value": 1000, "faces": [1000]}}, "result is not what its dice come to"),
        ({"draws": ["d1000:1000"], "result": {"value": 1000, "faces": [1000]}}, "dice are not"),
        ({"result": {"error": "dice"}}, "result is not what its dice come to"),
        ({"result": {"error": "fault"}}, "result is not what its dice come to"),
        ({"secret": "00" * 32}, "not the one that the host committed to"),
    ],
)
def test_a_chosen_result(host, chosen, why):
    host.roll("d1000")[1].update(chosen)
    assert why in problem(host.export())
    assert why in problem(host.receipt(0, 1, 3))


def test_a_secret_that_was_never_committed_or_is_another_slots(host):
    host.roll(salt=b"luckier")
    assert "not the one that the host committed to" in problem(host.export())
    host = Host()
    host.slot = 7
    host.roll()[0]["slot"] = 0
    assert "not the one that the host committed to" in problem(host.export())


@pytest.mark.parametrize("withheld", [[], [3]])
@pytest.mark.parametrize("slot", [0, 2])
def test_a_reused_or_skipped_slot(host, slot, withheld):
    host.slot = slot
    host.roll(visibility="secret")
    assert f"uses slot {slot}, but slot 1 was next" in problem(host.export(withheld=withheld))
    assert "takes the campaign's export" in str(verify(host.receipt(0, 1, 3)))


@pytest.mark.parametrize(
    ("field", "value", "why"),
    [
        ("number", 3, "number is skipped or repeated"),
        ("ordinal", 1, "count of rolls is wrong"),
        ("slot", True, '"slot" is missing, or of the wrong type'),
        ("algorithm", None, '"algorithm" is missing'),
        ("visibility", "secret", "another player or visibility"),
        ("visibility", "hidden", "no known visibility"),
        ("kind", "practice", "no known kind"),
    ],
)
def test_a_false_header(host, field, value, why):
    host.roll()[0][field] = value
    assert why in problem(host.export())


def test_a_header_that_two_verifiers_could_read_differently(host):
    def with_two_kinds(header):
        return b'{"kind":"void",' + encode(header)[1:]

    assert "spelt in the one way" in problem(host.export(spell=with_two_kinds))


def test_a_batch_that_is_committed_after_its_first_use(host):
    host.entries[1:] = reversed(host.entries[1:])
    assert "no open batch before it holds slot 0" in problem(host.export())
    assert "no open batch before it holds slot 0" in problem(host.receipt(0, 1, 2))


def test_the_next_batch_is_due_when_half_of_this_one_is_used(host):
    while host.slot < 1025:
        host.roll()
        if host.slot == 512:
            host.commit(1024)
    assert verify(host.export()).rolls == 1025
    host.entries[514:516] = reversed(host.entries[514:516])
    assert "(roll 513) fails: the next batch was due" in problem(host.export())


@pytest.mark.parametrize("first", [0, 1, 2048])
def test_a_second_batch_to_choose_from(host, first):
    host.add("batch", first=first, root=batch(0, b"luckier").root.hex())
    assert "do not follow the last batch" in problem(host.export())


def test_a_rotation_is_reported_and_retires_every_open_slot(host):
    rotation = host.add("rotate", slot=1024, reason="")[0]
    host.commit(1024)
    host.slot = 1024
    host.roll()
    assert "The host has made 1 rotation" in str(verify(host.export()))
    host.slot = 1
    host.roll()
    assert "no open batch before it holds slot 1" in problem(host.export())
    rotation["slot"] = 5
    assert "must retire every open slot" in problem(host.export())


@pytest.mark.parametrize(
    "padding",
    [
        {"variables": {"unused": "1"}},
        {"notation": "d20+a", "variables": {"a": "01"}},
        {"notation": "d20+a", "variables": {"a": 1}},
        {"notation": "d20+a+b", "variables": {"b": "1", "a": "1"}},
        {"position": 1},
        {"position": False},
        {"post_hash": "0" * 64},
        {"post": None},
        {"nonce": None},
        {"nonce": " "},
        {"player": "Bo "},
        {"to": ["Ann"]},
        {"to": ["Ann", "Ann"], "visibility": "private"},
        {"to": ["Cy", "Ann"], "visibility": "private"},
        {"to": ["Ann\u00a0"], "visibility": "private"},
    ],
    ids=str,
)
def test_a_padded_request(host, padding):
    host.roll(**padding)
    assert re.search("no player sends|of the wrong type", problem(host.export()))


def test_white_space_and_the_time_give_no_other_dice():
    plain, spaced = Host(), Host()
    expected = plain.roll("9d100+1", label="To hit")[1]["draws"]
    header, body = spaced.roll(" 9d100\u00a0+\t1", label="To  hit\u3000")
    header["time"] = "1999-12-31T23:59:59Z"
    assert verify(spaced.export())
    assert body["draws"] == expected


def test_a_dialect_that_does_not_exist(host):
    header, body = host.roll()
    header["algorithm"], body["request"]["dialect"] = 2, "Native"
    assert "its dialect is not one that is recorded" in problem(host.export())


@pytest.mark.parametrize(
    ("second", "why"),
    [
        (lambda host: host.tag(1), "tags are out of order"),
        (lambda host: host.tag(2), "tags are out of order"),
        (lambda host: host.tag(3, nonce="other"), "interrupts"),
        (lambda host: host.tag(3, post_hash="1" * 64), "interrupts"),
        (lambda host: host.roll(), "interrupts"),
        (lambda host: host.roll(visibility="secret"), "interrupts"),
        (lambda host: host.add("rotate", slot=1024), "interrupts"),
        (lambda host: host.post(post="another"), "interrupts"),
    ],
)
def test_a_posts_tags_cannot_be_dealt_other_slots(host, second, why):
    host.tag(2)
    second(host)
    assert why in problem(host.export())


def test_a_private_message_can_be_revealed_in_part(host):
    for position in 1, 2, 3:
        host.tag(position, visibility="private", to=["Ann"])
    host.post(visibility="private")
    host.roll()
    assert verify(host.export(withheld=[4, 6]))


def test_a_public_or_revealed_roll_cannot_be_withheld(host):
    assert "public, but its body is withheld" in problem(host.export(withheld=[2]))
    host.roll(visibility="secret")
    host.add("reveal", roll=2, player="Bo")
    assert "reveals is withheld" in problem(host.export(withheld=[3]))
    assert "reveals is withheld" in problem(host.receipt(0, 1, 3, 4, withheld=[3]))


def test_a_void_is_of_an_earlier_roll_and_in_a_receipt_of_its_own(host):
    host.roll()
    void = host.add("void", roll=2, player=None, reason="")[0]
    assert verify(host.receipt(0, 1, 3, 4))
    assert "about a roll that is not before it" in problem(host.receipt(0, 1, 2, 4))
    void["roll"] = 3
    assert "about a roll that is not before it" in problem(host.export())


def test_a_receipt_is_of_one_roll_and_its_campaign(host):
    host.roll()
    assert "exactly one roll" in problem(host.receipt(0, 1))
    assert "exactly one roll" in problem(host.receipt(0, 1, 2, 3))
    assert "campaign's own entry is missing" in problem(host.receipt(1, 2))


def test_a_receipt_shows_what_was_asked_with_nothing_invisible(host):
    body = host.roll(label="Stealth\u200d")[1]
    said = str(verify(host.receipt(0, 1, 3)))
    assert said.startswith('Verified: the receipt of roll #2 of the campaign "moria".')
    assert '  label: "Stealth\\u200d"\n' in said
    assert f'  nonce: ""\n  value: {body["result"]["value"]}\n' in said


def test_a_receipt_shows_nothing_from_members_that_were_not_checked(host):
    header, body = host.roll()
    honest = str(verify(host.receipt(0, 1, 3)))
    header |= {"result": {"value": 99}, "request": {"notation": "d100"}}
    body["cards"] = [{"place": 1, "result": {"rows": [{"text": "Ace"}]}}]
    assert str(verify(host.receipt(0, 1, 3))) == honest


def test_a_breakdown_is_reported_and_does_not_spoil_the_log(host, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(outcomes, "roll_plan", lambda _, source, __: source._roll(20, 1)[1])
        host.roll()
    verdict = verify(host.export())
    assert verdict
    assert "its program broke down on 1 roll" in str(verdict)


def test_a_breakdown_is_never_shown_with_a_result_later(tmp_path, monkeypatch):
    with Ledger(tmp_path, url=f"sqlite:///{tmp_path}/log.db") as ledger:
        campaign = ledger.create("moria")
        with monkeypatch.context() as patch:
            patch.setattr(draws.RecordingSource, "draw", lambda *_: [][0])
            campaign.roll("d20", player="Bo")
            campaign.save_post("p", "[dice]d20[/dice]", player="Bo")
        assert [roll.as_json()["value"] for roll in campaign.log()] == [None, None]
        assert [(tag.status, tag.lines) for tag in campaign.post("p").tags] == [("failed", ())]
        assert "its program broke down on 2 rolls" in str(verify(campaign.export()))


# A host of algorithm 3


@pytest.mark.parametrize("cheat", cheats.CHEATS, ids=lambda cheat: cheat.__name__)
def test_a_cheat_that_the_publics_export_shows(cheat):
    cheat(host := cheats.seated())
    assert cheat.why in problem(host.public_export())


@pytest.mark.parametrize("cheat", cheats.HIDDEN_CHEATS, ids=lambda cheat: cheat.__name__)
def test_a_cheat_that_only_an_insiders_export_shows(cheat):
    cheat(host := cheats.seated())
    assert cheat.why in problem(host.export())
    assert cheat.remark in str(verify(host.public_export()))


def test_what_a_host_may_do_but_could_steer_with_is_reported():
    upgraded = cheats.steered()
    for text in upgraded.export(), upgraded.public_export():
        assert [words for words in cheats.REPORTED if words not in str(verify(text))] == []


# What the player kept


def test_a_log_of_ones_own_is_caught_by_the_key(host):
    key, impostor = checkpoints.fingerprint(host.keys.public), Host(key=b"x" * 32).export()
    assert verify(host.export(), key=f" {key[:32].upper()} {key[32:]}\n").key == key
    assert verify(host.export(), key=host.keys.public.hex()).ok
    assert "signed by another key" in problem(impostor, key=host.keys.public.hex())
    assert "Anyone can sign a log" in str(verify(impostor))
    assert "signed by another key" in problem(impostor, key=key)
    assert "not signed for this campaign" in problem(impostor, checkpoint=host.checkpoint())
    with pytest.raises(DiceError, match="64 hexadecimal digits"):
        verify(impostor, key=key[:8])


@pytest.mark.parametrize(
    "keep",
    [
        Host.checkpoint,
        Host.export,
        lambda host: f"/join#key=0&checkpoint={checkpoints.for_invitation(host.checkpoint())}",
        lambda host: host.receipt(0, 1, 2),
        lambda host: json.dumps({"checkpoint": host.checkpoint()}),
        lambda host: "\n  " + host.checkpoint().replace("\n", " \r\n  ").rstrip(),
    ],
)
def test_a_rewritten_history_is_caught_by_a_checkpoint(host, keep):
    saved, rewritten = keep(host), Host()
    assert "this log has only 2" in problem(rewritten.export(), checkpoint=saved)
    rewritten.roll("d20+1")
    for _ in range(2):
        assert "extends your checkpoint of 3" in str(verify(host.export(), checkpoint=saved))
        assert verify(rewritten.export())
        assert "the host has rewritten it" in problem(rewritten.export(), checkpoint=saved)
        host.roll()
        rewritten.roll()


def test_it_says_when_no_checkpoint_was_compared(host):
    assert "No earlier checkpoint was compared" in str(verify(host.export()))
    assert "No earlier" not in str(verify(host.export(), checkpoint=host.checkpoint()))


def test_a_checkpoint_that_cannot_be_compared_is_bad_input(host):
    for saved, why in (
        (Host().checkpoint(), "Use an export"),
        ("Tuesday", "no checkpoint"),
        ("\n", "is empty"),
    ):
        with pytest.raises(DiceError, match=why):
            verify(host.receipt(0, 1, 2), checkpoint=saved)


# A later version


def test_an_unknown_format_cannot_be_verified():
    assert problem('{"format":"astragal-export","version":2}\nanything\n').startswith(
        "Cannot verify: the file uses format 2."
    )


def test_an_unknown_algorithm_cannot_be_verified_but_an_edit_still_shows(host):
    host.add("omen", algorithm=4, number="XIII")
    host.roll()
    for text in host.export(), host.receipt(0, 1, 3):
        assert problem(text).startswith("Cannot verify: the file uses algorithm 4.")
        assert problem(text.replace("XIII", "XII")).startswith("Not verified")


def test_a_later_version_may_add_to_a_header(host):
    host.roll()[0]["mood"] = "grim"
    assert verify(host.export())


# The command


def test_the_commands_statuses(host, astragal_cli, tmp_path):
    (saved := tmp_path / "saved.txt").write_text(host.checkpoint(), encoding="utf-8")
    home = {"ASTRAGAL_HOME": str(tmp_path / "home")}
    for text, status in (host.export(), 0), (Host().export(), 1), ("Dear Bo,", 2):
        done = astragal_cli("verify", "-", "--checkpoint", saved, input=text, env=home)
        assert done.returncode == status
    assert not (tmp_path / "home").exists()
