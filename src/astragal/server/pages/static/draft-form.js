// A form that shows a Draft. The draft is the truth: it is what gets sent, and the form is redrawn
// from it. The markup turns autocomplete off, or a browser would refill the fields by position.

import { $, $$, inPlace, isTemporary, setText } from "./common.js";
import { Draft, randomWord } from "./drafts.js";
import { audience, isSeat, showReaders, tickedReaders } from "./readers.js";

const property = (control) => (control.type === "checkbox" ? "checked" : "value");

// Each of these says who sees a roll, so ticking one unticks the others.
const AUDIENCES = { to: [], secret: false, blind: false };

export class DraftForm {
  isSending = false;
  #controls;

  constructor(form, name, blank) {
    this.form = form;
    this.draft = new Draft(name, blank);
    this.#controls = $$("[name]", form).filter(({ name }) => name in blank && name !== "to");
    if (this.draft.isBlank) this.#controls.forEach(this.takeFrom, this); // before the script ran
    this.draft.onChange = () => inPlace(() => this.render());
    form.addEventListener("input", ({ target }) => this.#edited(target));
    form.addEventListener("keydown", (event) => {
      // Someone who presses Enter on "Secret" means to tick it, and not to send without it.
      const isSlip = event.target.type === "checkbox" || (event.repeat && !event.target.rows);
      if (event.key === "Enter" && isSlip) event.preventDefault();
    });
    document.addEventListener("refreshed", () => this.render());
  }

  /** The draft's value for each control, apart from the readers. */
  get fields() {
    return Object.fromEntries(this.#controls.map(({ name }) => [name, this.draft.state[name]]));
  }

  /** What follows the verb on the button that sends. */
  get audienceWords() {
    const { to = [], secret, blind } = this.draft.state;
    if (to.length) return `to ${audience(to)}`;
    return secret ? "in secret" : blind ? "blind" : "";
  }

  render() {
    const { state } = this.draft;
    for (const control of this.#controls) {
      const [held, value] = [property(control), state[control.name]];
      if (control[held] !== value) control[held] = value; // setting it moves the caret
      control.readOnly = this.isSending;
    }
    for (const group of $$(".readers", this.form)) showReaders(group, state.to);
    for (const button of $$("[data-verb]", this.form)) {
      setText(button, `${button.dataset.verb} ${this.audienceWords}`.trim());
    }
    $(".unanswered", this.form).hidden = !state.sent || this.isSending;
  }

  takeFrom(control) {
    this.draft.change({ [control.name]: control[property(control)] });
  }

  /** Whether the player may change the readers to these. */
  async allowsReaders(_readers) {
    return true;
  }

  /**
   * Gives the answer of `request({ id, nonce })`. Until the caller clears the draft's `sent`, those
   * stay the same, so the server can tell a repeat.
   */
  async send(request, id = randomWord()) {
    const { sent, to = [] } = this.draft.state;
    if (!to.every(isSeat)) throw { error: `This was for ${audience(to)}. Tick its readers again.` };
    this.isSending = true;
    this.draft.change({ sent: sent ?? { id, nonce: randomWord() } });
    try {
      return await request(this.draft.state.sent);
    } catch (fault) {
      if (!isTemporary(fault)) this.draft.change({ sent });
      throw fault;
    } finally {
      this.isSending = false;
      this.render();
    }
  }

  async #edited(control) {
    if (this.isSending) return this.render();
    const { name, checked } = control;
    if (!(name in AUDIENCES)) return this.takeFrom(control);
    const value = name === "to" ? tickedReaders(this.form) : checked;
    if (name === "to" && !(await this.allowsReaders(value))) return this.render();
    const unticked = Object.entries(AUDIENCES).filter(([other]) => other in this.draft.state);
    this.draft.change({ ...Object.fromEntries(unticked), [name]: value });
  }
}
