// The address holds all that a view shows: #/search?corpus=emma&q=very

import { restored, shortened } from "./long_texts.js";

/** The changes that go with a change of corpus, since these parameters may not fit another. */
export const OF_ONE_CORPUS = {
  where: null,
  by: null,
  other: null,
  document: null,
  mix: null,
  at: null,
  near: null,
  form: null,
  layer: null,
  order: null,
};

export function current() {
  const [view, query = ""] = location.hash.replace(/^#\/?/, "").split("?");
  const params = [...new URLSearchParams(query)].map(([name, value]) => [name, restored(value)]);
  return { view: view || "corpora", params: Object.fromEntries(params) };
}

function spelled(view, params) {
  const given = Object.entries(params).filter(([, value]) => value != null && value !== "");
  return `#/${view}?${new URLSearchParams(given.map(([name, value]) => [name, shortened(value)]))}`;
}

/** Another view, of the same corpus and documents. */
export function link(view, params = {}) {
  const { corpus, where } = current().params;
  return spelled(view, { corpus, where, ...params });
}

/** This view with some changes, from its first page. */
export function changed(changes) {
  const { view, params } = current();
  return spelled(view, { ...params, page: null, ...changes });
}

export function go(address, { replace = false } = {}) {
  if (address !== location.hash) history[replace ? "replaceState" : "pushState"](null, "", address);
  dispatchEvent(new Event("hashchange"));
}

/** The concordance of some tokens, which are parted by spaces and taken as they are. */
export function linesOf(tokens, params = {}) {
  return link("search", { q: tokens, exact: 1, ...params });
}

/** The concordance of some text, whose marks are no part of a pattern. */
export function linesOfText(text) {
  return link("search", { q: text.trim().replace(/[*|{_]/g, "\\$&") });
}
