const token = new URLSearchParams(location.search).get("token");

export async function request(method, path, { body, signal, keepalive } = {}) {
  const isFile = body instanceof Blob;
  let response;
  try {
    response = await fetch(`/api/${path}`, {
      method,
      signal,
      keepalive,
      headers: { Authorization: `Bearer ${token}`, "Content-Type": "application/json" },
      body: isFile ? body : JSON.stringify(body),
    });
  } catch (error) {
    throw signal?.aborted ? error : new Error("The explorer has stopped. Run ngramdb explore.");
  }
  if (response.ok) return response;
  const refusal = await response.json().catch(() => ({ error: response.statusText }));
  throw new Error(refusal.error);
}

/** A command's `rows`, with its `columns`, `notes` and other facts. */
export async function ask(command, body, { signal, rows } = {}) {
  const query = new URLSearchParams(rows ? { rows } : {});
  // The console must tell NaN from NULL, which JSON does not.
  if (command === "sql") query.set("keep_nan", true);
  const path = query.size ? `${command}?${query}` : command;
  const response = await request("POST", path, { body, signal });
  const found = parsed(await response.text());
  const facts = JSON.parse(response.headers.get("Ngramdb-Facts"));
  return { columns: Object.keys(found[0] ?? {}), ...facts, rows: found };
}

/** A whole number too long for JavaScript keeps its digits, as text. */
function parsed(text) {
  if (!/[ [-]\d{16,}[,}\]]/.test(text)) return JSON.parse(text);
  return JSON.parse(text, (_, value, context) =>
    /^-?\d{16,}$/.test(context?.source) ? context.source : value,
  );
}

export async function download(command, body, format) {
  const response = await request("POST", `${command}?format=${format}`, { body });
  const anchor = document.createElement("a");
  // Excel reads a CSV file as UTF-8 only if it begins with a byte-order mark.
  const mark = format === "csv" ? "\ufeff" : "";
  const content = await response.blob();
  anchor.href = URL.createObjectURL(new Blob([mark, content], { type: content.type }));
  anchor.download = `${[body.corpus, command].filter(Boolean).join("-")}.${format}`;
  anchor.click();
  setTimeout(() => URL.revokeObjectURL(anchor.href), 60_000);
}
