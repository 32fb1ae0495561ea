// Browsers limit an address's length, so a long text stays in this tab, and the address has its key.

const LONGEST_IN_ADDRESS = 20_000;
const MOST_KEPT = 10;
const KEY = "long-text:";
const texts = new Map(JSON.parse(sessionStorage.longText ?? "[]"));

/** What stands for a value in the address. */
export function shortened(value) {
  if (!(value.length > LONGEST_IN_ADDRESS)) return value;
  for (const [key, text] of texts) if (text === value) return key;
  const key = KEY + crypto.randomUUID();
  texts.set(key, value);
  if (texts.size > MOST_KEPT) texts.delete(texts.keys().next().value);
  try {
    sessionStorage.longText = JSON.stringify([[key, value]]);
  } catch {
    // A text of several megabytes does not fit there, and so does not outlast a reload.
  }
  return key;
}

/** The value that something in the address stands for. */
export function restored(value) {
  return value.startsWith(KEY) ? (texts.get(value) ?? "") : value;
}
