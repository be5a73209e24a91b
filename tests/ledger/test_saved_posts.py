import datetime
import json
import re
from functools import partial
from hashlib import sha256

import pytest
from sqlalchemy import select

from astragal import DiceError, LimitError
from astragal.ledger import verify
from astragal.ledger.errors import Conflict, Forbidden, NotFound, Stale
from astragal.ledger.storage import schema

pytestmark = pytest.mark.slow

ATTACK, DAMAGE = "[dice=Attack]9d100+3[/dice]", "[dice=Damage]8d100[/dice]"


class Thread:
    """Bo's post, in public or as a message to Cy."""

    def __init__(self, campaign, to):
        self.campaign, self.to = campaign, to
        self.readers = ["Bo", "Cy"] if to else ["Bo", "Cy", "Ann", "Stranger", None]

    def save(self, source, id="p", **options):
        return self.checked(self.campaign.save_post(id, source, player="Bo", to=self.to, **options))

    def checked(self, post):
        """All of its readers are shown the same, nobody else anything, and the log verifies."""
        for reader in self.readers:
            assert self.campaign.post(post.id, reader=reader).as_json() == post.as_json()
        for outsider in {"Ann", "Stranger", None} - set(self.readers):
            with pytest.raises(NotFound):
                self.campaign.post(post.id, reader=outsider)
            assert all(roll.withheld for roll in self.campaign.log(reader=outsider))
        assert verify(self.campaign.export(reader="Cy"))
        return post

    @property
    def rolls(self):
        return len(list(self.campaign.log()))


@pytest.fixture(params=[(), ("Cy",)], ids=["post", "message"])
def thread(request, moria):
    moria.invite("Cy")
    return Thread(moria, request.param)


def states(tags):
    return [(tag.status, tag.number) for tag in tags]


def faces(tag):
    return [line.faces for line in tag.lines]


def test_unchanged_tags_keep_their_dice(thread):
    text = f"I swing. {ATTACK} {DAMAGE} {DAMAGE} [dice]1/(d1-1)[/dice] [dice]d[/dice]"
    first = thread.save(text)
    expected = [("genuine", 1), ("genuine", 2), ("genuine", 3), ("failed", 4), ("invalid", None)]
    assert states(first.tags) == expected
    assert first.tags[0].lines[0].total == sum(first.tags[0].lines[0].faces) + 3
    assert faces(first.tags[1]) != faces(first.tags[2])
    assert re.sub(r" @\d-[0-9a-f]{4}", "", first.source) == text
    assert "#3 by Bo, their 3rd roll" in first.text
    logged = thread.campaign.recorded(1, reader="Cy").as_json()
    assert logged["faces"] == list(first.tags[0].lines[0].faces)
    for retry in text, first.source:
        assert thread.save(retry, revision=0).as_json() == first.as_json()
    respaced = thread.save(first.source.replace(" [", "\r\n["))
    assert respaced.revision == 2 and not any(tag.warnings for tag in respaced.tags)
    edited = thread.save(text.replace("swing", "flee"))
    assert list(map(faces, edited.tags)) == list(map(faces, first.tags))
    assert all("text around" in tag.warnings[0] for tag in edited.tags[:4])
    assert (states(edited.tags), thread.rolls) == (expected, 4)


def test_stamps_are_matched_first_and_a_new_order_is_noted(thread):
    one, two = thread.save(ATTACK + ATTACK).tags
    swapped = thread.save(two.source + one.source)
    assert states(swapped.tags) == [("genuine", 2), ("genuine", 1)]
    assert swapped.tags[0].warnings == ("The order has changed: this was tag 2.",)
    assert states(thread.save(ATTACK + one.source).tags) == [("genuine", 2), ("genuine", 1)]


def test_an_edited_roll_is_altered_on_the_same_seed(thread):
    [first] = thread.save(ATTACK).tags
    total = first.lines[0].total
    for old, new, totals in [
        ("100+3", "100+9", [total + 6]),
        ("Attack", "Spot", [total]),
        ("=Attack", "", [total]),
        ("9d100+3", "nonsense", []),
    ]:
        post = thread.save(first.source.replace(old, new))
        [tag] = post.tags
        assert states([tag, tag.original]) == [("altered", 1), ("genuine", 1)]
        assert [line.total for line in tag.lines] == totals
        assert (tag.original.title, faces(tag.original)) == ("Attack", faces(first))
        assert "Dice * " in post.text and "astragal-altered" in post.html
        assert not post.removed
    assert (states(thread.save(first.source).tags), thread.rolls) == ([("genuine", 1)], 1)


def test_a_stamp_that_is_not_this_posts_gives_no_result(thread):
    [other], [own] = thread.save(ATTACK, "other").tags, thread.save(ATTACK).tags
    unknown = [own.source.replace("@2-", number) for number in ("@99-", f"@{'9' * 18}-", "@2-0")]
    post = thread.save("".join([*unknown, other.source, own.source, own.source]))
    assert states(post.tags) == [*[("altered", None)] * 4, ("genuine", 2), ("altered", None)]
    assert [bool(tag.lines) for tag in post.tags] == [False] * 4 + [True, False]
    assert states(thread.save(unknown[2]).removed) == [("removed", 2)]
    assert thread.rolls == 2


def test_a_quote_shows_the_stored_roll_only_if_it_is_faithful(thread):
    [first] = thread.save(ATTACK).tags
    unfaithful = first.source.replace("100+3", "100+9") + first.source.replace("@1-", "@7-")
    post = thread.save(f"[quote=Bo]{first.source}{unfaithful}{DAMAGE}[/quote]", "reply")
    assert [tag.status for tag in post.tags] == ["quoted", "altered", "altered", "quoted"]
    assert list(map(faces, post.tags)) == [faces(first), [], [], []]
    assert (post.tags[0].player, thread.rolls) == ("Bo", 1)


def test_a_quote_of_an_altered_roll_blames_its_author_and_not_the_quoter(thread):
    [first] = thread.save(ATTACK).tags
    altered, forged = (first.source.replace("100+3", f"100+{bonus}") for bonus in (8, 9))
    thread.save(f"{altered}[quote]{forged}[/quote]")
    thread.save(first.source)
    faithful, unfaithful = thread.save(f"[quote]{altered}{forged}[/quote]", "reply").tags
    assert (faithful.status, faces(faithful)) == ("quoted", faces(first))
    assert "Altered by Bo" in faithful.warnings[0] and "9d100+8" in faithful.warnings[0]
    assert unfaithful.status == "altered"


def test_a_quote_of_a_private_roll_is_only_for_its_readers(moria):
    [first] = moria.save_post("pm", ATTACK, player="Bo", to=["Cy"]).tags
    quote = f"[quote]{first.source}{first.source.replace('100+3', '100+9')}[/quote]"
    saved = moria.save_post("open", quote, player="Cy")
    for post in saved, *(moria.post("open", reader=name) for name in (None, "Ann", "Stranger")):
        assert [(tag.status, tag.lines) for tag in post.tags] == [("quoted", ())] * 2
        assert "which you may not see" in post.text
    for reader in "Bo", "Cy":
        assert faces(moria.post("open", reader=reader).tags[0]) == faces(first)
    moria.save_post("forwarded", quote, player="Cy", to=["Di"])
    assert not moria.post("forwarded", reader="Di").tags[0].lines
    moria.reveal(1, by="Bo")
    assert faces(moria.post("open").tags[0]) == faces(first)


def test_any_other_tag_is_a_new_roll_marked_with_its_revision(thread):
    thread.save(ATTACK)
    post = thread.save(ATTACK + ATTACK + DAMAGE)
    assert [(tag.number, tag.revision) for tag in post.tags] == [(1, 1), (2, 2), (3, 2)]
    assert post.text.count("added in revision 2") == 2
    assert states(thread.save(ATTACK, "next").tags) == [("genuine", 4)]


def test_a_roll_with_no_live_tag_is_shown_as_removed(thread):
    [first] = thread.save(ATTACK).tags
    hidden = [f"[{mark}]{first.source}[/{mark}]" for mark in ("quote", "code", "noparse")]
    for source in "", first.source[:-1], *hidden, ATTACK.replace("+3", "+4"):
        post = thread.save(source)
        assert states(post.removed) == [("removed", 1)] and not post.deleted
        assert faces(post.removed[0]) == faces(first)
        assert f"Total = {first.lines[0].total}" in post.text and "astragal-removed" in post.html
    deleted = thread.checked(thread.campaign.delete_post("p", player="Bo"))
    assert (deleted.deleted, deleted.source) == (True, "")
    assert states(deleted.removed) == [("removed", 1), ("removed", 2)]
    assert faces(thread.save(ATTACK).tags[0]) == faces(first)


def test_only_its_author_edits_a_post_and_on_the_latest_revision(thread):
    campaign = thread.campaign
    thread.save(ATTACK, revision=0)
    latest, before = thread.save(DAMAGE, revision=1), campaign.checkpoint()
    save, delete = partial(campaign.save_post, "p", ATTACK * 2), partial(campaign.delete_post, "p")
    for error, attempt in [
        (Forbidden, lambda: save(player="Cy")),
        (Forbidden, lambda: save(player="Ann")),
        (Forbidden, lambda: delete(player="Cy")),
        (NotFound if thread.to else Forbidden, lambda: delete(player="Di")),
        (Stale, lambda: save(player="Bo", revision=1)),
        (Stale, lambda: delete(player="Bo", revision=1)),
        (Conflict, lambda: save(player="Bo", to=["Di"])),
    ]:
        with pytest.raises(error):
            attempt()
    assert campaign.checkpoint() == before
    thread.checked(latest)
    assert thread.checked(save(player="bo")).to == thread.to


def test_a_post_keeps_the_roller_of_its_first_save(moria):
    old = datetime.date(2009, 1, 1)
    for id, dates in ("old", (old, None)), ("new", (None, old)):
        for count, date in enumerate(dates, 1):
            moria.save_post(id, "[dice]1d20[/dice]" * count, player="Bo", date=date)
    dialects = [roll.as_json()["dialect"] for roll in moria.log()]
    assert dialects == ["rpgcrossing-legacy"] * 2 + ["rpgcrossing"] * 2


def test_a_voided_roll_says_so_even_inline(moria):
    assert moria.save_post("p", "[dice]inum d20[/dice]", player="Bo").tags[0].inline
    moria.void(1)
    [tag] = moria.post("p").tags
    assert tag.inline is None and "voided" in tag.html


def test_the_log_has_only_hashes_of_prose_so_a_host_can_erase_it(ledger, moria):
    saved = [moria.save_post("p", f"{one} {ATTACK}", player="Bo") for one in ("rude\0", "ruder")]
    lines = list(moria.export())
    bodies = [json.loads(line)["body"] for line in lines if '"kind":"post"' in line]
    hashes = [sha256(post.source.encode()).hexdigest() for post in saved]
    assert [body["source_hash"] for body in bodies] == hashes and "rude" not in "".join(lines)
    moria.erase_post("p")
    with ledger.database.reading() as connection:
        assert set(connection.scalars(select(schema.revisions.c.source))) == {None}
    assert faces(moria.post("p").removed[0]) == faces(saved[0].tags[0])
    assert verify(moria.export(), checkpoint=lines[0])


def test_a_refused_post_rolls_nothing(moria):
    before = moria.checkpoint()
    for id, source, cause in [
        ("", ATTACK, "A post's id"),
        ("a/b", ATTACK, "A post's id"),
        ("p", ATTACK + "\ud800", "not valid Unicode"),
        ("p", ATTACK * 101, "at most 100 dice tags"),
        ("p", ATTACK.ljust(200_000), "with its stamps"),
    ]:
        with pytest.raises(DiceError, match=cause):
            moria.save_post(id, source, player="Bo")
    for missing in moria.post, moria.erase_post, partial(moria.delete_post, player="Ann"):
        with pytest.raises(NotFound):
            missing("p")
    assert moria.checkpoint() == before


def test_removed_rolls_count_towards_a_posts_limit(moria):
    for edit in range(10):
        moria.save_post("p", f"[dice]d6+{edit}[/dice]" * 100, player="Bo")
    with pytest.raises(LimitError, match="at most 1,000 rolls"):
        moria.save_post("p", ATTACK, player="Bo")
    assert len(moria.save_post("p", "Enough.", player="Bo").removed) == 1000
