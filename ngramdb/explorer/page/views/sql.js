import { changed, go, linesOf } from "../address.js";
import { compared } from "../conditions.js";
import { button, fill, h, written } from "../dom.js";
import { counted } from "../numbers.js";
import { Panel } from "../panel.js";
import { corpusNamed, store } from "../store.js";
import { plain, table } from "../table.js";

export const title = "SQL";
export const spansCorpora = true;

const MOST_ROWS = 1000;
const WORD_COLUMNS = ["word", "ngram", "token", "previous", "context"];
const VIEWS = `SELECT view_name AS name, string_agg(column_name, ', ' ORDER BY column_index) AS columns
FROM duckdb_views v JOIN duckdb_columns c ON table_oid = view_oid
WHERE NOT v.internal AND NOT starts_with(view_name, '_') GROUP BY name ORDER BY name`;

function examples(corpus) {
  const [own, name] = [compared("corpus", "=", corpus), compared("", "", corpus).trim()];
  return {
    "What follows a word": `SELECT word, count\nFROM ngrams\nWHERE ${own} AND n = 2 AND previous = 'the'\nORDER BY count DESC\nLIMIT 20`,
    "The longest words": `SELECT word, count\nFROM vocabulary\nWHERE ${own}\nORDER BY length(word) DESC\nLIMIT 20`,
    "Sentence length by document": `SELECT document, round(tokens / sentences, 1) AS length\nFROM documents\nWHERE ${own}\nORDER BY length DESC`,
    "The likeliest next words": `SELECT word, probability\nFROM next_words(${name}, ['in', 'the'])\nORDER BY probability DESC\nLIMIT 20`,
    "A text’s perplexity": `SELECT text, perplexity(${name}, text) AS perplexity\nFROM (VALUES ('It was in the night.'), ('Night the in was it.')) given(text)`,
  };
}

const box = h("textarea.code", {
  rows: 7,
  spellcheck: "false",
  placeholder: "SELECT * FROM corpora",
  "aria-label": "Query",
  "data-param": "query",
  "data-first": true,
  onkeydown: (event) => event.key === "Enter" && (event.ctrlKey || event.metaKey) && run(),
});
const result = new Panel("Result");
const views = new Panel("Views");
const listed = h("ul.examples");
const actions = [button("Run", run, "primary"), button("Stop", () => result.say("Stopped."))];
const hint = h("span.note", {}, "Ctrl+Enter runs it. It can change nothing, and read no file.");

export const element = h(
  "div.split.aside",
  {},
  h("div.stack", {}, box, h("div.controls", {}, actions, hint), result.element),
  h(
    "div.stack",
    {},
    h("section.panel", {}, h("header", {}, h("h2", {}, "Examples")), listed),
    views.element,
  ),
);

function run() {
  result.abandon();
  go(changed({ query: box.value.trim() }));
}

/** The one corpus that a query plainly reads, if it does: `corpus = 'a'`, or `next_words('a', …)`. */
function corpusOf(query) {
  const names = store.corpora.map((row) => row.corpus);
  if (names.length === 1) return names[0];
  const mentioned = names.filter((name) => query.toLowerCase().includes(`'${name.toLowerCase()}'`));
  const chosen = /(?:\bcorpus\s*=|\w(?<!\bin)\()\s*'([^']*)'/gi;
  const isChosen = [...query.matchAll(chosen)].some(([, name]) => name === mentioned[0]);
  return mentioned.length === 1 && isChosen ? mentioned[0] : null;
}

function rowsOf({ rows, columns, is_cut }, query) {
  const queried = corpusOf(query);
  const cell = (name) => (row) => {
    const value = row[name];
    if (value === null) return h("span.absent", {}, "NULL");
    if (value === "") return h("span.absent", {}, "empty");
    if (!WORD_COLUMNS.includes(name)) return h("bdi", {}, plain(value));
    const corpus = "corpus" in row ? row.corpus : queried;
    const word = written(plain(value));
    const isList = /^\[.+\]$/.test(value);
    if (isList || corpusNamed(corpus)?.kind !== "text") return word;
    return h("a", { href: linesOf(plain(value), { corpus, where: null }) }, word);
  };
  const cells = Object.fromEntries(columns.map((name) => [name, cell(name)]));
  const size = `${is_cut ? "The first " : ""}${counted(rows.length, "row")}`;
  const hasWords = columns.some((name) => WORD_COLUMNS.includes(name));
  const lacksCorpus = hasWords && !queried && !columns.includes("corpus");
  const tip = h("p.note", {}, "Select the column corpus too, and words lead to their lines.");
  return [
    h("div.pager", {}, h("strong", {}, size)),
    lacksCorpus && tip,
    table(rows, columns, { cells, raw: columns }),
  ];
}

/** A link to a query. It replaces what was typed, even if the address has that query already. */
function queryLink(name, query) {
  const onclick = () => {
    box.value = query;
  };
  return h("a", { href: changed({ query }), onclick }, name);
}

function schema({ rows }) {
  const view = ({ name, columns }) => [
    h("dt", {}, queryLink(name, `SELECT * FROM ${name} LIMIT 20`)),
    h("dd", {}, columns),
  ];
  return h("dl.schema", {}, rows.map(view));
}

export function update({ corpus, query }) {
  const example = ([name, text]) => h("li", {}, queryLink(name, text));
  fill(listed, Object.entries(examples(corpus)).map(example));
  views.load("sql", { query: VIEWS }, schema, { key: corpus });
  views.footer.hidden = true;
  if (!query) return result.say("Write a query, or choose an example.");
  const draw = (answer) => rowsOf(answer, query);
  result.load("sql", { query }, draw, { rows: MOST_ROWS, empty: "No rows." });
}
