import { linesOf, link } from "../address.js";
import { heatMap } from "../charts/heat.js";
import { spectrumChart } from "../charts/spectrum.js";
import { choice, number } from "../controls.js";
import { h } from "../dom.js";
import { brief, figure, largest, numeric } from "../numbers.js";
import { Panel } from "../panel.js";
import { corpusNamed } from "../store.js";

export const title = "Counts";
export const defaults = { n: "1", top: "10" };

const spectrum = new Panel("Spectrum", number("Length", "n", { min: 1, max: 10 }));
const matrix = new Panel(
  "Matrix",
  choice("Of", "cells", [["", "counts"], "probabilities"]),
  number("Words", "top", { min: 1, max: 100 }),
);

export const element = h("div.split.even", {}, spectrum.element, matrix.element);

function matrixMap({ rows, columns: [first, ...words] }) {
  const most = largest(rows.flatMap((row) => words.map((word) => row[word]))) || 1;
  const contexts = rows.map((row) => row[first]);
  const map = heatMap("context", contexts, words, (row, column) => {
    const value = rows[row][words[column]];
    const ngram = `${contexts[row]} ${words[column]}`.trim();
    const href = linesOf(ngram, { where: null });
    return {
      text: brief(value),
      title: `${ngram}: ${figure(value)}`,
      href,
      heat: Math.sqrt(value / most),
    };
  });
  const advice = "These are the commonest contexts and words. Raise Words to see more of them.";
  return [map, h("p.note", {}, advice)];
}

export function update(params, model) {
  const { corpus } = model;
  // The command's own default is 2, but the control shows the corpus's order.
  const order = model.order ?? corpusNamed(corpus)?.order;
  const n = numeric(params.n);
  const listed = (count) => link("lists", { n, count, punctuation: 1, where: null });
  const drawn = (answer) => spectrumChart(answer, spectrum.body.clientWidth, listed);
  spectrum.load("spectrum", { corpus, n, fit: true }, drawn);
  const cells = params.cells ? { ...model, order, probabilities: true } : { corpus, order };
  matrix.load("matrix", { ...cells, top: numeric(params.top) }, matrixMap);
}
