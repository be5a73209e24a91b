"""The static verifier's page, and its rules for algorithms 1 and 2, beside `astragal verify`."""

import json
import random
import re
import subprocess
import sys
from hashlib import sha256
from pathlib import Path
from urllib.parse import quote

import pytest

from astragal.language.dialects import DIALECTS
from astragal.ledger import verify
from astragal.ledger.proofs import checkpoints
from astragal.ledger.proofs.encoding import encode
from tests.ledger import later_cheats
from tests.ledger.dishonest import ID, Host, batch
from tests.ledger.test_golden import GOLDEN, read
from tests.ledger.test_verifying import damaged, eventful
from tests.server import offline
from tests.server.offline import FAILED, FILE, PASSED, UNSURE, agreed, said, said_of_pasted

ROOT = Path(__file__).parents[2]
tab, page = offline.tab, offline.page


@pytest.fixture
def host():
    """Its log has the campaign, a batch and roll 1, at 0 to 2."""
    host = Host()
    host.roll()
    return host


def test_it_is_one_script_and_one_style_that_load_nothing():
    html = FILE.read_text(encoding="utf-8")
    assert re.findall(r"<(?:script|style|img)[^>]*>", html) == ["<style>", "<script>"]
    assert not re.search(r"<[^>\n]* (style|on\w+|src)=|url\(|@import|fetch\(|innerHTML", html)
    assert re.findall(r'href="([^"]*)"', html) == ["data:,", "/", "/verifier.html"]
    assert html.count("The MIT License") == 2


def test_it_is_what_its_sources_give():
    if not (ROOT / "node_modules/.bin/esbuild").exists():
        pytest.skip("needs npm ci")
    subprocess.run([sys.executable, ROOT / "scripts/build-verifier", "--check"], check=True)


def test_the_golden_export_is_chosen_as_a_file(page):
    shown = json.loads(read("shown.json"))
    page.get_by_label("Choose the file").set_input_files(GOLDEN / "export.jsonl")
    page.get_by_label("fingerprint").fill(shown["key"])
    page.get_by_role("button", name="Verify").click()
    words = page.locator("#verdict.passed").inner_text()
    for expected in "35 rolls", "key that you gave", "1 roll that the file withholds", "1 rotation":
        assert expected in words
    cards = page.locator("article").all_inner_texts()
    for roll, card in zip(shown["rolls"], cards, strict=True):
        assert card.startswith(f"#{roll['number']} by {roll['player']}")
        assert ("Withheld" if roll["withheld"] else "Not checked. The host says") in card
    assert "788962480411122903" in cards[5] and "765293605998789215910" in cards[5]


def test_the_golden_export_of_algorithm_2_is_checked(page):
    text = (GOLDEN.with_name("2") / "export.jsonl").read_text(encoding="utf-8")
    words = agreed(page, text)
    assert f"{verify(text).rolls} rolls" in words and "Cy was renamed Cyrus" in words
    assert "from tables are those that their dice pick" in words
    agreed(page, (GOLDEN.with_name("2") / "receipt.jsonl").read_text(encoding="utf-8"))
    card = page.locator("article").inner_text()
    assert "Already out" in card and "Not checked" not in card


def test_the_rows_of_a_hidden_table_are_never_called_checked(page, host):
    host.tables(*later_cheats.COINS, visibility="secret")
    host.draw("Coins", 3)
    proved, unchecked = agreed(page, host.export(withheld=[3])).split("Not checked here")
    assert "rows" not in proved and "1 roll from hidden tables" in unchecked
    assert "Not checked" in page.locator("article").last.inner_text()


def test_the_golden_receipt_by_keyboard_alone(page):
    for _ in range(2):
        page.keyboard.press("Tab")
    page.keyboard.insert_text(read("receipt.jsonl"))
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    words = page.locator("#verdict.passed:focus").inner_text()
    proved, unchecked = words.split("Not checked here")
    assert "receipt of roll #16" in proved and "skipped" not in proved
    assert "astragal verify also replays the arithmetic" in unchecked
    assert json.loads(read("shown.json"))["key"] in unchecked
    assert page.locator(".die").all_inner_texts() == ["86"]
    assert 'By Ann: "out of turn"' in page.locator("article").inner_text()


def test_a_verdict_goes_when_the_form_changes(page, host):
    said(page, host.export())
    page.get_by_label("Or paste it").press("x")
    assert page.locator("#verdict").inner_text() == ""
    assert page.locator("article").count() == 0


@pytest.mark.parametrize("kind", ["export", "receipt"])
def test_edits_by_anyone(page, host, kind):
    data, chance = eventful(host)[kind].encode(), random.Random(25519)
    assert agreed(page, data.decode()).startswith(PASSED)
    verdicts = [agreed(page, damaged(data, chance).decode(errors="replace")) for _ in range(150)]
    assert sum(words.startswith(FAILED) for words in verdicts) > 120


def test_an_edit_is_placed_by_its_line_and_roll(page, host):
    host.roll("d12")
    edited = "\n" + host.export().replace('"d12"', '"d13"')
    assert "Line 6 (roll 2) fails: its body is not the one" in agreed(page, edited)


def test_a_body_cannot_be_taken_out_after_sealing(page, host):
    host.roll(visibility="secret")
    shown, withheld = host.export().splitlines(), host.export(withheld=[3]).splitlines()
    assert "since the host sealed it" in agreed(page, "\n".join(withheld[:-1] + shown[-1:]))


def test_how_a_file_was_saved_does_not_matter(page, host):
    saved = "\ufeff" + host.export().replace("\n", " \r\n\t\r\n  ")
    assert agreed(page, saved) == agreed(page, host.export().rstrip())


def at_slot(host, slot, **asked):
    host.slot = slot
    return host.roll(**asked)


def rotated(host, slot=1024):
    host.add("rotate", slot=slot, reason="")
    host.commit(1024)


def after_a_tag(second):
    return lambda host: (host.tag(2), second(host), host.post())


CHEATS = [
    ("dice are not those", lambda host: host.roll("d1000")[1].update(draws=["d1000:1000"])),
    ("committed to", lambda host: host.roll()[1].update(secret="00" * 32)),
    ("committed to", lambda host: host.roll(salt=b"luckier")),
    ("committed to", lambda host: at_slot(host, 7)[0].update(slot=1)),
    ("committed to", lambda host: host.roll()[1]["path"].pop()),
    ("claims a breakdown", lambda host: host.roll()[1].update(result={"error": "fault"})),
    ("slot 1 was next", lambda host: at_slot(host, 0)),
    ("slot 1 was next", lambda host: at_slot(host, 2)),
    ("skipped or repeated", lambda host: host.roll()[0].update(number=3)),
    ("count of rolls", lambda host: host.roll()[0].update(ordinal=1)),
    ("wrong type", lambda host: host.roll()[0].update(slot=True)),
    ("wrong type", lambda host: host.roll()[0].update(algorithm=None)),
    ("wrong type", lambda host: host.roll()[0].update(visibility="hidden")),
    ("another player", lambda host: host.roll()[0].update(visibility="secret")),
    ("no known kind", lambda host: host.add("constructor")),
    ("only first", lambda host: host.entries.append(host.entries[0])),
    ("another campaign", lambda host: host.entries[0][0].update(id="0" * 32)),
    ("another campaign", lambda host: host.entries[0][0].update(key="0" * 64)),
    ("no open batch", lambda host: host.entries.append(host.entries.pop(1))),
    ("no open batch", lambda host: (rotated(host), host.roll())),
    ("retire every open slot", lambda host: rotated(host, 5)),
    ("follow the last batch", lambda host: host.add("batch", first=0, root=batch(0).root.hex())),
    ("follow the last batch", lambda host: host.commit(2048)),
    ("next batch was due", lambda host: [host.roll() for _ in range(512)]),
    ("not one that is recorded", lambda host: host.roll()[1]["request"].update(dialect="Native")),
    ("not before it", lambda host: host.add("void", roll=2, player=None, reason="")),
    ("no player sends", lambda host: host.roll()[1]["request"].update(mood="grim")),
    ("out of order", after_a_tag(lambda host: host.tag(2))),
    ("interrupts", after_a_tag(lambda host: host.tag(3, nonce="other"))),
    ("interrupts", after_a_tag(lambda host: host.tag(3, post_hash="1" * 64))),
    ("interrupts", after_a_tag(Host.roll)),
    ("interrupts", after_a_tag(rotated)),
    ("interrupts", after_a_tag(lambda host: host.post(post="another"))),
    ("interrupts", after_a_tag(lambda host: host.post(player="Cy"))),
    ("interrupts", after_a_tag(lambda host: host.add("reveal", roll=1, player="Bo"))),
]


@pytest.mark.parametrize(("why", "cheat"), CHEATS + later_cheats.CHEATS)
def test_a_host_who_signs_a_dishonest_log(page, host, why, cheat):
    cheat(host)
    assert why in agreed(page, host.export())
    agreed(page, host.receipt(0, 1, len(host.entries) - 1))


@pytest.mark.parametrize(
    "padding",
    [
        {"notation": "d20+a", "variables": {"a": "01"}},
        {"notation": "d20+a", "variables": {"a": 1}},
        {"notation": "d20+a+b", "variables": {"b": "1", "a": "1"}},
        {"position": 1},
        {"post_hash": "0" * 64},
        {"nonce": " "},
        {"player": "Bo "},
        {"to": ["Ann"]},
        {"to": [], "visibility": "private"},
        {"to": ["Ann", "Ann"], "visibility": "private"},
        {"to": ["\U0001f3b2", "\uff21"], "visibility": "private"},
        {"to": ["Ann\u00a0"], "visibility": "private"},
    ],
    ids=ascii,
)
def test_a_padded_request(page, host, padding):
    host.roll(**padding)
    assert "no player sends" in agreed(page, host.export())


def test_each_member_of_a_signed_log_is_judged_as_the_library_judges_it(page):
    def log():
        host = Host()
        host.roll()
        host.add("reveal", roll=1, player="Bo")
        host.add("void", roll=1, player=None, reason="")
        host.tag(1)
        host.post()
        rotated(host)
        host.tables("Coins", "Penny")
        host.slot = 1024
        host.draw("Coins", len(host.entries) - 1, dialect="deck")
        host.add("shuffle", algorithm=2, table="Coins", player=None)
        later_cheats.renamed(host)
        parts = [part for entry in host.entries for part in entry if part]
        return host, parts + [part["request"] for part in parts if "request" in part]

    differences = []
    for place, part in enumerate(log()[1]):
        for name in part:
            for odd in None, -1, 7, "x":
                host, parts = log()
                parts[place][name] = odd
                if said(page, host.export()).startswith(PASSED) != verify(host.export()).ok:
                    differences.append((part.get("kind"), name, odd))
    assert differences == []


def test_what_is_withheld_and_what_a_receipt_holds(page, host):
    host.roll(visibility="secret")
    host.add("reveal", roll=2, player="Bo")
    assert "public, but its body is withheld" in agreed(page, host.export(withheld=[2]))
    assert "reveals is withheld" in agreed(page, host.export(withheld=[3]))
    assert "no dice to check" in agreed(page, host.receipt(0, 1, 3, withheld=[3]))
    assert "exactly one roll" in agreed(page, host.receipt(0, 1))
    assert "exactly one roll" in agreed(page, host.receipt(0, 1, 2, 3))
    assert "own entry is missing" in agreed(page, host.receipt(1, 2))
    assert "out of order" in agreed(page, host.receipt(0, 1, 1, 2))


@pytest.mark.parametrize("start", [b'{"kind":"void",', b"{ ", b'{"a":-0,', b'{"a":"\\u0041",'])
def test_a_header_with_another_spelling(page, host, start):
    text = host.export(spell=lambda header: start + encode(header)[1:])
    assert "spelt in the one way" in agreed(page, text)


def test_an_honest_log_of_odd_shapes_and_many_rolls(page, host):
    host.roll(" 9d100\u00a0+\t1", label="To\x1c hit\ufeff\x7f \U0001f3b2")[0]["mood"] = "grim"
    host.roll(to=["\uff21", "\U0001f3b2"], visibility="private", player="Cy")
    for dialect in DIALECTS:
        host.roll("1d20", dialect=dialect, algorithm=2)
    while host.slot < 1025:
        host.roll()
        if host.slot == 512:
            host.commit(1024)
    host.tag(1)
    assert "1,026 rolls" in agreed(page, host.export())
    page.get_by_role("button", name="Show more").click()
    assert page.locator("article").count() == 100
    for wanted, title in ("#1025", "#1025 by Bo"), ("cy", "#3 by Cy"):
        page.get_by_label("Find a roll").fill(wanted)
        assert page.locator("article h3").all_inner_texts() == [title]


@pytest.mark.parametrize(
    "cheat",
    [
        lambda host: host.roll()[1]["result"].update(value=99),
        lambda host: host.roll()[1].update(draws=["d1:1"]),
        lambda host: host.roll(variables={"unused": "1"}),
    ],
)
def test_what_takes_a_roller_to_catch_is_never_called_checked(page, host, cheat):
    cheat(host)
    receipt = host.receipt(0, 1, 3)
    assert not verify(receipt)
    unchecked = said(page, receipt).partition("Not checked here")[2]
    assert "The results, and that these are the dice and variables" in unchecked
    assert page.locator(".unchecked").inner_text().startswith("Not checked. The host says: ")


def test_a_breakdown_is_reported(page, host):
    host.roll()[1].update(draws=[], result={"error": "fault"})
    assert "broke down on 1 roll" in agreed(page, host.export())


def test_the_key(page, host):
    key, impostor = verify(host.export()).key, Host(key=b"x" * 32).export()
    assert "Anyone can sign a log" in said(page, impostor)
    invitation = f"Join at <https://dice.test/join#token=ab&key={key}>. See you"
    for typed in f" {key[:32].upper()} {key[32:]}", invitation, host.keys.public.hex():
        page.get_by_label("fingerprint").fill(typed)
        assert "key that you gave" in said(page, host.export())
        assert "signed by another key" in said(page, impostor)
    page.get_by_label("fingerprint").fill(key[:8])
    assert "64 hexadecimal digits" in said(page, host.export())


def test_a_later_version_or_another_file_cannot_be_verified(page, host):
    assert "format 2" in agreed(page, '{"format":"astragal-export","version":2}\nanything\n')
    assert "not an Astragal export" in agreed(page, "Dear Bo,")
    host.add("omen", algorithm=4, number="XIII")
    for text in host.export(), host.receipt(0, 1, 3):
        assert "algorithm 4" in agreed(page, text)
        assert agreed(page, text.replace("XIII", "XII")).startswith(FAILED)


def test_it_works_on_plain_http_where_a_browser_has_no_cryptography(page, host):
    page.evaluate("delete Crypto.prototype.subtle")
    assert agreed(page, host.export()).startswith(PASSED)


def test_users_text_stays_text_and_hides_nothing(page, host):
    host.roll(player="<b>Bo</b>", label='<img src=x>"\u202e\u200d')
    agreed(page, host.receipt(0, 1, 3))
    card = page.locator("article").inner_text()
    assert "#2 by <b>Bo</b>" in card and r'"<img src=x>\"\u202e\u200d"' in card


def test_a_player_is_found_by_their_whole_name(page, host):
    host.roll(player="Bob")
    said(page, host.export())
    page.get_by_label("Find a roll").fill(" bo ")
    assert page.locator("article h3").all_inner_texts() == ["#1 by Bo"]


def test_a_pasted_receipt_is_found_among_chat(page, host):
    receipt = host.receipt(0, 1, 2)
    lines = receipt.splitlines()
    assert "other text" not in said_of_pasted(page, receipt)
    for chat in (
        f"Bo — Today at 20:14\nlook! 🎲 ```{receipt.strip()}``` nat 20\nAnn: hm",
        "\r\n".join(f"> {line}" for line in lines),
        "\n".join([*lines[:2], "Bo (continued)", *lines[2:]]),
    ):
        words = said_of_pasted(page, chat)
        assert words.startswith(PASSED) and "The other text that you pasted" in words
        assert said_of_pasted(page, chat.replace('"d20"', '"d21"')).startswith(FAILED)
    assert said_of_pasted(page, receipt + lines[-2]).startswith(FAILED)
    assert "one at a time" in said_of_pasted(page, receipt * 2)


@pytest.mark.parametrize("between", [" ", "", " Bo (continued) "])
def test_a_receipt_that_lost_its_line_breaks_is_whole(page, host, between):
    host.roll(label='} {"seal":')
    receipt = host.receipt(0, 1, 3).replace("\n", between)
    assert said_of_pasted(page, receipt).startswith(PASSED)
    assert said_of_pasted(page, receipt.replace('"d20"', '"d21"')).startswith(FAILED)
    assert "one at a time" in said_of_pasted(page, receipt * 2)
    page.get_by_text("Compare with a checkpoint").click()
    page.get_by_label("paste the checkpoint").fill(receipt)
    assert "extends your checkpoint" in said(page, host.export())


@pytest.mark.parametrize("unescaped", ["/", "/:,=+[]{}"])
def test_a_pasted_link_to_the_verifier_is_read(page, host, unescaped):
    link = "https://dice.test/verifier#receipt=" + quote(host.receipt(0, 1, 2), safe=unescaped)
    for pasted in link, f"See <{link}>.", f"[nat 20]({link})":
        assert said_of_pasted(page, pasted).startswith(PASSED)
    assert "The end is missing" in said_of_pasted(page, link[: link.index("%22", 900) + 2])
    assert "holds no receipt" in said_of_pasted(page, "https://dice.test/verifier")
    page.get_by_text("Compare with a checkpoint").click()
    page.get_by_label("paste the checkpoint").fill(link)
    assert "extends your checkpoint" in said(page, host.export())


def test_what_is_pasted_in_the_wrong_place_is_explained(page, host):
    for pasted, advice in {
        "https://dice.test/campaigns/moria/rolls/1/0123abcd": "Open the address",
        "https://dice.test/join#token=ab&key=cd": "This is an invitation",
        host.checkpoint(): "This is a checkpoint",
    }.items():
        words = said_of_pasted(page, pasted)
        assert words.startswith(UNSURE) and advice in words


def test_a_failure_says_what_it_means_for_a_player(page, host):
    sound = host.export()
    host.roll("d1000")[1].update(draws=["d1000:1000"])
    for text, meaning in {
        sound[: len(sound) // 2]: "The end is missing",
        sound[:-20]: "The end is missing",
        sound.replace('"d20"', '"d21"'): "edited, or damaged in copying",
        host.export(): "just as it was signed, and breaks the rules",
    }.items():
        assert meaning in agreed(page, text) and meaning in said_of_pasted(page, text)


def test_a_saved_checkpoint_holds_the_host_to_its_log(page, host, tmp_path):
    early, receipt = host.checkpoint(), host.receipt(0, 1, 2)
    short = host.export()
    host.roll()
    rewritten = Host()
    for _ in range(2):
        rewritten.roll("d12")
    page.get_by_text("Compare with a checkpoint").click()
    for saved, text, expected in [
        (early, host.export(), "extends your checkpoint"),
        (receipt, host.export(), "extends your checkpoint"),
        (early, receipt, "extends your checkpoint"),
        (early, rewritten.export(), "has rewritten the log"),
        (host.checkpoint(), short, "ends before your checkpoint"),
        (Host(key=b"x" * 32).checkpoint(), short, "different campaigns"),
    ]:
        page.get_by_label("paste the checkpoint").fill(saved)
        words = said(page, text)
        assert expected in words and words.startswith(PASSED) == verify(text, checkpoint=saved).ok
    page.get_by_label("paste the checkpoint").fill("Mine: " + early.replace("\n\n", "\n") + "Bye")
    assert "extends your checkpoint" in said(page, host.export())
    assert "too short to compare" in said(page, host.receipt(0, 1, 3))
    page.get_by_label("paste the checkpoint").fill("Tuesday")
    assert said(page, host.export()).startswith(UNSURE)
    (tmp_path / "empty.txt").write_text("\n", encoding="utf-8")
    page.get_by_label("Choose the checkpoint").set_input_files(tmp_path / "empty.txt")
    assert said(page, host.export()).startswith(
        f"{UNSURE}\n\nThe checkpoint that you gave is empty"
    )
    (tmp_path / "checkpoint.txt").write_text(early, encoding="utf-8-sig", newline="\r\n")
    page.get_by_label("Choose the checkpoint").set_input_files(tmp_path / "checkpoint.txt")
    assert "extends your checkpoint" in said(page, host.export())


def test_files_that_powershell_saved_are_read(page, host, tmp_path):
    checkpoint = json.loads(host.export().partition("\n")[0])["checkpoint"]
    page.get_by_text("Compare with a checkpoint").click()
    for label, text in ("Choose the file", host.export()), ("Choose the checkpoint", checkpoint):
        seen = text.encode().decode("cp437")  # the console's code page
        (tmp_path / label).write_text(seen, encoding="utf-16", newline="\r\n")
        page.get_by_label(label).set_input_files(tmp_path / label)
    page.get_by_role("button", name="Verify").click()
    assert "extends your checkpoint" in page.locator("#verdict.passed").inner_text()


def test_a_checkpoint_of_no_entries_proves_nothing(page, host):
    empty = checkpoints.Checkpoint(checkpoints.origin_of(ID), 0, sha256().digest())
    saved = empty.signed(host.keys.signing)
    page.get_by_text("Compare with a checkpoint").click()
    page.get_by_label("paste the checkpoint").fill(saved)
    assert said(page, host.export()).startswith(FAILED)
    assert "an empty log" in verify(host.export(), checkpoint=saved).problem


def test_an_invitation_holds_the_host_to_its_log(page, host):
    assert "no earlier checkpoint was compared" in said(page, host.export())
    key, saved = verify(host.export()).key, checkpoints.for_invitation(host.checkpoint())
    invitation = f"https://dice.test/join#token=ab&key={key}&checkpoint={saved}"
    host.roll()
    rewritten = Host()
    rewritten.roll("d12")
    page.get_by_text("Compare with a checkpoint").click()
    for box in "paste the checkpoint", "Your invitation":
        page.get_by_label("paste the checkpoint").clear()
        for cut in 1, 4, 40, len(saved):
            page.get_by_label(box).fill(invitation[:-cut])
            assert "Paste the whole link" in said(page, host.export())
        page.get_by_label(box).fill(f"Join at <{invitation}>. See you")
        words = said(page, host.export())
        assert "none of its first 3 entries changed" in words and "was compared" not in words
        assert "has rewritten the log" in said(page, rewritten.export())
    words = said(page, host.receipt(0, 1, 3))
    assert "key that you gave" in words and "extends" not in words


def test_a_renamed_player_is_found_by_any_of_their_names(page, host):
    host.roll(player="Cy")
    later_cheats.renamed(host)
    host.rolls["Bob"] = host.rolls.pop("Bo")
    host.roll(player="Bob")
    host.roll(player="Bo")
    agreed(page, host.export())
    renamed = ["#1 by Bo, now Bob", "#3 by Bob"]
    for wanted, titles in ("bob", renamed), ("Bo", [*renamed, "#4 by Bo"]):
        page.get_by_label("Find a roll").fill(wanted)
        assert page.locator("article h3").all_inner_texts() == titles


def test_a_saved_copy_links_to_no_site(page):
    assert page.get_by_role("link").count() == 0
