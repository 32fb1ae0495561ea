import { changed, go, link } from "../address.js";
import { both, containing } from "../conditions.js";
import { hold, text } from "../controls.js";
import { button, fill, h, written } from "../dom.js";
import { confirmed, message, showNotes } from "../messages.js";
import { counted } from "../numbers.js";
import { Panel } from "../panel.js";
import { ask } from "../server.js";
import { change, corpusNamed, store } from "../store.js";
import { table } from "../table.js";
import * as adding from "./adding.js";

export const title = "Corpora";

const PAGE = 100;
const COLUMNS = ["corpus", "documents", "sentences", "tokens", "types", "order", "tokenizer"];

const corpora = new Panel("Corpora");
const documents = new Panel("Documents", text("Name has", "name", { size: 14 }, { live: true }));
const trouble = h("div");
const samples = button("Try the sample texts", () => attempt(addSamples()), "primary");
const welcome = h(
  "section.welcome",
  {},
  h("h1", {}, "Your texts, and a language model of them"),
  h("p", {}, "This store is empty. Add some files, which stay on this computer."),
  samples,
);

export const element = h("div.stack.narrow");

function attempt(work) {
  fill(trouble);
  return work.catch((error) => fill(trouble, message(error.message, "error")));
}

async function addSamples() {
  const { notes } = await change("samples", {});
  fill(
    trouble,
    notes.map((note) => message(note)),
  );
}

async function remove(chosen) {
  const [{ documents: number }] = (await ask("remove", { ...chosen, dry_run: true })).rows;
  const what = chosen.document
    ? [written(chosen.document), " from ", written(chosen.corpus)]
    : ["the corpus ", written(chosen.corpus), `, with its ${counted(number, "document")}`];
  if (!(await confirmed(["Remove ", what, "? This cannot be undone."], "Remove"))) return;
  showNotes((await change("remove", chosen)).notes);
  if (!chosen.document) go("#/corpora", { replace: true });
}

/** A table whose rows can be removed, unless the explorer may change nothing. */
function removable(rows, columns, chosen, options) {
  const cells = { "": (row) => button("Remove", () => attempt(remove(chosen(row))), "quiet") };
  return table(rows, store.about.read_only ? columns : [...columns, ""], { ...options, cells });
}

function loadDocuments(params) {
  const { corpus } = params;
  fill(documents.heading, "Documents of ", h("bdi", {}, corpus));
  const limit = Number(params.limit ?? PAGE);
  const where = both(params.where, params.name && containing("document", params.name));
  const draw = ({ rows, columns }) => [
    removable(rows, columns, ({ document }) => ({ corpus, document }), {
      link: ({ document }) => link("document", { document }),
      raw: columns.slice(3),
    }),
    rows.length === limit &&
      h("div.pager", {}, h("a.button", { href: changed({ limit: limit * 4 }) }, "More")),
  ];
  documents.load("documents", { corpus, where, limit }, draw, { saved: { limit: undefined } });
}

export function update(params) {
  const form = !store.about.read_only && adding.element;
  samples.hidden = store.about.read_only;
  adding.update(params);
  if (!store.corpora.length) return hold(element, welcome, trouble, form);
  const hasText = corpusNamed(params.corpus)?.kind === "text";
  hold(element, trouble, corpora.element, form, hasText && documents.element);
  const draw = ({ rows }) =>
    removable(rows, COLUMNS, ({ corpus }) => ({ corpus }), {
      link: ({ corpus }) => link("corpora", { corpus, where: null }),
      current: ({ corpus }) => corpus === params.corpus,
    });
  corpora.load("corpora", {}, draw, { key: params.corpus });
  if (hasText) loadDocuments(params);
}
