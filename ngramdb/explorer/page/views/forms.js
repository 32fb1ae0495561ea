// The forms that a pattern's hits take, or that fill one of its slots.

import { changed } from "../address.js";
import { choice, text } from "../controls.js";
import { fill, h, written } from "../dom.js";
import { numeric } from "../numbers.js";
import { Panel } from "../panel.js";
import { table } from "../table.js";

export const LAYERS = [
  ["", "words"],
  ["lemma", "lemmas"],
  ["pos", "tags"],
];

// The address keeps no empty value, so a space stands for the form of a slot that nothing fills.
const NOTHING = " ";

export function slotControl(settings) {
  const title = "List what fills one part of the pattern. The first part is 1.";
  return text("Slot", "slot", { type: "number", min: 1, placeholder: "all", title }, settings);
}

/** The parameter `form` for a row of `top`. */
export function formOf(row) {
  return row.ngram || NOTHING;
}

/** A form as the page shows it. */
export function shownForm(form) {
  return form === NOTHING ? "(nothing)" : written(form);
}

/** For `table`: the cell of a row's form, which leads to `link(row)`. */
export function formCell(link) {
  return (row) => h("a", { href: link(row) }, shownForm(formOf(row)));
}

const anyForm = { also: { form: null } };
export const panel = new Panel(
  "Forms",
  slotControl(anyForm),
  choice("Of", "layer", LAYERS, anyForm),
);

export function load(params, scope, match) {
  const [slot, limit] = [params.slot, params.forms].map(numeric);
  fill(panel.heading, slot ? `What fills slot ${slot}` : "Forms");
  const link = (row) => changed({ form: formOf(row), near: null });
  const current = (row) => formOf(row) === params.form;
  const cells = { ngram: formCell(link) };
  const draw = ({ rows }) =>
    table(rows, ["ngram", "count"], { link, cells, current, bar: "count" });
  panel.load("top", { ...scope, match, slot, layer: params.layer, limit }, draw, {
    empty: "No hits.",
    key: params,
    more: { param: "forms" },
    saved: { limit: 0 },
  });
}
