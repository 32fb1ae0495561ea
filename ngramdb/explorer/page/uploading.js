// Files from a drop or a dialog, each with its name within what was chosen.

import { figure } from "./numbers.js";
import { request } from "./server.js";
import { store } from "./store.js";

const AT_ONCE = 4;
const begun = new Set(); // The keys of the uploads that are not yet discarded.

async function filesOf(entry) {
  if (entry.name.startsWith(".")) return [];
  if (entry.isFile) {
    const file = await new Promise((resolve, reject) => entry.file(resolve, reject));
    return [{ name: entry.fullPath.slice(1), file }];
  }
  const [reader, found] = [entry.createReader(), []];
  for (;;) {
    const some = await new Promise((resolve, reject) => reader.readEntries(resolve, reject));
    if (!some.length) return found.flat();
    found.push(...(await Promise.all(some.map(filesOf))));
  }
}

export function picked(files) {
  const named = [...files].map((file) => ({ name: file.webkitRelativePath || file.name, file }));
  return named.filter(({ name }) => !/(^|\/)\./.test(name));
}

export async function dropped(transfer) {
  const entries = [...transfer.items].map((item) => item.webkitGetAsEntry()).filter(Boolean);
  if (!entries.length) return picked(transfer.files);
  return (await Promise.all(entries.map(filesOf))).flat();
}

/** One folder names the corpus, and is no part of its documents' names. */
export function withoutFolder(files) {
  const [top] = files[0].name.split("/");
  if (!files.every(({ name }) => name.startsWith(`${top}/`))) {
    return { name: files.length === 1 ? top.replace(/\..*/, "") : "texts", files };
  }
  return {
    name: top,
    files: files.map(({ name, file }) => ({ name: name.slice(top.length + 1), file })),
  };
}

/** Gives the upload's key. `progress` is told the share that has been sent. */
export async function upload(files, signal, progress) {
  const total = files.reduce((sum, { file }) => sum + file.size + 1, 0);
  if (total > store.about.upload_bytes) {
    const most = figure(store.about.upload_bytes / 2 ** 20);
    throw new Error(`These files have over ${most} MiB. Add them with ngramdb ingest.`);
  }
  const { upload: key } = await (await request("POST", "uploads", { signal })).json();
  begun.add(key);
  const waiting = [...files];
  let sent = 0;

  async function send() {
    while (waiting.length) {
      const { name, file } = waiting.pop();
      await request("PUT", `uploads/${key}?${new URLSearchParams({ name })}`, {
        body: file,
        signal,
      });
      sent += file.size + 1;
      progress(sent / total);
    }
  }

  try {
    await Promise.all(Array.from({ length: AT_ONCE }, send));
  } catch (error) {
    waiting.length = 0;
    discard(key);
    throw error;
  }
  return key;
}

export function discard(key) {
  if (begun.delete(key)) request("DELETE", `uploads/${key}`, { keepalive: true }).catch(() => {});
}

// No copy of a file stays behind when the page is closed or reloaded.
addEventListener("pagehide", () => {
  for (const key of begun) discard(key);
});
