// Patterns that the page writes, to find just what a row, a cell or a word stands for.
// They are text, and never lists of tokens, so that a shell can be given the same.

import { corpusNamed } from "./store.js";

const WORD_TOKENIZERS = ["words", "alpha", "whitespace"];
// Letters that a tokenizer may cut between, since their scripts put no spaces between words.
const UNSPACED = /[\p{sc=Han}\p{sc=Hira}\p{sc=Kana}\p{sc=Thai}\p{sc=Laoo}\p{sc=Khmr}\p{sc=Mymr}]/u;

/** Whether the corpus reads some text as the very words that stand between its spaces. */
export function arePlainWords(text, corpus) {
  const hasWords = WORD_TOKENIZERS.includes(corpusNamed(corpus)?.tokenizer);
  return hasWords && /^[\p{L}\p{M} ]*$/u.test(text) && !UNSPACED.test(text);
}

/** CQL for a token whose `layer` has just this label. */
export function labelInCql(label, layer, flags = "") {
  return `[${layer}=="${label.replace(/["\\]/g, "\\$&")}"${flags}]`;
}

/**
 * A pattern for some stored `tokens`, which have spaces between them. With a `layer`, they are
 * lemmas or tags. It is CQL if the simple syntax might read them in another way.
 */
export function patternOf(tokens, corpus, layer) {
  const { start_token, end_token } = corpusNamed(corpus) ?? {};
  const markers = new Map([
    [start_token, "<s>"],
    [end_token, "</s>"],
  ]);
  const all = tokens.split(" ");
  if (!arePlainWords(all.filter((token) => !markers.has(token)).join(" "), corpus)) {
    return all.map((token) => markers.get(token) ?? labelInCql(token, layer || "word")).join(" ");
  }
  if (!layer) return tokens;
  return all.map((label) => (layer === "pos" ? `_${label}` : `{${label}}`)).join(" ");
}
