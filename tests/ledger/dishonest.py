"""Hosts who hold the keys, and will sign whatever they are told to. Left alone, they are honest.

Their methods give headers and bodies, which may be changed until they are signed.
"""

from collections import Counter
from functools import cache
from hashlib import sha256

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from astragal.ledger.keys import Keys
from astragal.ledger.proofs import checkpoints, decks, export_format, merkle, outcomes, seeds, vrf
from astragal.ledger.proofs.batch_audit import BATCH, slot_leaf
from astragal.ledger.proofs.encoding import encode, keyed_hash
from astragal.ledger.proofs.requests import Request
from astragal.ledger.proofs.table_draws import TableSet

ID = "0123456789abcdef" * 2
SALT = "0" * 32


def _path(hashes, at):
    nodes = merkle.path_nodes(at, len(hashes))
    return merkle.path_from(nodes, lambda node: hashes[node[0]][node[1]])


def _rolled(attempt, seed):
    outcome = outcomes.perform(attempt, seed)
    return {"draws": outcome.draws, "result": outcome.recorded()}


class _Signer:
    def __init__(self, key):
        self.keys = Keys(bytes(32), Ed25519PrivateKey.from_private_bytes(key))
        self.entries, self.rolls = [], Counter()
        self.add("campaign", id=ID, name="moria", key=self.keys.public.hex())

    @property
    def last(self):
        return len(self.entries) - 1

    def add(self, kind, body=None, **fields):
        header = {"kind": kind, "time": "2026-01-01T00:00:00Z", "algorithm": self.algorithm}
        self.entries.append((header | fields, body))
        return self.entries[-1]

    def _add_roll(self, request, body, **fields):
        self.rolls[request.player] += 1
        who = {"player": request.player, "visibility": request.visibility}
        counts = {"number": self.rolls.total(), "ordinal": self.rolls[request.player]}
        body = request.as_body() | body
        return self.add("roll", body, algorithm=request.algorithm, **who, **counts, **fields)

    def tag(self, position, **asked):
        tag = {"dialect": "rpgcrossing", "post": "p", "post_hash": "0" * 64, "position": position}
        self.roll(**tag | asked)[1]["revision"] = 1

    def post(self, player="Bo", visibility="public", **fields):
        body = {"post": "p", "revision": 1, "source_hash": "0" * 64, "salt": SALT}
        self.add("post", body | fields, player=player, visibility=visibility)

    def _signed(self, withheld=(), spell=encode):
        tree, entries, hashes = merkle.Tree(), [], []
        for at, (header, body) in enumerate(self.entries):
            named = {"body_hash": sha256(encode(body)).hexdigest()} if body else {}
            spelt = spell(named | header | {"previous": hashes[-1][0].hex() if hashes else ""})
            hashes.append(tree.append(merkle.leaf_hash(spelt)))
            shown = encode(body) if body and at not in withheld else None
            entries.append(export_format.Entry(at, spelt, shown))
        return (
            checkpoints.Checkpoint(checkpoints.origin_of(ID), tree.size, tree.root),
            entries,
            hashes,
        )

    def checkpoint(self):
        return self._signed()[0].signed(self.keys.signing)

    def export(self, **how):
        head, entries, _ = self._signed(**how)
        return "".join(export_format.sealed(export_format.EXPORT, head, self.keys.signing, entries))

    def receipt(self, *places, **how):
        head, entries, hashes = self._signed(**how)
        proved = [entries[at]._replace(path=_path(hashes, at)) for at in places]
        return "".join(export_format.sealed(export_format.RECEIPT, head, self.keys.signing, proved))


class _Batch:
    """The secrets of 1,024 slots, and the tree that commits the host to them."""

    def __init__(self, first, salt):
        self.secrets = [keyed_hash(salt, slot) for slot in range(first, first + BATCH)]
        tree = merkle.Tree()
        self.hashes = [tree.append(slot_leaf(secret)) for secret in self.secrets]
        self.root = tree.root


@cache
def batch(first, salt=b""):
    return _Batch(first, salt)


class Host(_Signer):
    """Of algorithms 1 and 2. Its log starts with the campaign and a batch."""

    algorithm = 1

    def __init__(self, key=bytes(32)):
        super().__init__(key)
        self.slot = 0
        self.commit(0)

    def commit(self, first):
        self.add("batch", first=first, root=batch(first).root.hex())

    def roll(self, notation="d20", *, salt=b"", tables=(), **asked):
        request = Request("Bo", notation, "native", {}, algorithm=1)._replace(**asked)
        slot, self.slot = self.slot, self.slot + 1
        slots, place = batch(slot - slot % BATCH, salt), slot % BATCH
        secret, path = slots.secrets[place], _path(slots.hashes, place)
        attempt = outcomes.prepare(request, table_set=TableSet(tables, None) if tables else None)
        body = {"secret": secret.hex(), "path": [node.hex() for node in path]}
        body |= _rolled(attempt, seeds.from_slot(secret, ID, slot, request))
        return self._add_roll(request, body, slot=slot)

    def tables(self, name, *texts, visibility="public"):
        rows = [{"weight": 1, "parts": [text]} for text in texts]
        body = {"tables": [{"name": name, "rows": rows}], "salt": SALT}
        self.add("tables", body, algorithm=2, player=None, visibility=visibility)

    def draw(self, name, entry, **asked):
        draw = {"dialect": "table", "variables": {"count": "1"}, "entry": entry, "algorithm": 2}
        return self.roll(name, tables=self.entries[entry][1]["tables"], **draw | asked)


def dice_key(name):
    return vrf.PrivateKey(sha256(name.encode()).digest())


class VrfHost(_Signer):
    """Of algorithm 3. Its log starts with the campaign, or an ``earlier`` host's, and a key."""

    algorithm = 3

    def __init__(self, earlier=None):
        super().__init__(bytes(32))
        if earlier:
            self.entries, self.rolls = earlier.entries, earlier.rolls
        self.orders, self.dealt, self.latest = {}, {}, {}
        self.use_key("first", kind="key")

    def use_key(self, name, kind="rotate"):
        self.key = dice_key(name)
        return self.add(kind, key=self.key.public.hex())

    def _proved(self, request, number=None, key=None):
        message = seeds.message(ID, number or self.rolls.total() + 1, request)
        proof = (key or self.key).prove(message)
        return {"proof": proof.hex()}, vrf.output(proof)

    def roll(self, notation="d20", *, number=None, key=None, **asked):
        """Its proof may be for another ``number`` or ``key``."""
        request, fields = Request("Bo", notation, "native", {})._replace(**asked), {}
        if request.hides_sheet:
            self.add("sheet", {"sheet": list(request.sheet), "salt": SALT}, visibility="secret")
            fields = {"sheet_entry": self.last}
        body, seed = self._proved(request, number, key)
        return self._add_roll(request, body | _rolled(outcomes.prepare(request), seed), **fields)

    def tables(self, name, *rows, visibility="public", key=None):
        """Gives its index. A row is a text, or a list of parts."""
        rows = [{"weight": 1, "parts": [row] if isinstance(row, str) else row} for row in rows]
        table = {"name": name, "key": key or name.lower(), "rows": rows}
        self.add("tables", {"tables": [table], "salt": SALT}, player=None, visibility=visibility)
        self.latest[table["key"]] = self.last
        return self.last

    def _tables_at(self, entry):
        return self.entries[entry][1]["tables"]

    def _table_set(self, entry, links):
        def linked(key):
            links.append(self.latest[key])
            return self._tables_at(links[-1])

        return TableSet(self._tables_at(entry), linked)

    def _drawing(self, entry, count, is_deck):
        name = self._tables_at(entry)[0]["name"]
        return Request("Bo", entry=entry).drawing(name, count, is_deck)

    def draw(self, entry, count=1, **asked):
        request, links = self._drawing(entry, count, False)._replace(**asked), []
        body, seed = self._proved(request)
        body |= _rolled(outcomes.prepare(request, table_set=self._table_set(entry, links)), seed)
        return self._add_roll(request, body | {"links": links})

    def deck(self, entry, rows=None, **fields):
        """Gives its index. ``rows`` are the cards that truly go into it."""
        rows = list(decks.copies(self._tables_at(entry)[0])) if rows is None else rows
        order = decks.Order(b"%d" % self.last, rows)
        self.add("deck", entry=entry, size=len(rows), root=order.root.hex(), **fields)
        self.orders[self.last], self.dealt[self.last] = order, []
        return self.last

    def shuffle(self, entry, **how):
        is_public = self.entries[entry][0]["visibility"] == "public"
        name = self._tables_at(entry)[0]["name"] if is_public else None
        self.add("shuffle", table=name, player=None)
        return self.deck(entry, **how)

    def deal(self, deck, count=1, **asked):
        """Gives the roll's header and body, and the cards of the entry after it."""
        entry, order = self.entries[deck][0]["entry"], self.orders[deck]
        request = self._drawing(entry, count, True)._replace(out=sorted(self.dealt[deck]))
        body, self.seed = self._proved(request := request._replace(**asked))
        body |= _rolled(decks.dealing(len(order.cards), request.out, count), self.seed)
        self.dealt[deck] += (places := body["result"]["places"])
        header, body = self._add_roll(request, body, deck=deck, places=list(places))
        cards = [self.card(deck, place) for place in places]
        self.add("cards", {"cards": cards}, roll=header["number"], visibility=request.visibility)
        return header, body, cards

    def card(self, deck, place, seed=None):
        """As the last deal would open it."""
        card, links = self.orders[deck].opening(place), []
        seed = seed or decks.card_seed(self.seed, card)
        table_set = self._table_set(self.entries[deck][0]["entry"], links)
        wording = _rolled(decks.wording(table_set, card["row"], is_replay=False), seed)
        return card | {"seed": seed.hex(), "links": links} | wording

    def show(self, *cards, roll=None):
        body = {"cards": list(cards)}
        self.add("show", body, roll=roll or self.rolls.total(), player="Bo", visibility="public")

    def open(self, deck):
        """Gives the cards."""
        body = {"cards": [dict(card) for card in self.orders[deck].cards]}
        self.add("open", body, deck=deck, table=None, player=None, visibility="public")
        return body["cards"]

    def public_export(self):
        hidden = [header.get("visibility", "public") != "public" for header, _ in self.entries]
        return self.export(withheld=[at for at, is_hidden in enumerate(hidden) if is_hidden])
