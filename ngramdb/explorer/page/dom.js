// Elements are built from nodes and never from markup, so text stays text.

function filled(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (name.startsWith("--")) element.style.setProperty(name, value);
    else if (value === true) element.setAttribute(name, "");
    else if (value !== false && value != null) element.setAttribute(name, value);
  }
  return fill(element, children);
}

export function fill(element, ...children) {
  const nodes = document.createDocumentFragment();
  for (const child of children.flat(Infinity)) {
    if (child != null && child !== false) nodes.append(child);
  }
  element.replaceChildren(nodes);
  return element;
}

/** `kind` is a tag and its classes, as in "p.note". */
export function h(kind, attributes = {}, ...children) {
  const [tag, ...classes] = kind.split(".");
  const element = filled(document.createElement(tag), attributes, children);
  if (classes.length) element.classList.add(...classes);
  return element;
}

export function svg(tag, attributes = {}, ...children) {
  return filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

export function button(label, onclick, kind = "") {
  return h("button", { type: "button", class: kind || null, onclick }, label);
}

/** Text from a corpus, which runs in its own direction. */
export function written(text) {
  return h("bdi.text", {}, text);
}
