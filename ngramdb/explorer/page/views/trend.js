// How the frequency of a pattern, and of others beside it, goes with a field.

import { changed, link } from "../address.js";
import { trendChart } from "../charts/trend.js";
import { both, compared, named } from "../conditions.js";
import { text } from "../controls.js";
import { fill, h } from "../dom.js";
import { Panel } from "../panel.js";
import { corpusNamed } from "../store.js";

const MOST_DOCUMENTS = 2000;
const PERIODS = ["decade", "century"];
// A comma parts two patterns, unless it is in 1,000 or {2,3}, stands alone, or is within [CQL].
const BETWEEN_PATTERNS = /(?<=\S),(?!(?<=\d,)\d{3}\b|\d*\}|[^[]*\])\s*/;

const by = text("By", "by", { list: "fields", size: 9 });
const fields = h("datalist", { id: "fields" });
const periods = h("span.periods");
const beside = text("Beside", "beside", { placeholder: "other, patterns", size: 14 });

export const panel = new Panel("Trend", by, periods, beside, fields);

function isDate(value) {
  return /^\d{4}-\d\d/.test(value);
}

/** The first field of numbers or dates, or else the first of any kind. */
function likeliestField(known) {
  const names = [...known.keys()].filter((name) => name !== "document");
  const isOrdered = (value) => typeof value === "number" || isDate(value);
  return names.find((name) => known.get(name).some(isOrdered)) ?? names[0] ?? "document";
}

/** Offer the `known` fields, and the periods if the documents have a year or a date. */
function offerFields(known, field) {
  const dateFields = [...known.values()].filter((values) => values.some(isDate));
  const isDated = known.has("year") || known.has("date") || dateFields.length === 1;
  const names = new Set([...known.keys(), ...(isDated ? PERIODS : [])]);
  const steps = new Set(isDated ? [likeliestField(known), ...PERIODS] : []);
  const step = (name) =>
    h("a", { href: changed({ by: name }), "aria-current": name === field && "true" }, name);
  by.lastChild.placeholder = field;
  fill(
    fields,
    [...names].map((value) => h("option", { value })),
  );
  fill(periods, [...steps].map(step));
}

export function load(params, scope, pattern, known) {
  const field = params.by || likeliestField(known);
  offerFields(known, field);
  if (field === "document" && corpusNamed(scope.corpus)?.documents > MOST_DOCUMENTS) {
    return panel.say("A trend over so many documents needs a metadata field.");
  }
  const others = (params.beside ?? "").split(BETWEEN_PATTERNS).map((each) => each.trim());
  const patterns = [...new Set([pattern, ...others.filter(Boolean)])];
  const expression = known.has(field) ? named(field) : `(${field.replace(/\s+as\s+\w+\s*$/i, "")})`;

  function draw(answer) {
    // The rows have the patterns in order, under labels that lack their backslashes. Patterns that
    // differ only in case share a label.
    const labels = [...new Set(answer.rows.map((row) => row.ngram))];
    const typed = (label) =>
      labels.length === patterns.length ? patterns[labels.indexOf(label)] : label;
    const lines = (value, label) =>
      link("search", {
        q: typed(label),
        where: both(scope.where, compared(expression, "=", value)),
      });
    return trendChart(answer, panel.body.clientWidth, lines);
  }

  panel.load("trend", { ...scope, phrase: patterns, by: field }, draw);
}
