import { changed, go, linesOfText } from "../address.js";
import { choice, textArea } from "../controls.js";
import { h, written } from "../dom.js";
import { Panel } from "../panel.js";
import { ask } from "../server.js";
import { table } from "../table.js";

export const title = "Type";
export const defaults = { words: "1" };

const attributes = {
  class: "text large",
  rows: 2,
  placeholder: "Begin a sentence",
  "data-first": true,
};
const box = textArea("Sentence", "typed", attributes, { live: true });
const panel = new Panel("Completions", choice("Words", "words", ["1", "2", "3", "5"]));

export const element = h("div.stack", { onkeydown: move }, box, panel.element);

/** The arrow keys go from the box down the completions, and back. */
function move(event) {
  const stops = [box, ...panel.body.querySelectorAll("button")];
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  const next = step && stops.includes(event.target) && stops[stops.indexOf(event.target) + step];
  if (next && (event.target !== box || box.selectionStart === box.value.length)) {
    event.preventDefault();
    next.focus();
  }
}

export function update(params, model) {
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
  const draw = ({ rows }) =>
    table(rows, ["completion", "probability", ""], { cells, bar: "probability" });
  const body = { ...asked, words: Number(params.words), limit: 10 };
  panel.load("complete", body, draw, { empty: "No word of the corpus begins so." });
}
