// The controls that say how files are to be read. Each is named after its option of `ingest`.

import { labelled, setOptions } from "../controls.js";
import { h } from "../dom.js";
import { numeric } from "../numbers.js";
import { corpusNamed } from "../store.js";

const SENTENCES = [
  ["", "as usual for such files"],
  ["prose", "by punctuation"],
  ["lines", "a line each"],
  ["documents", "a document each"],
  ["auto", "auto (by the lines’ lengths)"],
  ["none", "none (one stream of tokens)"],
];
const CASES = [
  ["", "as usual"],
  ["lower", "lower"],
  ["keep", "as written"],
];
const DATES = [
  ["", "as written"],
  ["dmy", "dmy (day first)"],
  ["mdy", "mdy (month first)"],
];
const QUOTINGS = [
  ["", "as the file shows"],
  ["csv", "csv (marks enclose a cell)"],
  ["none", "none (marks are text)"],
];

function input(label, name, attributes) {
  return labelled(label, h("input", { name, size: 12, spellcheck: "false", ...attributes }));
}

function select(label, name, choices = []) {
  return labelled(label, setOptions(h("select", { name }), choices));
}

function checkbox(label, name) {
  return labelled(label, h("input", { name, type: "checkbox" }));
}

function row(...labels) {
  return h("div.controls", {}, labels);
}

// A corpus that exists has its own settings.
const settings = [
  select("Tokenizer", "tokenizer"),
  select("Sentences", "sentences", SENTENCES),
  select("Case", "case", CASES),
  input("Language", "language", { placeholder: "en", size: 3 }),
  input("Order", "order", { type: "number", min: 1, max: 10, placeholder: 5 }),
];
const rareSettings = [
  input("Token pattern", "token_pattern"),
  select("Normalize", "normalize", [["", "as usual"], "ccnet", "none"]),
  input("Start marker", "start_token", { placeholder: "<s>", size: 5 }),
  input("End marker", "end_token", { placeholder: "</s>", size: 5 }),
];
const annotation = [
  input("Tagger", "tagger", { placeholder: "en_core_web_sm", size: 15 }),
  checkbox("Already tagged, as word_TAG", "tagged"),
  input("Document unit", "unit", { placeholder: "sp, or sentence", size: 14 }),
];
const structure = [
  input("Elements to leave out", "skip", { placeholder: "note,head", size: 9 }),
  input("Vertical columns", "columns", { placeholder: "word,xpos,lemma", size: 16 }),
  input("Weight column", "weight_column", { size: 8 }),
];
const fromNames = input("Metadata from names", "meta_from_name", {
  placeholder: "{year}-{author}.txt",
  size: 18,
});
const skipBad = checkbox("Skip what cannot be read", "skip_bad");
const duplicates = checkbox("Allow duplicates", "allow_duplicates");
const replace = checkbox("Replace the corpus", "replace");
const keyColumn = input("Its key column", "key", { placeholder: "the likeliest" });

export const form = h("form.stack");
export const destination = input("Into the corpus", "corpus", { list: "corpora", required: true });
export const controls = [
  row(settings),
  row(annotation),
  row(select("Metadata sheet", "sheet"), keyColumn, fromNames, select("Dates", "dates", DATES)),
  row(
    input("Text column", "text_column", { placeholder: "text", size: 8 }),
    select("Quoting", "quoting", QUOTINGS),
    input("Encoding", "encoding", { placeholder: "utf-8", size: 8 }),
    skipBad,
  ),
  h(
    "details",
    {},
    h("summary", {}, "More options"),
    row(structure, duplicates, replace, rareSettings),
  ),
];

/** A control that is hidden is also left out of the `options`. */
function showIf(isWanted, ...labels) {
  for (const label of labels.flat()) label.hidden = label.control.disabled = !isWanted;
}

/** Show the controls that apply. `isOnlySheet` says that no text is being added. */
export function showControls(isOnlySheet) {
  const exists = Boolean(corpusNamed(form.corpus.value));
  showIf(!isOnlySheet, annotation, structure, fromNames, skipBad, duplicates);
  showIf(!isOnlySheet && exists, replace);
  showIf(!isOnlySheet && (!exists || form.replace.checked), settings, rareSettings);
  showIf(form.sheet.value, keyColumn);
  for (const part of controls) part.hidden = !part.querySelector("label:not([hidden])");
}

/** The arguments of `ingest` that the form gives. */
export function options() {
  const filledIn = [...new FormData(form)].filter(([, value]) => value);
  const {
    case: letters,
    order,
    ...others
  } = Object.fromEntries(
    filledIn.map(([name, value]) => [name, form[name].type === "checkbox" ? true : value]),
  );
  // A pattern stands in place of a tokenizer.
  if (others.token_pattern) delete others.tokenizer;
  return { ...others, lowercase: letters && letters === "lower", order: numeric(order) };
}
