// What the page knows of the store. It watches for changes, by this program or any other.

import { ask, request } from "./server.js";

const IDLE_MS = 1000;
const BUSY_MS = 150;
const SAMPLED_DOCUMENTS = 500;
const OWN_COLUMNS = ["sentences", "tokens"];

export const store = {
  about: null,
  corpora: [],
  stamp: null,
  task: null, // The change that is under way.
  failure: null, // Why the last change failed.
  trouble: null, // Why the store cannot be reached.
};
const fields = new Map();
let timer;

function announce(kind) {
  dispatchEvent(new Event(kind));
}

export async function refresh() {
  clearTimeout(timer);
  try {
    store.about ??= await (await request("GET", "about")).json();
    const { stamp, task, failure } = await (await request("GET", "state")).json();
    store.task = task;
    store.failure = failure;
    announce("storestatus");
    if (stamp !== store.stamp && (!task || store.stamp === null)) {
      store.corpora = (await ask("corpora", {})).rows;
      store.stamp = stamp;
      fields.clear();
      announce("storechange");
    }
    store.trouble = null;
  } catch (error) {
    store.trouble = error.message;
  }
  announce("storestatus");
  watch(store.task ? BUSY_MS : IDLE_MS);
}

function watch(wait) {
  clearTimeout(timer);
  timer = setTimeout(refresh, wait);
}

/** Run a command that writes, and show its progress. */
export async function change(command, body) {
  watch(BUSY_MS);
  try {
    return await ask(command, body);
  } finally {
    await refresh();
  }
}

export async function dismissFailure() {
  await request("DELETE", "failure").catch(() => {});
  await refresh();
}

export function corpusNamed(name) {
  return store.corpora.find((row) => row.corpus === name);
}

/** Each metadata field of a corpus's first documents, and `document`, with its values there. */
export function fieldsOf(corpus) {
  if (!fields.has(corpus)) {
    const found = ask("documents", { corpus, limit: SAMPLED_DOCUMENTS }).then(
      ({ columns, rows }) =>
        new Map(
          columns
            .filter((name) => !OWN_COLUMNS.includes(name))
            .map((name) => [name, [...new Set(rows.map((row) => row[name]))]]),
        ),
      () => new Map(),
    );
    fields.set(corpus, found);
  }
  return fields.get(corpus);
}
