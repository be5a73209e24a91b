// The game master's form that rolls, or deals a card, for several players at once.

import { $, $$ } from "./common.js";
import { showReaders } from "./readers.js";
import { RollForm } from "./roll-form.js";

const BLANK = { characters: "", each: "", deck: "", chosen: [] };

export class TurnOrderForm extends RollForm {
  path = "turn-orders";

  constructor(form, show) {
    super(form, "turns", BLANK, show);
  }

  /** "Speak as" does not apply, since each turn has a name of its own. */
  get character() {
    return "";
  }

  /** It rolls or it deals, so choosing one clears the other. */
  takeFrom({ name, value }) {
    const chosen = $$("[name=player]:checked", this.form).map((box) => box.value);
    if (name === "player") return this.draft.change({ chosen });
    const cleared = value && name !== "characters" ? { each: "", deck: "" } : {};
    this.draft.change({ ...cleared, [name]: value });
  }

  render() {
    super.render();
    showReaders($(".players", this.form), this.draft.state.chosen, "player");
  }

  body({ characters, each, deck }) {
    const { chosen } = this.draft.state;
    const names = characters.split(",").map((name) => name.trim());
    return { players: chosen, characters: names.filter(Boolean), notation: each, table: deck };
  }

  numberOf({ rolls }) {
    return rolls[0].number;
  }

  conflict(fault) {
    return `${fault.error} If the turn order that got no answer was made, it is in the thread.`;
  }
}
