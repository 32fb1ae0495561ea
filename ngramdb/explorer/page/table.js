import { go } from "./address.js";
import { h, written } from "./dom.js";
import { figure, largest } from "./numbers.js";

const HEADINGS = {
  dp: "DP",
  log_dice: "logDice",
  log_likelihood: "log-likelihood",
  ngram: "n-gram",
  oov: "unknown",
  pmi: "PMI",
  t_score: "t-score",
  versus_count: "other",
};

export function plain(value) {
  return typeof value === "object" && value !== null ? JSON.stringify(value) : String(value ?? "");
}

/** Lets a click anywhere on a row follow its link, unless it was on another or selected text. */
export function following(address) {
  return (event) => {
    if (!event.target.closest("a, button") && getSelection().isCollapsed) go(address);
  };
}

/**
 * The first column leads to `link(row)`. `bar` names a column to draw, `cells` has a function for
 * any column, and the `raw` ones keep their names and digits.
 */
export function table(rows, columns, { link, bar, cells = {}, raw = [], current } = {}) {
  const most = largest(rows.map((row) => Math.abs(row[bar]))) || 1;
  const kinds = columns.map((name) =>
    rows.some((row) => typeof row[name] === "number") ? "number" : null,
  );
  const own = new Map(Object.entries(cells));

  function content(row, name, place) {
    if (own.has(name)) return own.get(name)(row);
    if (link && place === 0) return h("a", { href: link(row) }, written(plain(row[name])));
    return kinds[place] && !raw.includes(name) ? figure(row[name]) : h("bdi", {}, plain(row[name]));
  }

  function line(row) {
    const cell = (name, place) =>
      h(
        name === bar ? "td.bar" : "td",
        { class: kinds[place], "--share": name === bar ? Math.abs(row[bar]) / most : "" },
        content(row, name, place),
      );
    return h(
      "tr",
      link
        ? { class: current?.(row) ? "link current" : "link", onclick: following(link(row)) }
        : {},
      columns.map(cell),
    );
  }

  const heading = (name) =>
    raw.includes(name) ? name : (HEADINGS[name] ?? name.replaceAll("_", " "));
  const head = columns.map((name, place) => h("th", { class: kinds[place] }, heading(name)));
  const body = h("tbody", {}, rows.map(line));
  return h("div.scroll", {}, h("table", {}, h("thead", {}, h("tr", {}, head)), body));
}
