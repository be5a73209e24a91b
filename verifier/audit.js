// The rules for entries that hold under every algorithm. The others have a file each.

import { Algorithm3 } from "./algorithm-3.js";
import { Algorithms1And2 } from "./algorithms-1-2.js";
import { sha256, utf8 } from "./bytes.js";
import { must } from "./errors.js";
import { parseObject } from "./json.js";
import { anything, count, pick, string } from "./members.js";
import { Tables } from "./tables.js";

export const ALGORITHMS = [1, 2, 3];

export class Audit {
  id = null;
  name = null;
  rolls = new Map(); // by number
  tables = new Tables();
  rotations = 0;
  wholeDecks = 0; // opened, and found to be their tables' cards
  shuffles = 0;
  upgradedAfter = null; // the number of rolls before the first dice key, if it began without one
  lastHeader = null;
  renames = [];
  savedEntries = 0; // how many of them a saved checkpoint vouches for
  #early = new Algorithms1And2(this);
  #current = new Algorithm3(this, this.#early.cardsOut);
  #rules = this.#early;
  #seats = new Map(); // by present name: a player's count of rolls, and all their names
  #tags = []; // those shown of a post that is still being saved

  constructor(manifest) {
    this.manifest = manifest;
  }

  entry(index, members, bodyText) {
    const common = pick(members, { kind: string, time: anything, algorithm: count });
    const { kind, algorithm } = common;
    if (algorithm === 3) this.#rules = this.#current;
    else must(this.#rules === this.#early, "it goes back to an earlier algorithm");
    const rules = this.#rules;
    must(Object.hasOwn(rules.kinds, kind), "it is of no known kind");
    must(
      (kind === "campaign") === (index === 0),
      "the campaign's entry must be first, and only first",
    );
    must(index === 0 || this.name !== null, "the campaign's own entry is missing");
    const header = { index, ...common, ...pick(members, rules.kinds[kind]) };
    rules.admit(header);
    const body = bodyText === "null" ? null : parseObject(bodyText);
    must(
      !body || sha256(utf8(bodyText)) === header.body_hash,
      "its body is not the one that its header names",
    );
    must(body || header.visibility !== "public", "it is public, but its body is withheld");
    this.#continuesPost((tag) => rules.mayFollowTag(header, tag));
    if (Object.hasOwn(this.#shared, kind)) this.#shared[kind](header, body);
    else rules[kind]?.(header, body);
    if (kind === "shuffle") this.shuffles++;
    this.lastHeader = header;
  }

  inExport(holds, otherwise) {
    must(this.manifest.isReceipt || holds, otherwise);
  }

  #continuesPost(fits) {
    this.inExport(this.#tags.every(fits), "it interrupts the rolls of a post");
  }

  #shared = {
    campaign: (header) => this.#campaign(header),
    roll: (header, body) => this.#roll(header, body),
    post: (_header, body) => this.#post(body),
    tables: (header, body) => this.tables.load(header, body),
    rename: (header) => this.#rename(header),
    reveal: (header) => this.#reveal(header),
    void: (header) => this.#void(header),
  };

  #campaign({ id, name, key }) {
    must(
      `astragal/${id}` === this.manifest.origin && key === this.manifest.key,
      "it is of another campaign or key than the one that signed",
    );
    [this.id, this.name] = [id, name];
  }

  #seat(name) {
    if (!this.#seats.has(name)) this.#seats.set(name, { rolls: 0, names: [name] });
    return this.#seats.get(name);
  }

  #roll(header, body) {
    const { number, player, ordinal } = header;
    const seat = this.#seat(player);
    seat.rolls++;
    must(!this.manifest.isReceipt || !this.rolls.size, "a receipt holds exactly one roll");
    this.inExport(number === this.rolls.size + 1, "a roll's number is skipped or repeated");
    this.inExport(ordinal === seat.rolls, "its player's count of rolls is wrong");
    const roll = { ...header, names: seat.names, ...this.#rules.roll(header, body) };
    if (roll.request) this.#placeTag(roll.request);
    this.rolls.set(number, roll);
  }

  #placeTag(tag) {
    const same = (other, ...names) =>
      names.every((name) => JSON.stringify(tag[name]) === JSON.stringify(other[name]));
    this.#continuesPost(
      (other) =>
        same(other, "post", "revision", "nonce") &&
        (!tag.post_hash || !other.post_hash || same(other, "post_hash", "to")) &&
        (!tag.isDiceTag || !other.isDiceTag || same(other, "dialect")),
    );
    const lastPosition = this.#tags.at(-1)?.position ?? -1;
    this.inExport(tag.position > lastPosition, "its post's tags are out of order");
    if (tag.post) this.#tags.push(tag);
  }

  #post(body) {
    if (body) {
      const { post, revision } = pick(body, { post: string, revision: count });
      this.#continuesPost((tag) => post === tag.post && revision === tag.revision);
    }
    this.#tags = [];
  }

  #rename({ player, name }) {
    const seat = this.#seat(player);
    this.#seats.delete(player);
    must(!this.#seats.get(name)?.rolls, "it gives a player the name of another who has rolled");
    seat.names.push(name);
    this.#seats.set(name, seat);
    this.renames.push([player, name]);
  }

  #earlier(number) {
    must(this.rolls.has(number), "it is about a roll that is not before it");
    return this.rolls.get(number);
  }

  #reveal({ roll }) {
    must(this.#earlier(roll).request, "the roll that it reveals is withheld");
    this.#earlier(roll).revealed = true;
  }

  #void({ roll, player, reason }) {
    this.#earlier(roll).voided = { player, reason };
  }
}
