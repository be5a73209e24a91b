// The rules of algorithms 1 and 2: dice from batches of secrets, and decks that deal face up.

import { frame, fromHex, hmac, sha256 } from "./bytes.js";
import { readOutcome } from "./dice.js";
import { must } from "./errors.js";
import { anything, count, hash, KINDS, listOf, pick, string } from "./members.js";
import { readRequest, requireForm, seedFields, TAG_DIALECTS } from "./requests.js";
import { countAsked, Replay, rowsIn } from "./tables.js";
import { leadsTo, leafHash } from "./tree.js";

const BATCH = 1024;
const KINDS_OF_2 = ["tables", "shuffle", "rename"];

export class Algorithms1And2 {
  kinds = {
    ...KINDS,
    roll: { ...KINDS.roll, slot: count, sheet_entry: anything },
    batch: { first: count, root: hash },
    rotate: { slot: count },
    shuffle: { table: string },
  };
  cardsOut = new Map(); // for each deck that has some, its `entry` and those `rows`
  #audit;
  #roots = new Map(); // of the open batches, by first slot
  #nextBatch = 0;
  #nextSlot = 0;

  constructor(audit) {
    this.#audit = audit;
  }

  admit({ kind, algorithm, visibility, sheet_entry }) {
    const isOf2 = KINDS_OF_2.includes(kind) || visibility === "blind";
    must((algorithm > 1 || !isOf2) && sheet_entry === undefined, "it is later than its algorithm");
  }

  /** Whether the entry may come after that tag, and before its post. */
  mayFollowTag({ kind, player, visibility }, tag) {
    const isOwn = player === tag.player && visibility === tag.visibility;
    return ["batch", "tables"].includes(kind) || isOwn;
  }

  batch({ first, root }) {
    this.#audit.inExport(first === this.#nextBatch, "its slots do not follow the last batch");
    this.#roots.set(first, root);
    this.#nextBatch = first + BATCH;
  }

  rotate({ slot }) {
    this.#audit.inExport(slot === this.#nextBatch, "a rotation must retire every open slot");
    this.#roots.clear();
    this.#nextSlot = slot;
    this.#audit.rotations++;
  }

  shuffle({ table }) {
    this.cardsOut.delete(table);
  }

  roll(header, body) {
    const { slot } = header;
    const place = slot % BATCH;
    const root = this.#roots.get(slot - place);
    must(root, `no open batch before it holds slot ${slot}`);
    this.#audit.inExport(
      slot === this.#nextSlot,
      `it uses slot ${slot}, but slot ${this.#nextSlot} was next`,
    );
    this.#audit.inExport(
      place < BATCH / 2 || this.#roots.has(slot - place + BATCH),
      "the next batch was due before it",
    );
    this.#nextSlot++;
    if (!body) return {};
    const { secret, path } = pick(body, { secret: hash, path: listOf(hash) });
    must(
      leadsTo(root, leafHash(fromHex(sha256(fromHex(secret)))), place, BATCH, path),
      "its secret is not the one that the host committed to",
    );
    const request = this.#request(header, body);
    const outcome = readOutcome(body, this.#seed(secret, slot, request));
    return { request, ...outcome, ...(request.isDraw && this.#draw(header, request, outcome)) };
  }

  #request(header, body) {
    const request = readRequest(body, header);
    const { dialect, sheet, character, post, to, visibility } = request;
    requireForm(to.length > 0 === (visibility === "private"), !post || hash(request.post_hash));
    const isOf2 =
      !TAG_DIALECTS.includes(dialect) || sheet.length || character || (post && !request.isDiceTag);
    must(header.algorithm > 1 || !isOf2, "it is later than its algorithm");
    return request;
  }

  #seed(secret, slot, request) {
    const variables = request.sheet.length ? [] : [...request.variables];
    const fields = [...seedFields(request), variables.length, ...variables.flat()];
    return hmac(fromHex(secret), frame(["astragal/1 seed", this.#audit.id, slot, ...fields]));
  }

  #draw(header, request, { runs, result }) {
    const { entry, out } = request;
    const asked = countAsked(request);
    const table = this.#audit.tables.drawnBy(header, request);
    const drawn = rowsIn(result, asked);
    const isDeck = request.dialect === "deck";
    if (isDeck) this.#take(request, drawn);
    else must(!out.length, "only a deck has cards out");
    must(runs.length || result.get("error") === "fault", "it has no dice");
    if (!table) return { drawn, isHidden: true };
    const replay = new Replay(runs);
    const weights = table.weights.map((weight, at) => (out.includes(at + 1) ? 0n : weight));
    const picked = drawn.map(() => {
      const row = replay.pickRow(weights);
      if (isDeck) weights[row - 1] = 0n;
      return row;
    });
    return { drawn, isChecked: replay.check(drawn, picked, this.#audit.tables.at(entry), table) };
  }

  #take({ notation: name, entry, out, visibility }, drawn) {
    must(visibility === "public", "a deck's draws are public");
    const rows = [...out, ...drawn.map(({ row }) => row)].sort((a, b) => a - b);
    must(!rows.includes(0), "a row's number is wrong");
    must(new Set(rows).size === rows.length, "it draws a card that was already out");
    const before = this.cardsOut.get(name) ?? { entry, rows: [] };
    this.#audit.inExport(
      before.entry === entry && String(before.rows) === String(out),
      "the deck is not as the draws since its shuffle left it",
    );
    if (rows.length) this.cardsOut.set(name, { entry, rows });
  }
}
