// One roll of the file, as the page lists it.

import { make, named, quoted, visible } from "./elements.js";
import { object } from "./members.js";

function claimed(result, drawn) {
  const words = (value) =>
    Array.isArray(value) ? `[${value.map(words).join(", ")}]` : visible(value);
  const ofLine = (line) => words(object(line) ? (line.get("total") ?? line.get("faces")) : line);
  if (result.has("error")) return "The roll failed";
  if (drawn) return drawn.map(({ row, text }) => `${visible(text)} (row ${row})`).join("; ");
  return result.has("lines")
    ? [result.get("lines")].flat().map(ofLine).join("; ")
    : words(result.get("value"));
}

function dice({ kind, sides, numbers }) {
  const title = kind === "d" ? `d${sides}` : `places in a list of ${sides}`;
  const faces =
    numbers.length > 200 ? numbers.join(", ") : numbers.map((face) => make("span.die", face));
  return make("div", make("small", title), faces);
}

const vouched = (isChecked, said) =>
  make(
    isChecked ? "span" : "span.unchecked",
    !isChecked && "Not checked. The host says: ",
    make("bdi", said),
  );

function dealtCard(place, opened) {
  if (!opened) return make("div", make("span.unchecked", "Face down"), ` (place ${place})`);
  const { row, text, isChecked } = opened;
  const face = text === undefined ? `Row ${row}` : visible(text);
  return make("div", vouched(isChecked, face), ` (place ${place})`);
}

function sheetLines({ sheet }, ownSheet) {
  const lines = ownSheet ? ownSheet.lines : sheet;
  if (!lines) return make("span.unchecked", "Hidden, and withheld");
  return lines.length && lines.map((line) => make("div", quoted(line)));
}

/** A deal names places, and its shuffle names the rows that were out before an upgrade. */
function alreadyOut(out, rowsOut) {
  if (!rowsOut) return out.join(", ");
  const listed = (what, numbers) => numbers.length && `${what} ${numbers.join(", ")}`;
  return [listed("places", out), listed("rows", rowsOut)].filter(Boolean).join("; ");
}

export function rollCard({
  number,
  player,
  names,
  places,
  cards,
  deckName,
  rowsOut,
  ownSheet,
  visibility,
  time,
  revealed,
  voided,
  request,
  runs,
  result,
  drawn,
  isChecked,
}) {
  const rows = request
    ? {
        Character: request.character && quoted(request.character),
        For: request.for_player && named(request.for_player),
        [request.isDraw ? "Table" : "Notation"]: [
          quoted(request.notation),
          make("small", request.dialect),
        ],
        Sheet: sheetLines(request, ownSheet),
        "Already out": alreadyOut(request.out, rowsOut),
        Variables:
          request.variables.size &&
          make("code", visible([...request.variables].map((pair) => pair.join("=")).join(" "))),
        Label: request.label && quoted(request.label),
        Post: request.post && [quoted(request.post), `, tag ${request.position}`],
        To: request.to.length && request.to.map((name) => [quoted(name), " "]),
        Nonce: request.nonce ? quoted(request.nonce) : "None",
        Dice: runs.length ? runs.map(dice) : "None",
        Result: !cards && vouched(isChecked, claimed(result, drawn)),
      }
    : {
        Table: deckName && quoted(deckName),
        Dice: make("span.unchecked", "Withheld, so not checked"),
      };
  rows.Cards = cards && places.map((place) => dealtCard(place, cards.get(place)));
  rows.Void = voided && [
    "By ",
    named(voided.player ?? "the host"),
    voided.reason && [": ", quoted(voided.reason)],
  ];
  const filled = Object.entries(rows).filter(([, value]) => value);
  return make(
    "article",
    make(
      "h3",
      `#${number} by `,
      named(player),
      names.at(-1) !== player && [", now ", named(names.at(-1))],
      voided && " (void)",
    ),
    make(
      "p",
      make(
        "small",
        visibility,
        revealed && ", revealed",
        ` · ${visible(time)} by the host's clock`,
      ),
    ),
    make(
      "dl",
      filled.map(([name, value]) => [make("dt", name), make("dd", value)]),
    ),
  );
}
