const grouped = new Intl.NumberFormat("en", { maximumFractionDigits: 0 });

export function figure(value) {
  if (value == null) return "–";
  if (Number.isInteger(value) || Math.abs(value) >= 1000) return grouped.format(value);
  return Math.abs(value) < 1e-4 ? value.toExponential(2) : value.toPrecision(4);
}

export function brief(value) {
  return Math.abs(value) >= 100 ? grouped.format(value) : String(Number(value.toPrecision(2)));
}

export function counted(number, noun) {
  return `${figure(number)} ${noun}${number === 1 ? "" : "s"}`;
}

export function largest(values) {
  return values.reduce((most, value) => Math.max(most, value ?? -Infinity), -Infinity);
}

export function least(values) {
  return values.reduce((low, value) => Math.min(low, value ?? Infinity), Infinity);
}

/** What a control holds as a number, or nothing if it is empty. */
export function numeric(text) {
  return text ? Number(text) : undefined;
}
