// A request as it would be typed in a shell.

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
  if (name === "context") return [flag, value.join(" ")];
  return [value].flat().flatMap((each) => [flag, each]);
}

/** A list of tokens has no spelling in a shell. The nearest is its text, with --literal. */
function patterns(command, value) {
  const several = command === "trend" || command === "compare" ? value : [value];
  return {
    texts: several.map((each) => [each].flat().join(" ")),
    literal: command !== "prob" && several.some(Array.isArray),
  };
}

export function commandLine(asked, body, store) {
  const command = asked === "steps" ? "prob" : asked;
  const { corpus, ...options } = { ...body, steps: asked === "steps" };
  const positional = corpus === undefined ? [] : [corpus];
  for (const name of POSITIONAL[command] ?? []) {
    const { texts, literal } = patterns(command, options[name]);
    positional.push(...texts);
    options.literal = literal;
    delete options[name];
  }
  const flags = Object.entries({ ...options, db: store }).flatMap((pair) => option(...pair));
  const needsRule = positional.some((word) => word.startsWith("-"));
  const words = needsRule ? [...flags, "--", ...positional] : [...positional, ...flags];
  return ["ngramdb", command, ...words.map(quoted)].join(" ");
}
