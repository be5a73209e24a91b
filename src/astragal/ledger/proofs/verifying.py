"""Checks an export or a receipt, with nothing but the file."""

import json
import re
from codecs import BOM_UTF8, BOM_UTF16_BE, BOM_UTF16_LE
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from hashlib import sha256
from itertools import chain, islice

from astragal.base.errors import DiceError
from astragal.base.text import printable, shorten
from astragal.ledger.proofs import checkpoints, export_format, merkle
from astragal.ledger.proofs.auditing import Audit
from astragal.ledger.proofs.encoding import encode
from astragal.ledger.proofs.findings import findings
from astragal.ledger.proofs.rules import Broken, hex_bytes, require

_REWRITTEN = "the log differs from your saved checkpoint, so the host has rewritten it"
_MISSHAPEN = "it is not laid out as the format says. A file must not be reformatted or added to"
_MALFORMED = (ValueError, TypeError, LookupError, AttributeError, RecursionError, OverflowError)


@dataclass(frozen=True, kw_only=True)
class Verdict:
    """What `verify` found. It is true if `ok`, and ``str`` says in plain words what was proved.

    Attributes:
        ok: Whether the file is verified.
        problem: What fails and where, if it is not.
        campaign: The campaign's name, if the file got as far as that.
        key: The fingerprint of the key that signed the file.
        entries: How many entries were read.
        rolls: How many of those are rolls, with those that are withheld.
        withheld: How many rolls the file hides, and so cannot prove.
    """

    ok: bool
    problem: str | None
    campaign: str | None
    key: str | None
    entries: int
    rolls: int
    withheld: int
    _findings: tuple[str, ...] = field(default=(), repr=False)

    def __bool__(self) -> bool:
        return self.ok

    def __str__(self) -> str:
        return "\n".join(map(printable, self._findings or [self.problem or ""]))


class _TooNew(Exception):
    pass


def verify(
    lines: Iterable[str | bytes] | str | bytes,
    *,
    key: str | None = None,
    checkpoint: str | None = None,
) -> Verdict:
    """Check an export or a receipt. It needs no database and no network.

    Args:
        lines: The file's text, bytes or lines.
        key: The key that it must be signed by, or its fingerprint.
        checkpoint: An earlier checkpoint, invitation, receipt or export, which the log must extend.

    Returns:
        The verdict, which says why if the file is not verified.

    Raises:
        DiceError: It is another kind of file, or the key or the checkpoint cannot be used.
    """
    verifier, problem = _Verifier(_fingerprint_in(key), _note_in(checkpoint)), None
    numbered = _numbered([lines] if isinstance(lines, str | bytes) else lines)
    start = list(islice(numbered, 2))
    if not any(b'"astragal-' in line or b'"header":' in line for _, line in start):
        raise DiceError("This is not an Astragal export or receipt.")
    try:
        verifier.read(chain(start, numbered))
    except DiceError:
        raise
    except _TooNew as error:
        problem = f"Cannot verify: the file uses {error}. A later Astragal may know it."
    except Broken as error:
        problem = f"Not verified: {verifier.place()}{error}."
    except _MALFORMED:
        problem = f"Not verified: {verifier.place()}{_MISSHAPEN}."
    audit = verifier.audit
    found = () if problem else findings(audit, verifier.entries, key, verifier.earlier)
    return Verdict(
        ok=problem is None,
        problem=problem,
        campaign=audit.name or None,
        key=checkpoints.fingerprint(audit.public_key) if audit.public_key else None,
        entries=verifier.entries,
        rolls=audit.counts["roll"],
        withheld=audit.counts["withheld"],
        _findings=tuple(found),
    )


def _numbered(pieces: Iterable[str | bytes]) -> Iterator[tuple[int, bytes]]:
    """Its encoding and the space around its lines are how a file was saved, not what it says."""
    first = next(rest := iter(pieces), "")
    if isinstance(first, bytes) and first.startswith((BOM_UTF16_LE, BOM_UTF16_BE)):
        # As PowerShell's > saves. Its lines were cut in mid-character, so it is decoded whole.
        first = b"".join([first, *map(_utf8, rest)]).decode("utf-16", "replace")
    encoded = chain([_utf8(first).removeprefix(BOM_UTF8)], map(_utf8, rest))
    lines = (line.strip(b" \t") for piece in encoded for line in piece.splitlines() or [b""])
    return ((number, line) for number, line in enumerate(lines, 1) if line)


def _utf8(text: str | bytes) -> bytes:
    return text.encode(errors="replace") if isinstance(text, str) else text


def _fingerprint_in(typed: str | None) -> str | None:
    if typed is None:
        return None
    if not re.fullmatch("[0-9a-f]{64}", digits := re.sub(r"[\s:]", "", typed.lower())):
        raise DiceError("A key's fingerprint is 64 hexadecimal digits.")
    return digits


def _note_in(saved: str | None) -> str | None:
    if saved is None:
        return None
    if not (saved := saved.lstrip("\ufeff \t\r\n")):
        raise DiceError("The checkpoint is empty, so there is nothing to compare the log with.")
    if note := checkpoints.in_invitation(saved):
        return note
    saved = "\n".join(map(str.strip, saved.splitlines()))  # it may have been pasted from a chat
    try:
        return str(json.loads(saved.partition("\n")[0])["checkpoint"])
    except _MALFORMED:
        if not saved.startswith("astragal/"):
            raise DiceError("That is no checkpoint, invitation, receipt or export.") from None
        # A Windows console garbles the dash on the last line. That dash is not signed.
        return re.sub(r"(?m)^\S* ?(?=astragal/\S+ \S)", "— ", saved.rstrip()) + "\n"


class _Verifier:
    def __init__(self, pinned_key: str | None, earlier_note: str | None) -> None:
        self.pinned_key, self.earlier_note = pinned_key, earlier_note
        self.earlier: checkpoints.Checkpoint | None = None
        self.audit = Audit("", b"", is_export=True)
        self.entries = self.line = 0
        self.position = -1
        self.tree = merkle.Tree()
        self.previous = ""

    def place(self) -> str:
        what = "" if self.audit.number is None else f" (roll {self.audit.number})"
        return f"line {self.line:,}{what} fails: " if self.line else ""

    def read(self, lines: Iterator[tuple[int, bytes]]) -> None:
        self.line, line = next(lines)
        head, digest = self._manifest(line), sha256(line + b"\n")
        for self.line, line in lines:
            self.audit.number = None
            if line.startswith(b'{"seal":'):
                break
            self._entry(line, head)
            digest.update(line + b"\n")
        else:
            self.audit.number = None
            raise Broken("the file ends here, without its seal, so it has been cut short")
        seal, self.line = json.loads(line)["seal"], 0
        self._ending(head)
        signed = checkpoints.signed_text(seal, head.origin, self.audit.public_key)
        exact = line == encode({"seal": seal}) and seal.count("\n") == 4 and seal.endswith("\n")
        sealed = exact and signed == export_format.seal_text(digest.digest())
        require(sealed, "the file has been changed since the host sealed it")
        require(next(lines, None) is None, "something has been added after the file's seal")
        if self.audit.unknown_algorithm is not None:
            raise _TooNew(f"algorithm {shorten(str(self.audit.unknown_algorithm))}")

    def _manifest(self, line: bytes) -> checkpoints.Checkpoint:
        manifest = json.loads(line)
        kind = manifest["format"]
        require(kind in (export_format.EXPORT, export_format.RECEIPT), "it names no known format")
        require(type(version := manifest["version"]) is int, _MISSHAPEN)
        if version != export_format.FORMAT:
            raise _TooNew(f"format {shorten(str(version))}")
        key = hex_bytes(manifest["key"], 32)
        head = checkpoints.open_checkpoint(manifest["checkpoint"], key)
        if head is None:
            raise Broken("the checkpoint is not signed by the key beside it")
        self.audit = Audit(head.origin, key, is_export=kind == export_format.EXPORT)
        fingerprint = checkpoints.fingerprint(key)
        self.line, expected = 0, self.pinned_key in (None, fingerprint, key.hex())
        require(expected, f"it is signed by another key, {fingerprint}")
        if self.earlier_note is not None:
            self._compare(checkpoints.open_checkpoint(self.earlier_note, key), head)
        return head

    def _compare(
        self, earlier: checkpoints.Checkpoint | None, head: checkpoints.Checkpoint
    ) -> None:
        self.earlier = earlier
        if earlier is None or earlier.origin != head.origin:
            raise Broken("the saved checkpoint is not signed for this campaign by this key")
        require(earlier.size, "the saved checkpoint is of an empty log, which proves nothing")
        if not self.audit.is_export and earlier.size != head.size:
            raise DiceError("A receipt is too short to compare with a checkpoint. Use an export.")
        sizes = f"{earlier.size:,} entries, and this log has only {head.size:,}"
        require(earlier.size <= head.size, f"the saved checkpoint is of {sizes}")
        require(earlier.size < head.size or earlier == head, _REWRITTEN)

    def _entry(self, line: bytes, head: checkpoints.Checkpoint) -> None:
        entry = export_format.read_entry(line)
        if entry is None or (entry.path is None) != self.audit.is_export:
            raise Broken(_MISSHAPEN)
        leaf = merkle.leaf_hash(entry.header)
        if entry.path is not None:
            require(entry.position > self.position, "the entries are out of order")
            root = merkle.root_from_path(leaf, entry.position, head.size, entry.path)
            require(root == head.root, "it is not in the log that the host signed")
        else:
            require(entry.position == self.entries, "an entry is missing, repeated or out of place")
            follows = json.loads(entry.header)["previous"] == self.previous
            require(follows, "it does not follow from the line before, so one of them was changed")
            self.tree.append(leaf)
            if self.earlier and self.earlier.size == self.tree.size:
                require(self.earlier.root == self.tree.root, f"here or earlier, {_REWRITTEN}")
        self.audit.check(entry)
        self.entries, self.position, self.previous = self.entries + 1, entry.position, leaf.hex()

    def _ending(self, head: checkpoints.Checkpoint) -> None:
        if not self.audit.is_export:
            is_single = self.audit.counts["roll"] == 1 or self.audit.unknown_algorithm is not None
            require(is_single, "a receipt holds exactly one roll")
            return
        sizes = f"{head.size:,} entries, and the file has {self.entries:,}"
        require(self.entries == head.size > 0, f"the host signed for {sizes}")
        require(self.tree.root == head.root, "the last entry is not the one that the host signed")
