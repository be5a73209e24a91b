"""A browser holds the host to the history that it has been shown."""

import io
import shutil
import sqlite3
from contextlib import closing, contextmanager

import pytest
from playwright.sync_api import expect

from astragal.ledger.errors import StorageError
from astragal.ledger.proofs import checkpoints, merkle
from astragal.ledger.prover import Prover
from astragal.ledger.store import Ledger
from astragal.server.app import create_app
from tests.server.moves import (
    confirm,
    go,
    in_both_browsers,
    open_address,
    press,
    reload,
    second_tab,
)
from tests.servers import serving


class Host:
    """One address, behind which the host can put any data folder."""

    def __init__(self, folder):
        self.folder, self._ledgers = folder, []

    async def __call__(self, scope, receive, send):
        if scope["type"] == "http":
            await self._app(scope, receive, send)

    def ledger(self, name):
        self._ledgers.append(Ledger(self.folder / name, size_limit=True))
        return self._ledgers[-1]

    def serve(self, name):
        self._app = create_app(ledger := self.ledger(name))
        return ledger.campaign("rohan")

    def copy(self, name, to):
        self.close()
        shutil.copytree(self.folder / name, self.folder / to)

    def close(self):
        for ledger in self._ledgers:
            ledger.close()


@pytest.fixture
def host(tmp_path):
    with closing(Host(tmp_path)) as host:
        host.token = host.ledger("true").create("rohan").invite("Bo")
        host.rohan = host.serve("true")
        with serving(host) as host.url:
            yield host


@pytest.fixture
def bo(host, visit):
    """On Records, which follows no events. As on plain http, it has no WebCrypto."""
    page = visit(f"{host.url}/join")
    page.context.add_init_script("delete Crypto.prototype.subtle")
    reload(page)
    page.get_by_label("Invitation").fill(host.rohan.invitation(host.url, host.token))
    page.keyboard.press("Enter")
    expect(page.locator("#history")).to_contain_text("History checked")
    go(page, "Records")
    assert page.evaluate("crypto.subtle") is None
    return page


def roll(campaign, times):
    for _ in range(times):
        campaign.roll("d1000000", player="Bo")
    return int(campaign.checkpoint().split("\n")[1])


def visit_again(page, size):
    reload(page)
    expect(page.locator("#history")).to_contain_text(f"History checked: {size} entries")
    expect(page.locator("#rewritten")).to_be_hidden()


def saved(page, which):
    with page.expect_download() as download:
        press(page, f"Save the {which}")
    return download.value.path().read_text(encoding="utf-8")


@in_both_browsers
def test_an_honest_log_is_followed_by_two_tabs_and_through_a_restore(host, bo):
    tab = second_tab(bo)
    for page, times in (bo, 1), (tab, 2), (bo, 0), (bo, 5), (tab, 1):
        visit_again(page, roll(host.rohan, times))
    kept = "Object.keys(localStorage).filter((key) => key.includes('checkpoint')).length"
    assert tab.evaluate(kept) == 1
    host.ledger("true").back_up(backup := io.BytesIO())
    host.ledger("restored").restore(backup)
    visit_again(bo, roll(host.serve("restored"), 1))


@pytest.mark.parametrize("rolled_again", [0, 3, 6])
def test_a_rollback_is_shown_with_both_checkpoints_until_it_is_accepted(host, bo, rolled_again):
    host.copy("true", "copy")
    visit_again(bo, roll(host.rohan, 3))
    earlier, tab = host.rohan.checkpoint(), second_tab(bo)
    expect(tab.locator("#history")).to_contain_text("History checked")
    copy = host.serve("copy")
    for _ in range(rolled_again):
        copy.roll("d6", player="Bo")
    reload(bo)
    for page in bo, tab:
        expect(page.get_by_text("history has been changed")).to_be_in_viewport()
    assert (saved(bo, "earlier"), saved(bo, "later")) == (earlier, copy.checkpoint())
    go(bo, "Statistics")
    expect(bo.locator("#history")).to_have_text("History check failed.")
    press(bo, "Go on anyway")
    confirm(bo, "Go on")
    expect(tab.locator("#rewritten")).to_be_hidden()
    visit_again(bo, roll(copy, 1))


def test_the_warning_outlasts_a_return_to_the_true_history(host, bo):
    host.copy("true", "copy")
    visit_again(bo, roll(host.rohan, 1))
    for name in "copy", "true":
        host.serve(name)
        reload(bo)
        expect(bo.locator("#history")).to_have_text("History check failed.")


def test_an_invitation_holds_the_host_from_before_the_first_visit(host, visit):
    host.copy("true", "copy")
    roll(host.rohan, 2)
    invitation = host.rohan.invitation(host.url, host.token)
    host.serve("copy")
    expect(visit(invitation).locator("#rewritten")).to_contain_text("signed one of only")
    cut_short = visit(invitation[:-20])
    expect(cut_short.locator("#history")).to_contain_text("History")
    expect(cut_short.locator("#rewritten")).to_be_hidden()


def test_what_arrives_in_an_open_thread_is_covered(host, bo):
    go(bo, "Thread")
    expect(bo.locator("#live")).to_contain_text("Live")
    expect(bo.locator("#history")).to_contain_text(f"checked: {roll(host.rohan, 2)} entries")


@contextmanager
def edited(host):
    host.copy("true", "edited")
    with closing(sqlite3.connect(host.folder / "edited/ledger.db")) as database, database:
        yield database
    host.serve("edited")


def test_a_database_that_was_edited_and_hashed_anew_is_caught(host, bo):
    host.rohan.roll("d6", player="Bo")
    visit_again(bo, roll(host.rohan, 2))
    with edited(host) as database:
        tree, query = merkle.Tree(0, []), "SELECT position, header FROM astragal_entries ORDER BY 1"
        for position, header in database.execute(query).fetchall():
            header = header.replace(b'"ordinal":1,', b'"ordinal":7,')
            hashes = b"".join(tree.append(merkle.leaf_hash(header)))
            change = "UPDATE astragal_entries SET header = ?, hashes = ? WHERE position = ?"
            database.execute(change, (header, hashes, position))
        database.execute("UPDATE astragal_campaigns SET peaks = ?", [b"".join(tree.peaks)])
    reload(bo)
    expect(bo.locator(".roll").last).to_contain_text("their 7th roll")
    expect(bo.locator("#rewritten")).to_contain_text("does not begin with them")
    key = host.rohan.public_key
    earlier, later = (
        checkpoints.open_checkpoint(saved(bo, one), key) for one in ("earlier", "later")
    )
    assert earlier.size == later.size and earlier.root != later.root


def test_so_is_one_whose_checkpoint_was_left_as_it_was(host, bo):
    visit_again(bo, roll(host.rohan, 3))
    with edited(host) as database:
        database.execute("DELETE FROM astragal_entries WHERE kind = 'roll' AND number = 2")
    reload(bo)
    expect(bo.locator(".roll")).to_have_count(2)
    expect(bo.locator("#rewritten")).to_contain_text("not those that it has signed")
    expect(bo.locator("#rewritten")).to_be_in_viewport()


def test_another_campaign_of_the_same_name_does_not_pass_for_it(host, bo):
    other = host.ledger("other").create("Rohan")
    invitation = other.invitation(host.url, other.invite("Bo"))
    host.serve("other")
    open_address(bo, f"{host.url}/join")
    bo.get_by_label("Invitation").fill(invitation)
    bo.keyboard.press("Enter")
    expect(bo.locator("#rewritten")).to_contain_text("another campaign")


def test_a_server_that_will_not_answer_is_not_called_checked(host, bo, monkeypatch):
    def refuse(*_):
        raise StorageError("No.")

    monkeypatch.setattr(Prover, "consistency", refuse)
    reload(bo)
    expect(bo.locator("#history.unchecked")).to_contain_text("History not checked")
