// A request as it would be typed in a shell.

import { corpusNamed, store } from "./store.js";

const POSITIONAL = {
  collocates: ["pattern"],
  compare: ["corpora"],
  complete: ["typed"],
  concordance: ["phrase"],
  dispersion: ["pattern"],
  keywords: ["reference"],
  prob: ["word"],
  read: ["document"],
  sql: ["query"],
  trend: ["phrase"],
};

function quoted(value) {
  const text = String(value);
  return /^[\w./:=,+-]+$/.test(text) ? text : `'${text.replaceAll("'", "'\\''")}'`;
}

function option(name, value) {
  const flag = name === "n" ? "-n" : `--${name.replaceAll("_", "-")}`;
  if (value == null || value === false) return [];
  if (value === true) return [flag];
  if (name === "mix") return Object.entries(value).flatMap((pair) => [flag, pair.join("=")]);
  return [value].flat().flatMap((each) => [flag, each]);
}

export function commandLine(asked, body) {
  const command = asked === "steps" ? "prob" : asked;
  const { corpus, ...options } = { ...body, steps: asked === "steps" };
  const areLetters = corpusNamed(corpus)?.tokenizer === "chars";
  const joined = (tokens) => (areLetters ? tokens.join("").replaceAll("▁", " ") : tokens.join(" "));
  options.context &&= joined(options.context);
  const positional = corpus === undefined ? [] : [corpus];
  for (const name of POSITIONAL[command] ?? []) {
    // A list is several arguments, but for `prob`, where it is the tokens of one.
    const value = options[name];
    if (command === "prob" && Array.isArray(value)) positional.push(joined(value));
    else positional.push(...[value].flat());
    delete options[name];
  }
  const flags = Object.entries({ ...options, db: store.about.store }).flatMap((pair) =>
    option(...pair),
  );
  const needsRule = positional.some((word) => word.startsWith("-"));
  const words = needsRule ? [...flags, "--", ...positional] : [...positional, ...flags];
  return ["ngramdb", command, ...words.map(quoted)].join(" ");
}
