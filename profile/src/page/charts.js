// The smaller figures.

function drawHistogram() {
  const bins = ran.flatMap((procedure) =>
    procedure.histogram.map((bin) => Math.round(Math.log2(bin.under_seconds * 1e9))),
  );
  const [least, most] = [Math.min(...bins) - 1, Math.max(...bins)];
  const ticks = Array.from({ length: most - least + 1 }, (_, index) => least + index).filter(
    (_, index, all) => index % Math.ceil(all.length / 7) === 0,
  );
  const traces = ran.map((procedure) => ({
    type: "bar",
    name: literal(procedure.label),
    marker: { color: colour(procedure) },
    textposition: "none",
    x: procedure.histogram.map((bin) => Math.log2(bin.under_seconds * 1e9) - 0.5),
    y: procedure.histogram.map((bin) => Number(bin.tasks) / Number(procedure.tasks)),
    text: procedure.histogram.map((bin) => `${count(bin.tasks)} tasks under ${duration(bin.under_seconds)}`),
    hovertemplate: "%{text}",
  }));
  return plot("histogram", traces, {
    height: 230,
    bargap: 0.12,
    xaxis: axis({
      range: [least, most],
      tickvals: ticks,
      ticktext: ticks.map((bits) => duration(2 ** bits / 1e9)),
      title: caption("time of a task's batch"),
    }),
    yaxis: axis({ tickformat: ".0%", title: caption("share of its tasks") }),
  });
}

function drawLoad() {
  const loads = summary.devices[0].tracks;
  const trace = {
    type: "bar",
    y: loads,
    marker: { color: theme("resident") },
    hovertemplate: `${data.track} %{x}: %{y:.1%} busy<extra></extra>`,
  };
  return plot("load", [trace], {
    height: 200,
    xaxis: axis({ title: caption(data.track), dtick: Math.max(1, 2 ** Math.ceil(Math.log2(loads.length / 10))) }),
    yaxis: axis({ range: [0, 1.02], tickformat: ".0%", dtick: 0.25, title: caption("busy") }),
  });
}

// An arc diagram: procedures in a column, spawns downwards on the right and all others on the left.
function drawSpawns() {
  const spawns = ran.flatMap((parent) =>
    parent.spawns.map(({ name, tasks }) => ({ parent, child: find(parent.graph, name), tasks })),
  );
  const nodes = procedures.filter(
    (procedure) => ran.includes(procedure) || spawns.some(({ child }) => child === procedure),
  );
  const half = 24 + 4 * Math.max(10, ...nodes.map((node) => node.label.length));
  /** @param {Procedure} node */
  const y = (node) => 36 + 72 * nodes.indexOf(node);
  /** @param {Spawn} spawn */
  const reach = ({ parent, child }) => 30 + 0.5 * Math.abs(y(child) - y(parent));
  const most = Math.max(1, ...spawns.map(({ tasks }) => Number(tasks)));
  const arcs = spawns.map((spawn) => {
    const [top, bottom] = [y(spawn.parent), y(spawn.child)];
    const side = bottom > top ? 1 : -1;
    const [from, to] = top === bottom ? [top - 11, top + 11] : [top + 8 * side, bottom - 8 * side];
    const [edge, far] = [side * half, side * (half + (4 / 3) * reach(spawn))];
    const line = {
      fill: "none",
      stroke: colour(spawn.parent),
      "stroke-width": 1 + 2.5 * Math.sqrt(Number(spawn.tasks) / most),
      "marker-end": "url(#arrow)",
    };
    const place = {
      class: "count",
      x: side * (half + reach(spawn) + 6),
      y: (from + to) / 2 + 4,
      style: `text-anchor:${side > 0 ? "start" : "end"}`,
    };
    return [
      element("path", { d: `M${edge} ${from} C${far} ${from} ${far} ${to} ${edge + 8 * side} ${to}`, ...line }),
      element("text", place, compact(spawn.tasks)),
    ];
  });
  const boxes = nodes.flatMap((node) => [
    element("rect", {
      x: -half,
      y: y(node) - 22,
      width: 2 * half,
      height: 44,
      rx: 8,
      fill: colour(node),
      "fill-opacity": 0.12,
      stroke: colour(node),
    }),
    element("text", { y: y(node) - 3 }, node.label),
    element("text", { y: y(node) + 13, class: "count", style: "stroke:none" }, `${compact(node.tasks)} tasks`),
  ]);
  const head = element("path", { d: "M0 0L9 4.5L0 9z", fill: "context-stroke" });
  const arrow = element(
    "marker",
    { id: "arrow", markerUnits: "userSpaceOnUse", markerWidth: 9, markerHeight: 9, refX: 1, refY: 4.5, orient: "auto" },
    head,
  );
  const [side, height] = [half + Math.max(0, ...spawns.map(reach)) + 56, 72 * nodes.length];
  const frame = {
    width: 2 * side,
    height,
    viewBox: `${-side} 0 ${2 * side} ${height}`,
    role: "img",
    "aria-label": "The procedure graph",
  };
  byId("spawns").replaceChildren(
    element("svg", frame, arrow, ...arcs.map(([path]) => path), ...boxes, ...arcs.map(([, text]) => text)),
  );
}

/** @param {Required<Part>[]} parts */
const stackWithKey = (parts) => [
  stack(parts),
  element("div", { class: "legend" }, ...parts.map(([, fill, text]) => keyed(fill, text))),
];

function drawScheduler() {
  const { scheduler, seconds } = summary;
  /** @type {[Activity, fill: string][]} */
  const times = [
    ["procedures", "busy"],
    ["queue_work", "resident"],
    ["hand_over", "lanes"],
    ["idle", "line"],
  ];
  /** @type {Partial<Record<Activity, string>>} */
  const names = { queue_work: "queue work", hand_over: "hand-over" };
  const facts = {
    "Ramp-up": duration(scheduler.ramp_up_seconds),
    Tail: duration(scheduler.tail_seconds),
    "Hand-overs": count(scheduler.hand_overs),
    "Their latency": duration(scheduler.hand_over_seconds),
    Spills: count(scheduler.spills),
    Launches: count(scheduler.launches),
    Copied: bytes(scheduler.bytes_copied),
    "Run, on the host": duration(seconds.run),
  };
  byId("scheduler").replaceChildren(
    ...stackWithKey(
      times.map(([key, fill]) => [scheduler[key], theme(fill), `${names[key] ?? key} ${percent(scheduler[key])}`]),
    ),
    element(
      "dl",
      {},
      ...Object.entries(facts).map(([name, value]) =>
        element("div", {}, element("dt", {}, name), element("dd", {}, value)),
      ),
    ),
  );
}

function drawMemory() {
  /** @type {Record<string, string>} */
  const fills = { scratch: "lanes", "team words": "busy" };
  /** @type {(graph: Graph, index: number) => Element} */
  const layout = (graph, index) => {
    /** @type {Required<Part>[]} */
    const parts = graph.shared_memory.map(({ purpose, procedure, bytes: size }) => [
      size / graph.shared_bytes,
      procedure === null ? theme(fills[purpose] ?? "resident") : colour(find(graph.name, procedure)),
      `${procedure === null ? purpose : `${purpose} of ${procedure}`} ${bytes(size)}`,
    ]);
    const facts = `: ${bytes(graph.shared_bytes)} for ${graph.block_warps} ${graph.block_warps === 1 ? data.workers.slice(0, -1) : data.workers}. Resident: ${data.residencies[index]}.`;
    return element(
      "div",
      {},
      element("p", {}, graph.name, element("span", { class: "note" }, facts)),
      ...stackWithKey(parts),
    );
  };
  byId("memory").replaceChildren(...summary.graphs.map(layout));
}
