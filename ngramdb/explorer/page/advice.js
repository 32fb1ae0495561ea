// The server's messages name parameters as Python does. The page names its own controls instead.

import { h } from "./dom.js";

// The controls whose names differ from their parameters'.
const CONTROLS = {
  case_sensitive: "case",
  lowercase: "case",
  max_count: "count",
  meta_table: "sheet",
  min_count: "least",
  stop_words: "stop",
};
const SWITCHES = { "lowercase=False": "--keep-case", "wipe=False": "--no-wipe" };

/** The label of the control that sets a parameter, if there is one. Its fold is opened. */
function labelOf(parameter, within) {
  const name = CONTROLS[parameter] ?? parameter;
  const control = within.querySelector(`[data-param="${name}"], [name="${name}"]`);
  control?.closest("details")?.setAttribute("open", "");
  return control?.closest("label")?.querySelector("span").textContent;
}

function inTerminal(typed) {
  return [h("code", {}, typed), " (in a terminal)"];
}

/** What to show for `name`, `name=value` or `command(…)`, as they stand in a message. */
export function advice(named, within) {
  const [, name, mark, rest] = named.match(/^([a-z_]+)(?:([=(])(.*))?$/) ?? [];
  if (!name) return h("code", {}, named);
  if (mark === "(") return inTerminal(`ngramdb ${name}`);
  const value = mark && !["True", "False"].includes(rest) ? rest.replace(/^'(.*)'$/, "$1") : "";
  const label = labelOf(name, within);
  if (label) return h("strong", {}, value ? `${label}: ${value}` : label);
  const flag = name === "n" ? "-n" : `--${name.replaceAll("_", "-")}`;
  return inTerminal(SWITCHES[named] ?? `${flag} ${value}`.trim());
}
