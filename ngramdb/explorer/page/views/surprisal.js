import { changed, go, linesOf } from "../address.js";
import { textArea } from "../controls.js";
import { fill, h, written } from "../dom.js";
import { figure } from "../numbers.js";
import { bringIntoView, Panel } from "../panel.js";
import { corpusNamed, store } from "../store.js";
import { table } from "../table.js";
import { direction } from "./concordance.js";

export const title = "Surprisal";
export const takesCache = true;

const MOST_BITS = 18;
const MOST_TOKENS = 5000;
const COMPARED = [
  "kneser-ney",
  "katz",
  "witten-bell",
  "absolute",
  "jelinek-mercer",
  "add-k",
  "mle",
];

const attributes = {
  class: "text",
  rows: 4,
  placeholder: "Paste or type a text",
  "data-first": true,
};
const box = textArea("Text", "text", attributes, { live: true, also: { at: null } });
const scale = h("span.scale", {}, "0", h("span"), `${MOST_BITS} bits`);
const shaded = new Panel("Surprisal", scale);
const overall = new Panel("Perplexity by method");
const steps = new Panel("Steps");
const methods = new Panel("Probability by method");
let scored = [];

export const element = h(
  "div.split.even",
  {},
  h("div.stack", {}, box, shaded.element),
  h("div.stack.following", {}, steps.element, methods.element, overall.element),
);

/** A token with no probability has no number of bits, and has the strongest colour. */
function token(row, at) {
  const heat = Math.min((row.bits ?? Infinity) / MOST_BITS, 1);
  const bits = row.bits === null ? "impossible" : `${figure(row.bits)} bits`;
  const kinds = [row.oov && "unknown", !row.written && "marker"].filter(Boolean);
  const look = { class: kinds.join(" "), title: `${row.token}: ${bits}`, "--heat": heat };
  const onclick = () => {
    go(changed({ at }));
    bringIntoView(steps.element);
  };
  return h("button", { type: "button", onclick, ...look }, row.written || "¶");
}

/** Tokens that were written with no space between them stay together. */
function words(rows) {
  const found = [];
  rows.forEach((row, at) => {
    const before = rows[at - 1];
    const isApart = before?.sentence_id !== row.sentence_id || before.end < row.start;
    if (isApart || !before.written.trim()) found.push(isApart ? " " : "", h("span"));
    found.at(-1).append(token(row, at));
  });
  return found;
}

function text({ rows, is_cut }) {
  scored = rows;
  const dir = direction(rows.map((row) => row.written).join(""));
  const hint = "An underlined word is unknown to the model, and ¶ is a sentence’s end.";
  const cut = is_cut ? ` These are the first ${figure(MOST_TOKENS)} tokens.` : "";
  return [h("div.shaded.text", { dir }, words(rows)), h("p.note", {}, hint + cut)];
}

function explain(at, model) {
  const row = scored[at];
  for (const [place, each] of shaded.body.querySelectorAll("button").entries()) {
    each.ariaPressed = place === at;
  }
  methods.element.hidden = !row || overall.element.hidden;
  fill(steps.heading, "Steps", row && [" to ", written(row.written || row.token)]);
  if (!row)
    return steps.say("Choose a word, to see its counts and how its probability comes about.");
  const facts = corpusNamed(model.corpus);
  const before = scored.slice(at - row.position + 1, at).map((each) => each.token);
  const context = [facts.start_token, ...before].slice(-10);
  // The steps are those of the model alone, since the cache has no counts in the corpus.
  const asked = { word: [row.token], context, cache: undefined };
  const draw = ({ rows, columns }) => [
    table(rows, ["ngram", ...columns.slice(2)], {
      link: (each) => linesOf(each.ngram, { corpus: each.corpus ?? model.corpus, where: null }),
    }),
    h(
      "p.note",
      {},
      "Each row adds a word of context. Its term comes from the count, and its leftover weighs the row above.",
      !model.smoothing &&
        " Below its order, Kneser-Ney counts the distinct words seen before, not the uses.",
      model.cache && " These steps leave out the cache.",
    ),
  ];
  steps.load("steps", { ...model, ...asked }, draw);
  if (!methods.element.hidden)
    loadMethods(methods, "prob", { ...model, ...asked }, ["probability", "log10"]);
}

function loadMethods(panel, command, body, columns) {
  const link = (row) =>
    changed({ smoothing: row.smoothing === COMPARED[0] ? null : row.smoothing });
  const cells = { perplexity: (row) => (row.perplexity === null ? "∞" : figure(row.perplexity)) };
  const draw = ({ rows }) =>
    table(rows, ["smoothing", ...columns], { link, cells, bar: columns[0] });
  // A method that gives only scores has no perplexity, and must not keep the others' from showing.
  const isLeftOut =
    command === "perplexity" && store.about.scoring_methods.includes(body.smoothing);
  const chosen = body.smoothing && !isLeftOut ? [body.smoothing] : [];
  const smoothing = [...new Set([...COMPARED, ...chosen])];
  panel.load(command, { ...body, smoothing }, draw, { key: location.hash });
}

export async function update(params, model) {
  const address = location.hash;
  const hasText = Boolean(params.text?.trim());
  overall.element.hidden = !hasText || corpusNamed(model.corpus)?.kind === "arpa";
  const body = { ...model, text: params.text };
  if (!hasText) shaded.say("Each word will be shaded by how much it surprises the model.");
  const error =
    hasText && (await shaded.load("score", { ...body, per: "token" }, text, { rows: MOST_TOKENS }));
  if (location.hash !== address) return;
  if (error || !hasText) scored = [];
  explain(Number(params.at ?? -1), model);
  if (!overall.element.hidden)
    loadMethods(overall, "perplexity", body, ["perplexity", "bits", "zeros"]);
}
