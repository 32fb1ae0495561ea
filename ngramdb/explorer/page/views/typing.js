import { changed, go, linesOfText } from "../address.js";
import { choice, textArea, toggle } from "../controls.js";
import { h, written } from "../dom.js";
import { Panel } from "../panel.js";
import { ask } from "../server.js";
import { table } from "../table.js";

export const title = "Type";
export const takesCache = true;
export const defaults = { words: "1" };

const attributes = {
  class: "text large",
  rows: 2,
  placeholder: "Begin a sentence",
  "data-first": true,
};
const box = textArea("Sentence", "typed", attributes, { live: true });
const panel = new Panel(
  "Completions",
  choice("Words", "words", ["1", "2", "3", "5"]),
  toggle("Forgive a slip", "typos"),
);
let completed = null; // The text whose completions are on show.
let awaited = null; // The text for whose completions Down was pressed before they came.

export const element = h("div.stack", { onkeydown: move }, box, panel.element);

/** The arrow keys go from the box down the completions, and back. */
function move(event) {
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  const isWithinText = event.target === box && box.selectionStart < box.value.length;
  if (!step || isWithinText || event.target.closest("header, footer")) return;
  if (completed !== box.value) {
    awaited = step > 0 ? box.value : null;
    return;
  }
  const stops = [box, ...panel.body.querySelectorAll("button")];
  const next = stops[Math.max(stops.indexOf(event.target), 0) + step] ?? (step < 0 && box);
  if (next && next !== event.target) {
    event.preventDefault();
    next.focus();
  }
}

export async function update(params, model) {
  const asked = { ...model, typed: params.typed ?? "", partial: true };

  async function accept(completion) {
    const [{ text }] = (await ask("completed", { ...asked, completion })).rows;
    if (box.value === asked.typed) go(changed({ typed: text }));
    box.focus();
  }

  const cells = {
    completion: ({ completion }) =>
      h("button.word", { type: "button", onclick: () => accept(completion) }, written(completion)),
    "": ({ completion }) => h("a", { href: linesOfText(completion) }, "lines"),
  };
  const draw = ({ rows }) => {
    completed = asked.typed;
    return table(rows, ["completion", "probability", ""], { cells, bar: "probability" });
  };
  const typos = params.typos ? 1 : undefined;
  const body = { ...asked, words: Number(params.words), typos, limit: 10 };
  await panel.load("complete", body, draw, { empty: "No word of the corpus begins so." });
  if (awaited === box.value && completed === awaited && document.activeElement === box) {
    awaited = null;
    panel.body.querySelector("button")?.focus();
  }
}
