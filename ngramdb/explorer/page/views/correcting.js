import { changed, go, linesOfText } from "../address.js";
import { textArea } from "../controls.js";
import { button, h } from "../dom.js";
import { counted } from "../numbers.js";
import { Panel } from "../panel.js";
import { direction } from "./concordance.js";

export const title = "Correct";

const attributes = {
  class: "text",
  rows: 6,
  placeholder: "Paste or type a text",
  "data-first": true,
};
const box = textArea("Text", "text", attributes, { live: true, also: { at: null } });
const panel = new Panel("Corrections");

export const element = h("div.split.even", {}, box, panel.element);

/** The text in pieces, with `shown(row)` in the place of each word that a row corrects. */
function pieces(text, rows, shown) {
  const characters = [...text]; // The rows count code points, where a string counts UTF-16 units.
  const between = (row, next) => characters.slice(row?.end ?? 0, next?.start).join("");
  return [
    between(null, rows[0]),
    ...rows.flatMap((row, at) => [shown(row), between(row, rows[at + 1])]),
  ];
}

function marked({ written, correction }) {
  return [
    h("del", {}, written),
    " ",
    h("ins", {}, h("a", { href: linesOfText(correction) }, correction)),
  ];
}

export function update({ text }, model) {
  if (!text?.trim())
    return panel.say("The model will mend the spelling, and leave all else alone.");

  function draw({ rows }) {
    const mended = pieces(text, rows, (row) => row.correction).join("");
    const take = () => go(changed({ text: mended, at: null }));
    return [
      h("p", {}, button(`Take ${counted(rows.length, "correction")}`, take)),
      h("div.corrected.text", { dir: direction(text) }, pieces(text, rows, marked)),
    ];
  }

  panel.load("correct", { ...model, text, per: "word" }, draw, { empty: "Nothing to mend." });
}
