// The workbench, whose address holds all that is written on it.

import { chartsOf } from "./charts.js";
import { $, $$, ask, attempt, copy, download, onActions, request } from "./common.js";
import { followEdit, showFaults } from "./workbench-faults.js";

const form = $("#workbench");
const odds = $("#odds");
const examples = $("#examples");
const DEFAULTS = { text: "", sheet: "", sweep: "", show: "curves", view: "chance" };
let isOwnWork = holdsWork();

const bench = () => Object.fromEntries(new FormData(form));

/** All of it is after the "#", which has no limit on length and stays out of the server's logs. */
function address() {
  const changed = Object.entries(bench()).filter(([name, value]) => value !== DEFAULTS[name]);
  return `${location.origin}/workbench#${new URLSearchParams(changed)}`;
}

/** Whether the address holds any work, which an anchor such as "#main" does not. */
function holdsWork() {
  const given = new URLSearchParams(location.hash.slice(1));
  return Object.keys(DEFAULTS).some((name) => given.has(name));
}

function save() {
  try {
    history.replaceState(null, "", address());
  } catch {
    // A browser refuses very many changes in a row. `work` saves again when typing pauses.
  }
}

function fill(query) {
  const given = new URLSearchParams(query);
  for (const [name, value] of Object.entries(DEFAULTS)) {
    form.elements[name].value = value; // a choice that does not exist leaves this one
    form.elements[name].value = given.get(name) ?? value;
  }
  showFaults([]);
  work();
}

function question() {
  if (isOwnWork) save();
  return bench();
}

function show({ fault, faults = [], is_anydice: isAnyDice }) {
  showFaults(faults);
  if (!fault) {
    $("#is-anydice").hidden = !isAnyDice;
    for (const place of $$(".notation-only")) place.hidden = isAnyDice;
  }
  $("[aria-label=View]").hidden = bench().show === "means";
  $("[data-action=csv]").disabled = odds.inert;
  $("[data-action=svg]").disabled = odds.inert || !$(".chart", odds);
}

const work = chartsOf("/parts/workbench", question, show, 250);

form.addEventListener("input", ({ target }) => {
  if (target === examples) return;
  if (target.type !== "radio") {
    isOwnWork = true;
    followEdit(target);
  }
  save();
  work();
});
form.addEventListener("submit", (event) => event.preventDefault());

examples.addEventListener("change", async () => {
  const query = examples.value;
  examples.value = "";
  if (isOwnWork && !(await ask("Replace what you have written with this example?", "Replace")))
    return;
  isOwnWork = false;
  history.pushState(null, "", `#${query}`); // so that Back brings the earlier work back
  fill(query);
});

function offer(button, name, type, prefix = "") {
  attempt(button.closest("section"), async () => {
    const content = await request("POST", `/parts/workbench.${name.split(".")[1]}`, bench());
    download(name, type, prefix, content);
  });
}

onActions({
  share: (button) => copy(address(), button),
  // Excel takes CSV for the legacy code page unless it starts with a byte-order mark.
  csv: (button) => offer(button, "odds.csv", "text/csv", "\ufeff"),
  svg: (button) => offer(button, "odds.svg", "image/svg+xml"),
});

$(".skip").addEventListener("click", (event) => {
  event.preventDefault(); // its anchor would take the place of the work in the address
  $("#main").focus();
});

const open = () => fill(holdsWork() ? location.hash.slice(1) : examples.options[1].value);
window.addEventListener("hashchange", () => {
  if (location.hash && !holdsWork()) return save();
  isOwnWork = holdsWork();
  open();
});
open();
