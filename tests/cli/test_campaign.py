"""``campaign``, ``verify``, and ``roll`` and ``post`` with ``--campaign``."""

import csv
import io
import json
import shlex
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest

from astragal.ledger import Ledger

BO = "--campaign moria --player Bo"


@pytest.fixture
def run(astragal_cli, monkeypatch, tmp_path):
    """Runs a command line, which must end with this status, beside a new campaign."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("ASTRAGAL_HOME", str(tmp_path / "home"))

    def run_one(line, input="", status=0):
        done = astragal_cli(*shlex.split(line), input=input)
        assert done.returncode == status, done.stdout + done.stderr
        data = [json.loads(one) for one in done.stdout.splitlines()] if "--json" in line else []
        return SimpleNamespace(out=done.stdout, err=done.stderr, data=data)

    run_one("campaign new moria --gm Ann")
    return run_one


def test_a_post_an_edit_an_export_and_its_check(astragal_process, ledger_env, tmp_path):
    def run(line, input="", **env):
        done = astragal_process(*line.split(), input=input, env=ledger_env | env)
        assert (done.returncode, done.stderr) == (0, "")
        return done.stdout

    key = json.loads(run("campaign new moria --json"))["key"]
    first = json.loads(run(f"post - {BO} --id p --json", "[dice=Épée]d20+3[/dice]"))
    edit = json.loads(run(f"post - {BO} --id p --json", first["source"].replace("+3", "+9")))
    assert edit["tags"][0]["status"] == "altered"
    assert edit["tags"][0]["lines"][0]["total"] == first["tags"][0]["lines"][0]["total"] + 6
    export = run("campaign export moria", PYTHONIOENCODING="ascii")
    nowhere = {"ASTRAGAL_HOME": str(tmp_path / "none"), "ASTRAGAL_DATABASE_URL": "none"}
    assert "That is the key you named" in run(f"verify - --key {key}", export, **nowhere)
    assert not (tmp_path / "none").exists()


def test_a_sheet_is_set_printed_and_rolled_from(run):
    Path("irsa.txt").write_text("\ufeffdex = 3\r\nstealth = d1 + dex", newline="")
    assert "is empty" in run("campaign sheet moria").err
    assert run("campaign sheet moria dnd5e").out.startswith("The shared sheet now has")
    assert run("campaign sheet moria irsa.txt --player Bo").out.endswith("2 saved rolls.\n")
    assert "Line 2" in run("campaign sheet moria - --player Bo", "a = 1\nb = 2d", status=2).err
    assert run("campaign sheet moria --player bo").out == "dex = 3\nstealth = d1 + dex\n"
    assert run("campaign sheet moria --player bo --json").data[0]["rolls"] == ["dex", "stealth"]
    shown = run(f"roll stealth {BO} --character Irsa").out
    assert shown.startswith("#1 by Bo, as Irsa,") and shown.endswith("dex (3) = 4) = 4\n")
    assert "astragal campaign sheet" in run(f"roll d6 {BO} --sheet dnd5e", status=2).err


def test_tables_are_loaded_listed_and_drawn_from(run):
    Path("inn.csv").write_text("d4,Guest\n1-3,A bard\n4,A spy\n")
    assert "inn: 2 rows, for game masters" in run("campaign tables moria inn.csv").out
    assert "inn" not in run("campaign tables moria --as Bo").out
    assert run("campaign tables moria --rows inn").out == " 75.00%  A bard\n 25.00%  A spy\n"
    assert "no table" in run("campaign draw moria inn --player Bo", status=2).err
    run("campaign tables moria inn.csv --public")
    [drawn] = run("campaign draw moria inn --player Bo --deck -n 4 --json").data
    assert (drawn["number"], {row["text"] for row in drawn["draws"]}) == (1, {"A bard", "A spy"})
    assert "0 left in the deck" in run("campaign tables moria").out
    assert "is empty" in run("campaign draw moria inn --player Bo --deck", status=2).err
    assert run("campaign shuffle moria inn").out == "Shuffled 4 cards back in.\n"
    assert "inn" not in run("campaign tables moria --remove inn").out
    assert "secret" in run("campaign draw moria cards with jokers --player Bo --secret").out
    assert "needs their PATH" in run("campaign tables moria --public", status=2).err


def test_a_blind_roll_tells_nothing_even_by_its_exit_status(run):
    assert run(f"roll 1/(d1-1) {BO} --blind").out.endswith("A blind roll.\n")
    assert "Only a game master" in run("campaign reveal moria 1 --as Bo", status=2).err
    assert "failed" in run("campaign reveal moria 1 --as Ann").out


def test_roll_records_what_it_shows(run):
    assert run("campaign log moria").out == "There are no rolls yet.\n"
    shown = run(f"roll d1 + str {BO} --var str=3 --label Stealth").out
    assert shown.startswith("#1 by Bo, their 1st roll. Stealth:\n") and shown.endswith("= 4\n")
    assert run("campaign log MORIA").out == shown
    piped = run(f"roll {BO} --json", "d20\n2d\n\n1/(d1-1)\n2d6\n", status=2)
    assert [roll["number"] for roll in piped.data] == [2, 3, 4]
    assert "on line 2" in piped.err and "recorded as roll #3, failed" in piped.err
    assert run("campaign log moria --json").data[1:] == piped.data
    assert len({run(f"roll 9d100 {BO} --idempotency-key k").out for _ in "ab"}) == 1
    assert run("campaign list").out.startswith("moria: 5 rolls, key ")


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        (f"roll d6 {BO} --seed 0", "--seed cannot be used with --campaign"),
        (f"roll d6 {BO} --faces 6", "--faces cannot be used with --campaign"),
        (f"post - {BO} --id p --seed 1", "--seed cannot be used with --campaign"),
        (f"roll {BO} --idempotency-key k", "belongs to one roll"),
        (f"post - {BO}", "needs --id"),
        (f"post - {BO} --id p --revision 3", "builds on revision 3"),
        ("roll d6 --campaign moria", "needs --player"),
        ("roll d6 --campaign mordor --player Bo", 'no campaign "mordor"'),
        ("roll d6 --secret", "needs --campaign"),
        ("post - --to Cy", "needs --campaign"),
        ("campaign new Moria", "already a campaign"),
        ("campaign log moria --csv --json", "not both"),
        ("campaign log moria --player Zed --csv", 'called "Zed"'),
        ("campaign receipt moria -1", "no roll #-1"),
        ("campaign invite moria Bo --gm --service", "one role"),
        ("campaign hand moria --player Zed", 'called "Zed"'),
        ("campaign hand moria --player Ann --show 1.1 --discard 1.2", "not both"),
        ("campaign tables moria --change Cards", "needs one of"),
        ("campaign tables moria - --no-deck", "--change TABLE --no-deck"),
        ("verify absent.jsonl", "absent.jsonl: No such file"),
        ("verify -", "not an Astragal export"),
    ],
)
def test_bad_input_names_its_cause_and_records_nothing(run, line, cause):
    done = run(line, "[dice]d6[/dice]", status=2)
    assert cause in done.err and not done.out
    assert run("campaign list --json").data[0]["campaigns"][0]["rolls"] == 0


def test_hidden_rolls_are_shown_as_each_reader_may_see_them(run):
    def withheld(options=""):
        return [roll["withheld"] for roll in run(f"campaign log moria --json {options}").data]

    run(f"roll d20 {BO} --secret")
    run(f"post - {BO} --id pm --to Cy --to Di", "[dice]d20[/dice]")
    assert [withheld(f"--as {name}") for name in ("Ann", "Di")] == [[False, True], [True, False]]
    for options, count in ("", 2), ("--as Bo", 0), ("--as Zed", 2):
        export = run(f"campaign export moria {options}")
        assert run("verify - --json", export.out).data[0]["withheld"] == count
        assert ("what the public sees" in export.err) == ("Zed" in options)
    assert "no dice here" in run("campaign stats moria").out
    assert "d20: 2 rolled" in run("campaign stats moria --as Bo").out
    assert (
        run("campaign stats moria --as Ann --json").data[0]["players"][0]["dice"][0]["rolls"] == 1
    )
    run("campaign reveal moria 1 --as Cy", status=2)
    assert "revealed" in run("campaign reveal moria 1 --as Bo").out
    assert withheld() == [False, True]


def test_a_preview_draws_nothing_and_erasing_keeps_the_rolls(run):
    post = "Rude. [dice]d20[/dice]"
    assert "no dice were rolled" in run(f"post - {BO} --id p --preview", post).out
    assert "#1 by Bo" in run(f"post - {BO} --id p --html", post).out
    run("campaign erase moria p")
    [edit] = run(f"post - {BO} --id p --json", "Sorry.").data
    assert (edit["revision"], edit["removed"][0]["number"]) == (3, 1)


@pytest.mark.parametrize("who", [BO, "--campaign moria"])
def test_previewing_an_edit_knows_its_stamps(run, who):
    [saved] = run(f"post - {BO} --id p --json", "[dice]d20[/dice]").data
    [seen] = run(f"post - {who} --id p --preview --json", saved["source"] + "[dice]d4[/dice]").data
    assert [tag["status"] for tag in seen["tags"]] == ["genuine", "unrecorded"]
    warned = {"warnings": [], "html": ""}  # since the text around it is new
    assert seen["tags"][0] | warned == saved["tags"][0] | {"html": ""}
    assert len(run("campaign log moria --json").data) == 1
    refusal = run("post - --campaign moria --player Cy --id p --preview", "Mine.", status=2)
    assert "someone else's" in refusal.err


def test_no_cell_of_the_csv_becomes_a_formula(run):
    labels = ["=1+1", "+x", "@SUM(A1)", "\t-2", "a;=b", 'say "hi", twice']
    for label in labels:
        run(f"roll -1d1 --campaign moria --player =Cy --label {shlex.quote(label)}")
    run(f"roll 'd{{\"=A1\"}}' {BO}")
    run(f"roll d20 {BO} --secret --label hidden")
    *rows, text, secret = csv.DictReader(io.StringIO(run("campaign log moria --csv").out))
    written = ["'=1+1", "'+x", "'@SUM(A1)", "'-2", "a;'=b", 'say "hi", twice']
    assert [row["label"] for row in rows] == written
    assert (rows[0]["player"], rows[0]["notation"], rows[0]["value"]) == ("'=Cy", "'-1d1", "-1")
    assert (text["value"], text["faces"]) == ("'=A1", "'=A1")
    assert [secret[name] for name in ("label", "value", "withheld")] == ["", "", "True"]
    assert len(run("campaign log moria --csv --player bo").out.splitlines()) == 3


def test_verify_says_what_it_proved_or_where_it_fails(run):
    run(f"roll d20+5 {BO}")
    Path("earlier.txt").write_text(run("campaign checkpoint moria").out, encoding="utf-8")
    assert "VOID" in run("campaign void moria 1 --reason slip").out
    run("campaign rotate moria")
    export = run("campaign export moria").out
    Path("moria.jsonl").write_text(export, encoding="utf-8-sig", newline="\r\n")
    proved = run("verify moria.jsonl --checkpoint earlier.txt").out
    assert all(one in proved for one in ("Verified: 1 roll", "Voided", "rotation", "extends"))
    assert "receipt" in run("verify -", run("campaign receipt moria 1").out).out
    forged = export.replace('"d20+5"', '"d20+6"')
    line = next(at for at, text in enumerate(export.splitlines(), 1) if '"d20+5"' in text)
    assert f"line {line} (roll 1) fails" in run("verify -", forged, status=1).out
    [verdict] = run(f"verify moria.jsonl --json --key {'0' * 64}", status=1).data
    assert not verdict["ok"] and "another key" in verdict["problem"]


def test_verify_reads_what_powershell_saves(run):
    def redirect(command, file):
        """Its > reads the output in the console's code page, and writes that as UTF-16."""
        seen = run(command).out.encode().decode("cp437")
        Path(file).write_text(seen, encoding="utf-16", newline="\r\n")

    redirect("campaign checkpoint moria", "checkpoint.txt")
    redirect("campaign export moria", "before.jsonl")
    run(f"roll d20+5 {BO}")
    redirect("campaign export moria", "after.jsonl")
    redirect("campaign checkpoint moria", "later.txt")
    for earlier in "checkpoint.txt", "before.jsonl":
        assert "extends your checkpoint" in run(f"verify after.jsonl --checkpoint {earlier}").out
    assert "has only" in run("verify before.jsonl --checkpoint later.txt", status=1).out


def test_an_invitation_carries_the_token_and_the_key(run):
    [invited] = run("campaign invite moria Cy --gm --url https://dice.example/ --json").data
    key = run("campaign list --json").data[0]["campaigns"][0]["key"]
    start = f"https://dice.example/join#token={invited['token']}&key={key}&checkpoint="
    assert invited["url"].startswith(start) and invited["ended"] == 0
    assert run("campaign invite moria cy").err.endswith("of Cy, and has ended 1 earlier link.\n")
    assert run("campaign revoke moria Cy").out == "Revoked 1 token.\n"
    assert run("campaign invite moria cy").err == ""


def test_an_invitation_serves_as_a_checkpoint(run):
    before = run("campaign export moria").out
    link = run("campaign invite moria Bo --json").data[0]["url"]
    Path("link.txt").write_text(f"{link}\r\n", encoding="utf-8-sig")
    run(f"roll d6 {BO}")
    for given in shlex.quote(link), "link.txt":
        proved = run(f"verify - --checkpoint {given}", run("campaign export moria").out).out
        assert "extends" in proved and "the key you named" in proved
        assert "Not verified" in run(f"verify - --checkpoint {given}", before, status=1).out
    refusal = run(f"verify - --checkpoint {link.partition('&')[0]}", before, status=2).err
    assert "in quotes" in refusal and "token=" not in refusal


def test_a_game_master_rolls_for_a_player(run):
    run("campaign sheet moria - --player Bo", "stealth = d1 + 76")
    shown = run("roll stealth --campaign moria --player Ann --for Bo --character Irsa").out
    assert shown.startswith("#1 by Ann, for Bo, as Irsa") and shown.endswith("= 77\n")
    assert "Only a game master" in run(f"roll d6 {BO} --for Ann", status=2).err
    [row] = csv.DictReader(io.StringIO(run("campaign log moria --csv").out))
    assert [row[name] for name in ("player", "for_player", "character")] == ["Ann", "Bo", "Irsa"]


def test_hands_are_dealt_shown_discarded_and_opened(run):
    def hand(player, more=""):
        return run(f"campaign hand moria --player {player} {more} --json").data[0]["cards"]

    for player in "Bo", "Cy":
        run(f"campaign invite moria {player}")
    run("campaign draw moria Cards --player Ann --to Bo -n 3")
    run("campaign draw moria Cards --player Ann --for Cy --secret -n 2")
    bo, cy = hand("Bo"), hand("Cy")
    assert (len(bo), len(cy), len({card["text"] for card in bo + cy})) == (3, 2, 5)
    assert f"  1.2  {bo[1]['text']} (Cards)\n" in run("campaign hand moria --player bo").out
    assert [card["shown"] for card in hand("Bo", f"--show '{bo[0]['text']}'")] == [1, 0, 0]
    assert hand("Cy", "--discard 2.1 --discard 2.2") == []
    assert "no card" in run("campaign hand moria --player Cy --show 1.2", status=2).err
    public = run("campaign log moria").out
    assert [card["text"] in public for card in bo + cy] == [True, False, False, False, False]
    assert "Shuffle it first" in run("campaign shuffle moria Cards --open", status=2).err
    run("campaign shuffle moria Cards")
    run("campaign draw moria Cards --player Bo")
    assert "is open" in run("campaign shuffle moria Cards --open").out
    export = run("campaign export moria").out
    assert '"kind":"open"' in export and len(hand("Bo")) == 1
    run("verify -", export)


def test_a_table_is_switched_without_loading_it_again(run):
    Path("inn.csv").write_text("d4,Guest\n1-3,A bard\n4,A spy\n")
    loaded = run("campaign tables moria inn.csv --deck --public").out
    assert "inn: 2 rows, public, 4 left in the deck\n" in loaded
    hidden = run("campaign tables moria --change inn --hidden")
    assert "inn: 2 rows, for game masters, 4 left" in hidden.out
    assert "stay in every player's export" in hidden.err
    shown = run("campaign tables moria --change INN --public --no-deck")
    assert "inn: 2 rows, public\n" in shown.out and not shown.err
    assert "stay in every player's export" in run("campaign tables moria inn.csv").err


def test_only_a_person_is_asked_before_a_table_is_replaced(run, monkeypatch):
    def load(guest, more="", answer="", status=0):
        Path("inn.txt").write_text(f"1 {guest}\n2 A spy\n")
        asked = "Go on?" in run(f"campaign tables moria inn.txt {more}", answer, status).err
        return asked, guest in run("campaign tables moria --rows inn").out

    assert load("A bard") == load("A monk") == (False, True)
    monkeypatch.setattr("astragal.cli.campaign_tables._is_at_terminal", lambda: True)
    assert load("A monk") == load("A cook", "--yes") == (False, True)
    assert load("A thief", answer="\n", status=2) == (True, False)
    assert load("A thief", answer="y\n") == (True, True)


def test_a_webhook_is_set_shown_and_removed(run):
    address = "https://discord.com/api/webhooks/7/t0ken"  # only a server sends anything
    assert run(f"discord webhook moria {address}").out == "Webhook 7 is told of each public post.\n"
    assert "not a Discord" in run("discord webhook moria https://a.test/hook", status=2).err
    state = {"id": "7", "active": True, "problem": None}
    assert run("discord webhook moria --json").data == [state]
    assert run("discord webhook moria --remove").out == "No channel is told of posts.\n"


def test_a_transcript_is_for_one_reader(run):
    run(f"post - {BO} --id p", "Вперёд! [roll]d6[/roll]")
    run(f"post - {BO} --id pm --to Ann", "A whisper.")
    run("campaign transcript moria --as Ann --output story.html")
    story = Path("story.html").read_text(encoding="utf-8")
    assert story.index("Вперёд!") < story.index("A whisper.")
    assert "whisper" not in run("campaign transcript moria").out
    run("campaign transcript moria --json --output story.json")
    [item] = json.loads(Path("story.json").read_bytes())["items"]
    assert item["post"]["source"].startswith("Вперёд!")


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX file descriptors")
def test_a_closed_pipe_ends_an_export_quietly(run, astragal_process, closed_pipe):
    done = astragal_process("campaign", "export", "moria", stdout=closed_pipe)
    assert (done.returncode, done.stderr) == (141, "")


def test_output_writes_utf_8_whatever_the_console_uses(astragal_process, tmp_path):
    def run(words, **options):
        env = {"ASTRAGAL_HOME": str(tmp_path), "PYTHONIOENCODING": "cp437"}
        return astragal_process(*words.split(), env=env, cwd=tmp_path, **options)

    with Ledger(tmp_path) as ledger:
        moria = ledger.create("moria")
        moria.roll("d1", player="Bo", label="Атака")
        for words, expected in [
            ("checkpoint moria", moria.checkpoint()),
            ("receipt moria 1", moria.receipt(1)),
            ("export moria", "".join(moria.export())),
        ]:
            assert run(f"campaign {words} --output out").stdout == ""
            assert (tmp_path / "out").read_bytes() == expected.encode()
    assert run("campaign receipt moria 9 --output out").returncode == 2
    assert run("verify out").returncode == 0
    run("campaign log moria --csv --output out")
    table = (tmp_path / "out").read_bytes().decode()
    assert table.startswith("\ufeffnumber,") and ",Атака," in table
    run("post - --html --output out", input="Атака")
    assert "Атака" in (tmp_path / "out").read_bytes().decode()
    assert "No such file" in run("campaign export moria --output nowhere/out").stderr
