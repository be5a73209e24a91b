"""Web addresses in users' text, as links. A link's words are always where it leads."""

import re
from html import escape

_ADDRESS = re.compile(
    r"""(?<![\w@/])(
        (?:https?://|www\.)(?=\w)
        (?:(?!dice[0-9a-f]{24}n)             # which Post.splice puts in the place of a roll
           (?:[\w\-.~:/?#@!$&'*+,;=%] | \([\w\-.~:/,'%]*+\))
        )+
        (?<![.:?!'*,;~])                     # which belong to the sentence
    )""",
    re.IGNORECASE | re.VERBOSE,
)


def linked(text: str) -> str:
    """The text as HTML."""
    parts = enumerate(_ADDRESS.split(text))
    return "".join(_link(part) if at % 2 else escape(part, quote=False) for at, part in parts)


def _link(address: str) -> str:
    target = f"https://{address}" if address.lower().startswith("www.") else address
    words = escape(address, quote=False)
    return f'<a href="{escape(target)}" rel="nofollow noreferrer ugc">{words}</a>'
