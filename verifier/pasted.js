// Finds a file, a key or a checkpoint in what a player has pasted.

import { fromBase64 } from "./bytes.js";
import { CannotVerify } from "./errors.js";
import { looseJson } from "./json.js";
import { hash } from "./members.js";
import { bare } from "./requests.js";

const RECORD = /\{"(?:format|index|seal)":.*\}/;
// Within a record, an object follows a member's name, a comma or a bracket.
const RECORD_START = /(?<!":|[[,])(?=\{"(?:format|index|seal)":)/g;
const MANIFEST = /\{"format":"astragal-.*\}/g;
// The dash before the signature may be anything, since a Windows console garbles it.
const CHECKPOINT = /(astragal\/[0-9a-f]{32})[\s>]+(\d+)[\s>]+(\S{43}=)[\s>]+\S+ \1 ([\w+/=]+)/;

/** Throws, with advice, unless this is at least a part of a receipt or an export. */
export function requireRecords(text) {
  if (/"astragal-|"header":/.test(text)) return;
  if (CHECKPOINT.test(text)) {
    throw new CannotVerify(
      'This is a checkpoint, which holds no rolls. Put it under "Compare with a checkpoint", ' +
        "and the campaign's export here.",
    );
  }
  if (/[#&]token=/.test(text)) {
    throw new CannotVerify(
      "This is an invitation. It goes in the box for it, and a receipt or an export goes here.",
    );
  }
  if (/\/verifier\b/.test(text)) {
    throw new CannotVerify(
      "This is the verifier's own address, which holds no receipt. " +
        'On the receipt\'s page, press "Copy the receipt", and paste that here.',
    );
  }
  if (/https?:\/\/\S|\/campaigns\/\S/.test(text)) {
    throw new CannotVerify(
      "This is an address, and this page fetches nothing. Open the address, " +
        'press "Copy the receipt", and paste that here.',
    );
  }
  throw new CannotVerify("This is not an Astragal export or receipt. Choose or paste a whole one.");
}

/** The receipt that a link to this page carries, if any. Chats and browsers unescape parts of it. */
export function receiptInLink(link) {
  return /#receipt=(\S+)/.exec(link)?.[1].replace(/%[0-7][0-9a-f]/gi, decodeURIComponent);
}

/** A one-line box turns line breaks into spaces, or drops them. */
const oneRecordToALine = (text) =>
  text.replace(/^.+$/gm, (line) => line.split(RECORD_START).join("\n"));

/** Blanks what a chat has put around the lines. The seal still covers all that is left. */
export function withoutChat(pasted) {
  const text = oneRecordToALine(pasted);
  if (text.match(MANIFEST)?.length > 1) {
    throw new CannotVerify("This holds more than one receipt or export. Paste one at a time.");
  }
  const records = text.split(/\r\n?|\n/).map((line) => RECORD.exec(line)?.[0] ?? "");
  return records.some(Boolean) ? records.join("\n") : text;
}

/** A fingerprint or the key itself, alone or in a whole invitation. */
export function keyIn(text) {
  const typed = text.toLowerCase();
  const key = /[#&;]key=([0-9a-f]*)/.exec(typed)?.[1] ?? bare(typed).replaceAll(":", "");
  if (bare(typed) && !hash(key)) {
    throw new CannotVerify(
      'Paste your whole invitation, or the key\'s fingerprint: the 64 hexadecimal digits after its "key=".',
    );
  }
  return key;
}

/** The checkpoint that an invitation carries, or null if it is from before they did. */
export function checkpointInInvitation(text) {
  const encoded = /[#&;]checkpoint=([\w-]*)/.exec(text)?.[1];
  if (encoded === undefined) return null;
  try {
    const bytes = fromBase64(encoded.replaceAll("-", "+").replaceAll("_", "/"));
    const note = new TextDecoder().decode(bytes);
    if (note.endsWith("=\n")) return checkpointIn(note);
  } catch {
    // It is refused below.
  }
  throw new CannotVerify("The end of your invitation is missing or damaged. Paste the whole link.");
}

/** The signed note of a checkpoint, or of a receipt, an export or an invitation. */
export function checkpointIn(text) {
  if (!text.trim()) throw new CannotVerify("The checkpoint that you gave is empty.");
  const invited = checkpointInInvitation(text);
  if (invited) return invited;
  const manifest = oneRecordToALine(receiptInLink(text) ?? text).match(MANIFEST)?.[0];
  const note = looseJson(manifest)?.checkpoint ?? text;
  const [, origin, size, root, signature] = CHECKPOINT.exec(note) ?? [];
  if (!origin) throw new CannotVerify("What you gave as a checkpoint is not one, and holds none.");
  return `${origin}\n${size}\n${root}\n\n\u2014 ${origin} ${signature}\n`;
}
