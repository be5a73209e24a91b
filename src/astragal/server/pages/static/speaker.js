// Whom the player speaks as. It is typed beside a post, and holds for rolls and draws too.

import { ownKey } from "./drafts.js";
import { lasting, ofTab } from "./storage.js";

const KEY = ownKey("speaker");

/** This tab's choice, or else the last one that the player made in public. */
export const speaker = () => ofTab.read(KEY) ?? lasting.read(KEY) ?? "";

export function speakAs(character) {
  if (character === speaker()) return;
  ofTab.write(KEY, character);
  document.dispatchEvent(new Event("speakerchange"));
}

/** Stores this tab's choice, for new tabs to start with. */
export function keepSpeaker() {
  if (speaker()) lasting.write(KEY, speaker());
  else lasting.erase(KEY);
}
