// What every page's script needs. Only the server's own parts are ever read as HTML.

export const $ = (selector, within = document) => within.querySelector(selector);
export const $$ = (selector, within = document) => [...within.querySelectorAll(selector)];
export const pause = (milliseconds) => new Promise((done) => setTimeout(done, milliseconds));

export const listed = (names) => new Intl.ListFormat("en").format(names);

export function element(name, properties, ...children) {
  const made = Object.assign(document.createElement(name), properties);
  made.append(...children);
  return made;
}

/** The JSON or text of the answer. A refusal is thrown, with its `status` and the server's words. */
export async function request(method, address, body, headers = {}) {
  let response, answer;
  try {
    response = await fetch(address, {
      method,
      body: JSON.stringify(body),
      headers: { Accept: "application/json", "Content-Type": "application/json", ...headers },
      keepalive: address.endsWith?.("/read-mark"), // which is also sent as a page is left
      signal: AbortSignal.timeout(60_000),
    });
    const isJson = response.headers.get("Content-Type")?.startsWith("application/json");
    answer = await (isJson ? response.json() : response.text());
  } catch {
    throw { status: 0, error: "The server did not answer. Nothing is lost: try again." };
  }
  if (response.ok) return answer;
  const fault = answer.error ? answer : { error: `The server answered ${response.status}.` };
  throw { ...fault, status: response.status };
}

/** Whether trying again may succeed. */
export const isTemporary = (fault) => [0, 429].includes(fault.status) || fault.status >= 500;

export function parse(html) {
  return localTimes(element("template", { innerHTML: html }).content);
}

const lastDrawn = new WeakMap();

/** Does nothing if the new children are the same. Ticks and the focus move to equal controls. */
export function replaceIfChanged(parent, ...children) {
  const fresh = element("div", {}, ...children);
  const [before, after] = [lastDrawn.get(parent) ?? parent.innerHTML, fresh.innerHTML];
  lastDrawn.set(parent, after);
  if (before === after) return;
  const valuesOf = (selector) => $$(selector, parent).map((control) => control.value);
  const [ticked, focused] = [valuesOf("input:checked"), valuesOf(":focus")];
  parent.replaceChildren(...fresh.childNodes);
  for (const box of $$("input", parent)) box.checked = ticked.includes(box.value);
  if (!focused.length) return;
  const like = $$("button, input", parent).find((control) => focused.includes(control.value));
  (like ?? Object.assign(parent, { tabIndex: -1 })).focus({ preventScroll: true });
}

/** Leaves equal text alone: replacing it between a press and its release would lose the click. */
export function setText(parent, text) {
  if (parent.textContent !== text) parent.textContent = text;
}

function localTimes(within) {
  for (const time of $$("time", within)) {
    const moment = new Date(time.dateTime);
    const year = moment.getFullYear() === new Date().getFullYear() ? undefined : "numeric";
    const style = { year, month: "short", day: "numeric", hour: "numeric", minute: "2-digit" };
    time.textContent = moment.toLocaleString([], style);
  }
  return within;
}

let touched = null;
for (const kind of ["pointerdown", "keydown", "focusin"]) {
  const note = ({ target }) => {
    if (target.matches?.("input, textarea, select, button, label, label *")) touched = target;
  };
  addEventListener(kind, note, true);
}

export function isInView(shown) {
  const { top, bottom } = shown.getBoundingClientRect();
  return bottom > 0 && top < innerHeight;
}

/** Makes a change, and scrolls so that the control in use, or else the text in view, stays put. */
export function inPlace(change) {
  const anchors = [touched, ...$$("#thread > li")].filter((one) => one && isInView(one));
  const tops = anchors.map((anchor) => anchor.getBoundingClientRect().top);
  change();
  const at = anchors.findIndex((anchor) => anchor.getClientRects().length);
  const moved = at < 0 ? 0 : anchors[at].getBoundingClientRect().top - tops[at];
  if (Math.abs(moved) >= 1) scrollBy(0, moved);
}

const shownFaults = new WeakMap();

/**
 * Shows a fault's `error`, and a button for each of its `offers`, which maps words to an action.
 * With the `input` that it is about, it also shows its place and the spellings that would work.
 */
export function showFault(box, fault, input) {
  input?.setAttribute("aria-invalid", Boolean(fault));
  const content = fault && JSON.stringify([fault.error ?? String(fault), fault, input?.value]);
  if (content && content === shownFaults.get(box)) return;
  shownFaults.set(box, content);
  const focused = $$("button", box).indexOf(document.activeElement);
  box.replaceChildren(...(fault ? partsOfFault(box, fault, input) : []));
  if (focused >= 0) ($$("button", box)[focused] ?? input)?.focus();
}

function* partsOfFault(box, fault, input) {
  yield fault.error ?? String(fault);
  if (input && Number.isInteger(fault.position)) {
    const [letters, at] = [[...input.value], fault.position]; // the server counts code points
    const before = letters.slice(0, at).join("");
    const after = letters.slice(at + 1).join("");
    yield element("pre", {}, before, element("mark", {}, letters[at] ?? " "), after);
  }
  for (const [spelling, purpose] of Object.entries((input && fault.suggestions) ?? {})) {
    const onclick = () => {
      input.value = spelling;
      input.focus();
      showFault(box, null, input);
      input.dispatchEvent(new Event("input", { bubbles: true }));
    };
    yield element("button", { type: "button", onclick }, element("code", {}, spelling), purpose);
  }
  for (const [words, onclick] of Object.entries(fault.offers ?? {})) {
    yield element("button", { type: "button", onclick }, words);
  }
}

const SECOND_TAP = 700; // milliseconds for which one may be on its way, so nothing must move

/** Does one thing at a time for a form or a card, and shows what goes wrong in it. */
export async function attempt(place, work, input) {
  if (place.getAttribute("aria-busy") === "true") return;
  const box = $$(".fault", place).at(-1);
  place.setAttribute("aria-busy", true);
  showFault(box, null, input);
  try {
    await work();
  } catch (fault) {
    showFault(box, fault, input);
    pause(SECOND_TAP).then(() => box.hasChildNodes() && box.scrollIntoView({ block: "nearest" }));
  } finally {
    place.removeAttribute("aria-busy");
  }
}

export function onSubmit(form, work, input) {
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    attempt(form, work, input);
  });
}

/** Each handler is named by the `data-action` of the buttons that it serves. */
export function onActions(handlers, within = document) {
  within.addEventListener("click", (event) => {
    const button = event.target.closest("[data-action]");
    if (!handlers[button?.dataset.action]) return;
    event.preventDefault();
    handlers[button.dataset.action](button);
  });
}

/** Runs `work` once typing pauses, never twice at once, and again if typing went on meanwhile. */
export function whenSettled(work, delay) {
  let wanted = 0,
    running = false;
  return async () => {
    wanted += 1;
    if (running) return;
    running = true;
    for (let served = null; served !== wanted; ) {
      served = wanted;
      await pause(delay);
      if (served === wanted) await work(() => served === wanted);
    }
    running = false;
  };
}

/** Null if the answer is no. With a `label`, it asks for a `text` too. A `detail` is quoted. */
export function ask(question, verb, { label, text = "", detail = "" } = {}) {
  const dialog = $("#question");
  const form = $("form", dialog);
  form.text.value = text;
  $("p", form).textContent = question;
  $("pre", form).textContent = detail;
  $("button", form).textContent = verb;
  // The Enter that opened the question may be pressed twice, or held.
  form.text.onkeydown = ({ key }) => key !== "Enter" || Boolean(form.text.value.trim());
  $("label", form).hidden = !label;
  $("label span", form).textContent = label;
  dialog.returnValue = "";
  dialog.showModal();
  return new Promise((answer) => {
    dialog.onclose = () => answer(dialog.returnValue ? { text: form.text.value } : null);
  });
}

/**
 * Tries `send(false)`. If `questionOf` has a question for its refusal, that is asked, and a yes
 * leads to `send(true)`. Null for a no.
 */
export function withConsent(send, questionOf, verb) {
  return send(false).catch(async (fault) => {
    if (!questionOf(fault)) throw fault;
    return (await ask(questionOf(fault), verb)) && send(true);
  });
}

export async function copy(text, button) {
  if (navigator.clipboard) {
    await navigator.clipboard.writeText(text);
  } else {
    // plain http has no clipboard API
    const field = document.body.appendChild(
      element("textarea", { value: text, className: "skip" }),
    );
    field.select();
    document.execCommand("copy");
    field.remove();
    button.focus();
  }
  button.dataset.words ??= button.textContent;
  button.textContent = "Copied";
  await pause(1500);
  button.textContent = button.dataset.words;
}

export function download(name, type, ...content) {
  const href = URL.createObjectURL(new Blob(content, { type }));
  element("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

localTimes(document);
