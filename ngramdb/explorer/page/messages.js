import { advice } from "./advice.js";
import { h } from "./dom.js";
import { store } from "./store.js";

/** A message from the server. Its parameters stand between backticks, and name controls `within`. */
export function message(text, kind = "note", within = document) {
  const parts = (text[0].toUpperCase() + text.slice(1)).split(/`([^`\n]+)`/);
  const role = kind === "error" ? "alert" : null;
  return h(
    `p.${kind}`,
    { role },
    parts.map((part, place) => (place % 2 ? advice(part, within) : part)),
  );
}

/** The message for a change that threw, unless the top of the page has it. */
export function unlessShown(error) {
  return error.message !== store.failure && message(error.message, "error");
}

/** Show a change's notes, if it has any, in a dialog that stays until it is closed. */
export function showNotes(notes) {
  if (!notes.length) return;
  const close = h("button", { type: "button", onclick: () => dialog.close() }, "Close");
  const dialog = h(
    "dialog",
    { "aria-label": "Notes", onclose: () => dialog.remove() },
    notes.map((note) => message(note, "notice")),
    h("div.controls", {}, close),
  );
  document.body.append(dialog);
  dialog.showModal();
}

/** Ask before something that cannot be undone. */
export function confirmed(question, action) {
  const choices = h(
    "div.controls",
    {},
    h("button", { type: "button", autofocus: true, onclick: () => dialog.close() }, "Keep"),
    h("button.danger", { type: "button", onclick: () => dialog.close("yes") }, action),
  );
  const dialog = h("dialog", { "aria-label": action }, h("p", {}, question), choices);
  document.body.append(dialog);
  dialog.showModal();
  return new Promise((resolve) => {
    dialog.addEventListener("close", () => {
      dialog.remove();
      resolve(dialog.returnValue === "yes");
    });
  });
}
