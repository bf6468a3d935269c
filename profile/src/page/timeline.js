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
    hovertemplate: `${terms.track} %{y}: %{text}<extra></extra>`,
  };
}

/** The times of the ramp-ups and the tails. */
const edges = data.launchEnds.flatMap((end, index) => [
  { name: "Ramp-up", start: data.launchEnds[index - 1] ?? 0, end: data.steady[index].start },
  { name: "Tail", start: data.steady[index].end, end },
]);

/** A band over each ramp-up and tail that is wide enough to see, and a line at the end of each launch. */
function marks() {
  /** @param {{ start: number, end: number }} time */
  const shown = ({ start, end }) => (Math.min(end, view[1]) - Math.max(start, view[0])) / (view[1] - view[0]);
  const across = { yref: "paper", y0: 0, y1: 1 };
  const bands = edges.filter((edge) => shown(edge) > 1 / STEPS);
  const launchEnds = data.launchEnds.filter((end) => end > view[0] && end < view[1]);
  const [rampUps, tails] = ["Ramp-up", "Tail"].map((name) => bands.filter((band) => band.name === name));
  const outermost = [...rampUps.slice(0, 1), ...tails.slice(-1)];
  return {
    shapes: [
      ...bands.map(({ start, end }) => ({
        ...across,
        type: "rect",
        x0: start / axisNanos,
        x1: end / axisNanos,
        fillcolor: theme("warn"),
        opacity: 0.14,
        line: { width: 0 },
      })),
      ...(launchEnds.length <= 32 ? launchEnds : []).map((end) => ({
        ...across,
        type: "line",
        x0: end / axisNanos,
        x1: end / axisNanos,
        line: { color: theme("soft"), width: 1, dash: "dot" },
      })),
    ],
    // A ramp-up's label starts with it, and a tail's ends with it, unless it would leave the plot.
    annotations: outermost.map(({ name, start, end }) => {
      const [from, to] = [Math.max(start, view[0]), Math.min(end, view[1])];
      const runsRight = name === "Tail" ? to < 0.8 * view[0] + 0.2 * view[1] : from < 0.2 * view[0] + 0.8 * view[1];
      return {
        text: `${name.toLowerCase()} ${duration((end - start) / 1e9)}`,
        x: (runsRight ? from : to) / axisNanos,
        xanchor: runsRight ? "left" : "right",
        y: 1,
        yref: "paper",
        yanchor: "bottom",
        showarrow: false,
        font: { color: theme("warn") },
      };
    }),
  };
}

/**
 * The middle of a step of the view, in nanoseconds.
 * @param {number} step
 */
const timeOf = (step) => view[0] + ((step + 0.5) * (view[1] - view[0])) / STEPS;

/**
 * The curves below the map, for some steps of the view.
 * @param {Weights[]} steps
 */
function curves(steps) {
  /** @param {number[]} series */
  const mean = (series) => steps.map((weights) => sum(weights.map(([column, weight]) => weight * series[column])));
  const [capacity, resident, busy, working] = [data.capacity, data.resident, data.busy, data.working].map(mean);
  /** @type {(name: string, part: number[], whole: number[]) => Curve} */
  const share = (name, part, whole) => ({
    name,
    fill: theme(name),
    values: part.map((value, index) => (whole[index] > 0 ? value / whole[index] : null)),
  });
  const shares = [share("resident", resident, capacity), share("busy", busy, resident), share("lanes", working, busy)];
  /** @type {Curve[]} */
  const queues = ran.slice(0, palette().length).map((procedure) => ({
    name: procedure.label,
    fill: colour(procedure),
    values: mean(data.depths[procedure.index]),
  }));
  return { shares: shares.filter(({ name }) => terms.hasWarps || name === "busy"), queues };
}

/** @param {Weights[]} steps */
function explainTimeline(steps) {
  const widths = steps.flat().map(([column]) => data.ends[column] - (data.ends[column - 1] ?? 0));
  byId("resolution").textContent =
    `Colour is the main procedure, and its strength the busy share. Drag to zoom. ` +
    `The record coarsens as the run goes on: here its steps last up to ${duration(Math.max(...widths) / 1e9)}.` +
    (data.launchEnds.length > 1 ? " Launches are laid end to end." : "");
}

function drawTimeline() {
  const steps = overlaps();
  const x = steps.map((_, step) => timeOf(step) / axisNanos);
  /** @type {(yaxis: string, format: string) => (curve: Curve) => object} */
  const line =
    (yaxis, format) =>
    ({ name, fill, values }) => ({
      x,
      y: values,
      yaxis,
      name: literal(name),
      mode: "lines",
      line: { color: fill, width: 1.6 },
      hovertemplate: `%{y:${format}}`,
      showlegend: yaxis === "y2" && terms.hasWarps,
    });
  const { shares, queues } = curves(steps);
  const traces = [mapTrace(x, steps), ...shares.map(line("y2", ".1%")), ...queues.map(line("y3", ",.0f"))];
  const height = Math.min(300, 60 + 20 * data.map.length) + 300;
  byId("timeline").style.height = `${height + 68}px`;
  explainTimeline(steps);
  return plot("timeline", traces, {
    ...marks(),
    height: height + 68,
    margin: { l: 48, r: 8, t: 22, b: 40 },
    hovermode: "x",
    showlegend: true,
    legend: { orientation: "h", x: 1, xanchor: "right", y: 266 / height, yanchor: "bottom", bgcolor: "rgba(0,0,0,0)" },
    xaxis: axis({
      anchor: "y3",
      fixedrange: false,
      range: view.map((nanos) => nanos / axisNanos),
      nticks: isNarrow() ? 4 : 0,
      ticksuffix: ` ${axisUnit}`,
      exponentformat: "none",
      title: caption(summary.virtual_time ? "virtual time" : ""),
    }),
    yaxis: axis({
      domain: [300 / height, 1],
      range: [data.map.length - 0.5, -0.5],
      showgrid: false,
      title: caption(terms.track),
      dtick: tickStep(data.map.length),
    }),
    yaxis2: axis({
      domain: [136 / height, 266 / height],
      range: [-0.02, 1.04],
      tickformat: ".0%",
      dtick: 0.25,
      title: caption(terms.hasWarps ? "occupancy" : "busy threads"),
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

  /** @type {(name: string, start: number, end: number) => void} */
  const addButton = (name, start, end) => {
    byId("views").appendChild(element("button", { type: "button" }, name)).onclick = () => zoom(start, end);
  };
  // Each shows the longest of its kind, and a twentieth of that on either side.
  for (const name of ["Ramp-up", "Tail"]) {
    const { start, end } = edges
      .filter((edge) => edge.name === name)
      .sort((a, b) => b.end - b.start - (a.end - a.start))[0];
    const margin = (end - start) / 20;
    if (end > start) addButton(name, Math.max(start - margin, 0), Math.min(end + margin, runNanos));
  }
  addButton("Whole run", 0, runNanos);
}

/** @param {number} step */
function describeStep(step) {
  const [time, { shares, queues }] = [timeOf(step), curves([overlaps()[step]])];
  const edge = edges.find(({ start, end }) => start <= time && time < end);
  const levels = shares.map(({ name, values }) => `${name} ${percent(values[0] ?? 0)}`).join(", ");
  const depths = queues.map(({ name, values }) => `${count(values[0] ?? 0)} of ${name}`).join(", ");
  const digits = Math.max(0, Math.ceil(Math.log10((axisNanos * STEPS) / (view[1] - view[0]))));
  const place = edge ? `, in the ${edge.name.toLowerCase()}` : "";
  return `At ${(time / axisNanos).toFixed(digits)} ${axisUnit}${place}: ${levels}. Queued: ${depths}.`;
}

function followTimelineKeys() {
  /** @type {(factor: number) => (step: number) => Promise<number>} */
  const zoomBy = (factor) => async (step) => {
    const [time, half] = [timeOf(step), (factor * (view[1] - view[0])) / 2];
    await zoom(time - half, time + half);
    return Math.min(Math.floor((STEPS * (time - view[0])) / (view[1] - view[0])), STEPS - 1);
  };
  followKeys("timeline", {
    label: "Timeline",
    length: STEPS,
    describe: describeStep,
    hover: (step) => Plotly.Fx.hover("timeline", { xval: timeOf(step) / axisNanos }, "xy2"),
    keys: { "+": zoomBy(0.5), "=": zoomBy(0.5), "-": zoomBy(2), Escape: zoomBy(Number.MAX_SAFE_INTEGER) },
    help: " Plus and minus zoom at the cursor, and Escape shows the whole run.",
  });
}
