// A card that shows one command's answer: while it loads, and when it is empty or has failed.

import { changed, current, go } from "./address.js";
import { commandLine } from "./command.js";
import { button, fill, h } from "./dom.js";
import { message } from "./messages.js";
import { figure } from "./numbers.js";
import { ask, download } from "./server.js";
import { store } from "./store.js";

const FIGURES = ["compare", "matrix", "spectrum", "top", "trend"];
const LEAST_PIXELS_IN_SIGHT = 200;
const GROWTH = 4; // Show more makes a list so many times as long.
const loading = new Set();

/** Abandon the queries of the panels that have left the page. */
export function abandonHidden() {
  for (const panel of loading) if (!panel.element.isConnected) panel.abandon();
}

/**
 * Scroll to a result that has opened out of sight. Nothing moves if its top is well inside the
 * window. Call it when the user asks for the result, and not on every redraw.
 */
export function bringIntoView(element) {
  const { top } = element.getBoundingClientRect();
  const underTheTabs = Number.parseFloat(
    getComputedStyle(document.documentElement).scrollPaddingTop,
  );
  if (top < underTheTabs || top > innerHeight - LEAST_PIXELS_IN_SIGHT) element.scrollIntoView();
}

function firstRows(rows, limit) {
  return rows.slice(0, limit);
}

/** Ask for one more than the `limit`, to learn whether the answer `hasMore` than is shown. */
async function askForList(command, body, more, settings) {
  const answer = await ask(command, { ...body, limit: body.limit + 1 }, settings);
  const rows = (more.within || firstRows)(answer.rows, body.limit);
  return { ...answer, rows, hasMore: rows.length < answer.rows.length };
}

/** The end of a list that was cut at its `limit`, which the address holds as `param`. */
function showMore(limit, param) {
  const grow = () => go(changed({ [param]: limit * GROWTH, page: current().params.page }));
  return [h("span", {}, `Only ${figure(limit)} are shown.`), button("Show more", grow)];
}

export class Panel {
  #asked = null;
  #controller = null;

  constructor(title, ...controls) {
    this.heading = h("h2", {}, title);
    this.body = h("div.body", { tabindex: -1 });
    this.notes = h("div.notes");
    this.footer = h("footer");
    const head = h("header", {}, this.heading, h("div.controls", {}, controls));
    const parts = [head, this.body, this.notes, this.footer];
    this.element = h("section.panel", { "aria-label": title }, parts);
    // While it loads, its links and buttons belong to the answer before.
    const ignore = (event) => {
      if (!loading.has(this)) return;
      event.preventDefault();
      event.stopPropagation();
    };
    for (const part of [this.body, this.footer]) part.addEventListener("click", ignore, true);
  }

  abandon() {
    this.#controller?.abort();
    this.#asked = null;
    loading.delete(this);
    this.element.removeAttribute("aria-busy");
  }

  /** Show something that is not an answer. */
  say(...content) {
    this.abandon();
    this.#show(h("div.empty", {}, content));
  }

  /**
   * Ask for a command's answer, and show it. Gives the error, if there is one.
   *
   * - `draw` makes the content of an answer that has rows, and `empty` stands for one that has none.
   * - `saved` has the arguments that differ for a saved table. A saved figure has the rows on show.
   * - `key` is anything else that the drawing depends on.
   * - `more` is for a list that `body.limit` may cut. Its `param` holds that limit in the address.
   *   Its `within(rows, limit)` gives the rows within the limit, if they are not just the first.
   * - `pager` makes the links to an answer's other pages, in place of Show more.
   */
  async load(command, body, draw, settings = {}) {
    const { empty = "Nothing matches.", rows, saved, key, more, pager } = settings;
    const asked = JSON.stringify([command, body, store.stamp, key]);
    if (asked === this.#asked) return;
    this.abandon();
    this.#asked = asked;
    this.#controller = new AbortController();
    const { signal } = this.#controller;
    loading.add(this);
    this.element.setAttribute("aria-busy", "true");
    const coming =
      more && body.limit > 0
        ? askForList(command, body, more, { signal })
        : ask(command, body, { signal, rows });
    const answer = await coming.catch((error) => error);
    if (signal.aborted) return;
    this.abandon();
    if (answer instanceof Error) {
      this.#show(message(answer.message, "error"));
      return answer;
    }
    this.#asked = asked;
    let content;
    try {
      content = answer.rows.length ? draw(answer) : h("div.empty", {}, empty);
    } catch (error) {
      // The answer before must not stay on show as if it were this one.
      this.#show(message(`The answer cannot be drawn: ${error.message}`, "error"));
      throw error;
    }
    // A concordance shows its number of hits itself, so its notes matter only when it has none.
    const notes = command === "concordance" && answer.rows.length ? [] : answer.notes;
    const footer = "upload" in body ? null : this.#takeAway(command, body, saved);
    let onward = null;
    if (pager && answer.rows.length) onward = pager(answer);
    else if (answer.hasMore) onward = showMore(body.limit, more.param);
    this.#show(content, notes, footer && [onward && h("div.pager", {}, onward), footer]);
  }

  #show(content, notes = [], footer = null) {
    const hadFocus = [this.body, this.footer].some((part) => part.contains(document.activeElement));
    fill(this.body, content);
    fill(
      this.notes,
      notes.map((note) => message(note)),
    );
    fill(this.footer, footer);
    if (hadFocus) this.body.focus({ preventScroll: true });
  }

  #takeAway(command, body, saved) {
    const line = commandLine(command, body);
    const failed = (error) => fill(this.notes, message(error.message, "error"));
    const save = (format) => () =>
      download(command, format === "csv" ? { ...body, ...saved } : body, format).catch(failed);
    const copy = (event) =>
      navigator.clipboard.writeText(line).then(() => fill(event.target, "Copied"), failed);
    const formats = ["csv", ...(FIGURES.includes(command) ? ["png", "svg", "pdf"] : [])];
    return [
      h("code.command", { title: line }, line),
      button("Copy", copy, "quiet"),
      h("span", {}, "Save"),
      formats.map((format) => button(format.toUpperCase(), save(format), "quiet")),
    ];
  }
}
