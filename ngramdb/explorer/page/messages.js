import { h } from "./dom.js";

/** A message from the server, whose parameters stand between backticks. */
export function message(text, kind = "note") {
  const parts = (text[0].toUpperCase() + text.slice(1)).split(/`([^`\n]+)`/);
  const role = kind === "error" ? "alert" : null;
  return h(
    `p.${kind}`,
    { role },
    parts.map((part, place) => (place % 2 ? h("code", {}, part) : part)),
  );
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
