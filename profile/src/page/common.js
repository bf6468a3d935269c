"use strict";

/**
 * A value that the page or its data must have.
 * @template T
 * @param {T | null | undefined} value
 */
function present(value) {
  if (value === null || value === undefined) throw new Error("the profile is incomplete");
  return value;
}

/** @param {string} id */
const byId = (id) => present(document.getElementById(id));

/** @type {Data} */
const data = JSON.parse(byId("data").textContent);
const { summary, terms } = data;

/** @param {string} name */
const theme = (name) => getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();
/** @param {number[]} values */
const sum = (values) => values.reduce((total, value) => total + value, 0);

const isNarrow = () => innerWidth < 640;

const procedures = summary.procedures.map((procedure, index) => ({ ...procedure, index, label: data.labels[index] }));
const byCost = [...procedures].sort((a, b) => b.seconds - a.seconds);
const ran = byCost.filter((procedure) => procedure.tasks !== "0");
/** @type {(graph: string, name: string) => Procedure} */
const find = (graph, name) =>
  present(procedures.find((procedure) => procedure.graph === graph && procedure.name === name));

const palette = () => theme("palette").split(/\s+/);
/**
 * The costliest procedures have a colour of their own, and the others share one.
 * @param {Procedure} procedure
 */
const colour = (procedure) => palette()[byCost.indexOf(procedure)] ?? theme("other");

/**
 * Strings among the children become text, never markup.
 * @param {string} tag
 * @param {Record<string, string | number>} attributes
 * @param {Child[]} children
 */
function element(tag, attributes, ...children) {
  const isDrawing = ["svg", "g", "title", "path", "rect", "text", "marker"].includes(tag);
  const node = isDrawing ? document.createElementNS("http://www.w3.org/2000/svg", tag) : document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, String(value));
  node.append(...children);
  return node;
}

/**
 * Plotly reads tags in its labels.
 * @param {string} text
 */
const literal = (text) => text.replace(/[&<>%]/g, (letter) => `&#${letter.charCodeAt(0)};`);

/** @param {number} share */
const percent = (share) => `${(100 * share).toFixed(1)}%`;
/** @param {Count | number} value */
const count = (value) => (typeof value === "string" ? BigInt(value) : Math.round(value)).toLocaleString("en");
/** @param {Count} value */
const compact = (value) => Number(value).toLocaleString("en", { notation: "compact", maximumSignificantDigits: 3 });

/** @type {[seconds: number, name: string][]} */
const TIME_UNITS = [
  [1, "s"],
  [1e-3, "ms"],
  [1e-6, "µs"],
  [1e-9, "ns"],
];
/** @param {number} seconds */
const timeUnit = (seconds) => TIME_UNITS.find(([scale]) => seconds >= scale) ?? present(TIME_UNITS.at(-1));

/** @param {number} seconds */
function duration(seconds) {
  const [scale, unit] = timeUnit(seconds);
  return `${Number((seconds / scale).toPrecision(3))} ${unit}`;
}

/** @param {Count | number} value */
function bytes(value) {
  const power = Math.min(4, Math.floor(Math.log2(Math.max(Number(value), 1)) / 10));
  return `${Number((Number(value) / 1024 ** power).toFixed(1))} ${["B", "KiB", "MiB", "GiB", "TiB"][power]}`;
}

/**
 * Text in which `backticks` mark code.
 * @param {string} text
 */
const withCode = (text) => text.split("`").map((part, index) => (index % 2 ? element("code", {}, part) : part));

/** @type {(fill: string, text: string) => Element} */
const keyed = (fill, text) =>
  element("span", {}, element("span", { class: "swatch", style: `background:${fill}` }), text);

/** @param {Part[]} parts */
const stack = (parts) =>
  element(
    "div",
    { class: "stack" },
    ...parts.map(([share, fill]) => element("span", { style: `width:${100 * share}%;background:${fill}` })),
  );

/** @param {object} more */
const axis = (more) => ({
  gridcolor: theme("line"),
  linecolor: theme("line"),
  zeroline: false,
  automargin: true,
  fixedrange: true,
  ...more,
});
/**
 * The step that gives an axis of so many tracks at most ten ticks.
 * @param {number} tracks
 */
const tickStep = (tracks) => Math.max(1, 2 ** Math.ceil(Math.log2(tracks / 10)));
/** @param {string} text */
const caption = (text) => ({ text, font: { size: 12 }, standoff: 10 });

/**
 * @param {string} id
 * @param {object[]} traces
 * @param {object} layout
 */
function plot(id, traces, layout) {
  const common = {
    paper_bgcolor: theme("card"),
    plot_bgcolor: theme("card"),
    font: { family: getComputedStyle(document.body).fontFamily, size: 12, color: theme("soft") },
    hoverlabel: { bgcolor: theme("card"), bordercolor: theme("line"), font: { color: theme("ink") }, namelength: -1 },
    margin: { l: 48, r: 8, t: 8, b: 40 },
    showlegend: false,
  };
  return Plotly.react(
    id,
    traces,
    { ...common, ...layout },
    { displayModeBar: false, responsive: true, showTips: false, doubleClick: false },
  );
}
