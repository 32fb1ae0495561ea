// The frame of the page, and which view fills it.

import { changed, current, go, link, OF_ONE_CORPUS } from "./address.js";
import { hold, showParameters } from "./controls.js";
import { button, fill, h } from "./dom.js";
import * as filter from "./filter.js";
import { message } from "./messages.js";
import { abandonHidden } from "./panel.js";
import { request } from "./server.js";
import { dismissFailure, refresh, store } from "./store.js";
import { form as addingForm } from "./views/adding-form.js";
import * as compare from "./views/compare.js";
import * as corpora from "./views/corpora.js";
import * as reading from "./views/document.js";
import * as lists from "./views/lists.js";
import * as model from "./views/model.js";
import * as search from "./views/search.js";
import * as sql from "./views/sql.js";

const TABS = { corpora, search, lists, model, compare, sql };
const VIEWS = new Map(Object.entries({ ...TABS, document: reading }));

const links = Object.values(TABS).map((view) => h("a", {}, view.title));
const lastSeen = new Map();
const task = h("span");
const progress = h("progress", { "aria-label": "Progress" });
const cancel = button("Cancel", () => request("POST", "cancel"));
const working = h("div.status", { role: "status", hidden: true }, task, progress, cancel);
const alerts = h("div.alerts");
const readOnly = h("span.badge", { title: "Started with --read-only", hidden: true }, "Read-only");
const main = h("main", { tabindex: -1 });
const scope = h("div");

function setTheme(theme) {
  if (theme) document.documentElement.dataset.theme = localStorage.theme = theme;
}

function switchTheme() {
  const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  setTheme((localStorage.theme ?? system) === "dark" ? "light" : "dark");
}

/** They are redrawn only when they change, so that their text can be selected. */
function showAlerts() {
  const { trouble, failure } = store;
  const said = JSON.stringify([trouble, failure]);
  if (alerts.dataset.said === said) return;
  alerts.dataset.said = said;
  fill(
    alerts,
    trouble && message(trouble, "error"),
    failure && [
      message(`The last change failed: ${failure}`, "error", addingForm),
      button("Dismiss", dismissFailure),
    ],
  );
}

function showStatus() {
  showAlerts();
  readOnly.hidden = !store.about?.read_only;
  working.hidden = !store.task;
  const [name, share] = store.task ?? [];
  fill(task, name);
  if (share == null) progress.removeAttribute("value");
  else progress.value = share;
}

/** A tab leads back to what it last showed, but of the corpus and documents now chosen. */
function showTabs(name, params) {
  lastSeen.set(name, params);
  Object.keys(TABS).forEach((tab, place) => {
    const last = lastSeen.get(tab);
    const { corpus, where } = params;
    const dropped = last?.corpus === corpus ? {} : OF_ONE_CORPUS;
    links[place].href = link(tab, { ...last, ...dropped, corpus, where, page: null });
    links[place].ariaCurrent = tab === name ? "page" : null;
  });
}

function show() {
  if (store.stamp === null) return;
  const { view: name, params: given } = current();
  const view = VIEWS.get(name);
  if (!view || (!store.corpora.length && view !== corpora)) {
    return go("#/corpora", { replace: true });
  }
  if (store.corpora.length && !given.corpus) {
    return go(changed({ corpus: store.corpora[0].corpus, page: given.page }), { replace: true });
  }
  const params = { ...view.defaults, ...given };
  const isScoped = store.corpora.length > 0 && !view.spansCorpora;
  const isNew = main.firstChild !== view.element;
  document.title = [params.q, view.title, params.corpus, "ngramdb"].filter(Boolean).join(" · ");
  showTabs(name, given);
  hold(scope, isScoped && filter.element);
  hold(main, view.element);
  if (isScoped) filter.update(params);
  view.update(params);
  showParameters(params);
  abandonHidden();
  if (isNew) {
    scrollTo(0, 0);
    (main.querySelector("[data-first]") ?? main).focus({ preventScroll: true });
  }
}

/** The key / leads to the search box. */
function shortcut(event) {
  if (event.key === "/" && !event.target.closest("input, textarea, select, dialog")) {
    event.preventDefault();
    go(links[Object.keys(TABS).indexOf("search")].hash);
    main.querySelector("[data-first]")?.select();
  }
}

const brand = h("span.brand", {}, h("img", { src: "/page/icon.svg", alt: "" }), "ngramdb");
const theme = button("◐", switchTheme, "quiet");
theme.ariaLabel = theme.title = "Light or dark";
const views = h("nav", { "aria-label": "Views" }, links);
const top = h("header.top", {}, brand, views, readOnly, theme, alerts);
fill(document.body, top, scope, main, working);
setTheme(localStorage.theme);
addEventListener("hashchange", show);
addEventListener("storechange", show);
addEventListener("storestatus", showStatus);
addEventListener("keydown", shortcut);
refresh();
