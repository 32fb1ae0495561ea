import { changed, go } from "../address.js";
import { choice, hold, number, setOptions, tabs } from "../controls.js";
import { button, fill, h } from "../dom.js";
import { showNotes, unlessShown } from "../messages.js";
import { numeric } from "../numbers.js";
import { change, corpusNamed, store } from "../store.js";
import * as correcting from "./correcting.js";
import * as counts from "./counts.js";
import * as generating from "./generating.js";
import * as surprisal from "./surprisal.js";
import * as typing from "./typing.js";

export const title = "Model";

const PARTS = { typing, surprisal, correcting, generating, counts };
const CACHE_SIZES = ["100", "200", "500", "2000"];
export const defaults = Object.assign(
  { tab: "typing", weight: "0.5" },
  ...Object.values(PARTS).map((part) => part.defaults),
);

const method = choice("Method", "smoothing");
const order = choice("Order", "order");
const k = number("k", "k", { min: 0, step: "any", placeholder: 1 });
const discount = number("Discount", "discount", { min: 0, max: 1, step: 0.05 });
const mix = choice("Mix with", "mix");
const weight = number("Its weight", "weight", { min: 0, max: 1, step: 0.1 });
const cache = choice("Cache", "cache", [
  ["", "none"],
  ...CACHE_SIZES.map((size) => [size, `${size} tokens`]),
]);
cache.title = "Adapt the model to the text so far, by the n-grams of its last tokens";
const settings = h("div.controls", {}, method, order, k, discount, mix, weight, cache);
const parts = h("nav.tabs", { "aria-label": "Model" });
const [filtered, shown] = [h("div"), h("div")];

export const element = h(
  "div.stack.wide",
  {},
  h("div.between", {}, parts, settings),
  filtered,
  shown,
);

/** A model reads a whole corpus's counts, so a choice of documents must become a corpus. */
function offerCorpus({ corpus, where }) {
  async function derive() {
    let number = 1;
    while (corpusNamed(`${corpus}-${number}`)) number += 1;
    const name = `${corpus}-${number}`;
    await change("derive", { corpus: name, corpora: corpus, where }).then(
      ({ notes }) => {
        go(changed({ corpus: name, where: null }));
        showNotes(notes);
      },
      (error) => filtered.append(unlessShown(error) || ""),
    );
  }

  const offer = !store.about.read_only && button("Make a corpus of these documents", derive);
  fill(filtered, where && h("p.notice", {}, "This is the model of the whole corpus. ", offer));
}

export function update(params) {
  const { methods, unigram_methods, scoring_methods } = store.about;
  const [usual, ...unusual] = Object.keys(methods);
  const facts = corpusNamed(params.corpus);
  const isFixed = facts?.kind === "arpa";
  const highest = unigram_methods.includes(params.smoothing) ? 1 : (facts?.order ?? 1);
  const lower = Array.from({ length: highest - 1 }, (_, place) => String(highest - 1 - place));
  const others = store.corpora.map((row) => row.corpus).filter((name) => name !== params.corpus);

  // A choice that was made for another corpus or method may not be on offer for this one.
  const offered = { smoothing: isFixed ? [] : [usual, ...unusual], order: lower, mix: others };
  const stale = Object.keys(offered).find(
    (name) => params[name] && !offered[name].includes(params[name]),
  );
  if (stale) return go(changed({ [stale]: null }), { replace: true });

  setOptions(method, isFixed ? [["", "as imported"]] : [["", usual], ...unusual]);
  setOptions(order, [["", highest], ...lower]);
  setOptions(mix, [["", "nothing"], ...others]);
  const has = (option) => methods[params.smoothing ?? usual]?.includes(option);
  [k.hidden, discount.hidden] = [!has("k"), !has("discount")];
  [mix.hidden, weight.hidden] = [!others.length, !params.mix];

  const part = PARTS[params.tab] ?? typing;
  cache.hidden = !part.takesCache || scoring_methods.includes(params.smoothing);
  const names = Object.entries(PARTS).map(([name, each]) => [name, each.title]);
  tabs(parts, Object.fromEntries(names), params.tab);
  offerCorpus(params);
  const isNew = shown.firstChild !== part.element;
  hold(shown, part.element);
  if (isNew) shown.querySelector("[data-first]")?.focus({ preventScroll: true });
  part.update(params, {
    corpus: params.corpus,
    smoothing: params.smoothing,
    order: numeric(params.order),
    k: has("k") ? numeric(params.k) : undefined,
    discount: has("discount") ? numeric(params.discount) : undefined,
    mix: params.mix && { [params.mix]: numeric(params.weight) },
    cache: cache.hidden ? undefined : numeric(params.cache),
  });
}
