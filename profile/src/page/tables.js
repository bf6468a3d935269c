// The figures that are text: procedures, spans and counters, the scheduler, and the kernels.

/**
 * A table, without the columns that no row has a figure for.
 * @template Row
 * @param {string} label
 * @param {Row[]} rows
 * @param {Column<Row>[]} columns
 */
function table(label, rows, columns) {
  const shown = columns.filter(([, , cell]) => rows.some((row) => cell(row) !== null));
  const header = shown.map(([name, meaning]) => element("th", { scope: "col" }, name, element("small", {}, meaning)));
  const body = rows.map((row) => element("tr", {}, ...shown.map(([, , cell]) => element("td", {}, cell(row) ?? "–"))));
  // It may scroll sideways, which the keyboard can do only to what has the focus.
  const frame = { class: "scroll", tabindex: 0, role: "region", "aria-label": label };
  return element("div", frame, element("table", {}, element("tr", {}, ...header), ...body));
}

/** @param {number | null} share */
const anyPercent = (share) => (share === null ? null : percent(share));
/** @param {Procedure} procedure */
const named = (procedure) => keyed(colour(procedure), procedure.label);
/** @param {string} text */
const ifWarps = (text) => (terms.hasWarps ? text : null);

function drawProcedures() {
  /** @type {Column<Procedure>[]} */
  const columns = [
    ["procedure", "costliest first", named],
    ["time", "of all procedures'", ({ share }) => percent(share)],
    ["time", `of all ${terms.workers}`, ({ seconds }) => duration(seconds)],
    ["tasks", "", ({ tasks }) => count(tasks)],
    ["threads", "of a task", ({ threads }) => ifWarps(count(threads))],
    ["batches", "", ({ batches }) => ifWarps(count(batches))],
    ["filled", "of its lanes", ({ filled }) => ifWarps(percent(filled))],
    ["divergence", "of filled lanes' time", ({ divergence }) => anyPercent(divergence)],
    ["scheduling", "of its time", ({ scheduling }) => anyPercent(scheduling)],
    ["mean queue", `all ${terms.workers} together`, ({ mean_depth }) => count(mean_depth)],
    ["peak queue", `all ${terms.workers} together`, ({ peak_depth }) => count(peak_depth)],
  ];
  byId("procedures").replaceChildren(table("Procedures", ran, columns));
  const legend = ran.slice(0, palette().length).map(named);
  const others = ran.length - legend.length;
  byId("legend").replaceChildren(...legend, ...(others ? [keyed(theme("other"), `${others} more`)] : []));
}

const spans = ran.flatMap((procedure) => procedure.spans.map((span) => ({ ...span, procedure })));
const counters = ran.flatMap((procedure) => procedure.counters.map((counter) => ({ ...counter, procedure })));

function drawProbes() {
  byId("spans").replaceChildren(
    table("Spans", spans, [
      ["span", "", ({ name }) => name],
      ["procedure", "", ({ procedure }) => named(procedure)],
      ["entries", "", ({ entries }) => count(entries)],
      ["time", "of the procedure's", ({ share }) => anyPercent(share)],
    ]),
  );
  byId("counters").replaceChildren(
    table("Counters", counters, [
      ["counter", "", ({ name }) => name],
      ["procedure", "", ({ procedure }) => named(procedure)],
      ["total", "", ({ total }) => count(total)],
      ["mean", "for a task", ({ total, procedure }) => (Number(total) / Number(procedure.tasks)).toFixed(2)],
    ]),
  );
}

/** @param {Required<Part>[]} parts */
const stackWithKey = (parts) => [
  stack(parts),
  element("div", { class: "legend" }, ...parts.map(([, fill, text]) => keyed(fill, text))),
];

/** @param {Record<string, string | null>} facts */
const factList = (facts) =>
  element(
    "dl",
    {},
    ...Object.entries(facts).flatMap(([name, value]) =>
      value === null ? [] : element("div", {}, element("dt", {}, name), element("dd", {}, value)),
    ),
  );

function drawScheduler() {
  const { scheduler, seconds } = summary;
  const { procedures: busy, in_procedures: scheduling } = scheduler;
  /** @type {[share: number | null, fill: string, name: string][]} */
  const times = [
    [busy - (scheduling ?? 0), "busy", scheduling === null ? "procedures" : "tasks' own code"],
    [scheduling, "warn", "scheduling in procedures"],
    [scheduler.queue_work, "resident", "queue work"],
    [scheduler.hand_over, "lanes", "hand-over"],
    [scheduler.idle, "line", "idle"],
  ];
  /** @type {Required<Part>[]} */
  const parts = times.flatMap(([share, fill, name]) =>
    share === null ? [] : [[share, theme(fill), `${name} ${percent(share)}`]],
  );
  byId("scheduler").replaceChildren(
    element("p", { class: "note" }, `Shares of all ${terms.workers}' time`),
    ...stackWithKey(parts),
    factList({
      "Ramp-up": duration(scheduler.ramp_up_seconds),
      Tail: duration(scheduler.tail_seconds),
      "Hand-overs": count(scheduler.hand_overs),
      "Their latency": duration(scheduler.hand_over_seconds),
      "Queue spills": count(scheduler.spills),
      Launches: count(scheduler.launches),
      Copied: bytes(scheduler.bytes_copied),
      "Whole run": duration(seconds.run),
    }),
  );
}

/** @param {Graph} graph */
function sharedMemory({ name, shared_memory, shared_bytes }) {
  /** @type {Record<string, string>} */
  const fills = { scratch: "lanes", "team words": "busy" };
  return stackWithKey(
    shared_memory.map(({ purpose, procedure, bytes: size }) => [
      size / shared_bytes,
      procedure === null ? theme(fills[purpose] ?? "resident") : colour(find(name, procedure)),
      `${procedure === null ? purpose : `${purpose} of ${procedure}`} ${bytes(size)}`,
    ]),
  );
}

/** @type {(graph: Graph, index: number) => Element} */
function kernel(graph, index) {
  /** @param {number | null | undefined} size */
  const anyBytes = (size) => (typeof size === "number" ? bytes(size) : null);
  const { code } = graph;
  const compiled = byCost.filter((procedure) => procedure.graph === graph.name && procedure.code);
  /** @type {Column<Procedure>[]} */
  const columns = [
    ["procedure", "", named],
    ["registers", "estimated", ({ code }) => count(present(code).registers)],
    ["stack frame", "", ({ code }) => bytes(present(code).frame_bytes)],
    ["instructions", "in the PTX", ({ code }) => count(present(code).instructions)],
  ];
  return element(
    "div",
    {},
    element("h3", {}, graph.name),
    element("p", { class: "note" }, ...withCode(`Resident: ${data.residencies[index]}.`)),
    factList({
      "Registers a thread": code && count(graph.registers),
      "Local memory a thread": anyBytes(code?.local_bytes),
      "Register spills": anyBytes(code?.spilled_bytes),
      "Machine code": anyBytes(code?.bytes),
      "Warps a block": count(graph.block_warps),
      "Shared memory a block": bytes(graph.shared_bytes),
    }),
    ...sharedMemory(graph),
    ...(compiled.length ? [table(`The code of ${graph.name}`, compiled, columns)] : []),
  );
}

function drawKernels() {
  byId("kernels").replaceChildren(...summary.graphs.map(kernel));
}
