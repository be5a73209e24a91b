"""A changed byte is named, and hides nothing else."""

import re

import pytest
from sqlalchemy import text

from astragal.ledger import Ledger, StorageError, verify
from tests.server.table import API, ok, seated
from tests.servers import Server


def spoil(ledger, table, column, old, new):
    """Change the first stored value that holds ``old``."""
    with ledger.database.writing() as connection:
        values = connection.scalars(text(f"SELECT {column} FROM astragal_{table}"))
        value = next(bytes(value) for value in values.all() if value and old in bytes(value))
        update = text(f"UPDATE astragal_{table} SET {column} = :new WHERE {column} = :old")
        connection.execute(update, {"old": value, "new": value.replace(old, new, 1)})


@pytest.mark.parametrize(
    ("column", "old", "new"),
    [
        ("body", b"Stealth", b"Stealtx"),
        ("body", b"Stealth", b"Stealt\xff"),
        ("body", b'{"request"', b'["request"'),
        ("header", b'"ordinal":1', b'"ordinal";1'),
    ],
)
def test_a_damaged_roll_shows_no_dice_and_the_others_are_shown(ledger, moria, column, old, new):
    moria.roll("d1000000", player="Bo", label="Stealth")
    other = moria.roll("d6", player="Bo").as_json()
    spoil(ledger, "entries", column, old, new)
    damaged, intact = moria.log()
    assert "Roll #1 is damaged" in damaged.error and damaged.error in str(damaged)
    assert [damaged.result, *map(damaged.as_json().get, ("value", "faces"))] == [None] * 3
    assert intact.as_json() == other and verify(moria.receipt(2))
    assert "line 10" in verify(moria.export()).problem and not verify(moria.receipt(1))


def test_a_body_that_sqlite_was_made_to_hold_as_text_is_read(tmp_path):
    with Ledger(tmp_path) as ledger:
        moria = ledger.create("moria")
        shown = [str(moria.roll("d20", player="Bo", label=label)) for label in ("Hide", "Seek")]
        with ledger.database.writing() as connection:
            connection.execute(text("UPDATE astragal_entries SET body = replace(body, 'Hi', 'Ri')"))
        assert "is damaged" in moria.recorded(1).error and str(moria.recorded(2)) == shown[1]


def test_every_page_outlives_damaged_rolls_prose_and_reasons(tmp_path):
    with seated(tmp_path) as table:
        moria, bo = table.moria, table["Bo"]
        post = moria.save_post("p", "Onward [dice=Hit]d20[/dice] [dice]d6[/dice]", player="Bo")
        moria.save_post("q", f"Hello [quote]{post.source}[/quote]", player="Cy")
        link = ok(bo.post(f"{API}/rolls", json={"notation": "d8", "label": "Hide"}))["link"]
        moria.void(3, reason="typo")
        for table_name, column, old in [
            ("entries", "body", b"Hit"),
            ("entries", "body", b"Hide"),
            ("entries", "header", b"typo"),
            ("revisions", "source", b"Hello"),
        ]:
            spoil(table.ledger, table_name, column, old, b"\xff" + old[1:])
        thread = bo.get("/campaigns/moria").text
        named = re.findall(r"(Roll #\d|This post) is damaged", thread)
        assert named == ["Roll #1", "Roll #1", "This post", "Roll #3"]
        assert "typo" in thread  # the roll keeps a copy of the reason
        assert "Onward" in thread and "astragal-altered" not in thread
        assert moria.post("p").tags[1].html == post.tags[1].html
        for path in link, "/campaigns/moria/records?label=hid", f"{API}/rolls", f"{API}/export":
            assert bo.get(path).status_code == 200
        edited = ok(bo.put(f"{API}/posts/p", json={"source": post.source + "!"}))
        assert [tag["number"] for tag in edited["tags"]] == [1, 2]


def test_any_changed_byte_of_the_signing_key_is_named(tmp_path):
    with Ledger(tmp_path) as ledger:
        checkpoint = ledger.create("moria").checkpoint()
        file, named = tmp_path / "signing.key", 0
        whole = file.read_bytes()
    for at in range(len(whole)):
        file.write_bytes(whole[:at] + (b"B" if whole[at] == 65 else b"A") + whole[at + 1 :])
        with Ledger(tmp_path) as ledger:
            try:
                assert ledger.campaign("moria").checkpoint() == checkpoint
            except StorageError as error:
                named += "signing.key is damaged" in error.message
    assert named >= len(whole) - 1  # what follows the last line is not read


@pytest.mark.slow
def test_the_thread_is_shown_without_the_signing_key(tmp_path):
    with seated(tmp_path) as table:
        table.moria.roll("d6", player="Bo", label="Stealth")
    (tmp_path / "signing.key").write_text("damaged")
    with Server(tmp_path) as server, server.client(table.tokens["Bo"]) as bo:
        assert "Stealth" in bo.get("/campaigns/moria").text
        assert bo.post(f"{API}/rolls", json={"notation": "d6"}).status_code == 503
        assert "signing.key is damaged" in server.log()
