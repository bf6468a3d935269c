// The map, the occupancies and the queues, on one axis. Each zoom samples the columns anew.

const STEPS = 480;
const runNanos = data.ends.at(-1) ?? 0;
const [axisSeconds, axisUnit] = timeUnit(runNanos / 1e9);
const axisNanos = axisSeconds * 1e9;
let view = [0, runNanos];

// For each step of the view, the columns that it overlaps and their weights.
function overlaps() {
  const step = (view[1] - view[0]) / STEPS;
  let first = 0;
  return Array.from({ length: STEPS }, (_, index) => {
    const [start, end] = [view[0] + index * step, view[0] + (index + 1) * step];
    /** @type {Weights} */
    const weights = [];
    while (data.ends[first] <= start) first++;
    for (let column = first; column < data.ends.length && (data.ends[column - 1] ?? 0) < end; column++) {
      weights.push([column, (Math.min(data.ends[column], end) - Math.max(data.ends[column - 1] ?? 0, start)) / step]);
    }
    return weights;
  });
}

/**
 * @param {number[]} cells
 * @param {Weights} weights
 * @returns {MapCell}
 */
function mapCell(cells, weights) {
  const shares = procedures.map(() => 0);
  for (const [column, weight] of weights) {
    shares[Math.floor(cells[column] / 101)] += (weight * (cells[column] % 101)) / 100;
  }
  return { main: shares.indexOf(Math.max(...shares)), busy: Math.min(sum(shares), 1) };
}

/**
 * Each procedure has a band of the colour scale, from idle to its full colour.
 * @param {number[]} x
 * @param {Weights[]} steps
 */
function mapTrace(x, steps) {
  const cells = data.map.map((track) => steps.map((weights) => mapCell(track, weights)));
  /** @type {(procedure: Procedure, index: number) => [number, string][]} */
  const band = (procedure, index) => [
    [index / procedures.length, theme("empty")],
    [(index + 1) / procedures.length, colour(procedure)],
  ];
  const names = procedures.map((procedure) => literal(procedure.label));
  // Even one busy warp shows.
  /** @param {MapCell} cell */
  const shade = ({ main, busy }) => (busy > 0 ? main + 0.2 + 0.79 * busy : 0);
  /** @param {MapCell} cell */
  const describe = ({ main, busy }) => (busy > 0 ? `${Math.round(100 * busy)}% busy, most in ${names[main]}` : "idle");
  return {
    type: "heatmap",
    x,
    yaxis: "y",
    showscale: false,
    zmin: 0,
    zmax: procedures.length,
    colorscale: procedures.flatMap(band),
    z: cells.map((row) => row.map(shade)),
    text: cells.map((row) => row.map(describe)),
    ygap: data.map.length <= 16 ? 2 : 0,
    hovertemplate: `${data.track} %{y}: %{text}<extra></extra>`,
  };
}

function drawTimeline() {
  const steps = overlaps();
  const x = steps.map((_, index) => (view[0] + ((index + 0.5) * (view[1] - view[0])) / STEPS) / axisNanos);
  /** @param {number[]} series */
  const mean = (series) => steps.map((weights) => sum(weights.map(([column, weight]) => weight * series[column])));
  const [capacity, resident, busy, filled] = [data.capacity, data.resident, data.busy, data.filled].map(mean);
  /** @type {(name: string, color: string, y: (number | null)[], yaxis: string, format: string) => object} */
  const line = (name, color, y, yaxis, format) => ({
    x,
    y,
    yaxis,
    name,
    mode: "lines",
    line: { color, width: 1.6 },
    hovertemplate: `%{y:${format}}`,
    showlegend: yaxis === "y2",
  });
  /** @type {(name: Occupancy, part: number[], whole: number[]) => object} */
  const occupancy = (name, part, whole) =>
    line(
      name,
      theme(name),
      part.map((value, index) => (whole[index] > 0 ? value / whole[index] : null)),
      "y2",
      ".1%",
    );
  const traces = [
    mapTrace(x, steps),
    occupancy("resident", resident, capacity),
    occupancy("busy", busy, resident),
    occupancy("lanes", filled, busy),
    ...ran.map((procedure) =>
      line(literal(procedure.label), colour(procedure), mean(data.depths[procedure.index]), "y3", ",.0f"),
    ),
  ];
  /** @param {number} end */
  const launchEnd = (end) => ({
    type: "line",
    yref: "paper",
    x0: end / axisNanos,
    x1: end / axisNanos,
    y0: 0,
    y1: 1,
    line: { color: theme("soft"), width: 1, dash: "dot" },
  });
  const launchEnds = data.launchEnds.filter((end) => end > view[0] && end < view[1]);
  const mapHeight = Math.min(300, 60 + 20 * data.map.length);
  const height = mapHeight + 300;
  byId("timeline").style.height = `${height + 56}px`;
  const finest = data.ends.findIndex((end) => end > view[0]);
  const widths = data.ends
    .map((end, column) => end - (data.ends[column - 1] ?? 0))
    .slice(finest, present(steps.flat().at(-1))[0] + 1);
  byId("resolution").textContent =
    `Colour is the main procedure, and its strength the busy share. Drag to zoom. ` +
    `The record coarsens as the run goes on: here its steps last up to ${duration(Math.max(...widths) / 1e9)}. Counts are exact.` +
    (data.launchEnds.length > 1 ? " Launches are laid end to end." : "");
  return plot("timeline", traces, {
    height: height + 56,
    hovermode: "x",
    showlegend: true,
    legend: { orientation: "h", x: 1, xanchor: "right", y: 262 / height, yanchor: "bottom", bgcolor: "rgba(0,0,0,0)" },
    shapes: launchEnds.length <= 32 ? launchEnds.map(launchEnd) : [],
    xaxis: axis({
      anchor: "y3",
      fixedrange: false,
      range: view.map((nanos) => nanos / axisNanos),
      ticksuffix: ` ${axisUnit}`,
      exponentformat: "none",
      title: caption(summary.virtual_time ? "virtual time" : ""),
    }),
    yaxis: axis({
      domain: [300 / height, 1],
      range: [data.map.length - 0.5, -0.5],
      showgrid: false,
      title: caption(data.track),
      dtick: Math.max(1, 2 ** Math.ceil(Math.log2(data.map.length / 10))),
    }),
    yaxis2: axis({
      domain: [136 / height, 266 / height],
      range: [-0.02, 1.04],
      tickformat: ".0%",
      dtick: 0.25,
      title: caption("occupancy"),
    }),
    yaxis3: axis({ domain: [0, 112 / height], rangemode: "tozero", title: caption("queued tasks") }),
  });
}

/**
 * @param {number} start
 * @param {number} end
 */
function zoom(start, end) {
  const span = Math.min(Math.max(end - start, 1000), runNanos);
  const from = Math.min(Math.max(start, 0), runNanos - span);
  view = [from, from + span];
  return drawTimeline();
}

function followZooms() {
  const timeline = /** @type {Plot} */ (byId("timeline"));
  timeline.on("plotly_relayout", (change) => {
    if (!("xaxis.range[0]" in change || "xaxis.range[1]" in change)) return;
    const [start, end] = timeline.layout.xaxis.range;
    zoom(start * axisNanos, end * axisNanos);
  });
  timeline.on("plotly_doubleclick", () => zoom(0, runNanos));
  const { ramp_up_seconds: rampUp, tail_seconds: tail, launches } = summary.scheduler;
  const ends = { "Ramp-up": [0, 2e9 * rampUp], Tail: [runNanos - Math.max(2e9 * tail, runNanos / 20), runNanos] };
  for (const [name, [start, end]] of Object.entries({
    ...(launches === "1" ? ends : {}),
    "Whole run": [0, runNanos],
  })) {
    byId("views").appendChild(element("button", { type: "button" }, name)).onclick = () => zoom(start, end);
  }
}
