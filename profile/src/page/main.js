// The head of the page, and the order of drawing.

function drawTiles() {
  const { occupancy, scheduler, graphs } = summary;
  const longest = graphs.findIndex((graph) => graph.seconds === Math.max(...graphs.map(({ seconds }) => seconds)));
  /** @type {[name: string, share: number | null, fill: string, whole: string, note: string][]} */
  const tiles = [
    [
      "resident",
      terms.hasWarps ? occupancy.resident : null,
      "resident",
      "the warps that the GPU can hold",
      data.residencies[longest],
    ],
    [
      "busy",
      occupancy.busy,
      "busy",
      `the ${terms.workers}' time`,
      `queue work ${percent(scheduler.queue_work)}, hand-over ${percent(scheduler.hand_over)}, idle ${percent(scheduler.idle)}`,
    ],
    [
      "lanes at work",
      terms.hasWarps ? occupancy.lanes : null,
      "lanes",
      "the busy warps' lanes",
      `${percent(1 - occupancy.filled)} have no task, ${percent(occupancy.filled - occupancy.lanes)} wait for a longer one`,
    ],
    ["own code", data.ownCode, "busy", `the time that ${terms.workers} are not idle`, "the rest is scheduling"],
  ];
  /** @param {(typeof tiles)[number]} tile */
  const tile = ([name, share, fill, whole, note]) =>
    share === null
      ? []
      : element(
          "div",
          { class: "tile" },
          element("p", {}, element("strong", {}, percent(share)), element("b", {}, name)),
          element("p", {}, `of ${whole}`),
          stack([[share, theme(fill)]]),
          element("p", { class: "note" }, ...withCode(note)),
        );
  byId("tiles").replaceChildren(...tiles.flatMap(tile));
}

function drawFindings() {
  const items = summary.findings.map(({ text, advice }) =>
    element("li", {}, element("p", {}, ...withCode(text)), element("p", { class: "note" }, ...withCode(advice))),
  );
  byId("findings").replaceChildren(...(items.length ? items : [element("li", { class: "fine" }, data.verdict)]));
}

/** What the sections of the page may need. */
const has = {
  tasks: ran.length > 0 && runNanos > 0,
  warps: terms.hasWarps && summary.graphs.length > 0,
  spans: spans.length > 0,
  counters: counters.length > 0,
};

async function draw() {
  drawFindings();
  if (has.warps) drawKernels();
  if (!has.tasks) return;
  for (const part of [drawTiles, drawProcedures, drawProbes, drawSpawns, drawScheduler]) part();
  await Promise.all([drawTimeline(), drawHistogram(), drawLoad()]);
}

function followInput() {
  followZooms();
  followTimelineKeys();
  followChartKeys();
  // Plotly resizes its own charts, but the ticks and the spawn diagram are fitted here.
  let width = innerWidth;
  addEventListener("resize", () => {
    if (width !== innerWidth) requestAnimationFrame(draw);
    width = innerWidth;
  });
}

for (const [need, isMet] of Object.entries(has)) {
  for (const part of document.querySelectorAll(`[data-needs=${need}]`)) part.toggleAttribute("hidden", !isMet);
}
document.title = `${summary.title} · swingletree profile`;
byId("title").textContent = summary.title;
byId("heading").textContent =
  data.heading + (summary.devices.length > 1 ? ". Counts are of all devices, and times of the first." : "");
byId("load-title").textContent = `Load on each ${terms.track}`;
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", draw);
const drawn = draw().then(() => has.tasks && followInput());
