// The text of the page, and the order of drawing.

function drawTiles() {
  const { occupancy, scheduler, graphs } = summary;
  const longest = graphs.findIndex((graph) => graph.seconds === Math.max(...graphs.map(({ seconds }) => seconds)));
  /** @type {[name: Occupancy, of: string, note: string][]} */
  const tiles = [
    ["resident", `of all possible ${data.workers}`, data.residencies[longest] ?? ""],
    [
      "busy",
      `of the resident ${data.workers}`,
      `queue work ${percent(scheduler.queue_work)}, hand-over ${percent(scheduler.hand_over)}, idle ${percent(scheduler.idle)}`,
    ],
    [
      "lanes",
      `filled in busy ${data.workers}`,
      `${(data.width * occupancy.lanes).toFixed(1)} of ${data.width} have a task`,
    ],
  ];
  /** @param {(typeof tiles)[number]} tile */
  const tile = ([name, of, note]) =>
    element(
      "div",
      { class: "tile" },
      element(
        "p",
        {},
        element("strong", {}, percent(occupancy[name])),
        element("b", {}, name),
        name === "lanes" ? " " : ", ",
        of,
      ),
      stack([[occupancy[name], theme(name)]]),
      element("p", { class: "note" }, note),
    );
  byId("tiles").replaceChildren(...tiles.map(tile));
}

function drawFindings() {
  /** @param {string} text */
  const withCode = (text) => text.split("`").map((part, index) => (index % 2 ? element("code", {}, part) : part));
  const items = summary.findings.map(({ text, advice }) =>
    element("li", {}, element("p", {}, text), element("p", { class: "note" }, ...withCode(advice))),
  );
  const verdict = ran.length ? "Nothing stands out: the time is in the procedures' own code." : "No task ran.";
  byId("findings").replaceChildren(...(items.length ? items : [element("li", { class: "fine" }, verdict)]));
}

function drawProcedures() {
  /** @type {Record<string, (procedure: Procedure) => Child>} */
  const columns = {
    procedure: (procedure) => keyed(colour(procedure), procedure.label),
    threads: ({ threads }) => count(threads),
    tasks: ({ tasks }) => count(tasks),
    batches: ({ batches }) => count(batches),
    "lanes filled": ({ lanes }) => `${(data.width * lanes).toFixed(1)} of ${data.width}`,
    "share of time": ({ share }) => percent(share),
    [`time of all ${data.workers}`]: ({ seconds }) => duration(seconds),
    "mean queue": ({ mean_depth }) => count(mean_depth),
    "peak queue": ({ peak_depth }) => count(peak_depth),
  };
  /** @type {(tag: string, cells: Child[]) => Element} */
  const row = (tag, cells) => element("tr", {}, ...cells.map((cell) => element(tag, {}, cell)));
  const rows = ran.map((procedure) =>
    row(
      "td",
      Object.values(columns).map((cell) => cell(procedure)),
    ),
  );
  byId("procedures").replaceChildren(row("th", Object.keys(columns)), ...rows);
  byId("legend").replaceChildren(...ran.map(columns.procedure));
}

async function draw() {
  for (const part of [drawTiles, drawFindings, drawProcedures, drawSpawns, drawScheduler, drawMemory]) part();
  if (hasPlots) await Promise.all([drawTimeline(), drawHistogram(), drawLoad()]);
}

const hasPlots = ran.length > 0 && runNanos > 0;
document.title = `${summary.title} · swingletree profile`;
byId("title").textContent = summary.title;
byId("heading").textContent = data.heading;
byId("load-title").textContent = `Load on each ${data.track}`;
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", draw);
const drawn = draw().then(() => hasPlots && followZooms());
