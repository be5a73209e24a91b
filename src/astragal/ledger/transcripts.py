"""A campaign's story: all of its thread that one reader may see, from the first item."""

import json
from collections.abc import Iterator
from itertools import takewhile
from typing import NamedTuple

from astragal.ledger.campaign import Campaign
from astragal.ledger.people import Reader
from astragal.ledger.posts.stored import SavedPost
from astragal.ledger.rolls.recorded import RecordedRoll


class Passage(NamedTuple):
    """One of the three."""

    post: SavedPost | None = None
    roll: RecordedRoll | None = None
    notice: str | None = None

    def as_json(self) -> dict[str, object]:
        if self.post:
            return {"post": self.post.as_json()}
        return {"roll": self.roll.as_json()} if self.roll else {"notice": self.notice}


def passages(campaign: Campaign, reader: Reader) -> Iterator[Passage]:
    """Each is read as it is asked for, up to where the log ended when the campaign was opened."""
    feed = campaign.feed
    for item in takewhile(lambda item: item.position < campaign.size, feed.following(reader, -1)):
        if item.post:
            yield Passage(post=campaign.post(item.post, reader=reader))
        elif item.notice:
            yield Passage(notice=feed.notice(item.notice))
        elif item.turn_order is None:
            yield Passage(roll=campaign.recorded(item.roll or 0, reader=reader))
        elif item.stands_alone:
            yield from (Passage(roll=roll) for roll in feed.turn_order(item.turn_order, reader))


def as_json(campaign: Campaign, reader: Reader) -> Iterator[str]:
    """The pieces of one object, with an item to a line."""
    about = json.dumps({"campaign": campaign.name, "key": campaign.key, "reader": reader.player})
    yield about.removesuffix("}") + ', "items": ['
    for at, passage in enumerate(passages(campaign, reader)):
        yield (",\n" if at else "\n") + json.dumps(passage.as_json())
    yield "\n]}\n"
