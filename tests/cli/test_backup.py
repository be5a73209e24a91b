"""``astragal backup``, ``astragal restore`` and ``astragal campaign delete``."""

import io
import json
import os
import signal
import subprocess
import sys
import zipfile

import pytest
from sqlalchemy import text

from astragal.ledger import Ledger
from tests.ledger.test_damage import spoil
from tests.servers import Server


@pytest.fixture
def home(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("ASTRAGAL_HOME", str(tmp_path / "home"))
    with Ledger() as ledger:
        ledger.create("moria").roll("d20", player="Bo")
    return tmp_path / "home"


def names(home):
    with Ledger(home) as ledger:
        return [campaign.name for campaign in ledger.campaigns()]


def test_roll_back_up_roll_restore_roll(astragal_process, moria, ledger_env, tmp_path):
    def roll(server):
        with server.client(token) as client:
            body = {"notation": "30d100", "nonce": "same"}
            return client.post("/api/v1/campaigns/moria/rolls", json=body).json()

    token, file, new = moria.invite("Bo"), tmp_path / "sunday.zip", tmp_path / "new"
    with Server(*ledger_env.values()) as server:
        roll(server)
        saved = json.loads(astragal_process("backup", file, "--json", env=ledger_env).stdout)
        lost = roll(server)
    assert saved["campaigns"] == [{"name": "moria", "rolls": 1}]
    with Server(new) as server:
        done = astragal_process("restore", file, env={"ASTRAGAL_HOME": str(new)})
        again = roll(server)
    assert done.stdout.startswith(f"Restored 1 campaign with 1 roll, as of {saved['time']}.")
    assert lost["number"] == again["number"] == 2
    assert lost["faces"] != again["faces"]
    for private in file, new / "master.key", new / "signing.key", new / "ledger.db":
        assert private.stat().st_mode & 0o777 == 0o600


def test_a_backup_replaces_only_a_backup_and_only_with_a_whole_one(astragal_cli, home, tmp_path):
    for _ in range(2):
        assert astragal_cli("backup", "b.zip").stdout.startswith("Saved 1 campaign with 1 roll")
    for other in home / "master.key", home / "ledger.db", home:
        assert "exists, and is not a backup" in astragal_cli("backup", other).stderr
    assert "Cannot write absent/b.zip" in astragal_cli("backup", "absent/b.zip").stderr
    last = (tmp_path / "b.zip").read_bytes()
    done = astragal_cli("backup", "b.zip", env={"ASTRAGAL_HOME": str(home / "mistyped")})
    assert (done.returncode, "nothing to back up" in done.stderr) == (2, True)
    assert (tmp_path / "b.zip").read_bytes() == last
    assert sorted(path.name for path in tmp_path.iterdir()) == ["b.zip", "home"]


def test_a_damaged_ledger_replaces_no_backup_but_can_be_saved_and_restored(
    astragal_cli, ledger, moria, ledger_env, tmp_path
):
    def run(*arguments, **env):
        return astragal_cli(*arguments, env=ledger_env | env, cwd=tmp_path)

    moria.roll("d20", player="Bo", label="Stealth")
    intact = moria.roll("d20", player="Bo").result.total
    run("backup", "good.zip")
    good, fault = (tmp_path / "good.zip").read_bytes(), 'In "moria", roll #1 is not what'
    spoil(ledger, "entries", "body", b"Stealth", b"Stealtx")
    new = {"ASTRAGAL_HOME": "new", "ASTRAGAL_DATABASE_URL": ""}
    for done, status, words in [
        (run("backup", "good.zip"), 2, "good.zip was not replaced"),
        (run("backup", "bad.zip"), 1, "This backup is damaged"),
        (run("restore", "bad.zip", **new), 2, "nothing was restored"),
        (run("restore", "bad.zip", "--accept-damage", **new), 1, "This backup is damaged"),
    ]:
        assert (done.returncode, words in done.stderr, fault in done.stderr) == (status, True, True)
    assert (tmp_path / "good.zip").read_bytes() == good
    with Ledger(tmp_path / "new") as restored:
        assert restored.campaign("moria").recorded(2).result.total == intact


@pytest.mark.parametrize(
    ("change", "fault"),
    [
        ("UPDATE astragal_decks SET salt = substr(salt, 2)", "the order of the shuffle"),
        ("DELETE FROM astragal_cards WHERE roll = 1", "the cards that are out"),
    ],
)
def test_a_deck_that_would_deal_wrongly_is_damage(ledger, moria, change, fault):
    for secret in True, False:
        moria.draw("Cards", player="Bo", count=3, secret=secret)
        moria.shuffle("Cards")
    moria.open_shuffle("Cards")
    moria.save_post("p", "[private=Ann][draw]2x Cards[/draw][/private]", player="Bo")
    moria.rename("Bo", "Bob")
    assert ledger.back_up(io.BytesIO()).damage == []
    with ledger.database.writing() as connection:
        connection.execute(text(change))
    assert fault in ledger.back_up(io.BytesIO()).faults


def test_a_deleted_post_is_in_no_file_and_not_in_the_next_backup(
    astragal_process, moria, ledger_env, tmp_path
):
    token, path = moria.invite("Bo"), "/api/v1/campaigns/moria/posts"
    with Server(*ledger_env.values()) as server, server.client(token) as bo:
        for id, source in ("p", "Rudeness"), ("p", "More Rudeness"), ("q", "Kindness"):
            bo.put(f"{path}/{id}", json={"source": source}).raise_for_status()
        bo.delete(f"{path}/p").raise_for_status()
        assert subprocess.run(["grep", "-rqa", "Rudeness", tmp_path]).returncode == 1
        astragal_process("backup", tmp_path / "b.zip", env=ledger_env)
    tables = zipfile.ZipFile(tmp_path / "b.zip").read("tables.sqlite")
    assert b"Kindness" in tables and b"Rudeness" not in tables


KILLED = """
import os, signal, sys
from astragal.cli.main import main

def kill_at(event, arguments):
    if event == {event!r} and any(str(one).endswith({file!r}) for one in arguments):
        os.kill(os.getpid(), signal.SIGKILL)

sys.addaudithook(kill_at)
main()
"""


@pytest.mark.parametrize(
    ("command", "event", "file"),
    [
        ("backup", "open", "signing.key"),
        ("backup", "os.rename", "b.zip"),
        ("restore", "sqlite3.connect", "new/ledger.db"),
        ("restore", "os.link", "signing.key"),
    ],
)
def test_the_next_run_removes_what_a_killed_one_left(
    astragal_process, home, tmp_path, monkeypatch, command, event, file
):
    def strays():
        filled = (path for path in tmp_path.rglob("*") if path.is_file() and path.stat().st_size)
        files = {str(path.relative_to(tmp_path)) for path in filled}
        return files - {"a.zip"} - {f"{place}/{name}" for place in ("home", "new") for name in own}

    own = "master.key", "signing.key", "ledger.db"
    for folder in "temporary", "elsewhere":
        (tmp_path / folder).mkdir()
    monkeypatch.setenv("TMPDIR", str(tmp_path / "temporary"))
    astragal_process("backup", "a.zip")
    if command == "restore":
        monkeypatch.setenv("ASTRAGAL_HOME", str(tmp_path / "new"))
    program = [sys.executable, "-c", KILLED.format(event=event, file=file), command]
    killed = subprocess.run([*program, "a.zip" if command == "restore" else "elsewhere/b.zip"])
    assert killed.returncode == -signal.SIGKILL and strays()
    assert astragal_process(command, "a.zip").returncode == 0
    assert strays() == set()


def test_through_pipes(scripts, home):
    backup = subprocess.check_output([scripts / "astragal", "backup", "-"])
    env = os.environ | {"ASTRAGAL_HOME": "new"}
    subprocess.run([scripts / "astragal", "restore", "-"], input=backup, env=env, check=True)
    assert names("new") == ["moria"]


def test_an_export_is_not_a_backup(astragal_cli, home):
    astragal_cli("campaign", "export", "moria", "--output", "moria.jsonl")
    done = astragal_cli("restore", "moria.jsonl", env={"ASTRAGAL_HOME": "new"})
    assert (done.returncode, "not a whole backup" in done.stderr) == (2, True)


@pytest.mark.parametrize(
    ("typed", "flags", "left"),
    [("", [], ["moria"]), ("\n", [], ["moria"]), ("y\n", [], []), ("", ["--yes"], [])],
)
def test_deleting_asks_first(astragal_cli, home, typed, flags, left):
    done = astragal_cli("campaign", "delete", "MORIA", *flags, input=typed)
    assert ('Delete "moria" and its 1 roll for good?' in done.stderr) == (not flags)
    assert (done.returncode, names(home)) == (2 if left else 0, left)


def test_deleting_ends_its_event_streams(astragal_process, moria, ledger_env):
    with Server(*ledger_env.values()) as server, server.client(moria.invite("Bo")) as client:
        live = {"Accept": "text/event-stream"}
        with client.stream("GET", "/api/v1/campaigns/moria/events", headers=live) as stream:
            assert next(lines := stream.iter_lines()).startswith("retry")
            astragal_process("campaign", "delete", "moria", "--yes", env=ledger_env)
            assert all("still here" not in line for line in lines)
        assert client.get("/api/v1/campaigns/moria").status_code == 401
