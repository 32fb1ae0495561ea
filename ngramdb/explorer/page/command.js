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

/** A list of tokens has no spelling in a shell. The nearest is its text, with --literal. */
function patterns(command, value, joined) {
  const several = command === "trend" || command === "compare" ? value : [value];
  return {
    texts: several.map((each) => (Array.isArray(each) ? joined(each) : each)),
    literal: command !== "prob" && several.some(Array.isArray),
  };
}

export function commandLine(asked, body) {
  const command = asked === "steps" ? "prob" : asked;
  const { corpus, ...options } = { ...body, steps: asked === "steps" };
  const areLetters = corpusNamed(corpus)?.tokenizer === "chars";
  const joined = (tokens) => (areLetters ? tokens.join("").replaceAll("▁", " ") : tokens.join(" "));
  for (const name of ["context", "near"]) options[name] &&= joined(options[name]);
  const positional = corpus === undefined ? [] : [corpus];
  for (const name of POSITIONAL[command] ?? []) {
    const { texts, literal } = patterns(command, options[name], joined);
    positional.push(...texts);
    options.literal = literal;
    delete options[name];
  }
  const flags = Object.entries({ ...options, db: store.about.store }).flatMap((pair) =>
    option(...pair),
  );
  const needsRule = positional.some((word) => word.startsWith("-"));
  const words = needsRule ? [...flags, "--", ...positional] : [...positional, ...flags];
  return ["ngramdb", command, ...words.map(quoted)].join(" ");
}
