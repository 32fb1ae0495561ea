import { h, written } from "../dom.js";

/** `cell(row, column)` gives its `text`, `title`, `href`, and a `heat` from 0 to 1. */
export function heatMap(corner, rows, columns, cell) {
  function drawn(row, column) {
    const { text, title, href, heat } = cell(row, column);
    const kind = heat > 0.55 ? "hot" : null;
    return h("td", { class: kind, "--heat": heat }, h("a", { href, title }, text));
  }

  const head = columns.map((name) => h("th", { scope: "col" }, written(name)));
  const body = rows.map((name, row) =>
    h(
      "tr",
      {},
      h("th", { scope: "row" }, written(name)),
      columns.map((_, i) => drawn(row, i)),
    ),
  );
  const top = h("thead", {}, h("tr", {}, h("th.corner", {}, corner), head));
  return h(
    "div.scroll",
    {},
    h("table.heat", { "--columns": columns.length }, top, h("tbody", {}, body)),
  );
}
