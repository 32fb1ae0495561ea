import { linesOfLabels } from "../address.js";
import { choice, hold, number, setOptions, tabs, text, toggle } from "../controls.js";
import { h } from "../dom.js";
import { figure, numeric } from "../numbers.js";
import { Panel } from "../panel.js";
import { corpusNamed, store } from "../store.js";
import { table } from "../table.js";

export const title = "Lists";
export const defaults = { tab: "frequent", n: "1", limit: "100" };

const LAYERS = [
  ["", "words"],
  ["lemma", "lemmas"],
  ["pos", "tags"],
];

function listing() {
  return [
    number("Length", "n", { min: 1, max: 10 }),
    choice("Of", "layer", LAYERS),
    text("Stop words", "stop", { placeholder: "en", size: 3 }),
    toggle("Punctuation", "punctuation"),
    choice("Rows", "limit", ["100", "500", "2000"]),
  ];
}

const reference = choice("Against", "reference", [], { also: { other: null } });
const frequent = new Panel(
  "Frequent n-grams",
  text("Matching", "match", { placeholder: "of the *", size: 12 }),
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

function loadFrequent(params, body) {
  const { match } = params;
  const link = (row) => linesOfLabels(row.ngram, params.layer);
  const draw = ({ rows, columns }) =>
    table(
      rows,
      columns.filter((name) => name !== "share"),
      { link, bar: "count" },
    );
  const n = match && params.n === defaults.n ? undefined : body.n;
  const max_count = numeric(params.count);
  frequent.load(
    "top",
    { ...body, n, match, max_count, dispersion: params.dispersion === "1" },
    draw,
  );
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
  const lines = (row, scope) => linesOfLabels(row.ngram, params.layer, scope);
  const link = (row) => lines(row, row.count ? {} : elsewhere);
  const cells = {
    reference_count: (row) => h("a", { href: lines(row, elsewhere) }, figure(row.reference_count)),
  };
  const draw = ({ rows, columns }) => table(rows, columns, { link, cells, bar: "log_likelihood" });
  const against = { reference: params.reference, reference_where: other, under_used };
  keywords.load("keywords", { ...body, ...against }, draw);
}

export function update(params) {
  const isKeywords = params.tab === "keywords";
  tabs(parts, { frequent: "Frequent n-grams", keywords: "Keywords" }, params.tab);
  hold(shown, (isKeywords ? keywords : frequent).element);
  shown.querySelector("[data-param=n]").max = corpusNamed(params.corpus)?.order ?? 10;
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
