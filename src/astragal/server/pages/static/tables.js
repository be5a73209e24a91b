// The page on which anyone can try random tables.

import { $, onActions, onSubmit, request, showFault, whenSettled } from "./common.js";
import { TableInput, UNNAMED } from "./table-input.js";

const form = $("#tables");
const { text, table, lookup, count, unique } = form.elements;
const faultBox = $(".fault", form);
const example = { name: "encounters.md", text: text.placeholder };
const input = new TableInput(form);

/** Whether the visitor picked the table. Otherwise the server picks the likeliest each time. */
let isPicked = false;

async function load(draws) {
  const { uploads, pasted, choices } = input;
  const typed = pasted.trim() ? { name: UNNAMED, text: pasted } : example;
  const files = uploads.length ? uploads.map(({ file }) => file).filter(Boolean) : [typed];
  if (!files.length) return { names: [] };
  const name = isPicked ? table.value : "";
  const asked = { files, choices, name, lookup: lookup.value, ...draws };
  return request("POST", "/parts/table", asked).catch((fault) => ({ fault }));
}

function show(answer) {
  if (answer.names) {
    const chosen = answer.name ?? table.value;
    table.replaceChildren(...answer.names.map((name) => new Option(name, name)));
    table.value = chosen;
  }
  $("#odds").innerHTML = answer.odds ?? "";
  const fault = answer.fault ?? input.encodingFault;
  showFault(faultBox, fault && { ...fault, offers: input.offersFor(fault, changed) });
  const isTyping = [text, lookup].includes(document.activeElement);
  if (fault && !isTyping) faultBox.scrollIntoView({ block: "nearest" });
}

const refresh = whenSettled(async (isCurrent) => {
  const answer = await load();
  if (isCurrent()) show(answer);
}, 250);

function changed() {
  $("[data-action=undo]").hidden = !input.choices.length;
  $("#draws").replaceChildren();
  refresh();
}

function setChoices(choices) {
  input.choices = choices;
  changed();
}

/** "Another roll" was meant for the last table, and would skew this one. */
function forgetTable() {
  lookup.value = "";
  isPicked = false;
}

onSubmit(form, async () => {
  const answer = await load({ count: count.valueAsNumber, unique: unique.checked });
  show(answer);
  $("#draws").innerHTML = answer.draws?.trim() ?? "";
  (answer.fault ? faultBox : $("#draws .draw"))?.scrollIntoView({ block: "nearest" });
});
onActions({
  choose: ({ value }) => setChoices([...input.choices, JSON.parse(value)]),
  undo: () => setChoices([]),
});
table.addEventListener("input", () => {
  forgetTable();
  isPicked = true;
  changed();
});
lookup.addEventListener("input", changed);
Object.assign(input, { onChange: changed, onReplace: forgetTable });
refresh();
