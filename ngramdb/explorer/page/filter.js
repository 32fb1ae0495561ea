// The bar that chooses a corpus, and some of its documents.

import { changed, current, go, OF_ONE_CORPUS } from "./address.js";
import { both, compared, containing, named } from "./conditions.js";
import { choice, setOptions, text } from "./controls.js";
import { button, fill, h } from "./dom.js";
import { fieldsOf, store } from "./store.js";

const OPERATORS = [
  ["=", "is"],
  ["IS DISTINCT FROM", "is not"],
  [">=", "is at least"],
  ["<=", "is at most"],
  "contains",
  "is missing",
];

const corpus = choice("Corpus", "corpus", [], { also: OF_ONE_CORPUS });
const where = text("Documents", "where", { placeholder: "all of them", dir: "ltr" });
const field = h("select", { "aria-label": "Field", onchange: suggest });
const operator = setOptions(
  h("select", { "aria-label": "Comparison", onchange: suggest }),
  OPERATORS,
);
const value = h("input", { list: "values", "aria-label": "Value", dir: "auto", required: true });
const values = h("datalist", { id: "values" });
const form = h(
  "form.controls",
  { onsubmit: add },
  field,
  operator,
  value,
  values,
  h("button.primary", {}, "Add"),
);
const builder = h("details.menu", {}, h("summary", {}, "Filter"), form);
const clear = button("Clear", () => go(changed({ where: null })), "quiet");
let known = new Map();

function suggest() {
  value.disabled = operator.value === "is missing";
  const listed = known.get(field.value)?.filter((each) => each != null) ?? [];
  fill(
    values,
    listed.map((each) => h("option", { value: each })),
  );
}

function condition(name, comparison, typed) {
  if (comparison === "is missing") return compared(name, "=", null);
  if (comparison === "contains") return containing(name, typed);
  const held = known.get(field.value).filter((each) => each != null);
  if (held.length && held.every((each) => /^\d{4}-\d\d/.test(each)) && /^\d{4}(-|$)/.test(typed)) {
    // A year or a day stands for all of itself.
    return compared(`left(${name}::TEXT, ${typed.length})`, comparison, typed);
  }
  const number = Number(typed.replace(/,(?!\d{3}\b)/, ".").replaceAll(",", ""));
  const isNumber = held.some((each) => typeof each === "number") && Number.isFinite(number);
  return compared(name, comparison, isNumber ? number : typed);
}

function add(event) {
  event.preventDefault();
  const added = condition(named(field.value), operator.value, value.value.trim());
  builder.open = false;
  value.value = "";
  go(changed({ where: both(current().params.where, added) }));
}

where.classList.add("grow");
export const element = h("div.scope", {}, corpus, where, clear, builder);

export async function update(params) {
  setOptions(
    corpus,
    store.corpora.map((row) => row.corpus),
  );
  clear.hidden = !params.where;
  const fields = await fieldsOf(params.corpus);
  if (current().params.corpus !== params.corpus || fields === known) return;
  known = fields;
  builder.hidden = !known.size;
  setOptions(
    field,
    [...known.keys()].sort((a, b) => (a === "document") - (b === "document")),
  );
  suggest();
}
