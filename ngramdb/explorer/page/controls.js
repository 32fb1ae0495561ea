// Controls that stand for a parameter of the address, and follow it.

import { changed, go } from "./address.js";
import { fill, h } from "./dom.js";

const BETWEEN_SENDS_MS = 80;

// The controls that hold something typed which the address does not have yet.
const drafts = new WeakSet();
addEventListener("input", (event) => drafts.add(event.target), { capture: true });

function held(control) {
  return control.type === "checkbox" ? (control.checked ? "1" : "") : control.value;
}

/** `also` has the parameters that a change resets. */
function bound(control, param, { live = false, also = {} } = {}) {
  control.dataset.param = param;
  const send = () => {
    drafts.delete(control);
    go(changed({ [param]: held(control), ...also }), { replace: live });
  };
  if (live) sendAsTyped(control, send);
  else control.addEventListener("change", send);
  return control;
}

/** Browsers refuse an address that changes too often, so keys that come in a burst go together. */
function sendAsTyped(control, send) {
  let [timer, isUnsent] = [null, false];
  function flush() {
    if (!isUnsent || !control.isConnected) return;
    isUnsent = false;
    timer ??= setTimeout(() => {
      timer = null;
      flush();
    }, BETWEEN_SENDS_MS);
    send();
  }

  control.addEventListener("blur", flush);
  control.addEventListener("input", () => {
    isUnsent = true;
    if (timer === null) flush();
  });
}

export function labelled(label, control) {
  const name = h("span", {}, label);
  return control.type === "checkbox"
    ? h("label", {}, control, name)
    : h("label", {}, name, control);
}

/** An option is a value, or a value and its label. */
export function setOptions(control, options) {
  const select = control.querySelector("select") ?? control;
  const pairs = options.map((each) => (Array.isArray(each) ? each : [each, each]));
  if (select.dataset.options !== JSON.stringify(pairs)) {
    const { value } = select;
    select.dataset.options = JSON.stringify(pairs);
    fill(
      select,
      pairs.map(([each, label]) => h("option", { value: each, selected: each === value }, label)),
    );
  }
  return control;
}

export function choice(label, param, options = [], settings = {}) {
  const select = setOptions(h("select", { "aria-label": label }), options);
  return labelled(label, bound(select, param, settings));
}

export function number(label, param, attributes = {}) {
  return labelled(label, bound(h("input", { type: "number", ...attributes }), param));
}

export function toggle(label, param) {
  return labelled(label, bound(h("input", { type: "checkbox" }), param));
}

export function text(label, param, attributes = {}, settings = {}) {
  const input = h("input", { type: "text", dir: "auto", spellcheck: "false", ...attributes });
  return labelled(label, bound(input, param, settings));
}

export function textArea(label, param, attributes = {}, settings = {}) {
  const area = h("textarea", {
    dir: "auto",
    spellcheck: "false",
    "aria-label": label,
    ...attributes,
  });
  return bound(area, param, settings);
}

/**
 * Give each control that has a `data-param` its value from the address. What was typed and not yet
 * run stays, until the address brings another text for that control, as a link or Back may.
 */
export function showParameters(params) {
  for (const control of document.querySelectorAll("[data-param]")) {
    const value = params[control.dataset.param] ?? "";
    const isNewText = value !== "" && value !== control.dataset.shown;
    control.dataset.shown = value;
    if (drafts.has(control) && !isNewText) continue;
    drafts.delete(control);
    if (control.type === "checkbox") control.checked = value === "1";
    else if (control.value !== value) control.value = value;
  }
}

/** Links between the parts of a view. */
export function tabs(element, names, chosen) {
  if (!element.children.length)
    fill(
      element,
      Object.values(names).map((name) => h("a", {}, name)),
    );
  Object.keys(names).forEach((tab, place) => {
    element.children[place].href = changed({ tab });
    element.children[place].ariaCurrent = tab === chosen ? "page" : null;
  });
}

/** Put some nodes in an element, unless they are there, which would cost them the focus. */
export function hold(element, ...nodes) {
  const wanted = nodes.filter(Boolean);
  const isSame = wanted.every((node, place) => element.children[place] === node);
  if (!isSame || wanted.length !== element.children.length) fill(element, wanted);
}
