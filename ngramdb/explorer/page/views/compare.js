import { changed, go, link } from "../address.js";
import { heatMap } from "../charts/heat.js";
import { labelled, number } from "../controls.js";
import { fill, h } from "../dom.js";
import { brief, counted, figure, largest, least, numeric } from "../numbers.js";
import { Panel } from "../panel.js";
import { corpusNamed, store } from "../store.js";

export const title = "Compare";
export const spansCorpora = true;

const AT_FIRST = 6;
const boxes = h("div.controls", { onchange: choose });
const panel = new Panel(
  "Perplexity of each corpus under each model",
  number("Order", "order", { min: 1, max: 10 }),
);

export const element = h("div.stack.narrow", {}, boxes, panel.element);

function choose() {
  const chosen = [...boxes.querySelectorAll(":checked")].map((box) => box.value);
  go(changed({ among: JSON.stringify(chosen) }));
}

/** Corpora that read text as the current one does. */
function alike(name) {
  const own = corpusNamed(name) ?? store.corpora[0];
  const isAlike = (row) => row.tokenizer === own.tokenizer && row.lowercase === own.lowercase;
  const rows = store.corpora.filter((row) => row.kind === "text" && isAlike(row));
  return rows.slice(0, AT_FIRST).map((row) => row.corpus);
}

function map({ rows }) {
  // An imported model has no text, so it has a row but no column.
  const [models, texts] = ["model", "text"].map((name) => [
    ...new Set(rows.map((row) => row[name])),
  ]);
  const logs = rows
    .filter((row) => !row.training && row.perplexity)
    .map((row) => Math.log(row.perplexity));
  const [low, high] = [least(logs), largest(logs)];
  const cell = (i, j) => {
    const { model, text, perplexity, oov, training } = rows[i * texts.length + j];
    const shown = perplexity === null ? "∞" : brief(perplexity);
    const hasKeywords = !training && corpusNamed(model)?.kind !== "arpa";
    const keywords = hasKeywords ? { tab: "keywords", reference: model } : {};
    return {
      text: training ? `(${shown})` : shown,
      title: `${text} under ${model}: ${figure(perplexity)}, with ${counted(oov, "unknown token")}`,
      href: link("lists", { corpus: text, where: null, ...keywords }),
      heat: training
        ? 0
        : 0.15 + 0.85 * Math.min((Math.log(perplexity ?? Infinity) - low) / (high - low || 1), 1),
    };
  };
  const hint =
    "A stronger colour is further apart. In brackets, a model reads its own text. A cell leads to the words that set the two apart.";
  return [heatMap("model ↓  text →", models, texts, cell), h("p.note", {}, hint)];
}

export function update(params) {
  const names = store.corpora.map((row) => row.corpus);
  const corpora = params.among
    ? JSON.parse(params.among).filter(corpusNamed)
    : alike(params.corpus);
  const highest = least(corpora.map((name) => corpusNamed(name).order));
  if (numeric(params.order) > highest) return go(changed({ order: null }), { replace: true });
  if (boxes.dataset.names !== JSON.stringify(names)) {
    boxes.dataset.names = JSON.stringify(names);
    fill(
      boxes,
      names.map((value) => labelled(value, h("input", { type: "checkbox", value }))),
    );
  }
  for (const box of boxes.querySelectorAll("input")) box.checked = corpora.includes(box.value);
  if (corpora.length < 2)
    return panel.say("Choose two corpora or more that have the same tokenizer.");
  panel.load("compare", { corpora, order: numeric(params.order) }, map);
}
