import { changed, current, go, link } from "../address.js";
import { firstDocuments, SLICES, strips } from "../charts/dispersion.js";
import { compared } from "../conditions.js";
import { hold } from "../controls.js";
import { fill, h, written } from "../dom.js";
import { numeric } from "../numbers.js";
import { bringIntoView, Panel } from "../panel.js";
import { arePlainWords, patternOf } from "../patterns.js";
import { corpusNamed, fieldsOf } from "../store.js";
import * as collocates from "./collocates.js";
import * as concordance from "./concordance.js";
import * as forms from "./forms.js";
import * as syntax from "./syntax.js";
import * as trend from "./trend.js";

export const title = "Search";
export const defaults = {
  left: "5",
  right: "5",
  least: "2",
  measure: "log_likelihood",
  // How long each list is at first.
  forms: "8",
  strips: "12",
  collocates: "15",
};

const box = h("input.text", {
  type: "search",
  dir: "auto",
  spellcheck: "false",
  placeholder: "A word, a phrase or a pattern",
  "aria-label": "Pattern",
  "data-param": "q",
  "data-first": true,
});
const form = h("form.search", { onsubmit: search }, box, h("button.primary", {}, "Search"));

const dispersion = new Panel("In each document");
const sidePanels = [forms.panel, trend.panel, dispersion, collocates.panel];
const cautions = h("div");
const side = h(
  "div.stack",
  {},
  cautions,
  sidePanels.map((panel) => panel.element),
);
const results = h("div.split");
let linesShown = null;

export const element = h("div.stack", {}, h("div", {}, form, syntax.element), results);

function search(event) {
  event.preventDefault();
  const q = box.value.trim();
  const ofLastPattern = { exact: null, near: null, form: null, slot: null, layer: null };
  go(changed(q === current().params.q ? {} : { q, ...ofLastPattern }));
}

function loadDispersion({ q, exact, strips: limit }, scope, pattern) {
  const linesIn = (name) => link("search", { q, exact, where: compared("document", "=", name) });
  const placeOf = ({ document, sentence }) => link("document", { document, sentence });
  const body = { ...scope, pattern, slices: SLICES, limit: numeric(limit) };
  dispersion.load("dispersion", body, (answer) => strips(answer, linesIn, placeOf), {
    empty: "No hits.",
    more: { param: "strips", within: firstDocuments },
    saved: { limit: 0 },
  });
}

/** Say where the side panels count other hits than the concordance shows. */
function showCautions(params) {
  const isFolded = corpusNamed(params.corpus)?.lowercase;
  const notices = [];
  if (isFolded && params.case) notices.push("The panels below count every case.");
  if (!isFolded && params.anycase) notices.push("The panels below count only the case typed.");
  if (params.form) notices.push("The panels below count every form of the pattern.");
  if (params.layer && /(^|[ (|!])\p{L}/u.test(params.q)) {
    notices.push("In Forms and its lines, a plain word is read as a lemma or tag if there is one.");
  }
  fill(
    cautions,
    notices.map((notice) => h("p.notice", {}, notice)),
  );
}

/** A link far down the page may ask for other lines, which open at the top. */
function showNewLines({ q, where, near, form, page }) {
  const lines = JSON.stringify([q, where, near, form, page]);
  if (lines !== linesShown) bringIntoView(concordance.panel.element);
  linesShown = lines;
}

export async function update(params) {
  const scope = { corpus: params.corpus, where: params.where };
  const address = location.hash;
  if (!params.q) {
    hold(results, concordance.panel.element);
    return concordance.panel.say("Type a pattern to see its uses in ", written(scope.corpus), ".");
  }
  hold(results, concordance.panel.element, side);
  const pattern = params.exact ? patternOf(params.q, scope.corpus) : params.q;
  const hasOneForm = params.exact || arePlainWords(pattern, scope.corpus);
  forms.panel.element.hidden = hasOneForm && !params.form && !params.layer && !params.slot;
  const known = fieldsOf(scope.corpus);
  const asked = JSON.stringify([scope, pattern]);
  if (side.dataset.asked !== asked)
    for (const panel of sidePanels) panel.say("Waiting for the lines…");
  side.dataset.asked = asked;
  showCautions(params);
  showNewLines(params);
  // The lines come first, and have the machine to themselves.
  const error = await concordance.load(params, scope, pattern);
  const fieldsKnown = await known;
  if (location.hash !== address) return;
  // A side panel's control may be the cause of the error, and must then stay to be put right.
  if (error && !params.near && !params.form) return hold(results, concordance.panel.element);
  if (!forms.panel.element.hidden) forms.load(params, scope, pattern);
  trend.load(params, scope, pattern, fieldsKnown);
  loadDispersion(params, scope, pattern);
  collocates.load(params, scope, pattern);
}
