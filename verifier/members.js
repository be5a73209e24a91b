// The types of members, and how they are read.

import { must } from "./errors.js";

export const string = (value) => typeof value === "string" && !/\p{Surrogate}/u.test(value);
export const count = (value) => typeof value === "bigint" && value >= 0 && value < 2 ** 53;
export const object = (value) => value instanceof Map;
export const like = (pattern) => (value) => string(value) && pattern.test(value);
export const listOf = (test) => (value) => Array.isArray(value) && value.every(test);
export const optional = (test) => (value) => value === undefined || test(value);
export const orNull = (test) => (value) => value === null || test(value);
export const hash = like(/^[0-9a-f]{64}$/);
export const anything = () => true; // for a member that no rule uses
export const visibility = like(/^(public|secret|private|blind)$/);

const plain = (value) => (count(value) ? Number(value) : value);

/** Those members, once each has its type. Counts, and lists of them, become Numbers. */
export function pick(members, types) {
  return Object.fromEntries(
    Object.entries(types).map(([name, fits]) => {
      const value = members.get(name);
      must(fits(value), `its "${name}" is missing, or of the wrong type`);
      return [name, Array.isArray(value) ? value.map(plain) : plain(value)];
    }),
  );
}

/** The headers that every algorithm has. Those with a `body_hash` have a body. */
export const KINDS = {
  campaign: { id: like(/^[0-9a-f]{32}$/), name: string, key: hash },
  roll: { number: count, player: string, visibility, ordinal: count, body_hash: hash },
  post: { player: string, visibility: like(/^(public|secret|private)$/), body_hash: hash },
  reveal: { roll: count },
  void: { roll: count, player: anything, reason: anything },
  tables: { visibility: like(/^(public|secret)$/), body_hash: hash },
  rename: { player: string, name: string },
};
