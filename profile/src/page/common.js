"use strict";

const data = JSON.parse(document.getElementById("data").textContent);
const summary = data.summary;

const byId = (id) => document.getElementById(id);
const theme = (name) => getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();
const sum = (values) => values.reduce((total, value) => total + value, 0);
const ratio = (part, whole) => (whole > 0 ? part / whole : 0);

// The procedures that ran, and the colours of all: the costliest get the first.
const procedures = summary.procedures.map((procedure, index) => ({ ...procedure, index, label: data.labels[index] }));
const ran = procedures.filter((procedure) => procedure.tasks !== "0");
const byCost = [...procedures].sort((a, b) => b.seconds - a.seconds);
const find = (graph, name) => procedures.find((procedure) => procedure.graph === graph && procedure.name === name);

function colour(procedure) {
  const palette = theme("palette").split(/\s+/);
  return palette[byCost.indexOf(procedure) % palette.length];
}

// Strings among the children become text, never markup.
function element(tag, attributes, ...children) {
  const isDrawing = ["svg", "path", "rect", "text", "marker"].includes(tag);
  const node = isDrawing ? document.createElementNS("http://www.w3.org/2000/svg", tag) : document.createElement(tag);
  Object.entries(attributes).forEach(([name, value]) => node.setAttribute(name, value));
  node.append(...children);
  return node;
}

// Plotly reads tags in its labels.
const literal = (text) => text.replace(/[&<>%]/g, (letter) => `&#${letter.charCodeAt(0)};`);

const percent = (share) => `${(100 * share).toFixed(1)}%`;
const count = (value) => (typeof value === "string" ? BigInt(value) : Math.round(value)).toLocaleString("en");
const compact = (value) => Number(value).toLocaleString("en", { notation: "compact", maximumSignificantDigits: 3 });

const TIME_UNITS = [[1, "s"], [1e-3, "ms"], [1e-6, "µs"], [1e-9, "ns"]];
const timeUnit = (seconds) => TIME_UNITS.find(([scale]) => seconds >= scale) ?? TIME_UNITS.at(-1);

function duration(seconds) {
  const [scale, unit] = timeUnit(seconds);
  return `${Number((seconds / scale).toPrecision(3))} ${unit}`;
}

function bytes(value) {
  const power = Math.min(4, Math.floor(Math.log2(Math.max(Number(value), 1)) / 10));
  return `${Number((Number(value) / 1024 ** power).toFixed(1))} ${["B", "KiB", "MiB", "GiB", "TiB"][power]}`;
}

const keyed = (fill, text) => element("span", {}, element("span", { class: "swatch", style: `background:${fill}` }), text);

// Parts are [share, colour].
const stack = (parts) =>
  element("div", { class: "stack" }, ...parts.map(([share, fill]) => element("span", { style: `width:${100 * share}%;background:${fill}` })));

const axis = (more) => ({ gridcolor: theme("line"), linecolor: theme("line"), zeroline: false, automargin: true, fixedrange: true, ...more });
const caption = (text) => ({ text, font: { size: 12 }, standoff: 10 });

function plot(id, traces, layout) {
  const common = {
    paper_bgcolor: theme("card"),
    plot_bgcolor: theme("card"),
    font: { family: getComputedStyle(document.body).fontFamily, size: 12, color: theme("soft") },
    hoverlabel: { bgcolor: theme("card"), bordercolor: theme("line"), font: { color: theme("ink") }, namelength: -1 },
    margin: { l: 56, r: 8, t: 8, b: 40 },
    showlegend: false,
  };
  return Plotly.react(id, traces, { ...common, ...layout }, { displayModeBar: false, responsive: true, showTips: false, doubleClick: false });
}
