"""One thread in each process follows the database, so that an idle event stream costs nothing."""

import asyncio
import contextlib
import json
import threading
import time
from collections.abc import Iterator

from astragal.base.errors import DiceError
from astragal.ledger import feed
from astragal.ledger.campaign import Campaign
from astragal.ledger.people import PUBLIC, Reader
from astragal.ledger.store import Ledger, State

_RETRY = 0.5  # seconds, while the database is down
_REST_FOR_A_STREAM = 0.001  # seconds, so that sending events leaves most of the time for rolls
_MOST_AT_ONCE = 5000  # entries; the next wakeup brings the rest


class News:
    """Changes to a campaign, as events. Most readers get the same text, which is made once."""

    def __init__(self, changes: feed.Changes) -> None:
        self.changes, self._insiders = changes, changes.insiders
        self.has_renaming = any(row["kind"] == "rename" for row in changes.rows)
        self._texts: dict[tuple[Reader, int], str] = {}

    def events(self, reader: Reader, after: int) -> str:
        key = reader if reader.seat in self._insiders else PUBLIC, after
        if key not in self._texts:
            items = (item for item in self.changes.items(reader) if item.position > after)
            self._texts[key] = "".join(map(_event, items))
        return self._texts[key]


def news_of(campaign: Campaign, after: int, state: State, most: int) -> News:
    """It stops where the state was read, or it could reach a token that has been revoked since."""
    return News(campaign.feed.changes(after, most=max(0, min(most, state.position - after))))


def _event(item: feed.Item) -> str:
    kind, data = "roll", dict[str, object](number=item.roll)
    if item.post:
        kind, data = "post", {"id": item.post}
    elif item.notice:
        kind, data = "shuffle" if item.is_shuffle else "notice", {"position": item.notice}
    return f"event: {kind}\nid: {item.position}\ndata: {json.dumps(data)}\n\n"


class Topic:
    """The latest that is known of one campaign. It is changed only on the event loop."""

    def __init__(self, campaign: Campaign, position: int) -> None:
        self.campaign, self.loop = campaign, asyncio.get_running_loop()
        self.news = News(feed.Changes(position, position, []))
        self.state = State(position, set())
        self.streams = 0
        self.superseded = asyncio.Event()

    def publish(self, news: News, state: State) -> None:
        self.news, self.state = news, state
        self.superseded.set()
        self.superseded = asyncio.Event()


class Listener:
    """Its thread runs only while a stream is open."""

    def __init__(self, ledger: Ledger) -> None:
        self._ledger = ledger
        self._topics: dict[str, Topic] = {}
        self._lock = threading.Lock()
        self._is_running = False

    @contextlib.contextmanager
    def subscribed(self, campaign: Campaign, position: int) -> Iterator[Topic]:
        with self._lock:
            topic = self._topics.setdefault(campaign.id, Topic(campaign, position))
            topic.streams += 1
            if not self._is_running:
                self._is_running = True
                threading.Thread(target=self._run, daemon=True).start()
        try:
            yield topic
        finally:
            with self._lock:
                topic.streams -= 1
                if not topic.streams:
                    del self._topics[campaign.id]

    def _run(self) -> None:
        while topics := self._topics_or_stop():
            try:
                for _ in self._ledger.database.wakeups():
                    if not (topics := self._topics_or_stop()):
                        return
                    self._refresh(topics)
            except DiceError:  # a browser does not reconnect after a 503, so streams wait
                time.sleep(_RETRY)

    def _topics_or_stop(self) -> dict[str, Topic]:
        with self._lock:
            self._is_running = bool(self._topics)
            return dict(self._topics)

    def _refresh(self, topics: dict[str, Topic]) -> None:
        woken = 0
        for campaign_id, state in self._ledger.states(list(topics)).items():
            topic = topics[campaign_id]
            after = topic.news.changes.reached
            if state.position > after or state != topic.state:
                news = news_of(topic.campaign, after, state, _MOST_AT_ONCE)
                with contextlib.suppress(RuntimeError):  # the loop has closed
                    topic.loop.call_soon_threadsafe(topic.publish, news, state)
                woken += topic.streams
        time.sleep(woken * _REST_FOR_A_STREAM)
