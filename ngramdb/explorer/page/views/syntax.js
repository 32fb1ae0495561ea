// Help for the two ways to write a pattern.

import { h } from "../dom.js";

const FIRST_STEPS = [
  ["the * of", "any word"],
  ["*ing", "any letters"],
  ["in|on the", "either word"],
  ["{be} _ADJ", "lemma and tag, if added with a Tagger"],
];
const SIMPLE = [
  ["as * as", "any one token"],
  ["un*ly", "any letters"],
  ["wom?n", "one letter"],
  ["(set up|carry out)", "either phrase"],
  ["a (very)? good", "a part that may be absent"],
  ["(very)+ good", "once or more; also ( )* and ( ){2,3}"],
  ["not *{0,3} but", "up to three tokens"],
  ["of !the", "any other token"],
  ["{be} _VERB", "a lemma, and a tag, in a tagged corpus"],
  ["that_SCONJ", "a word with a tag"],
  ["<s> but", "a sentence’s start; </s> is its end"],
  ["\\*", "the mark itself"],
];
const CQL = [
  ['[word="boats?"]', "a regular expression for the whole token"],
  ['[word="the"%c]', "in any case"],
  ['[word=="?"]', "plain text"],
  ['[lemma="be|have"]', "also pos, xpos, feats and deprel"],
  ['[lemma="be" & pos!="AUX"]', "and, not; | is or"],
  ['"as" [] "as"', "any one token"],
  ['"not" []{0,3} "but"', "up to three tokens"],
  ['[pos="ADJ"]+ [pos="NOUN"]', "once or more; also ? and *"],
  ['<s> [word="but"]', "a sentence’s start; </s> is its end"],
];

function example([pattern, meaning]) {
  return h("span", {}, h("code", {}, pattern), meaning);
}

function column(heading, examples, remark) {
  return h("div", {}, h("strong", {}, heading), examples.map(example), h("p.note", {}, remark));
}

export const element = h(
  "div.syntax",
  {},
  FIRST_STEPS.map(example),
  h(
    "details",
    {},
    h("summary", {}, "All patterns, and CQL"),
    h(
      "div.syntaxes",
      {},
      column("Simple patterns", SIMPLE, "A hit is the longest match, within one sentence."),
      column("CQL", CQL, "A pattern is read as CQL if it has [name= or []."),
    ),
  ),
);
