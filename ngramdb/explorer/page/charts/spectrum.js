import { figure, largest, least } from "../numbers.js";
import { chart, line, logarithmic, point } from "./axes.js";
import { legend } from "./trend.js";

/** `link` gives the address of the n-grams that have a count. */
export function spectrumChart({ rows }, width, link) {
  const heights = rows.flatMap((row) => [row.averaged, row.line]);
  const x = logarithmic(1, rows.at(-1).count);
  const y = logarithmic(least(heights), largest(heights));
  const { slope } = rows[0];
  const marks = (at) => [
    rows.map((row) => {
      const title = `${figure(row.types)} seen ${figure(row.count)} times`;
      return point(at(row.count, row.averaged), 0, title, link(row.count), 3);
    }),
    slope !== null &&
      line(
        [rows[0], rows.at(-1)].map((row) => at(row.count, row.line)),
        1,
      ),
  ];
  const fitted = slope === null ? [] : [`fitted line, slope ${slope.toFixed(2)}`];
  return [
    legend(["types, averaged over gaps", ...fitted]),
    chart({ width, height: 340, x, y, across: "count", up: "types" }, marks),
  ];
}
