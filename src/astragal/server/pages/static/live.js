// Keeps the thread up to date. An event names what changed, and that item is fetched.

import { replaceCard } from "./campaign.js";
import { $, $$, inPlace, isInView, isTemporary, parse, pause, whenSettled } from "./common.js";
import { address, api, asPlayer, freshAddress, part, refresh } from "./seat.js";

const thread = $("#thread");
const [RETRY, TOLD_FOR] = [2000, 8000]; // milliseconds
export const positionOf = (item) => Number(item.dataset.position);
export const allItems = () => $$(":scope > li", thread);
let fetching = Promise.resolve();

function place(item) {
  const items = allItems();
  const next = items.find((other) => positionOf(other) >= positionOf(item));
  if (next && positionOf(next) === positionOf(item)) {
    replaceCard($("article", next), $("article", item)); // an open editor beside it stays
  } else if (!(next === items[0] && $("#older a")) && (next || !$("#newer a"))) {
    // An item beyond either end belongs to a page that is yet to be loaded.
    $("article", item).classList.add("fresh");
    thread.insertBefore(item, next ?? null);
  }
}

/** Tries until the server answers. If it refuses, gives nothing. */
async function persistently(work) {
  for (;;) {
    try {
      return await work();
    } catch (fault) {
      if ([401, 403].includes(fault.status)) stop(fault.error);
      if (!isTemporary(fault)) return;
      await pause(RETRY);
    }
  }
}

/** Gives the item's card. */
async function fetchAndPlace(path) {
  const item = $("li", await part(path));
  const card = $("article", item);
  inPlace(() => place(item));
  thread.dispatchEvent(new Event("items"));
  return card;
}

/** A quote shows what has become of its roll, so it changes when the roll does. */
async function updateWithQuotes(path) {
  const card = await persistently(() => fetchAndPlace(path));
  const numbers = (card?.dataset.rolls ?? card?.dataset.roll ?? "").split(" ").filter(Boolean);
  const quoting = numbers.flatMap((number) => $$(`[data-quotes~="${number}"]`, thread));
  for (const id of new Set(quoting.map((quoter) => quoter.dataset.post))) {
    await persistently(() => fetchAndPlace(`posts/${id}`));
  }
  return card;
}

/** Runs `work` after all earlier work, so that an older answer never replaces a newer. */
function inTurn(work) {
  const turn = fetching.then(work);
  fetching = turn.catch(() => {});
  return turn;
}

export const update = (path) => inTurn(() => updateWithQuotes(path));

// The rest of the page follows any event, from a copy that has no items.
Object.assign(freshAddress, { pathname: address, search: "before=0" });
const refreshSoon = whenSettled(() => persistently(refresh), 300);

/** A restore takes away the end of the log, and its numbers then go to other rolls. */
async function reloadIfRestored() {
  const shown = thread.lastElementChild;
  if (!shown) return;
  const { post, roll } = $("article", shown).dataset;
  const path = post ? `posts/${post}` : roll ? `rolls/${roll}` : `notices/${positionOf(shown)}`;
  const identity = (item) => `${positionOf(item)} ${$("time", item)?.dateTime}`;
  const isGone = await part(path).then(
    (fetched) => identity($("li", fetched)) !== identity(shown),
    (fault) => fault.status === 404,
  );
  if (isGone) location.reload();
}

const SUMMARY = "header .label, .results > *, .reading, .drawn li, .throw > p.quiet";
let toldAt;

/** Fetches "posts/ID" or "rolls/NUMBER". Scrolling to it would move the page under a finger. */
export async function showItem(path) {
  const card = await update(path);
  if (!card || isInView($(".total, .drawn", card) ?? card)) return;
  const told = "turns" in card.dataset ? ".turn-order ol b" : SUMMARY;
  const said = $$(told, card).map((one) => one.textContent.trim());
  $("#latest").textContent = card.dataset.post ? "Saved." : said.filter(Boolean).join(" · ");
  clearTimeout(toldAt);
  toldAt = setTimeout(() => $("#latest").replaceChildren(), TOLD_FOR);
}

/** Adds the page that the link in `end`, "#older" or "#newer", leads to. */
export function loadMore(end) {
  return inTurn(async () => {
    const page = parse(await asPlayer("GET", $(`${end} a`).href));
    const shown = allItems();
    const isNew = (item) =>
      end === "#older"
        ? positionOf(item) < positionOf(shown[0])
        : !shown.length || positionOf(item) > positionOf(shown.at(-1));
    const items = $$("#thread > li", page).filter(isNew);
    inPlace(() => {
      thread[end === "#older" ? "prepend" : "append"](...items);
      $(`${end} p`).replaceWith($(`${end} p`, page));
    });
    $("article", items.at(end === "#older" ? -1 : 0) ?? thread).focus({ preventScroll: true });
    thread.dispatchEvent(new Event("items"));
  });
}

/** Shows the part of the thread that holds a position, unless it is shown. Gives its item. */
export function loadAround(position) {
  const find = () => allItems().find((item) => positionOf(item) >= position);
  return inTurn(async () => {
    if (positionOf(find() ?? thread) !== position) {
      const page = parse(await asPlayer("GET", `${address}?at=${position}`));
      $("#edits").prepend(...$$("form", thread));
      thread.replaceChildren(...$$("#thread > li", page));
      for (const end of ["#older p", "#newer p"]) $(end).replaceWith($(end, page));
    }
    return find();
  });
}

function say(words, isBroken = false) {
  $("#live").textContent = words;
  $("#live").classList.toggle("broken", isBroken);
}

let after = thread.dataset.after;
let source;

/** Closes the stream, which has the earlier cookie's rights, until the tab is next looked at. */
function stop(why) {
  source?.close();
  say(why, true);
}

function listen() {
  source?.close();
  source = new EventSource(`/api/v1${address}/events?after=${after}`);
  source.onopen = () => {
    say("Live: new posts appear here");
    inTurn(reloadIfRestored);
    document.dispatchEvent(new Event("threadchange"));
  };
  source.addEventListener("refresh", refreshSoon);
  for (const kind of ["post", "roll", "shuffle", "notice"]) {
    source.addEventListener(kind, (event) => {
      const [id] = Object.values(JSON.parse(event.data));
      after = event.lastEventId;
      update(`${kind === "shuffle" ? "notice" : kind}s/${id}`);
      document.dispatchEvent(new Event("threadchange"));
    });
  }
  source.onerror = async () => {
    say("Reconnecting…", true);
    if (source.readyState !== EventSource.CLOSED) return;
    // After any status but 200 the browser gives up, and does not tell which it was.
    await pause(RETRY);
    const refusal = await api("GET", "checkpoint").then(
      () => null,
      (fault) => fault,
    );
    if (refusal?.status === 401) say(refusal.error, true);
    else if (!document.hidden) listen();
  };
}

document.addEventListener("threadchange", refreshSoon);
// No event tells of a change to a sheet or a table.
addEventListener("focus", () => source?.readyState === EventSource.OPEN && refreshSoon());
document.addEventListener("signedout", () => stop("You are signed out."));
// A browser has only six connections to a site over HTTP/1, so a tab out of sight gives its own up.
document.addEventListener("visibilitychange", () => (document.hidden ? source?.close() : listen()));
if (!document.hidden) listen();
