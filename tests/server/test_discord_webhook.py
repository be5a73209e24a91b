"""A campaign's webhook. Its servers send only to the stand-in, which `chat` points them at."""

import time

import pytest

from astragal.ledger.store import Ledger
from astragal.server import links
from astragal.server.discord import api as discord_api
from astragal.server.discord import notifier
from tests.server.fake_discord import StandIn
from tests.server.table import eventually, seated
from tests.server.test_discord import channel, chat, ledger, markup, moria  # noqa: F401
from tests.servers import Server

pytestmark = pytest.mark.slow

# ruff: noqa: F811

SECRET = "kKDd-the_token"
ADDRESS = f"https://discord.com/api/webhooks/347/{SECRET}"


@pytest.fixture
def gm(chat, moria):
    """The game master's client, in a campaign with a webhook."""
    with chat.server.client(moria.invite("Ann", role="gm")) as client:
        client.base_url = f"{chat.server.url}/api/v1{links.thread(moria)}"
        answer = client.put("webhook", json={"url": f"{ADDRESS}?thread_id=5"})
        assert answer.json() == {"id": "347", "active": True, "problem": None}
        yield client
    moria.discord.webhook.remove()
    assert SECRET not in chat.server.log() and chat.api.calls.empty()


def post(client, id, source="The mayor is the vampire.", **more):
    client.put(f"posts/{id}", json={"source": source, **more}).raise_for_status()


def test_it_is_told_who_posted_with_a_link_and_no_text(chat, gm, moria):
    post(gm, "pm", to=["Bo"])
    post(gm, "1", "Night falls. [secret]The mayor.[/secret]", character="the vampire")
    call = chat.api.calls.get(timeout=30)
    assert call.line == f"POST /api/v10/webhooks/347/{SECRET}?wait=true&thread_id=5"
    assert call.headers["User-Agent"].startswith("DiscordBot (")
    assert "Authorization" not in call.headers
    link = f"<https://dice.test{links.thread(moria)}>"
    content = f"A new post in {moria.name}, by Ann.\n{link}"
    assert call.body == {"content": content, "allowed_mentions": {"parse": []}}


def test_a_slow_one_delays_no_post_and_then_hears_of_them_together(chat, gm, moria):
    limits = ("X-RateLimit-Remaining", "0"), ("X-RateLimit-Reset-After", "2.5")
    chat.api.replies.append((200, {}, *limits))
    chat.api.answering.clear()
    try:
        post(gm, "1")
        chat.api.calls.get(timeout=30)
        post(gm, "2")
        moria.save_post("3", "From the library.", player="Bo")
    finally:
        answered = time.monotonic()
        chat.api.answering.set()
    call = chat.api.calls.get(timeout=30)
    assert call.body["content"].startswith(f"2 new posts in {moria.name}, by Ann and Bo.")
    assert call.at - answered >= 2.5


def test_it_waits_as_long_as_a_429_asks(chat, gm):
    chat.api.replies += [(429, {"message": "Slow down", "retry_after": 0.8}), (502, "")]
    post(gm, "1")
    first, second, third = (chat.api.calls.get(timeout=30) for _ in range(3))
    assert second.at - first.at >= 0.8 and first.body == third.body


def test_one_that_discord_no_longer_knows_is_not_used_again(chat, gm, moria, ledger):
    chat.api.replies.append((404, {"message": "Unknown Webhook", "code": 10015}))
    post(gm, "1")
    chat.api.calls.get(timeout=30)
    eventually(lambda: not gm.get("webhook").json()["active"])
    assert gm.get("webhook").json()["problem"] == "Discord answered 404: Unknown Webhook."
    page = gm.get(f"{chat.server.url}{links.thread(moria)}/players").text
    assert "no longer works" in page and SECRET not in page
    assert "Discord was not told" in gm.get(f"{chat.server.url}{links.thread(moria)}").text
    post(gm, "2")
    assert ledger.with_unannounced_posts() == []
    assert gm.put("webhook", json={"url": ADDRESS}).json()["active"]


def test_only_a_game_master_sets_it_and_only_to_discord(chat, gm, moria):
    refusal = gm.put("webhook", json={"url": f"{chat.api.settings['ASTRAGAL_DISCORD_API']}/x"})
    assert refusal.status_code == 422 and "not a Discord webhook" in refusal.json()["error"]
    for role in "player", "service":
        token = {"Authorization": f"Bearer {moria.invite(role, role=role)}"}
        for method in "GET", "PUT", "DELETE":
            answer = gm.request(method, "webhook", json={"url": ADDRESS}, headers=token)
            assert answer.status_code == 403
        page = gm.get(f"{chat.server.url}{links.thread(moria)}/players", headers=token)
        assert page.is_success and "webhook" not in page.text.lower().replace(
            moria.name.lower(), ""
        )
    assert gm.delete("webhook").json() == {"id": None, "active": False, "problem": None}


def test_it_needs_no_discord_app_and_hears_of_posts_made_while_no_server_ran(tmp_path):
    with StandIn() as api, Ledger(tmp_path, size_limit=True) as store:
        shire = store.create("shire")
        shire.discord.webhook.set(ADDRESS, "https://shire.test/")
        shire.save_post("1", "Hello.", player="Bo")
        settings = {name: api.settings[name] for name in ("ASTRAGAL_DISCORD_API", "no_proxy")}
        with Server(tmp_path, **settings):
            content = api.calls.get(timeout=30).body["content"]
    assert content.endswith("\n<https://shire.test/campaigns/shire>")


def test_what_discord_could_not_take_is_sent_again(tmp_path, monkeypatch):
    monkeypatch.setattr(discord_api, "_PAUSES", (0, 0))
    for name in "_LOOK_EVERY", "_LEAST_PAUSE", "_AFTER_FAILURE":
        monkeypatch.setattr(notifier, name, 0.05)
    with StandIn() as api:
        for name in "ASTRAGAL_DISCORD_API", "no_proxy":
            monkeypatch.setenv(name, api.settings[name])
        api.replies += [(502, "")] * 3
        with seated(tmp_path) as table:
            webhook = table.moria.discord.webhook
            webhook.set(ADDRESS, "https://dice.test")
            table.moria.save_post("1", "Hello.", player="Bo")
            told = [api.calls.get(timeout=30).body["content"] for _ in range(4)]
            eventually(lambda: webhook.get().problem is None)
            assert table.ledger.with_unannounced_posts() == []
    assert told[3] == told[0] and told[3].startswith("A new post in moria, by Bo.")


def test_names_stay_text_and_fit():
    names = [f"@everyone {n} [a](b) " + "🎲*" * 20 for n in range(500)]
    content = notifier.news(names, "*" * 64)
    assert markup(content) == set() and "@everyone" not in content
    assert content.endswith("and 495 others.") and len(content.encode("utf-16-le")) < 2000
