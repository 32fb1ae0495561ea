import { button, fill, h, svg, written } from "../dom.js";
import { counted, figure, largest, least } from "../numbers.js";
import { plain } from "../table.js";
import { band, chart, line, linear, point, seriesClass } from "./axes.js";

// A tiny group's interval is huge. It is cut off at so many times the highest rate.
const MOST_HEADROOM = 3;
const MOST_BARS = 300;
const YEAR_MS = 365.25 * 864e5;

export function legend(names) {
  const key = (series) => svg("svg", { viewBox: "0 0 26 8" }, line(["0,4", "26,4"], series));
  return h(
    "div.legend",
    {},
    names.map((name, series) => h("span", {}, key(series), written(name))),
  );
}

/** Lines over numbers or dates, and bars over anything else, with their 95% intervals. */
export function trendChart({ rows, columns: [field] }, width, link) {
  const names = [...new Set(rows.map((row) => row.ngram))];
  const valued = rows.filter((row) => row[field] != null);
  const isDate = valued.every((row) => /^\d{4}-\d\d(-\d\d|$)/.test(row[field]));
  const isNumber = valued.every((row) => typeof row[field] === "number");
  const highest = largest(rows.map((row) => row.per_million)) || Infinity;
  const most = Math.min(largest(rows.map((row) => row.high)), MOST_HEADROOM * highest) || 1;
  const title = (row) =>
    `${row.ngram}, ${plain(row[field])}: ${figure(row.count)}, or ${figure(row.per_million)} a million` +
    ` (${figure(row.low)} to ${figure(row.high)} at 95%)`;
  const address = (row) => link(row[field], row.ngram);

  function bar(row) {
    const series = names.indexOf(row.ngram);
    const drawn = h(`span.${seriesClass(series)}`, {
      "--share": row.per_million / most,
      "--low": row.low / most,
      "--high": Math.min(row.high / most, 1),
    });
    const name = h("bdi", {}, series ? "" : plain(row[field] ?? "(none)"));
    return h("a", { href: address(row), title: title(row) }, name, drawn, figure(row.per_million));
  }

  if (!valued.length || !(isDate || isNumber)) {
    const bars = h("div.bars", {}, rows.slice(0, MOST_BARS).map(bar));
    const showAll = (event) => {
      fill(bars, rows.map(bar));
      event.target.remove();
    };
    const all = rows.length > MOST_BARS && button(`Show all ${figure(rows.length)} bars`, showAll);
    const size = counted(rows.length / names.length, "value");
    const key = h("p.note", {}, `Per million tokens, with 95% intervals, for ${size}. `, all);
    return [legend(names), bars, key];
  }
  const place = (row) => (isNumber ? row[field] : 1970 + Date.parse(row[field]) / YEAR_MS);
  const [low, high] = [least(valued.map(place)), largest(valued.map(place))];
  const dated = (year) =>
    new Date((year - 1970) * YEAR_MS).toISOString().slice(0, high - low < 0.5 ? 10 : 7);
  const label = isDate && high - low < 6 ? dated : (value) => String(Number(value.toPrecision(8)));
  const x = linear(low, high, label, valued.map(place).every(Number.isInteger) ? 1 : 0);
  const axes = {
    width,
    height: 240,
    x,
    y: linear(0, most),
    across: field,
    up: "per million tokens, with 95% intervals",
  };
  const bands = (at) =>
    names.map((name, series) => {
      const own = valued.filter((row) => row.ngram === name);
      const edge = (bound) => own.map((row) => at(place(row), Math.min(row[bound], most)));
      return band(edge("low"), edge("high"), series);
    });
  const lines = (at) =>
    names.map((name, series) => {
      const own = valued.filter((row) => row.ngram === name);
      const points = own.map((row) => at(place(row), row.per_million));
      const size = own.length > 40 ? 2.4 : 3.5;
      const dots = own.map((row, i) => point(points[i], series, title(row), address(row), size));
      return [line(points, series), dots];
    });
  const unvalued = rows.filter((row) => row[field] == null && row.count);
  const more = (row) =>
    h(
      "p.note",
      {},
      h("a", { href: address(row) }, `${counted(row.count, "hit")} of `, written(row.ngram)),
      ` in documents with no ${field}`,
    );
  return [legend(names), chart(axes, (at) => [bands(at), lines(at)]), unvalued.map(more)];
}
