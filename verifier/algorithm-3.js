// The rules of algorithm 3: dice from a verifiable random function. Its decks are in decks.js.

import { frame, fromHex } from "./bytes.js";
import { DECK_KINDS, Decks } from "./decks.js";
import { readOutcome } from "./dice.js";
import { must } from "./errors.js";
import { anything, count, hash, KINDS, like, listOf, optional, pick, string } from "./members.js";
import { bare, byCodePoints, readRequest, requireForm, seedFields } from "./requests.js";
import { countAsked, Replay, rowsIn } from "./tables.js";
import { vrfKey, vrfOutput } from "./vrf.js";

export class Algorithm3 {
  kinds = {
    ...KINDS,
    ...DECK_KINDS,
    key: { key: hash },
    rotate: { key: hash },
    roll: {
      ...KINDS.roll,
      sheet_entry: optional(count),
      deck: optional(count),
      places: optional(listOf(count)),
    },
    sheet: { visibility: like(/^secret$/), body_hash: hash },
    shuffle: { table: anything },
    discard: {},
    link: {},
    revoke: {},
  };
  #audit;
  #decks;
  #key = null;
  #lastSheet = null;

  /** `cardsOut` has what earlier algorithms have dealt. */
  constructor(audit, cardsOut) {
    this.#audit = audit;
    this.#decks = new Decks(audit, cardsOut);
  }

  admit(header) {
    // A key that came later, as after an invitation, could be chosen to suit a request.
    const needsKey = !["campaign", "key", "rotate"].includes(header.kind);
    this.#audit.inExport(this.#key || !needsKey, "no dice key comes before it");
    this.#decks.admit(header);
  }

  /** Whether the entry may come after that tag, and before its post. */
  mayFollowTag({ kind, player }, tag) {
    const isOwn = ["roll", "post"].includes(kind) && player === tag.player;
    return ["sheet", "cards"].includes(kind) || isOwn;
  }

  key(header) {
    must(!this.#key, "it changes the dice key without a rotation");
    this.#useKey(header);
    const { lastHeader, manifest, rolls } = this.#audit;
    if (!manifest.isReceipt && lastHeader.algorithm < 3) this.#audit.upgradedAfter = rolls.size;
  }

  rotate(header) {
    this.#useKey(header);
    this.#audit.rotations++;
  }

  #useKey({ key }) {
    this.#key = vrfKey(fromHex(key));
    must(this.#key, "its dice key is not a valid one");
  }

  sheet({ index }, body) {
    this.#lastSheet = { index, lines: body && pick(body, { sheet: listOf(string) }).sheet };
  }

  deck(header) {
    this.#decks.commit(header);
  }

  cards(header, body) {
    this.#decks.hand(header, body);
  }

  show(header, body) {
    this.#decks.show(header, body);
  }

  open(header, body) {
    this.#decks.open(header, body);
  }

  roll(header, body) {
    must(this.#key, "no dice key comes before it");
    const hasOwnSheet = header.sheet_entry !== undefined;
    must(
      !hasOwnSheet || header.sheet_entry === this.#lastSheet?.index,
      "its sheet is not the last one before it",
    );
    const isDeal = header.deck !== undefined;
    const ownSheet = hasOwnSheet ? this.#lastSheet : null;
    if (!body) return { ownSheet, ...(isDeal && this.#decks.deal(header)) };
    const request = this.#request(header, body);
    const seed = this.#seed(header, body, request);
    const roll = { request, ownSheet, ...readOutcome(body, seed) };
    must(isDeal === (request.dialect === "deck"), "it is a deal in only its header or its body");
    if (isDeal) return { ...roll, ...this.#decks.deal(header, { ...roll, seed }) };
    requireForm(ownSheet?.lines?.length !== 0);
    const isStated = roll.result.has("value") || roll.result.has("error");
    must(isStated || request.isDraw || request.isDiceTag, "it has no result");
    return { ...roll, ...(request.isDraw && this.#draw(header, body, roll)) };
  }

  #request(header, body) {
    const request = readRequest(body, header);
    const { post, post_hash, visibility, to, sheet, isDraw, isDiceTag } = request;
    requireForm(
      to.length
        ? visibility === "private" || (post && visibility === "secret")
        : visibility !== "private",
      post && visibility === "public" ? hash(post_hash) : post_hash === "",
      header.sheet_entry === undefined || !(sheet.length || isDraw || isDiceTag),
    );
    return request;
  }

  #seed({ number }, body, request) {
    const { proof } = pick(body, { proof: like(/^[0-9a-f]{160}$/) });
    const variables = [...request.variables].map(([name, value]) => `${name}=${value}`);
    const definitions = [...request.sheet.map(bare), ...variables].sort(byCodePoints);
    const fields = [...seedFields(request), definitions.length, ...definitions];
    const input = frame(["astragal/3 seed", this.#audit.id, number, ...fields]);
    const seed = vrfOutput(this.#key, input, fromHex(proof));
    must(seed, "its proof is not the dice key's for this request");
    return seed;
  }

  #draw(header, body, { request, runs, result }) {
    const { tables } = this.#audit;
    const asked = countAsked(request);
    const table = tables.drawnBy(header, request);
    must(!request.out.length, "only a deck has cards out");
    must(!tables.decks.has(request.entry), "it draws from a deck without dealing");
    const drawn = rowsIn(result, asked);
    const links = tables.linksOf(body, header.index);
    must(runs.length || result.get("error") === "fault", "it has no dice");
    if (!table) return { drawn, isHidden: true };
    const replay = new Replay(runs, links);
    const picked = drawn.map(() => replay.pickRow(table.weights));
    const isChecked = replay.check(drawn, picked, tables.at(request.entry), table);
    return { drawn, isChecked, isHidden: !isChecked && links.anyWithheld };
  }
}
