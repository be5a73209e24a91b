// The verdict: what was proved, what was not, and what to take note of.

import { make, named, quoted } from "./elements.js";
import { Failure } from "./errors.js";
import { fingerprint } from "./notes.js";

const counted = (number, noun) =>
  `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;

function section(title, items) {
  const said = items.filter(Boolean).map((item) => make("li", item));
  return said.length ? [make("h3", title), make("ul", said)] : [];
}

const outcomesOf = (roll) => [roll, ...(roll.cards?.values() ?? [])];

export function report(
  { manifest, name, rolls, rotations, shuffles, wholeDecks, upgradedAfter, renames, savedEntries },
  { keyWasGiven, textWasSkipped },
) {
  const { isReceipt } = manifest;
  const all = [...rolls.values()];
  const some = (test, words) => {
    const found = all.filter(test).length;
    return found && words(counted(found, "roll"));
  };
  const cards = all.flatMap((roll) => [...(roll.cards?.values() ?? [])]);
  const dealt = all.reduce((sum, roll) => sum + (roll.places?.length ?? 0), 0);
  const ofWithheldDeals = all.reduce(
    (sum, roll) => sum + ((!roll.request && roll.cards?.size) || 0),
    0,
  );
  const sheetHiders = new Set(all.filter((roll) => roll.ownSheet).map((roll) => roll.player));
  const anyDice = all.some((roll) => roll.runs?.length);
  const command = make("code", "astragal verify");
  const key = make("code", fingerprint(manifest.key));
  return [
    make(
      "h2",
      anyDice
        ? "Signatures and dice verified; results not checked"
        : "Signatures verified, with no dice to check",
    ),
    make(
      "p",
      isReceipt
        ? `The receipt of roll #${all[0].number}`
        : `An export of ${counted(all.length, "roll")}`,
      " of the campaign ",
      quoted(name),
      ".",
    ),
    ...section("Proved", [
      keyWasGiven && ["It is signed by the key that you gave, ", key, "."],
      "Nothing in it has changed since it was signed.",
      anyDice &&
        "Each die shown comes from the request, and a key or secret that the log commits to before its use.",
      some(
        (roll) => roll.drawn?.length && !roll.isHidden,
        (rolls) => `The rows of ${rolls} from tables are those that their dice pick.`,
      ),
      cards.length &&
        `Each card shown is the one that the host had put at its place before the deal.`,
      wholeDecks &&
        `The whole deck, and no other card, was in ${counted(wholeDecks, "opened shuffle")}.`,
      !isReceipt &&
        `No roll's number is skipped or used twice${dealt ? ", and no place in a deck is dealt twice" : ""}.`,
      savedEntries &&
        `The log extends your checkpoint, with none of its first ${savedEntries.toLocaleString("en")} entries changed.`,
    ]),
    ...section("Not checked here", [
      [
        "The results, and that these are the dice and variables that the notation calls for. ",
        command,
        " also replays the arithmetic, and checks them.",
      ],
      !keyWasGiven && [
        "Whose key signed it. Anyone can sign a log, so paste your invitation above, or see that it has ",
        key,
        ".",
      ],
      !savedEntries &&
        !isReceipt &&
        "That the host has not rewritten the log: no earlier checkpoint was compared. Give your invitation, or a checkpoint that you saved.",
      textWasSkipped && "The other text that you pasted. It was skipped, and nobody has signed it.",
      isReceipt &&
        "That the host has not rewritten the log, rolled again, dealt a card twice or left out a void. That takes the campaign's export, and an earlier checkpoint.",
      some(
        (roll) => !roll.request,
        (rolls) => `The dice of ${rolls} that the file withholds.`,
      ),
      dealt > cards.length &&
        `${counted(dealt - cards.length, "card")} that the file does not open.`,
      ofWithheldDeals &&
        `The dice behind ${counted(ofWithheldDeals, "card")} shown from withheld deals. The holder's export has those.`,
      some(
        (roll) => roll.ownSheet && !roll.ownSheet.lines,
        (rolls) =>
          `The saved rolls behind ${rolls} from a hidden sheet. A game master's export has those.`,
      ),
      some(
        (roll) => outcomesOf(roll).some(({ isHidden }) => isHidden),
        (rolls) => `The rows of ${rolls} from hidden tables. A game master's export has those.`,
      ),
    ]),
    ...section("Take note", [
      some(
        (roll) => roll.voided,
        (rolls) => `Voided by a game master: ${rolls}.`,
      ),
      some(
        (roll) => outcomesOf(roll).some(({ result }) => result?.get("error") === "fault"),
        (rolls) =>
          `The host says that its program broke down on ${rolls}. Nobody can check that: ask why.`,
      ),
      some(
        (roll) =>
          outcomesOf(roll).some(({ result }) => ["dice", "limit"].includes(result?.get("error"))),
        (rolls) => `The host says that ${rolls} failed. Each is counted all the same.`,
      ),
      sheetHiders.size && [
        "Rolled from a hidden sheet, as only a game master may: ",
        [...sheetHiders].map((player, at) => [at > 0 && ", ", quoted(player)]),
        ".",
      ],
      shuffles && `A deck was shuffled ${counted(shuffles, "time")}.`,
      upgradedAfter !== null &&
        `The host upgraded after ${counted(upgradedAfter, "roll")}, and chose its dice key then.`,
      rotations &&
        `The host has made ${counted(rotations, "rotation")} of its secrets. That can steer the next rolls: ask why.`,
      ...renames.map(([old, name]) => [named(old), " was renamed ", named(name), "."]),
    ]),
  ];
}

export function refusal(error) {
  if (!(error instanceof Failure)) return [make("h2", "Cannot verify"), make("p", error.message)];
  return [
    make("h2", "Not verified"),
    make("p", error.meaning),
    make("p", make("small", error.message)),
  ];
}
