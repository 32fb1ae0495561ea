import { changed, go, linesOfText, link } from "../address.js";
import { compared } from "../conditions.js";
import { fill, h } from "../dom.js";
import { figure } from "../numbers.js";
import { Panel } from "../panel.js";
import { plain } from "../table.js";
import { direction } from "./concordance.js";

export const title = "Document";

const PAGE = 200;
const facts = new Panel("About the document");
const reader = new Panel("Text");

export const element = h("div.stack.narrow", {}, facts.element, reader.element);

/** Of the match's uses in the sentence, the one that follows the text `after`. */
function marked(text, { match, after = "" }) {
  const bare = (each) => each.replace(/\s/g, "");
  const end = bare(after);
  for (let at = match ? text.indexOf(match) : -1; at >= 0; at = text.indexOf(match, at + 1)) {
    const before = bare(text.slice(Math.max(at - 200, 0), at));
    if (before.endsWith(end) || end.endsWith(before)) {
      return [text.slice(0, at), h("mark", {}, match), text.slice(at + match.length)];
    }
  }
  return text;
}

/** A double click selects a word, and leads to its lines. */
function searchSelected() {
  const q = getSelection().toString().trim();
  if (q) go(linesOfText(q));
}

function page({ rows }, params) {
  const sentence = ({ sentence: number, text }) => {
    const isChosen = number === Number(params.sentence);
    const attributes = { dir: direction(text), "data-number": figure(number) };
    return h(isChosen ? "p.chosen" : "p", attributes, isChosen ? marked(text, params) : text);
  };
  requestAnimationFrame(() => {
    const place = reader.body.querySelector("mark") ?? reader.body.querySelector(".chosen");
    if (place) place.scrollIntoView({ block: "center" });
    else scrollTo(0, 0);
  });
  return [
    h("p.note", {}, "Double-click a word for its lines."),
    h("div.reading.text", { ondblclick: searchSelected }, rows.map(sentence)),
  ];
}

function pager({ hasMore }, first) {
  const turn = (name, to, can) => h("a.button", { href: can && changed({ first: to }) }, name);
  if (first === 1 && !hasMore) return null;
  return [
    turn("Earlier", Math.max(first - PAGE, 1), first > 1),
    turn("Later", first + PAGE, hasMore),
  ];
}

function described({ rows: [row], columns }) {
  const pair = (name) =>
    h("div", {}, h("dt", {}, name), h("dd", {}, h("bdi", {}, plain(row[name]))));
  return h("dl.facts", {}, columns.slice(1).map(pair));
}

export function update(params) {
  const { corpus, document } = params;
  if (!document) return go(link("corpora"), { replace: true });
  const first = Number(params.first ?? Math.max(Number(params.sentence ?? 1) - PAGE / 2, 1));
  fill(facts.heading, h("bdi", {}, document));
  facts.load("documents", { corpus, where: compared("document", "=", document) }, described);
  const body = { corpus, document, first, limit: PAGE };
  reader.load("read", body, (answer) => page(answer, params), {
    empty: "There is no text here.",
    saved: { first: undefined, limit: undefined },
    key: params,
    more: {},
    pager: (answer) => pager(answer, first),
  });
}
