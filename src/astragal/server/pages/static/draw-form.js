// The form that draws from one of the campaign's tables, deals from a deck, and shuffles it.

import { $, $$, ask, attempt, onActions, showFault } from "./common.js";
import "./hand.js";
import { RollForm } from "./roll-form.js";
import { api, refresh } from "./seat.js";

const BLANK = { table: "", count: "1", label: "", for_player: "", secret: false, to: [] };

export class DrawForm extends RollForm {
  path = "draws";

  constructor(form, show) {
    super(form, "draw", BLANK, (number) => {
      show(number);
      refresh().catch(() => {}); // the hand and the counts follow at the next change
    });
    form.elements.table.addEventListener("change", () => this.#tableChosen());
    for (const event of ["input", "submit"]) form.addEventListener(event, () => this.#say(""));
    if (!this.draft.isBlank) form.closest("details")?.setAttribute("open", "");
    onActions({ shuffle: () => this.#shuffle(), openShuffle: () => this.#openShuffle() }, form);
  }

  render() {
    super.render();
    const isDeck = $("[data-deck]:checked", this.form) !== null;
    for (const button of $$("[data-action=shuffle], [data-action=openShuffle]", this.form)) {
      button.disabled = !isDeck;
    }
    const isFull = $("[data-full]:checked", this.form) !== null;
    if (isFull && !this.wasFull) showFault($$(".fault", this.form).at(-1), null); // "It is empty"
    this.wasFull = isFull;
  }

  body(asked) {
    return { ...asked, count: Number(asked.count) };
  }

  /** An empty deck gives a 409 too, so the earlier draw may not have been made. */
  conflict(fault) {
    return `${fault.error} If the draw that got no answer was made, it is in the thread.`;
  }

  #tableChosen() {
    this.dropUsedLabel();
    const { secret, to } = this.draft.state;
    if (secret || to.length || !$("[data-hidden]:checked", this.form)) return;
    this.draft.change({ secret: true });
    this.#say("This table is hidden, so Secret is now ticked.");
  }

  #say(words) {
    $(".deck-status", this.form).textContent = words;
  }

  /** `outcomeOf` words the server's answer. */
  async #changeDeck(path, question, verb, outcomeOf) {
    const { table } = this.draft.state;
    if (!(await ask(question, verb))) return;
    this.#say("");
    // Not the form itself, which stays busy for a moment after each draw.
    await attempt($(".shuffling", this.form), async () => {
      const answer = await api("POST", path, { table });
      showFault($$(".fault", this.form).at(-1), null);
      this.#say(outcomeOf(answer));
      await refresh();
    });
  }

  #shuffle() {
    const { table } = this.draft.state;
    const question = `Put every card back into ${table}, from every hand too? Everyone will see that.`;
    return this.#changeDeck("shuffles", question, "Shuffle", ({ returned }) =>
      returned
        ? `${table} is shuffled: ${returned} ${returned === 1 ? "card" : "cards"} went back.`
        : `${table} had no cards out.`,
    );
  }

  #openShuffle() {
    const { table } = this.draft.state;
    const question =
      `Publish the order that ${table} had before it was last shuffled? That proves that it was ` +
      "the whole deck. It also shows every hand that was dealt from it, even those that folded.";
    const outcome = `The last shuffle of ${table} is open: every export now holds its order.`;
    return this.#changeDeck("shuffles/open", question, "Open it", () => outcome);
  }
}
