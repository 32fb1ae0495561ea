import { svg } from "../dom.js";
import { brief } from "../numbers.js";

const MARGIN = { left: 52, right: 18, top: 24, bottom: 38 };

/** `share` gives a value's place on the axis, from 0 to 1. */
export function linear(low, high, label = brief, leastStep = 0) {
  const span = high - low || 1;
  const power = 10 ** Math.floor(Math.log10(span / 5));
  const even = [1, 2, 5, 10].map((each) => each * power).find((each) => span / each <= 6);
  const step = Math.max(even, leastStep);
  const first = Math.ceil(low / step);
  const length = Math.floor((low + span) / step) - first + 1;
  const ticks = Array.from({ length }, (_, place) => (first + place) * step);
  return { share: (value) => (value - low) / span, ticks, label };
}

export function logarithmic(low, high) {
  const powers = linear(Math.floor(Math.log10(low)), Math.log10(high) + 0.1, brief, 1);
  return {
    share: (value) => powers.share(Math.log10(value)),
    ticks: powers.ticks.map((power) => 10 ** power),
    label: (value) => (value < 0.01 || value > 1e4 ? value.toExponential(0) : brief(value)),
  };
}

/** `marks` is given the function that turns two values into a point. */
export function chart({ width, height, x, y, across, up }, marks) {
  const [right, bottom] = [width - MARGIN.right, height - MARGIN.bottom];
  const left = (value) => MARGIN.left + x.share(value) * (right - MARGIN.left);
  const down = (value) => bottom - y.share(value) * (bottom - MARGIN.top);
  const text = (at, anchor, content) => svg("text", { ...at, "text-anchor": anchor }, content);
  return svg(
    "svg",
    { class: "chart", viewBox: `0 0 ${width} ${height}`, "aria-label": `${up} by ${across}` },
    y.ticks.map((tick) => [
      svg("path", { class: "grid", d: `M${MARGIN.left} ${down(tick)}H${right}` }),
      text({ x: MARGIN.left - 7, y: down(tick) + 4 }, "end", y.label(tick)),
    ]),
    x.ticks.map((tick) => text({ x: left(tick), y: bottom + 17 }, "middle", x.label(tick))),
    text({ x: (MARGIN.left + right) / 2, y: height - 3 }, "middle", across),
    text({ x: 0, y: 11 }, "start", up),
    marks((a, b) => [left(a), down(b)]),
  );
}

/** The class that gives a series its colour. The colours are those of a saved figure, in order. */
export function seriesClass(series) {
  return `series-${series % 6}`;
}

/** The area between two lines. */
export function band(lower, upper, series) {
  const points = [...lower, ...upper.toReversed()].join(" ");
  return svg("polygon", { class: `band ${seriesClass(series)}`, points });
}

export function line(points, series) {
  return svg("polyline", { class: `line ${seriesClass(series)}`, points: points.join(" ") });
}

export function point([cx, cy], series, title, href, r = 3.5) {
  const dot = svg("circle", { class: `dot ${seriesClass(series)}`, cx, cy, r });
  return svg(href ? "a" : "g", { href }, svg("title", {}, title), dot);
}
