// What a player asked for, as far as all algorithms agree on it.

import { toHex, utf8 } from "./bytes.js";
import { must } from "./errors.js";
import { count, like, listOf, object, optional, pick, string, visibility } from "./members.js";

export const DICE_TAG_DIALECTS = ["rpgcrossing", "rpgcrossing-legacy"];
export const TAG_DIALECTS = ["native", ...DICE_TAG_DIALECTS];
const DRAWS = ["table", "deck"];
const DIALECTS = [...TAG_DIALECTS, ...DRAWS, "strict", "luckbydice", "avrae", "roll20", "foundry"];
const REQUEST = {
  player: string,
  notation: string,
  dialect: string,
  variables: object,
  label: string,
  post: string,
  position: count,
  post_hash: string,
  visibility,
  to: listOf(string),
  nonce: string,
};
const OPTIONAL = {
  character: optional(string),
  for_player: optional(string),
  sheet: optional(listOf(string)),
  entry: optional(count),
  out: optional(listOf(count)),
};

// biome-ignore lint/suspicious/noControlCharactersInRegex: the format counts these as white space
const WHITE_SPACE = /[\t-\r\x1c- \x85\xa0\u1680\u2000-\u200a\u2028\u2029\u202f\u205f\u3000]/g;
export const bare = (text) => text.replace(WHITE_SPACE, "");
const isName = (name) => name.split(" ").every((word) => word && word === bare(word));
const isWord = like(/^[!-~]*$/);

export function byCodePoints(one, other) {
  const [first, second] = [one, other].map((text) => toHex(utf8(text))); // UTF-8 sorts as they do
  return (first > second) - (first < second);
}

const rising = (names) => names.every((name, at) => !at || byCodePoints(names[at - 1], name) < 0);

export function requireForm(...rules) {
  must(rules.every(Boolean), "its request has a form that no player sends");
}

export function readRequest(body, header) {
  const members = pick(body, { request: object }).request;
  const request = pick(members, REQUEST);
  const { character = "", for_player = "", sheet = [], entry = 0, out = [] } = pick(body, OPTIONAL);
  const { player, dialect, variables, post, position, post_hash, to } = request;
  const isDraw = DRAWS.includes(dialect);
  const isDiceTag = Boolean(post) && DICE_TAG_DIALECTS.includes(dialect);
  must(
    player === header.player && request.visibility === header.visibility,
    "its request names another player or visibility",
  );
  must(DIALECTS.includes(dialect), "its dialect is not one that is recorded");
  requireForm(
    members.size === Object.keys(REQUEST).length,
    [player, ...to].every(isName) && rising(to),
    [...variables.keys()].every(string) && rising([...variables.keys()]),
    [...variables.values()].every(like(/^(0|-?[1-9]\d*)$/)),
    isWord(request.nonce) && isWord(post),
    post ? position > 0 && request.visibility !== "blind" : position === 0 && post_hash === "",
    !post || isDraw || (TAG_DIALECTS.includes(dialect) && !variables.size),
    !sheet.length || !(isDraw || isDiceTag),
  );
  const revision = post && pick(body, { revision: count }).revision;
  return { ...request, character, for_player, sheet, entry, out, revision, isDraw, isDiceTag };
}

/** The part of a seed's input that every algorithm has. */
export function seedFields(request) {
  const { player, notation, dialect, label, post, position, post_hash, nonce, to } = request;
  return [
    player,
    bare(notation),
    DICE_TAG_DIALECTS.includes(dialect) ? dialect : "native",
    bare(label),
    post,
    position,
    post_hash,
    request.visibility,
    nonce,
    to.length,
    ...to,
  ];
}
