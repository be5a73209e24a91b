"""A post with its dice rolled."""

import re
import secrets
from collections.abc import Callable
from dataclasses import dataclass
from itertools import count
from typing import Annotated, Any, Literal

from astragal.base.shapes import Described, Shape
from astragal.base.text import counted
from astragal.forum import as_html, as_text
from astragal.forum.asides import AsideMark
from astragal.forum.scanning import Markup
from astragal.forum.tags import Tag, TagJson, roller_html, tag_json, typed_text


class ProseJson(Shape):
    text: str
    aside: Annotated[Literal["start", "end", "withheld"] | None, Described("For its marks.")] = None


class TagPlaceJson(Shape):
    tag: Annotated[int, Described("Its place in `tags`, from 0.")]


class PostJson(Shape):
    source: str
    markup: Markup
    pieces: list[ProseJson | TagPlaceJson]
    footer: Annotated[str, Described("HTML to show after the pieces: removed rolls, and warnings.")]
    text: str
    html: str
    warnings: list[str]
    tags: list[TagJson]
    removed: list[TagJson]


@dataclass(frozen=True, kw_only=True, eq=False)
class Post:
    """A post whose dice tags have been rolled or previewed. ``str`` gives its `text`.

    Attributes:
        pieces: The prose as it was typed, and the tags in their places.
        removed: The recorded rolls that the post no longer has a tag for.
        warnings: What is wrong outside the tags, such as one that is never closed.
        markup: ``bbcode`` or ``markdown``.
    """

    pieces: tuple[str | Tag, ...]
    removed: tuple[Tag, ...] = ()
    warnings: tuple[str, ...] = ()
    markup: Markup = "bbcode"

    @property
    def tags(self) -> tuple[Tag, ...]:
        """The tags among the `pieces`."""
        return tuple(piece for piece in self.pieces if isinstance(piece, Tag))

    @property
    def source(self) -> str:
        """The post as typed, with the stamps of its recorded tags."""
        return "".join(piece if isinstance(piece, str) else piece.source for piece in self.pieces)

    @property
    def text(self) -> str:
        """The post for a terminal, with a bar beside each line that the roller wrote."""
        closing = _closing_words(self, " Nothing was stored.")  # not in HTML, which forums store
        return as_text.post_text(self.pieces, self.removed, closing)

    @property
    def html(self) -> str:
        """The post as HTML, with its prose escaped. For a forum's own markup, use `splice`."""
        body = (as_html.prose(_typed(piece)) + _own_html(piece) for piece in self.pieces)
        return f'<div class="astragal-post">{"".join(body)}{_footer(self)}</div>'

    def splice(self, render: Callable[[str], str]) -> str:
        """Put the rolls into the HTML of a forum's own renderer.

        Args:
            render: Turns text into HTML. It gets the whole post, with a plain word for each tag.

        Returns:
            Its HTML, with the rolls in place of those words.
        """
        word, numbers = f"dice{secrets.token_hex(12)}n", count()
        text = "".join(
            _typed(piece) + (f"{word}{next(numbers)}x" if _is_ours(piece) else "")
            for piece in self.pieces
        )
        unshown = dict(enumerate(map(_own_html, filter(_is_ours, self.pieces))))

        def fill(found: re.Match[str]) -> str:
            if found[1] is None:  # within the forum's own markup, where ours would break out
                return re.sub(f"{word}[0-9]+x", "", found[0])
            return unshown.pop(int(found[1]), "")

        html = re.sub(f"""<(?>(?:[^<>"]++|"[^"]*")*)>|{word}([0-9]+)x""", fill, render(text))
        return html + "".join(unshown.values()) + _footer(self)

    def as_json(self) -> dict[str, Any]:
        """The post as data.

        Returns:
            What ``astragal post --json`` prints.
        """
        places = count()
        return PostJson.of(
            self,
            pieces=[
                _prose_json(piece) if isinstance(piece, str) else {"tag": next(places)}
                for piece in self.pieces
            ],
            footer=_footer(self),
            tags=[tag_json(tag) for tag in self.tags],
            removed=[tag_json(tag) for tag in self.removed],
        )

    def __str__(self) -> str:
        return self.text


def _is_ours(piece: str | Tag) -> bool:
    return isinstance(piece, Tag | AsideMark)


def _typed(piece: str | Tag) -> str:
    """What stays in the prose."""
    if isinstance(piece, Tag):
        return typed_text(piece)
    return "" if isinstance(piece, AsideMark) else piece


def _own_html(piece: str | Tag) -> str:
    if isinstance(piece, AsideMark):
        return as_html.span(f"aside astragal-aside-{piece.role}", as_html.prose(piece.words))
    return roller_html(piece) if isinstance(piece, Tag) else ""


def _prose_json(piece: str) -> dict[str, str]:
    aside = piece.role if isinstance(piece, AsideMark) else None
    return ProseJson.of(piece, text=str(piece), aside=aside)


def _closing_words(post: Post, after_rolling: str = "") -> list[str]:
    tags = [tag for tag in post.tags if tag.number is None]
    if rolled := sum(tag.status == "failed" or bool(tag.lines or tag.result) for tag in tags):
        return [*post.warnings, f"{counted(rolled, 'dice tag')} rolled.{after_rolling}"]
    if any(tag.forecasts for tag in tags):
        return [*post.warnings, "This is a preview: no dice were rolled."]
    return list(post.warnings)


def _footer(post: Post) -> str:
    closing = (as_html.span("footer", as_html.prose(words)) for words in _closing_words(post))
    return "".join([*(tag.html for tag in post.removed), *closing])


def page(post: Post) -> str:
    """A whole document, to look at in a browser."""
    return (
        '<!doctype html>\n<html lang="en">\n<meta charset="utf-8">\n'
        '<meta name="viewport" content="width=device-width, initial-scale=1">\n'
        '<meta name="color-scheme" content="light dark">\n<title>Post</title>\n<style>\n'
        "body { font: 1rem/1.5 system-ui, sans-serif; max-width: 42rem; margin: 2rem auto; "
        f"padding: 0 1rem; }}\n{as_html.stylesheet()}</style>\n{post.html}\n</html>"
    )
