import { changed, current, go } from "../address.js";
import { number, text } from "../controls.js";
import { button, h } from "../dom.js";
import { numeric } from "../numbers.js";
import { Panel } from "../panel.js";
import { direction } from "./concordance.js";

export const title = "Generate";
export const defaults = { seed: "1", temperature: "1" };

const again = () => go(changed({ seed: Number(current().params.seed ?? defaults.seed) + 1 }));
const panel = new Panel(
  "Generated text",
  text("Begin with", "prompt", { size: 16 }),
  number("Temperature", "temperature", { min: 0, step: 0.1 }),
  number("Top k", "top_k", { min: 1, placeholder: "all" }),
  number("Seed", "seed", { min: 0 }),
  button("Again", again, "primary"),
);

export const element = h("div.stack", {}, panel.element);

/** A sample leads to its surprisal, and from there each word to its counts and lines. */
function sample({ text }) {
  const href = changed({ tab: "surprisal", text, at: null });
  return h("p", { dir: direction(text) }, h("a", { href }, text || "(an empty sentence)"));
}

export function update(params, model) {
  const [seed, temperature, top_k] = [params.seed, params.temperature, params.top_k].map(numeric);
  const body = { ...model, count: 8, prompt: params.prompt, seed, temperature, top_k };
  const draw = ({ rows }) => h("div.samples.text", {}, rows.map(sample));
  panel.load("generate", body, draw, { key: params });
}
