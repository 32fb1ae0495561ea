// Add files to a corpus: choose them, see how they will be read, and ingest them.

import { current, go, link } from "../address.js";
import { hold, setOptions } from "../controls.js";
import { button, fill, h, written } from "../dom.js";
import { confirmed, message, unlessShown } from "../messages.js";
import { counted, figure } from "../numbers.js";
import { Panel } from "../panel.js";
import { ask } from "../server.js";
import { change, dismissFailure, store } from "../store.js";
import { table } from "../table.js";
import { discard, dropped, picked, upload, withoutFolder } from "../uploading.js";
import { controls, destination, form, options, showControls } from "./adding-form.js";

const PREVIEWED = 8;
const TOKENS_SHOWN = 80; // Of a sentence in the preview.
const SHEET = /\.(csv|tsv|xlsx)$/i;

const [names, summary, outcome] = [h("datalist", { id: "corpora" }), h("strong"), h("div")];
const submit = h("button.primary");
const preview = new Panel("How it will be read");
const fields = new Panel("The fields that the files will get");
fill(
  form,
  h("div.controls", {}, summary, destination, names),
  controls,
  h("div.controls", {}, submit, button("Discard", reset)),
  fields.element,
  preview.element,
);
form.addEventListener("change", edited);
form.addEventListener("submit", ingest);
form.text_column.addEventListener("input", typed);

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

export const element = h("section.adding", { "aria-label": "Add text" }, outcome, zone);

function reset() {
  controller?.abort();
  discard(key);
  key = null;
  preview.abandon();
  fields.abandon();
  hold(element, outcome, zone);
}

async function take(chosen) {
  reset();
  fill(outcome, !chosen.length && message("There are no files in that.", "error"));
  if (!chosen.length) return;
  if (store.failure) dismissFailure();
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
  hold(element, outcome, form);
  form.corpus.select();
  const said = (await showPreview())?.message ?? preview.notes.textContent;
  form.scrollIntoView({ block: "nearest" }); // The preview is at its foot.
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
  return { ...options(), upload: key };
}

function askedOfSheet() {
  const { corpus, sheet, encoding, quoting, dates, key: column, upload } = asked();
  return { corpus, sheet, encoding, quoting, dates, key: column, upload };
}

/** A preview stores nothing, so it takes no option that only says how to store. */
function askedOfPreview() {
  const { tagger, weight_column, allow_duplicates, replace, ...reading } = asked();
  // A corpus that is made anew keeps none of its settings, so it is previewed under a free name.
  return { ...reading, corpus: replace ? `new-${key}` : reading.corpus, limit: PREVIEWED };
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

/** Asks first, if a corpus would be replaced. Gives nothing if the answer is no. */
async function addTexts() {
  const body = asked();
  const question = ["Replace all of the corpus ", written(body.corpus), "? This cannot be undone."];
  if (body.replace && !(await confirmed(question, "Replace"))) return null;
  return change("ingest", body);
}

function showFields() {
  fields.element.hidden = isOnlySheet() || !(form.sheet.value || form.meta_from_name.value);
  if (fields.element.hidden) return fields.say();
  fields.load("preview", { ...askedOfPreview(), fields: true }, ({ rows, columns }) => [
    table(rows, columns, { raw: columns }),
    rows.length === PREVIEWED && h("p.note", {}, `These are the first ${PREVIEWED} files.`),
  ]);
}

function showPreview() {
  showControls(isOnlySheet());
  showFields();
  fill(submit, isOnlySheet() ? "Add the metadata" : "Ingest");
  fill(preview.heading, isOnlySheet() ? "What the sheet will change" : "How it will be read");
  preview.element.setAttribute("aria-label", preview.heading.textContent);
  if (isOnlySheet()) {
    return preview.load("metadata", { ...askedOfSheet(), dry_run: true }, ({ rows }) =>
      table(rows, ["field", "added", "changed", "removed", "example"], { cells: { example } }),
    );
  }
  const chips = ({ tokens }) => [
    tokens.slice(0, TOKENS_SHOWN).map((token) => h("bdi.token", {}, token)),
    tokens.length > TOKENS_SHOWN && ` … and ${figure(tokens.length - TOKENS_SHOWN)} more`,
  ];
  const cells = { tokens: chips, document: (row) => written(row.document) };
  const draw = ({ rows }) => table(rows, ["document", "tokens"], { cells });
  const body = { ...askedOfPreview(), meta_from_name: undefined, key: undefined };
  return preview.load("preview", body, draw);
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
  const { corpus } = asked();
  fill(outcome);
  form.inert = true;
  try {
    const done = await (isOnlySheet() ? applySheet() : addTexts());
    if (done) {
      fill(outcome, told(done));
      reset();
      if (current().view === "corpora") go(link("corpora", { corpus, where: null }));
    }
  } catch (error) {
    fill(outcome, unlessShown(error));
  }
  form.inert = false;
  outcome.firstChild?.scrollIntoView({ block: "nearest" });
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
    if (kind !== "drop" || form.inert) return;
    if (store.about.read_only) return go(link("corpora")); // That view says why nothing is added.
    const chosen = dropped(event.dataTransfer);
    go(link("corpora"));
    take(await chosen);
  });
}
