// A form that records a roll or a draw outside any post.

import { $, inPlace, listed, onSubmit, pause, setText } from "./common.js";
import { DraftForm } from "./draft-form.js";
import { api } from "./seat.js";
import { speaker } from "./speaker.js";

const DOUBLE_PRESS = 1000; // milliseconds within which the same roll again is taken for a slip

/**
 * A subclass gives the API's `path`, and `body(fields)`, which is null if the player cancels.
 * `show` gets each roll's number.
 */
export class RollForm extends DraftForm {
  #onEdit = () => {};
  #pressed = []; // the button whose roll is being sent, and then those that wait

  constructor(form, name, blank, show) {
    super(form, name, blank);
    form.addEventListener("input", ({ target }) => {
      if (target.name === "label") this.draft.change({ isLabelUsed: false });
      this.#onEdit();
    });
    document.addEventListener("speakerchange", () => {
      this.#onEdit();
      this.draft.onChange();
    });
    onSubmit(form, () => this.#rollAndGoOn(show), form.elements.notation);
    this.render();
  }

  /** The fields of the last roll that was made here. */
  get #last() {
    return this.draft.state.last ?? {};
  }

  /** Whom the roll is captioned with. One that is for another player is not this one's speech. */
  get character() {
    return this.fields.for_player ? "" : speaker();
  }

  get audienceWords() {
    const other = this.fields.for_player && $("[name=for_player] :checked", this.form)?.text;
    return `${other ? `for ${other}` : ""} ${super.audienceWords}`.trim();
  }

  render() {
    super.render();
    const names = this.#pressed.map(({ name }) => name).filter(Boolean);
    const rolling = this.isSending && names.length > 1 && `Rolling ${listed(names)}…`;
    setText($(".doing", this.form), rolling || (this.character && `As ${this.character}`));
  }

  /** A label serves one roll. Left in place, it would be recorded for good with the next too. */
  dropUsedLabel() {
    if (this.draft.state.isLabelUsed) this.draft.change({ label: "" });
  }

  /** Does the `work` of a button, once those pressed before it have had their answers. */
  inTurn(name, work) {
    if (!this.isSending) {
      this.#pressed = [{ name }];
      return work();
    }
    if (this.#pressed.at(-1)?.name !== name) this.#pressed.push({ name, work });
    inPlace(() => this.render());
  }

  /** Changes these fields, as typing would, and rolls. */
  async submitWith(fields) {
    if (this.isSending) return;
    if (Object.entries(fields).some(([name, value]) => this.#last[name] !== value)) this.#onEdit();
    this.draft.change(fields);
    await this.#locked(() => pause(0)); // for the last roll to let go of the form
    this.form.requestSubmit();
  }

  async #rollAndGoOn(show) {
    const waiting = () => this.#pressed.filter(({ work }) => work);
    const roll = await this.#roll().catch((fault) => {
      const names = waiting().map(({ name }) => name);
      this.#pressed = [];
      if (!names.length) throw fault;
      throw { ...fault, error: `${fault.error} Not rolled after it: ${listed(names)}.` };
    });
    if (roll) show(this.numberOf(roll));
    const [next, ...rest] = waiting();
    this.#pressed = next ? [{ name: next.name }, ...rest] : [];
    next?.work();
    if (next || !roll) return;
    // The form stays busy for this long, unless the player asks for something else.
    await Promise.race([pause(DOUBLE_PRESS), new Promise((done) => (this.#onEdit = done))]);
  }

  /** Gives the recorded roll, or null if the player cancels. */
  async #roll() {
    const { to, sent } = this.draft.state;
    const asked = { ...this.fields, ...(to && { to }) };
    asked.for_player ||= undefined; // "" is the player's own
    const caption = this.character && { character: this.character };
    const body = await this.#locked(() => this.body(asked));
    if (!body) return null;
    const roll = await this.send(({ id, nonce }) =>
      api("POST", this.path, { ...caption, ...body, nonce }, { "Idempotency-Key": id }),
    ).catch(async (fault) => {
      if (fault.status !== 409 || !sent) throw { ...fault, offers: await this.offers(fault, body) };
      this.draft.change({ sent: null });
      throw { error: this.conflict(fault) };
    });
    // It stays stored, or a reload would untick Secret.
    this.draft.change({ sent: null, last: asked, isLabelUsed: true });
    return roll;
  }

  async #locked(work) {
    this.isSending = true;
    try {
      return await work();
    } finally {
      this.isSending = false;
    }
  }

  numberOf(answer) {
    return answer.number;
  }

  async offers(_fault, _body) {
    return {};
  }

  conflict() {
    return (
      "The roll that got no answer was made, as you first sent it, and is in the thread. " +
      "Roll again to make this one too."
    );
  }
}
