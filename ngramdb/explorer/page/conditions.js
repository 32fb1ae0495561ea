// Conditions on documents, as `where` takes them.

export function named(field) {
  return `"${field.replaceAll('"', '""')}"`;
}

export function compared(expression, operator, value) {
  if (value == null) return `${expression} IS NULL`;
  const literal = typeof value === "string" ? `'${value.replaceAll("'", "''")}'` : value;
  return `${expression} ${operator} ${literal}`;
}

export function containing(expression, text) {
  return `contains(lower(${expression}::TEXT), '${text.toLowerCase().replaceAll("'", "''")}')`;
}

export function both(first, second) {
  if (!first || !second) return first || second || undefined;
  return `${/\bor\b|--/i.test(first) ? `(${first})` : first} AND ${second}`;
}
