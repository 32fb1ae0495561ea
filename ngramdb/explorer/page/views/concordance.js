import { changed, link } from "../address.js";
import { choice, toggle } from "../controls.js";
import { fill, h, written } from "../dom.js";
import { counted, figure, numeric } from "../numbers.js";
import { Panel } from "../panel.js";
import { labelInCql, patternOf } from "../patterns.js";
import { corpusNamed } from "../store.js";
import { following } from "../table.js";
import { shownForm } from "./forms.js";

const PAGE = 50;
const PLACES = ["L5", "L4", "L3", "L2", "L1", "match", "R1", "R2", "R3", "R4", "R5"];
const RIGHT_TO_LEFT = /[\p{sc=Arab}\p{sc=Hebr}\p{sc=Syrc}\p{sc=Thaa}\p{sc=Nkoo}\p{sc=Adlm}]/gu;

// The other panels count as the corpus does, and at first so does this one.
const [matchCase, anyCase] = [toggle("Match case", "case"), toggle("Any case", "anycase")];

export const panel = new Panel(
  "Concordance",
  choice("Sort by", "sort", [["", "place in the text"], ...PLACES]),
  choice("then", "then", [["", "–"], ...PLACES]),
  matchCase,
  anyCase,
);

/** By most of its letters, so that one foreign name does not turn a line round. */
export function direction(text) {
  const [turned, all] = [RIGHT_TO_LEFT, /\p{L}/gu].map((each) => text.match(each)?.length ?? 0);
  return 2 * turned > all ? "rtl" : "ltr";
}

function line(row) {
  const dir = direction(row.left + row.match + row.right);
  const [first, last] = dir === "rtl" ? [row.right, row.left] : [row.left, row.right];
  const { document, sentence, match } = row;
  const href = link("document", { document, sentence, match, after: row.left.slice(-20) });
  return h(
    "tr.link",
    { onclick: following(href) },
    h("td.source", { title: document }, h("bdi", {}, document)),
    h("td.before", {}, h("div", {}, h("span.text", { dir }, first))),
    h("td.match", {}, h("a.text", { dir, href }, match)),
    h("td.after", {}, h("div", {}, h("span.text", { dir }, last))),
  );
}

function lines({ rows, hits }, page) {
  const seen = page * PAGE + rows.length;
  const total = hits === null ? `At least ${counted(seen, "hit")}` : counted(hits, "hit");
  return [h("strong", {}, total), h("table.concordance", {}, h("tbody", {}, rows.map(line)))];
}

function pager({ rows, hits }, page) {
  const [first, last] = [page * PAGE + 1, page * PAGE + rows.length];
  const hasMore = hits === null ? rows.length === PAGE : last < hits;
  if (page === 0 && !hasMore) return null;
  const turn = (name, to, can) => h("a.button", { href: can && changed({ page: to + 1 }) }, name);
  return [
    h("span", {}, `${figure(first)}–${figure(last)}`),
    turn("Previous", page - 1, page > 0),
    turn("Next", page + 1, hasMore),
  ];
}

/** The arguments that keep only a collocate's lines. */
function nearCollocate({ near, left, right, corpus }, isSifted) {
  // A corpus that folds case lists a collocate in small letters, however it was written.
  const token = isSifted ? labelInCql(near, "word", "%c") : patternOf(near, corpus);
  return { near: token, left: numeric(left), right: numeric(right) };
}

function showHeading({ near, form, slot }) {
  const all = h("a", { href: changed({ near: null, form: null }) }, "(all)");
  fill(
    panel.heading,
    "Concordance",
    form && [slot ? `, where slot ${slot} is ` : ", as ", shownForm(form)],
    near && [", near ", written(near)],
    (near || form) && [" ", all],
  );
}

export function load(params, scope, phrase) {
  const page = Math.max(Number(params.page ?? 1) - 1, 0);
  const isFolded = corpusNamed(scope.corpus)?.lowercase ?? true;
  [matchCase.hidden, anyCase.hidden] = [!isFolded, isFolded];
  showHeading(params);
  const { form, layer } = params;
  const body = {
    ...scope,
    ...(params.near && nearCollocate(params, isFolded && params.case)),
    ...(form && { form, layer, slot: numeric(params.slot) }),
    phrase,
    sort: [params.sort, params.then].filter(Boolean).join(",") || undefined,
    case_sensitive: isFolded ? params.case === "1" : !params.anycase,
    width: 80,
    limit: PAGE,
    offset: page * PAGE || undefined,
  };
  return panel.load("concordance", body, (answer) => lines(answer, page), {
    empty: page
      ? "There are no more lines."
      : "No hits. Try a shorter pattern, or a * in the word.",
    saved: { limit: undefined, offset: undefined },
    key: params,
    pager: (answer) => pager(answer, page),
  });
}
