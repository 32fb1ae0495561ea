// The words near a pattern, or those that tell two patterns apart.

import { changed } from "../address.js";
import { choice, number, text } from "../controls.js";
import { h, written } from "../dom.js";
import { numeric } from "../numbers.js";
import { Panel } from "../panel.js";
import { table } from "../table.js";

const MEASURES = [
  ["log_likelihood", "log-likelihood"],
  ["log_dice", "logDice"],
  ["pmi", "PMI"],
  ["t_score", "t-score"],
];

const measure = choice("Rank by", "measure", MEASURES);

export const panel = new Panel(
  "Collocates",
  measure,
  text("Versus", "versus", { placeholder: "another pattern", size: 13 }),
  number("Left", "left", { min: 0 }),
  number("Right", "right", { min: 0 }),
  number("At least", "least", { min: 1 }),
);

function linesNear(row) {
  return changed({ near: row.collocate, form: null });
}

function ranked({ rows }, params) {
  return table(rows, ["collocate", "count", "left", "right", params.measure], {
    link: linesNear,
    current: (row) => row.collocate === params.near,
    bar: params.measure,
  });
}

/** A table for each pattern, of the words that lean to it, with their counts near each. */
function sideBySide({ rows }, { q, versus }) {
  const ours = rows.filter((row) => row.difference >= 0);
  const theirs = rows
    .filter((row) => row.difference < 0)
    .reverse()
    .map((row) => ({ ...row, count: row.versus_count, versus_count: row.count }));
  const swapped = { q: versus, versus: q, exact: null, form: null, slot: null };
  const side = (pattern, own, link) =>
    h(
      "div",
      {},
      h("h3", {}, "More with ", written(pattern)),
      own.length
        ? table(own, ["collocate", "count", "versus_count"], { link, bar: "count" })
        : h("p.note", {}, "None is among the widest differences."),
    );
  return h(
    "div.sides",
    {},
    side(q, ours, linesNear),
    side(versus, theirs, (row) => changed({ ...swapped, near: row.collocate })),
  );
}

/** The rows that the command gives under this `limit`: it keeps the widest differences. */
function widest(rows, limit) {
  const narrower = (a, b) =>
    Math.abs(b.difference) - Math.abs(a.difference) || (a.collocate < b.collocate ? -1 : 1);
  const kept = new Set(rows.toSorted(narrower).slice(0, limit));
  return rows.filter((row) => kept.has(row));
}

export function load(params, scope, pattern) {
  const { versus } = params;
  measure.hidden = Boolean(versus);
  const body = {
    ...scope,
    pattern,
    versus,
    left: numeric(params.left),
    right: numeric(params.right),
    min_count: numeric(params.least),
    by: versus ? undefined : params.measure,
    limit: numeric(params.collocates),
  };
  panel.load("collocates", body, (answer) => (versus ? sideBySide : ranked)(answer, params), {
    empty: "No word stands near it so often.",
    key: params,
    more: { param: "collocates", within: versus && widest },
    saved: { limit: 0 },
  });
}
