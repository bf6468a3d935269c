// An arc diagram: procedures in a column, spawns downwards on the right and all others on the left.

const ROW = 60;
/** The room beside an arc for its count, and the width of a letter in a box. */
const [COUNT_WIDTH, LETTER_WIDTH] = [44, 7.5];

/** @type {Spawn[]} */
const spawns = ran.flatMap((parent) =>
  parent.spawns.map(({ name, tasks }) => ({ parent, child: find(parent.graph, name), tasks })),
);
const nodes = procedures.filter((node) => ran.includes(node) || spawns.some(({ child }) => child === node));

/** @param {Procedure} node */
const nodeY = (node) => ROW * (nodes.indexOf(node) + 0.5);

/**
 * @param {Spawn} spawn
 * @param {number} half of a box's width
 * @param {number} reach how far the arc bulges
 */
function spawnArc({ parent, child, tasks }, half, reach) {
  const most = Math.max(...spawns.map((spawn) => Number(spawn.tasks)));
  const [top, bottom] = [nodeY(parent), nodeY(child)];
  const side = bottom > top ? 1 : -1;
  const [from, to] = top === bottom ? [top - 11, top + 11] : [top + 8 * side, bottom - 8 * side];
  const [edge, far] = [side * half, side * (half + (4 / 3) * reach)];
  const line = {
    d: `M${edge} ${from} C${far} ${from} ${far} ${to} ${edge + 8 * side} ${to}`,
    fill: "none",
    stroke: colour(parent),
    "stroke-width": 1 + 2.5 * Math.sqrt(Number(tasks) / most),
    "marker-end": "url(#arrow)",
  };
  const place = {
    class: "count halo",
    x: side * (half + reach + 6),
    y: (from + to) / 2 + 4,
    style: `text-anchor:${side > 0 ? "start" : "end"}`,
  };
  return { path: element("path", line), count: element("text", place, compact(tasks)) };
}

/**
 * @param {Procedure} node
 * @param {number} half of its width
 */
function spawnBox(node, half) {
  const [y, fill, letters] = [nodeY(node), colour(node), Math.floor((2 * half - 12) / LETTER_WIDTH)];
  const name = node.label.length > letters ? `…${node.label.slice(1 - letters)}` : node.label;
  const children = spawns.filter(({ parent }) => parent === node);
  const made = children.map(({ child, tasks }) => `${count(tasks)} of ${child.label}`).join(", ") || "nothing";
  return element(
    "g",
    { tabindex: 0, role: "listitem" },
    element("title", {}, `${node.label}: ${count(node.tasks)} tasks, which spawned ${made}`),
    element("rect", { x: -half, y: y - 21, width: 2 * half, height: 42, rx: 8, fill, stroke: fill }),
    element("text", { y: y - 3 }, name),
    element("text", { y: y + 13, class: "count" }, `${compact(node.tasks)} tasks`),
  );
}

function drawSpawns() {
  // The boxes take at most half of the width, and the arcs flatten to fit the rest.
  const side = byId("spawns").clientWidth / 2;
  const half = Math.min(12 + (LETTER_WIDTH * Math.max(10, ...nodes.map((node) => node.label.length))) / 2, side / 2);
  /** @param {Spawn} spawn */
  const wanted = ({ parent, child }) => 30 + 0.4 * Math.abs(nodeY(child) - nodeY(parent));
  const flattening = Math.min(1, (side - half - COUNT_WIDTH) / Math.max(1, ...spawns.map(wanted)));
  const arcs = spawns.map((spawn) => spawnArc(spawn, half, Math.max(14, wanted(spawn) * flattening)));
  const arrow = element(
    "marker",
    { id: "arrow", markerUnits: "userSpaceOnUse", markerWidth: 9, markerHeight: 9, refX: 1, refY: 4.5, orient: "auto" },
    element("path", { d: "M0 0L9 4.5L0 9z", fill: "context-stroke" }),
  );
  const frame = {
    viewBox: `${-side} 0 ${2 * side} ${ROW * nodes.length}`,
    role: "list",
    "aria-label": "The procedures, and what each spawned",
  };
  const boxes = nodes.map((node) => spawnBox(node, half));
  byId("spawns").replaceChildren(
    element("svg", frame, arrow, ...arcs.map((arc) => arc.path), ...boxes, ...arcs.map((arc) => arc.count)),
  );
}
