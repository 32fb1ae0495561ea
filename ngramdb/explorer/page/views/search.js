import { changed, current, go, link } from "../address.js";
import { SLICES, strips } from "../charts/dispersion.js";
import { trendChart } from "../charts/trend.js";
import { both, compared, named } from "../conditions.js";
import { choice, hold, number, text } from "../controls.js";
import { fill, h, written } from "../dom.js";
import { numeric } from "../numbers.js";
import { Panel } from "../panel.js";
import { corpusNamed, fieldsOf } from "../store.js";
import { table } from "../table.js";
import * as concordance from "./concordance.js";

export const title = "Search";
export const defaults = { left: "5", right: "5", least: "2", measure: "log_likelihood" };

const MOST_DOCUMENTS_IN_A_TREND = 2000;
const MEASURES = [
  ["log_likelihood", "log-likelihood"],
  ["log_dice", "logDice"],
  ["pmi", "PMI"],
  ["t_score", "t-score"],
];
const SYNTAX = [
  ["the * of", "any word"],
  ["*ing", "any letters"],
  ["in|on the", "either word"],
  ["<s> the", "a sentence’s start"],
  ["{be} _ADJ", "a lemma and a tag"],
  ["\\*", "the mark itself"],
];

const box = h("input.text", {
  type: "search",
  dir: "auto",
  spellcheck: "false",
  placeholder: "A word, a phrase or a pattern",
  "aria-label": "Pattern",
  "data-param": "q",
  "data-first": true,
});
const help = SYNTAX.map(([q, meaning]) => h("span", {}, h("code", {}, q), meaning));
const form = h("form.search", { onsubmit: search }, box, h("button.primary", {}, "Search"));

const by = text("By", "by", { list: "fields", size: 9 });
const fields = h("datalist", { id: "fields" });
const beside = text("Beside", "beside", { placeholder: "other, patterns", size: 14 });
const trend = new Panel("Trend", by, beside, fields);
const dispersion = new Panel("In each document");
const collocates = new Panel(
  "Collocates",
  choice("Rank by", "measure", MEASURES),
  number("Left", "left", { min: 0 }),
  number("Right", "right", { min: 0 }),
  number("At least", "least", { min: 1 }),
);
const sidePanels = [trend, dispersion, collocates];
const caution = h("div");
const side = h(
  "div.stack",
  {},
  caution,
  sidePanels.map((panel) => panel.element),
);
const results = h("div.split");

export const element = h("div.stack", {}, h("div", {}, form, h("div.syntax", {}, help)), results);

function search(event) {
  event.preventDefault();
  const q = box.value.trim();
  go(changed(q === current().params.q ? {} : { q, exact: null, near: null }));
}

/** The first field of numbers or dates, or else the first of any kind. */
function likeliestField(known) {
  const names = [...known.keys()].filter((name) => name !== "document");
  const isOrdered = (value) => typeof value === "number" || /^\d{4}-\d\d/.test(value);
  return names.find((name) => known.get(name).some(isOrdered)) ?? names[0] ?? "document";
}

function loadTrend(params, scope, phrase, known) {
  const field = params.by || likeliestField(known);
  by.lastChild.placeholder = field;
  fill(
    fields,
    [...known.keys()].map((value) => h("option", { value })),
  );
  if (field === "document" && corpusNamed(scope.corpus)?.documents > MOST_DOCUMENTS_IN_A_TREND) {
    return trend.say("A trend over so many documents needs a metadata field.");
  }
  const others = (params.beside ?? "")
    .split(/(?<=\S),(?!(?<=\d,)\d{3}\b)\s*/)
    .map((each) => each.trim());
  const phrases = [phrase, ...new Set(others.filter((each) => each && each !== params.q))];
  const expression = known.has(field) ? named(field) : `(${field.replace(/\s+as\s+\w+\s*$/i, "")})`;
  const lines = (value, q) =>
    link("search", {
      q,
      exact: q === params.q ? params.exact : null,
      where: both(scope.where, compared(expression, "=", value)),
    });
  const draw = (answer) => trendChart(answer, trend.body.clientWidth, lines, params.q);
  trend.load("trend", { ...scope, phrase: phrases, by: field }, draw);
}

function loadDispersion({ q, exact }, scope, pattern) {
  const linesIn = (name) => link("search", { q, exact, where: compared("document", "=", name) });
  const placeOf = ({ document, sentence }) => link("document", { document, sentence });
  const body = { ...scope, pattern, slices: SLICES, limit: 12 };
  dispersion.load("dispersion", body, (answer) => strips(answer, linesIn, placeOf), {
    empty: "No hits.",
    saved: { limit: 0 },
  });
}

function loadCollocates(params, scope, pattern) {
  const [left, right, min_count] = [params.left, params.right, params.least].map(numeric);
  const body = { ...scope, pattern, left, right, min_count, by: params.measure, limit: 15 };
  const columns = ["collocate", "left", "right", params.measure];
  const draw = ({ rows }) =>
    table(rows, columns, { link: (row) => changed({ near: row.collocate }), bar: params.measure });
  collocates.load("collocates", body, draw, {
    empty: "No word stands near it so often.",
    key: params,
    saved: { limit: 0 },
  });
}

export async function update(params) {
  const scope = { corpus: params.corpus, where: params.where };
  const address = location.hash;
  if (!params.q) {
    hold(results, concordance.panel.element);
    return concordance.panel.say("Type a pattern to see its uses in ", written(scope.corpus), ".");
  }
  hold(results, concordance.panel.element, side);
  const phrase = params.exact ? params.q.split(" ") : params.q;
  const known = fieldsOf(scope.corpus);
  const asked = JSON.stringify([scope, phrase]);
  if (side.dataset.asked !== asked)
    for (const panel of sidePanels) panel.say("Waiting for the lines…");
  side.dataset.asked = asked;
  const isFolded = corpusNamed(scope.corpus)?.lowercase;
  const differs = isFolded ? params.case && "every case" : params.anycase && "only the case typed";
  fill(caution, differs && h("p.notice", {}, `The panels below count ${differs}.`));
  // The lines come first, and have the machine to themselves.
  const error = await concordance.load(params, scope, phrase);
  const fieldsKnown = await known;
  if (location.hash !== address) return;
  if (error) return hold(results, concordance.panel.element);
  loadTrend(params, scope, phrase, fieldsKnown);
  loadDispersion(params, scope, phrase);
  loadCollocates(params, scope, phrase);
}
