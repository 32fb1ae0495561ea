import { linesOf, link } from "../address.js";
import { choice, hold, number, setOptions, tabs, text, toggle } from "../controls.js";
import { h } from "../dom.js";
import { figure, numeric } from "../numbers.js";
import { Panel } from "../panel.js";
import { arePlainWords, patternOf } from "../patterns.js";
import { corpusNamed, store } from "../store.js";
import { table } from "../table.js";
import { formCell, formOf, LAYERS, slotControl } from "./forms.js";

export const title = "Lists";
export const defaults = { tab: "frequent", limit: "100" };

const LONG_LIST = { more: { param: "limit" }, saved: { limit: 0 } };

function listing() {
  return [
    number("Length", "n", { min: 1, max: 10 }),
    choice("Of", "layer", LAYERS),
    text("Stop words", "stop", { placeholder: "none, or en", size: 9 }),
    toggle("Punctuation", "punctuation"),
  ];
}

const reference = choice("Against", "reference", [], { also: { other: null } });
const slot = slotControl();
const frequent = new Panel(
  "Frequent n-grams",
  text(
    "Matching",
    "match",
    { placeholder: "of the *", size: 12 },
    { also: { slot: null, n: null } },
  ),
  slot,
  listing(),
  number("Seen at most", "count", { min: 1 }),
  toggle("Dispersion", "dispersion"),
);
const keywords = new Panel(
  "Keywords",
  reference,
  text("Its documents", "other", { placeholder: "all the others", size: 16, dir: "ltr" }),
  listing(),
  toggle("Under-used", "under"),
);
const parts = h("nav.tabs", { "aria-label": "Lists" });
const shown = h("div");

export const element = h("div.stack.narrow", {}, parts, shown);

/** The lines of an n-gram of words, lemmas or tags. `elsewhere` may name other documents. */
function linesOfNgram(ngram, { corpus, layer }, elsewhere = {}) {
  if (!layer) return linesOf(ngram, elsewhere);
  return link("search", { q: patternOf(ngram, elsewhere.corpus ?? corpus, layer), ...elsewhere });
}

/** The lines that a row of the frequent n-grams has counted. */
function linesOfRow(row, params) {
  const { corpus, match, layer, slot } = params;
  // A pattern of plain words and wildcards takes every use of each n-gram that fits it.
  const countsEveryUse =
    !match || (!layer && !slot && arePlainWords(match.replaceAll("*", ""), corpus));
  if (countsEveryUse) return linesOfNgram(row.ngram, params);
  return link("search", { q: match, form: formOf(row), layer, slot });
}

function loadFrequent(params, body) {
  const { match } = params;
  slot.hidden = !match;
  const link = (row) => linesOfRow(row, params);
  const draw = ({ rows, columns }) =>
    table(
      rows,
      columns.filter((name) => name !== "share"),
      { link, cells: { ngram: formCell(link) }, bar: "count" },
    );
  const asked = {
    ...body,
    match,
    slot: match && numeric(params.slot),
    max_count: numeric(params.count),
    dispersion: params.dispersion === "1",
  };
  frequent.load("top", asked, draw, LONG_LIST);
}

function loadKeywords(params, body) {
  const { corpus, where, other } = params;
  const others = store.corpora.map((row) => row.corpus).filter((name) => name !== corpus);
  const likeliest = where || other || !others.length ? corpus : others[0];
  params.reference ??= likeliest;
  setOptions(reference, [...others, [corpus, `the rest of ${corpus}`]]);
  if (params.reference === corpus && !where) {
    return keywords.say(
      "Choose some documents with the filter above, to set them against the rest.",
    );
  }
  const under_used = params.under === "1";
  const rest = params.reference === corpus ? `(${where}) IS NOT TRUE` : undefined;
  const elsewhere = { corpus: params.reference, where: other ?? rest };
  const lines = (row, scope) => linesOfNgram(row.ngram, params, scope);
  const link = (row) => lines(row, row.count ? {} : elsewhere);
  const cells = {
    reference_count: (row) => h("a", { href: lines(row, elsewhere) }, figure(row.reference_count)),
  };
  const draw = ({ rows, columns }) => table(rows, columns, { link, cells, bar: "log_likelihood" });
  const against = { reference: params.reference, reference_where: other, under_used };
  keywords.load("keywords", { ...body, ...against }, draw, LONG_LIST);
}

export function update(params) {
  const isKeywords = params.tab === "keywords";
  tabs(parts, { frequent: "Frequent n-grams", keywords: "Keywords" }, params.tab);
  hold(shown, (isKeywords ? keywords : frequent).element);
  const length = shown.querySelector("[data-param=n]");
  length.max = corpusNamed(params.corpus)?.order ?? 10;
  length.placeholder = params.match && !isKeywords ? "any" : "1";
  (isKeywords ? loadKeywords : loadFrequent)(params, {
    corpus: params.corpus,
    where: params.where,
    n: numeric(params.n),
    layer: params.layer,
    stop_words: params.stop,
    punctuation: params.punctuation === "1",
    limit: numeric(params.limit),
  });
}
