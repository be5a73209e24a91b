// Asks a player for what a roll needs: a saved roll's arguments, and a macro's queries.

import { $$, element, request } from "./common.js";

const MAY_BE_A_MACRO = /[?&]\{|\[\[|\n|^\s*\/[emw]/i;
const ADVANTAGE = Object.entries({ Normal: "", Advantage: "adv", Disadvantage: "dis" });
const lastAnswers = new Map(); // by title, since the next roll is often much the same

/** Enter rolls, as it would in a field of one line. A pasted macro keeps its lines. */
export function rollOnEnter(form) {
  for (const field of $$("textarea.notation", form)) {
    field.addEventListener("keydown", (event) => {
      if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
      event.preventDefault();
      if (!event.repeat) form.requestSubmit();
    });
  }
}

function control({ options, required, pattern, placeholder = "" }, value) {
  if (options?.length) {
    const menu = element("select", {}, ...options.map((option) => new Option(...option)));
    if ([...menu.options].some((option) => option.value === value)) menu.value = value;
    return menu;
  }
  const plain = {
    className: "code",
    autocomplete: "off",
    autocapitalize: "none",
    spellcheck: false,
  };
  const checks = pattern ? { pattern, title: "A whole number" } : {};
  return element("input", { ...plain, ...checks, required, placeholder, value: value ?? "" });
}

/** The answers in order, or null if the player cancels. */
function askEach(title, help, questions) {
  const key = JSON.stringify([title, questions]);
  const last = lastAnswers.get(key);
  const controls = questions.map((asked, at) => control(asked, last?.[at] ?? asked.value));
  const labels = questions.map(({ label, help }, at) =>
    element("label", {}, label, help ? element("small", {}, help) : "", controls[at]),
  );
  const cancel = element("button", { type: "button", onclick: () => dialog.close() }, "Cancel");
  const roll = element("button", { value: "roll", className: "primary" }, "Roll");
  const form = element(
    "form",
    { method: "dialog" },
    element("h2", {}, title),
    help ? element("p", { className: "quiet" }, help) : "",
    ...labels,
    element("div", { className: "row" }, roll, cancel),
  );
  const dialog = element("dialog", { className: "questions", ariaLabel: title }, form);
  dialog.addEventListener("input", (event) => event.stopPropagation()); // the page is not edited
  document.body.appendChild(dialog).showModal();
  return new Promise((done) => {
    dialog.onclose = () => {
      const answers = controls.map((field) => field.value.trim());
      if (dialog.returnValue) lastAnswers.set(key, answers);
      dialog.remove();
      done(dialog.returnValue ? answers : null);
    };
  });
}

/** The notation for a saved roll's button, or null if the player cancels. */
export async function askForCall({ value: name, title, dataset }) {
  const parameters = JSON.parse(dataset.parameters);
  if (!parameters.length) return name;
  const questions = parameters.map(([parameter, fallback, help]) => ({
    label: parameter.replaceAll("_", " "),
    help,
    required: fallback === null,
    placeholder: fallback ?? "",
  }));
  if ("advantage" in dataset) questions.push({ label: "d20", options: ADVANTAGE });
  const answers = await askEach(name.replaceAll("_", " "), title, questions);
  if (!answers) return null;
  const given = parameters.flatMap(([parameter], at) =>
    answers[at] ? `${parameter}: ${answers[at]}` : [],
  );
  return `${name}(${given.join(", ")}) ${answers[parameters.length] ?? ""}`.trim();
}

/** A text's `dialect` and `queries`. A whole Roll20 macro is recognised as one. */
export async function recognise(notation, dialect) {
  const unknown = { dialect, queries: [] };
  if (!MAY_BE_A_MACRO.test(notation.trim())) return unknown;
  return request("POST", "/parts/macro", { notation, dialect });
}

/**
 * Asks each query that `given` has no value for. It gives the `notation` to roll, with `answers`
 * that are written as typed variables are; or null if the player cancels.
 */
export async function askQueries(notation, queries, given = {}) {
  const open = queries.filter(({ variable }) => !(variable in given));
  if (!open.length) return { notation, answers: "" };
  const questions = open.map(({ prompt, options, dice, default: number }) => ({
    label: prompt,
    required: true,
    ...(dice
      ? { value: options[0][0] }
      : { options, value: `${number ?? ""}`, pattern: "[+\\-]?[0-9]+" }),
  }));
  const typed = await askEach("The macro asks", "", questions);
  if (!typed) return null;
  const answers = [];
  for (const [at, { variable, prompt, dice }] of open.entries()) {
    if (dice) notation = notation.replaceAll(dice, () => `?{${prompt}|${typed[at]}}`);
    else answers.push(`?{${variable}}=${typed[at]}`);
  }
  return { notation, answers: answers.join(" ") };
}
