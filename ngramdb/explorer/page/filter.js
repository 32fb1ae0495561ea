// The bar that chooses a corpus, and some of its documents.

import { changed, current, go } from "./address.js";
import { both, compared, containing, named } from "./conditions.js";
import { choice, setOptions, text } from "./controls.js";
import { button, fill, h } from "./dom.js";
import { fieldsOf, store } from "./store.js";

const OPERATORS = [
  ["=", "is"],
  ["<>", "is not"],
  [">=", "is at least"],
  ["<=", "is at most"],
  "contains",
];
const OF_ONE_CORPUS = { where: null, by: null, other: null, document: null, mix: null, at: null };

const corpus = choice("Corpus", "corpus", [], { also: OF_ONE_CORPUS });
const where = text("Documents", "where", { placeholder: "all of them", dir: "ltr" });
const field = h("select", { "aria-label": "Field", onchange: suggest });
const operator = setOptions(h("select", { "aria-label": "Comparison" }), OPERATORS);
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
  const listed = known.get(field.value)?.filter((each) => each != null) ?? [];
  fill(
    values,
    listed.map((each) => h("option", { value: each })),
  );
}

function add(event) {
  event.preventDefault();
  const isNumber = known.get(field.value).some((each) => typeof each === "number");
  const typed =
    isNumber && Number.isFinite(Number(value.value)) ? Number(value.value) : value.value;
  const condition =
    operator.value === "contains"
      ? containing(named(field.value), value.value)
      : compared(named(field.value), operator.value, typed);
  builder.open = false;
  value.value = "";
  go(changed({ where: both(current().params.where, condition) }));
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
