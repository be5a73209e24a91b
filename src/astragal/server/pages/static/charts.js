// The charts of the home page and the workbench. Pointing at one reads out that row of its table,
// and pointing at a name picks out its curve.

import { $, $$, element, isTemporary, request, showFault, whenSettled } from "./common.js";

const RETRY = 3000; // milliseconds

/** Gives a function that posts `question()` once typing pauses, and then draws and `show`s. */
export function chartsOf(path, question, show, delay) {
  const odds = $("#odds");
  let retry;
  const update = whenSettled(async (isCurrent) => {
    clearTimeout(retry);
    odds.setAttribute("aria-busy", true);
    const answer = await request("POST", path, question()).catch((fault) => ({ fault }));
    if (!isCurrent()) return;
    odds.removeAttribute("aria-busy");
    if (answer.fault && isTemporary(answer.fault)) retry = setTimeout(update, RETRY);
    showFault($("#page-fault"), answer.fault);
    // Half-typed notation fades the last chart, so that the page does not jump at every key.
    odds.inert = !answer.html;
    odds.classList.toggle("stale", odds.inert);
    const wasOpen = $$("details", odds).map((details) => details.open);
    if (answer.html) odds.innerHTML = answer.html;
    for (const [at, details] of $$("details", odds).entries()) details.open = wasOpen[at];
    show(answer);
  }, delay);
  return update;
}

function readOut(chart, at) {
  const { rows } = $(".points", chart);
  const [label, ...cells] = rows[at + 1].cells;
  const figures = cells.flatMap((cell, place) => {
    const swatch = $$(".swatch", rows[0].cells[place + 1]).map((own) => own.cloneNode());
    return cell.textContent ? [" ", element("span", {}, ...swatch, ` ${cell.textContent}`)] : [];
  });
  $(".readout", chart).replaceChildren(element("b", {}, `${label.textContent}:`), ...figures);
}

function pickOut(chart, name) {
  for (const series of $$(".series", chart)) {
    series.classList.toggle(
      "stale",
      Boolean(name) && series.dataset.series !== name.dataset.series,
    );
  }
}

document.addEventListener("pointerover", ({ target }) => {
  const chart = target.closest(".chart");
  if (!chart) return;
  if (target.matches(".column")) readOut(chart, Number(target.dataset.at));
  pickOut(chart, target.closest("th")?.querySelector(".named"));
});
