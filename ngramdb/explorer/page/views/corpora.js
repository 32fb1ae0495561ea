import { changed, go, link } from "../address.js";
import { both, containing } from "../conditions.js";
import { hold, text } from "../controls.js";
import { button, fill, h, written } from "../dom.js";
import { confirmed, message, showNotes, unlessShown } from "../messages.js";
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
const removeAll = h("button", { type: "button" }, "Remove all that match");
const nameHas = text("Name has", "name", { size: 14 }, { live: true });
const documents = new Panel("Documents", nameHas, removeAll);
const trouble = h("div");
const samples = button("Try the sample texts", () => attempt(addSamples()), "primary");
const invitation = h("span", {}, "Add some files, which stay on this computer.");
const welcome = h(
  "section.welcome",
  {},
  h("h1", {}, "Your texts, and a language model of them"),
  h("p", {}, "This store is empty. ", invitation),
  samples,
);
const readOnly = h(
  "p.notice",
  {},
  "This store is open read-only. To add or remove texts, start the explorer without ",
  h("code", {}, "--read-only"),
  ".",
);

export const element = h("div.stack.narrow");

function attempt(work) {
  fill(trouble);
  return work.catch((error) => fill(trouble, unlessShown(error)));
}

async function addSamples() {
  const { notes } = await change("samples", {});
  fill(
    trouble,
    notes.map((note) => message(note)),
  );
}

function described({ corpus, document, where }, number) {
  const many = counted(number, "document");
  if (document) return [written(document), " from ", written(corpus)];
  if (where) return [`${many} from `, written(corpus), ", where ", h("code", {}, where)];
  return ["the corpus ", written(corpus), `, with its ${many}`];
}

/** `chosen` is a corpus, perhaps with one `document` or with a condition as `where`. */
async function remove(chosen) {
  const [{ documents: number }] = (await ask("remove", { ...chosen, dry_run: true })).rows;
  if (chosen.where && !number) return showNotes(["No document matches."]);
  const question = ["Remove ", described(chosen, number), "? This cannot be undone."];
  if (!(await confirmed(question, "Remove"))) return;
  showNotes((await change("remove", chosen)).notes);
  if (chosen.where) go(changed({ where: null, name: null }));
  else if (!chosen.document) go("#/corpora", { replace: true });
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
  const where = both(params.where?.trim(), params.name && containing("document", params.name));
  removeAll.hidden = !where || store.about.read_only;
  removeAll.onclick = () => attempt(remove({ corpus, where }));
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
  const form = store.about.read_only ? readOnly : adding.element;
  samples.hidden = invitation.hidden = store.about.read_only;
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
