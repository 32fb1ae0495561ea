// Add files to a corpus: choose them, see how they will be read, and ingest them.

import { current, go, link } from "../address.js";
import { hold, labelled, setOptions } from "../controls.js";
import { button, fill, h, written } from "../dom.js";
import { confirmed, message } from "../messages.js";
import { counted, numeric } from "../numbers.js";
import { Panel } from "../panel.js";
import { ask } from "../server.js";
import { change, corpusNamed, store } from "../store.js";
import { table } from "../table.js";
import { discard, dropped, picked, upload, withoutFolder } from "../uploading.js";

const SHEET = /\.(csv|tsv|xlsx)$/i;
const SENTENCES = [
  ["", "as the tokenizer has it"],
  ["prose", "by punctuation"],
  ["lines", "a line each"],
  "none",
];
const CASES = [
  ["", "as the tokenizer has it"],
  ["lower", "lower"],
  ["keep", "as written"],
];

const input = (name, attributes) =>
  h("input", { name, size: 12, spellcheck: "false", ...attributes });
const select = (name, options = []) => setOptions(h("select", { name }), options);
const settings = h(
  "fieldset.controls",
  {},
  labelled("Tokenizer", select("tokenizer")),
  labelled("Sentences", select("sentences", SENTENCES)),
  labelled("Case", select("case", CASES)),
  labelled("Language", input("language", { placeholder: "en", size: 3 })),
  labelled("Order", input("order", { type: "number", min: 1, max: 10, placeholder: 5 })),
);
const reading = h(
  "div.controls",
  {},
  labelled("Metadata sheet", select("sheet")),
  labelled("Its key column", input("key", { placeholder: "the likeliest" })),
  labelled(
    "Metadata from names",
    input("meta_from_name", { placeholder: "{year}-{author}.txt", size: 18 }),
  ),
  labelled("Text column", input("text_column", { placeholder: "text", size: 8, oninput: typed })),
  labelled("Encoding", input("encoding", { placeholder: "utf-8", size: 8 })),
  labelled("Skip what cannot be read", input("skip_bad", { type: "checkbox" })),
);
const [names, summary, outcome] = [h("datalist", { id: "corpora" }), h("strong"), h("div")];
const submit = h("button.primary");
const preview = new Panel("How it will be read");
const form = h(
  "form.stack",
  { onchange: edited, onsubmit: ingest },
  h(
    "div.controls",
    {},
    summary,
    labelled("Into the corpus", input("corpus", { list: "corpora", required: true })),
    names,
  ),
  settings,
  reading,
  h("div.controls", {}, submit, button("Discard", reset)),
  preview.element,
);

function picker(label, attributes) {
  const onchange = ({ target }) => {
    take(picked(target.files));
    target.value = "";
  };
  const hidden = h("input", {
    type: "file",
    hidden: true,
    "aria-label": label,
    onchange,
    ...attributes,
  });
  return [button(label, () => hidden.click()), hidden];
}

const zone = h(
  "div.drop",
  {},
  h("span", {}, "Drop files, a folder or a metadata sheet here, or"),
  picker("Choose files", { multiple: true }),
  picker("Choose a folder", { webkitdirectory: true }),
);
const progress = h("progress", { "aria-label": "Sent" });
const sending = h("div.drop", {}, "Receiving the files", progress, button("Cancel", reset));
let [key, files, controller] = [null, [], null];
let ownName = null; // The corpus that the files would make, by their name.

export const element = h("section.adding", { "aria-label": "Add text" }, zone, outcome);

function reset() {
  controller?.abort();
  discard(key);
  key = null;
  preview.abandon();
  hold(element, zone, outcome);
}

async function take(chosen) {
  reset();
  fill(outcome, !chosen.length && message("There are no files in that.", "error"));
  if (!chosen.length) return;
  const named = withoutFolder(chosen);
  const own = new AbortController();
  [files, controller, progress.value] = [named.files, own, 0];
  hold(element, sending);
  try {
    key = await upload(files, own.signal, (share) => progress.setAttribute("value", share));
  } catch (error) {
    if (own.signal.aborted) return;
    fill(outcome, message(error.message, "error"));
    return reset();
  }
  form.reset();
  const sheets = files.map(({ name }) => name).filter((name) => SHEET.test(name));
  setOptions(form.sheet, [["", "none"], ...sheets]);
  form.sheet.value = "";
  form.sheet.parentElement.hidden = !sheets.length;
  ownName = named.name;
  form.corpus.value = ownName;
  fill(summary, counted(files.length, "file"));
  hold(element, form, outcome);
  form.corpus.select();
  const said = (await showPreview())?.message ?? preview.notes.textContent;
  if (sheets.length === 1 && said.includes(sheets[0])) await offerAsSheet(sheets[0]);
}

/** A table that is passed over, or that has no text, is a sheet if its rows name documents. */
async function offerAsSheet(sheet) {
  const [own, { corpus }] = [key, current().params];
  if (files.length === 1) {
    const tried = await ask("metadata", { corpus, sheet, upload: key, dry_run: true }).catch(
      () => null,
    );
    const isUntouched = key === own && form.corpus.value === ownName && !form.text_column.value;
    if (!tried || !isUntouched) return;
    form.corpus.value = corpus;
  }
  form.sheet.value = sheet;
  showPreview();
}

/** A lone table is either text or a sheet, and the last word on that is the user's. */
function edited({ target }) {
  if (isOnlySheet() && target === form.sheet) form.text_column.value = "";
  if (isOnlySheet() && form.text_column.value) {
    form.sheet.value = "";
    if (form.corpus.value === current().params.corpus) form.corpus.value = ownName;
  }
  showPreview();
}

/** The form shows that a table is no longer a sheet before its button can be pressed. */
function typed(event) {
  if (isOnlySheet()) edited(event);
}

function isOnlySheet() {
  return files.length === 1 && Boolean(form.sheet.value);
}

function asked() {
  const given = Object.fromEntries([...new FormData(form)].filter(([, value]) => value));
  const { case: letters, order, skip_bad, ...others } = given;
  const lowercase = letters && letters === "lower";
  return { ...others, upload: key, lowercase, order: numeric(order), skip_bad: Boolean(skip_bad) };
}

function askedOfSheet() {
  const { corpus, sheet, encoding, key: column, upload } = asked();
  return { corpus, sheet, encoding, key: column, upload };
}

function example(change) {
  const value = (text) => (text ? written(text) : "no value");
  const { document: name, old, new: next } = change;
  return name && [written(name), ": ", value(old), " → ", value(next)];
}

/** Asks first, if the sheet would overwrite any value. Gives nothing if the answer is no. */
async function applySheet() {
  const body = askedOfSheet();
  const { rows } = await ask("metadata", { ...body, dry_run: true });
  const losses = rows.filter((row) => row.changed + row.removed);
  const lost = losses.reduce((sum, row) => sum + row.changed + row.removed, 0);
  const question = [
    `Overwrite ${counted(lost, "value")} of `,
    written(losses.map((row) => row.field).join(", ")),
    " in the corpus ",
    written(body.corpus),
    "? This cannot be undone.",
  ];
  if (lost && !(await confirmed(question, "Overwrite"))) return null;
  return change("metadata", body);
}

function showPreview() {
  form.key.disabled = form.key.parentElement.hidden = !form.sheet.value;
  // A corpus that exists has its own settings.
  settings.hidden = settings.disabled = isOnlySheet() || Boolean(corpusNamed(form.corpus.value));
  fill(submit, isOnlySheet() ? "Add the metadata" : "Ingest");
  fill(preview.heading, isOnlySheet() ? "What the sheet will change" : "How it will be read");
  preview.element.setAttribute("aria-label", preview.heading.textContent);
  if (isOnlySheet()) {
    return preview.load("metadata", { ...askedOfSheet(), dry_run: true }, ({ rows }) =>
      table(rows, ["field", "added", "changed", "removed", "example"], { cells: { example } }),
    );
  }
  const chips = (row) => row.tokens.slice(0, 80).map((token) => h("bdi.token", {}, token));
  const cells = { tokens: chips, document: (row) => written(row.document) };
  const draw = ({ rows }) => table(rows, ["document", "tokens"], { cells });
  return preview.load(
    "preview",
    { ...asked(), meta_from_name: undefined, key: undefined, limit: 8 },
    draw,
  );
}

function told({ rows: [row], notes }) {
  const said =
    "added" in row
      ? `Added ${counted(row.added, "document")}; ${row.unchanged} were there already.`
      : `Described ${counted(row.matched, "document")}.`;
  return [
    h("p.notice", { role: "status" }, said.replace("; 0 were there already", "")),
    notes.map((note) => message(note)),
  ];
}

async function ingest(event) {
  event.preventDefault();
  const body = asked();
  const { corpus } = body;
  fill(outcome);
  form.inert = true;
  try {
    const done = await (isOnlySheet() ? applySheet() : change("ingest", body));
    if (done) {
      fill(outcome, told(done));
      reset();
      if (current().view === "corpora") go(link("corpora", { corpus, where: null }));
    }
  } catch (error) {
    fill(outcome, message(error.message, "error"));
  }
  form.inert = false;
}

export function update() {
  setOptions(form.tokenizer, store.about.tokenizers);
  fill(
    names,
    store.corpora.map((row) => h("option", { value: row.corpus })),
  );
}

// The Back button may bring the page back, without its upload.
addEventListener("pagehide", reset);

// Files may be dropped on any view. Otherwise the browser would leave the page to show them.
for (const kind of ["dragover", "dragleave", "drop"]) {
  addEventListener(kind, async (event) => {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    zone.classList.toggle("over", kind === "dragover");
    if (kind !== "drop" || store.about.read_only || form.inert) return;
    const chosen = dropped(event.dataTransfer);
    go(link("corpora"));
    take(await chosen);
  });
}
