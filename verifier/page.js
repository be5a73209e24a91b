// The form, and the list of rolls.

import { make } from "./elements.js";
import { CannotVerify, Failure } from "./errors.js";
import { verify } from "./file.js";
import {
  checkpointIn,
  checkpointInInvitation,
  keyIn,
  receiptInLink,
  requireRecords,
  withoutChat,
} from "./pasted.js";
import { refusal, report } from "./report.js";
import { bare } from "./requests.js";
import { rollCard } from "./roll-card.js";

const byId = (id) => document.getElementById(id);
const CARDS_AT_ONCE = 50;
const MILLISECONDS_BETWEEN_DRAWINGS = 100;
let rolls = [];
let attempt = 0; // an answer that comes after the form has changed is thrown away

const folded = (name) => name.trim().normalize().toLowerCase();

function showMoreCards() {
  const wanted = folded(byId("find").value);
  const found = rolls.filter(({ number, names }) =>
    ["", `${number}`, `#${number}`, ...names.map(folded)].includes(wanted),
  );
  const shown = byId("cards").children.length;
  byId("cards").append(...found.slice(shown, shown + CARDS_AT_ONCE).map(rollCard));
  if (rolls.length && !found.length)
    byId("cards").append(make("p", "No roll has that number or player."));
  byId("more").hidden = found.length <= shown + CARDS_AT_ONCE;
}

function showCards() {
  byId("cards").replaceChildren();
  showMoreCards();
}

function show(tone, said, found = []) {
  byId("verdict").className = tone;
  byId("verdict").replaceChildren(...said);
  rolls = found;
  byId("rolls").hidden = !rolls.length;
  byId("finder").hidden = rolls.length < 2;
  byId("find").value = "";
  const players = new Set(rolls.flatMap(({ names }) => names));
  byId("players").replaceChildren(...[...players].map((name) => new Option(name)));
  showCards();
}

/** Undefined if none is chosen. Unlike `text()`, a FileReader heeds a byte-order mark for UTF-16. */
function textOfFile(id) {
  const [file] = byId(id).files;
  if (!file) return undefined;
  return new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve(reader.result);
    reader.onerror = () => reject(reader.error);
    reader.readAsText(file);
  });
}

/** A file is taken as it is, as `astragal verify` takes it. Pasted text may come from a chat. */
async function givenText() {
  const file = await textOfFile("file");
  const pasted = receiptInLink(byId("text").value) ?? byId("text").value;
  requireRecords(file ?? pasted);
  const text = file ?? withoutChat(pasted);
  return { text, textWasSkipped: file === undefined && bare(text) !== bare(pasted) };
}

async function givenCheckpoint() {
  const file = await textOfFile("checkpoint-file");
  const pasted = byId("checkpoint").value;
  return file === undefined && !pasted.trim() ? null : checkpointIn(file ?? pasted);
}

async function outcome(onProgress) {
  try {
    const key = keyIn(byId("key").value);
    const invited = checkpointInInvitation(byId("key").value);
    const checkpoint = await givenCheckpoint();
    const { text, textWasSkipped } = await givenText();
    const audit = await verify(text, { key, checkpoint, invited }, onProgress);
    const said = report(audit, { keyWasGiven: Boolean(key), textWasSkipped });
    return ["passed", said, [...audit.rolls.values()]];
  } catch (error) {
    return [error instanceof Failure ? "failed" : "unsure", refusal(error)];
  }
}

/** The receipt leaves the address, since it may hold a secret roll, and stays in the tab's history. */
function followLink() {
  const receipt = receiptInLink(location.hash) ?? history.state?.receipt;
  if (!receipt) return;
  history.replaceState({ receipt }, "", location.href.split("#")[0]);
  byId("file").value = "";
  byId("text").value = receipt;
  byId("form").requestSubmit();
}

/** Lets the page be drawn. A timer would too, but in a background tab it waits for a second. */
function nextTask() {
  const { port1, port2 } = new MessageChannel();
  return new Promise((resume) => {
    port1.onmessage = resume;
    port2.postMessage(null);
  });
}

const ALTERNATIVES = {
  file: "text",
  text: "file",
  "checkpoint-file": "checkpoint",
  checkpoint: "checkpoint-file",
};

byId("form").addEventListener("input", ({ target }) => {
  if (ALTERNATIVES[target.id]) byId(ALTERNATIVES[target.id]).value = "";
  attempt++;
  show("", []);
});

byId("form").addEventListener("submit", async (event) => {
  event.preventDefault();
  const mine = ++attempt;
  const bar = Object.assign(make("progress"), { ariaLabel: "Entries checked" });
  show("", [make("p", "Checking…"), bar]);
  byId("verdict").scrollIntoView({ block: "nearest" });
  let drawnAt = performance.now();
  const answer = await outcome(async (done, total) => {
    if (mine !== attempt) throw new CannotVerify("The form has changed.");
    if (performance.now() - drawnAt < MILLISECONDS_BETWEEN_DRAWINGS) return;
    bar.value = done / total;
    await nextTask();
    drawnAt = performance.now();
  });
  if (mine !== attempt) return;
  show(...answer);
  byId("verdict").focus();
});

byId("find").addEventListener("input", showCards);
byId("more").addEventListener("click", showMoreCards);
byId("site").hidden = !location.protocol.startsWith("http"); // a saved copy belongs to no site
addEventListener("hashchange", followLink);
followLink();
