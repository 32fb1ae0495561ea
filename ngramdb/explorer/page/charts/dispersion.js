import { h } from "../dom.js";
import { counted, figure, largest } from "../numbers.js";

export const SLICES = 100;

/** The rows of the first `limit` documents. */
export function firstDocuments(rows, limit) {
  return [...Map.groupBy(rows, (row) => row.document).values()].slice(0, limit).flat();
}

/** A strip for each document, which leads to its lines; and a mark for each slice with hits. */
export function strips({ rows }, linesIn, placeOf) {
  const most = largest(rows.map((row) => row.count));
  const mark = (row) =>
    h("a", {
      href: placeOf(row),
      tabindex: -1,
      title: `${counted(row.count, "hit")}, from sentence ${figure(row.sentence)}`,
      "--place": (row.slice - 1) / SLICES,
      "--heat": row.count / most,
    });
  const strip = ([name, own]) => [
    h("a", { href: linesIn(name), title: name }, h("bdi", {}, name)),
    h("div.strip", {}, own.map(mark)),
    h("span", {}, figure(own[0].hits)),
  ];
  return h("div.strips", {}, [...Map.groupBy(rows, (row) => row.document)].map(strip));
}
