"""The items of a campaign's thread, loaded for one reader: one at a time, or as a transcript."""

import json
from collections.abc import Iterator
from itertools import takewhile
from typing import NamedTuple

from astragal.ledger.campaign import Campaign
from astragal.ledger.feed import Item
from astragal.ledger.people import Reader
from astragal.ledger.posts.stored import SavedPost
from astragal.ledger.rolls.recorded import RecordedRoll


class Passage(NamedTuple):
    """An item of the thread, loaded. It has just one of the members after its position."""

    position: int
    post: SavedPost | None = None
    roll: RecordedRoll | None = None
    turn_order: list[RecordedRoll] | None = None
    notice: str | None = None

    def as_json(self) -> dict[str, object]:
        if self.post:
            return {"post": self.post.as_json()}
        return {"roll": self.roll.as_json()} if self.roll else {"notice": self.notice}


def passage(campaign: Campaign, item: Item, reader: Reader) -> Passage:
    if item.post:
        return Passage(item.position, post=campaign.post(item.post, reader=reader))
    if item.notice:
        return Passage(item.position, notice=campaign.feed.notice(item.notice))
    if item.turn_order:
        rolls = campaign.feed.turn_order(item.turn_order, reader)
        return Passage(min(roll.position for roll in rolls), turn_order=rolls)
    return Passage(item.position, roll=campaign.recorded(item.roll or 0, reader=reader))


def passages(campaign: Campaign, reader: Reader) -> Iterator[Passage]:
    """Up to where the log ended when the campaign was opened. A turn order comes roll by roll."""
    items = campaign.feed.following(reader, -1)
    for item in takewhile(lambda item: item.position < campaign.size, items):
        if item.stands_alone:
            one = passage(campaign, item, reader)
            yield from [Passage(roll.position, roll=roll) for roll in one.turn_order or ()] or [one]


def as_json(campaign: Campaign, reader: Reader) -> Iterator[str]:
    """The pieces of one object, with an item to a line."""
    about = json.dumps({"campaign": campaign.name, "key": campaign.key, "reader": reader.player})
    yield about.removesuffix("}") + ', "items": ['
    for at, one in enumerate(passages(campaign, reader)):
        yield (",\n" if at else "\n") + json.dumps(one.as_json())
    yield "\n]}\n"
