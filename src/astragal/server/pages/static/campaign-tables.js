// A campaign's tables: drawing from them and, for a game master, loading them.

import "./campaign.js";
import { $, attempt, element, listed, onSubmit, showFault, withConsent } from "./common.js";
import { Draft } from "./drafts.js";
import { DrawForm } from "./draw-form.js";
import { api, part, refresh } from "./seat.js";
import { TableInput, UNNAMED } from "./table-input.js";

new DrawForm($("#draw"), (number) =>
  attempt($("#drawn"), async () => {
    const card = $("article", await part(`rolls/${number}`));
    card.classList.add("fresh");
    $("#drawn").prepend(card);
  }),
);

/** Null if the game master would rather keep the tables that these would replace. */
const load = (asked) =>
  withConsent(
    (replace) => api("POST", "tables", { ...asked, replace }),
    (fault) => fault.would_replace && `${fault.error} The draws that were made from them stay.`,
    "Replace",
  );

function offerLoading(form) {
  const { name, public: isPublic, deck: isDeck } = form.elements;
  const input = new TableInput(form);
  const draft = new Draft("tables", { text: "", name: "" });

  function render() {
    input.pasted = draft.state.text;
    if (name.value !== draft.state.name) name.value = draft.state.name;
    for (const forPasting of [name.parentNode, $(".other-drafts", form)]) {
      forPasting.hidden = input.uploads.length > 0;
    }
    draft.offerSpares(form);
  }

  function files() {
    if (input.encodingFault) throw input.encodingFault;
    if (input.uploads.length) return input.uploads.map(({ file }) => file);
    if (!input.pasted.trim()) throw { error: "Paste a table, or choose files." };
    return [{ name: name.value.trim() || UNNAMED, text: input.pasted }];
  }

  onSubmit(form, async () => {
    const options = { public: isPublic.checked, deck: isDeck.checked };
    const asked = { files: files(), choices: input.choices, ...options };
    $("#loaded").replaceChildren();
    const loaded = await load(asked).catch((fault) => {
      if (!fault.choices) input.choices = []; // one of them may be the cause
      throw { ...fault, offers: input.offersFor(fault, () => form.requestSubmit()) };
    });
    if (!loaded) return;
    const audience = options.public ? "for everyone" : "for game masters alone";
    const notes = [`Loaded ${audience}: ${listed(loaded.names)}.`, ...loaded.warnings];
    $("#loaded").append(...notes.map((note) => element("p", { className: "notice" }, note)));
    if (!input.uploads.length) draft.restart();
    isDeck.checked = false;
    isPublic.checked = false; // or the next tables could be made public by oversight
    input.setUploads([]);
    await refresh();
  });

  const keepDraft = () => draft.change({ text: input.pasted, name: name.value });
  if (draft.isBlank) keepDraft(); // what was typed before the script ran
  name.addEventListener("input", keepDraft);
  input.onChange = keepDraft;
  input.onReplace = () => showFault($(".fault", form), null);
  draft.onChange = render;
  render();
}

if ($("#load")) offerLoading($("#load"));
