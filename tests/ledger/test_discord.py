"""Bindings and users, on each kind of database."""

from concurrent.futures import ThreadPoolExecutor
from functools import partial

import pytest

from astragal import DiceError
from astragal.ledger.errors import Conflict, Forbidden

ADDRESS = "https://discord.com/api/webhooks/7/t0ken"  # no server runs here, so nothing is sent


@pytest.fixture
def ledger(ledger):
    return ledger


def test_a_channel_has_one_campaign(ledger, moria):
    other = ledger.create("other")
    for _ in range(2):
        moria.discord.bind("1")
    with pytest.raises(Conflict):
        other.discord.bind("1")
    other.discord.unbind("1")
    assert ledger.campaign_of_channel("1").name == "moria"
    moria.discord.unbind("1")
    assert ledger.campaign_of_channel("1") is None


def join(campaign, user, name, role=None):
    token = campaign.invite(name, role=role)
    campaign.discord.join(user, campaign.reader(name).seat, token)


def test_a_token_speaks_for_one_campaign_until_it_is_revoked(ledger, moria):
    other = ledger.create("other", gm="Ann")
    join(moria, "1", "Ann", "gm")
    assert moria.discord.reader("1")[:2] == ("Ann", True)
    assert other.discord.reader("1") is None
    moria.revoke("Ann")
    moria.invite("Ann", role="gm")
    assert moria.discord.reader("1") is None
    assert [one.discord.once_joined("1") for one in (moria, other)] == [True, False]


def test_an_earlier_roll_is_found_by_its_key_among_the_users_own_campaigns(ledger, moria):
    join(moria, "1", "Bo")
    moria.roll("d6", player=moria.discord.reader("1"), idempotency_key="k")
    join(moria, "1", "Cy")
    campaign, number = ledger.earlier_roll("1", "k")
    assert (campaign.name, number, campaign.recorded(number).player) == (moria.name, 1, "Bo")
    assert ledger.earlier_roll("1", "other") is None
    assert ledger.earlier_roll("2", "k") is None


def test_only_one_of_several_servers_takes_a_post_to_tell(ledger, moria):
    moria.save_post("before", "Hello.", player="Cy")
    moria.discord.webhook.set(ADDRESS, "https://dice.test")
    assert ledger.with_unannounced_posts() == []
    for id, player in ("1", "Bo"), ("2", "Cy"), ("3", "Bo"), ("gone", "Di"):
        moria.save_post(id, "Hello.", player=player)
    moria.delete_post("gone", player="Di")
    assert [campaign.name for campaign in ledger.with_unannounced_posts()] == [moria.name]
    with ThreadPoolExecutor(4) as pool:
        taken = pool.map(lambda _: moria.discord.webhook.take_unannounced(), range(4))
    assert [authors for _, authors in filter(None, taken)] == [["Bo", "Cy", "Bo"]]
    assert ledger.with_unannounced_posts() == []


def test_only_the_campaigns_own_new_public_posts_are_told(ledger, moria):
    moria.save_post("old", "Hello.", player="Cy")
    moria.discord.webhook.set(ADDRESS, "https://dice.test")
    moria.save_post("old", "Hello again.", player="Cy")
    moria.save_post("private", "[roll]d6[/roll]", player="Bo", to=["Cy"])
    moria.save_post("forum", "On a private board.", player="Bo", keep_prose=False)
    moria.roll("d6", player="Bo")
    assert (
        ledger.with_unannounced_posts() == [] and moria.discord.webhook.take_unannounced() is None
    )


@pytest.mark.parametrize(
    "address",
    [
        "",
        ADDRESS.replace("https", "http"),
        ADDRESS.replace("discord.com", "discord.com.other.test"),
        ADDRESS.replace("discord.com", "discord.com@other.test"),
        ADDRESS.replace("discord.com", "other.test/discord.com"),
        ADDRESS.replace("discord.com", "discord.com:8443"),
        ADDRESS.replace("webhooks", "channels"),
        ADDRESS.replace("t0ken", "tøken"),
        f"{ADDRESS}/../../../users/@me",
        f"{ADDRESS}/slack",
        f"{ADDRESS}\nHost: other.test",
    ],
)
def test_only_discords_own_addresses_are_taken(moria, address):
    with pytest.raises(DiceError, match="not a Discord webhook") as refusal:
        moria.discord.webhook.set(address, "https://dice.test")
    assert "t0ken" not in str(refusal.value) and moria.discord.webhook.get() is None


def test_a_webhook_is_for_game_masters_and_in_no_export(moria):
    webhook = moria.discord.webhook
    webhook.set(" https://ptb.discordapp.com/api/v10/webhooks/7/t0ken?thread_id=8\n", "http://a")
    assert (webhook.get().id, webhook.get().thread) == ("7", "8")
    for act in webhook.get, webhook.remove, partial(webhook.set, ADDRESS, "http://a"):
        with pytest.raises(Forbidden):
            act(by=moria.reader("Bo"))
    assert "t0ken" not in "".join(moria.export(reader="Ann")) + repr(webhook.get())
