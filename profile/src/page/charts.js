// The histogram of task times, and the load on each track.

/** More procedures than this would make the bars too thin to see. */
const MOST_HISTOGRAMS = 6;
const timed = ran.slice(0, MOST_HISTOGRAMS);
/** @param {{ under_seconds: number }} bin */
const bitsOf = (bin) => Math.round(Math.log2(bin.under_seconds * 1e9));
const usedBins = [...new Set(timed.flatMap((procedure) => procedure.histogram.map(bitsOf)))].sort((a, b) => a - b);

function drawHistogram() {
  const [least, most] = [usedBins[0] - 1, present(usedBins.at(-1))];
  const ticks = Array.from({ length: most - least + 1 }, (_, index) => least + index).filter(
    (_, index, all) => index % Math.ceil(all.length / (isNarrow() ? 4 : 7)) === 0,
  );
  const traces = timed.map((procedure) => ({
    type: "bar",
    name: literal(procedure.label),
    marker: { color: colour(procedure) },
    textposition: "none",
    x: procedure.histogram.map((bin) => bitsOf(bin) - 0.5),
    y: procedure.histogram.map((bin) => Number(bin.tasks) / Number(procedure.tasks)),
    text: procedure.histogram.map((bin) => `${count(bin.tasks)} tasks under ${duration(bin.under_seconds)}`),
    hovertemplate: "%{text}",
  }));
  const which = timed.length < ran.length ? `, in the ${timed.length} costliest procedures` : "";
  return plot("histogram", traces, {
    height: 230,
    bargap: 0.12,
    hovermode: "x",
    xaxis: axis({
      range: [least, most],
      tickvals: ticks,
      ticktext: ticks.map((bits) => duration(2 ** bits / 1e9)),
      title: caption(`time of a ${terms.hasWarps ? "batch" : "task"}${which}`),
    }),
    yaxis: axis({ tickformat: ".0%", title: caption("of a procedure's tasks") }),
  });
}

/** The tracks of all devices, side by side. */
const loads = summary.devices.flatMap(({ tracks }, device) => tracks.map((busy, track) => ({ busy, device, track })));

/** @param {(typeof loads)[number]} load */
function describeLoad({ busy, device, track }) {
  const place = summary.devices.length > 1 ? `device ${device}, ${terms.track} ${track}` : `${terms.track} ${track}`;
  return `${place}: ${percent(busy)} busy`;
}

function drawLoad() {
  const trace = {
    type: "bar",
    y: loads.map(({ busy }) => busy),
    text: loads.map(describeLoad),
    textposition: "none",
    marker: { color: loads.map(({ device }) => theme(device % 2 ? "lanes" : "resident")) },
    hovertemplate: "%{text}<extra></extra>",
  };
  const byDevice = {
    tickvals: summary.devices.map(
      ({ tracks }, index) => loads.findIndex(({ device }) => device === index) + (tracks.length - 1) / 2,
    ),
    ticktext: summary.devices.map(({ load }, index) => `device ${index}<br>${percent(load)}`),
  };
  const byTrack = { title: caption(terms.track), dtick: tickStep(loads.length) };
  return plot("load", [trace], {
    height: 200,
    xaxis: axis(summary.devices.length > 1 ? byDevice : byTrack),
    yaxis: axis({ range: [0, 1.02], tickformat: ".0%", dtick: 0.25, title: caption("busy, of its time") }),
  });
}

function followChartKeys() {
  /** @param {number} bits */
  const describeBin = (bits) => {
    const parts = timed.flatMap(({ label, histogram }) =>
      histogram.filter((bin) => bitsOf(bin) === bits).map((bin) => `${count(bin.tasks)} of ${label}`),
    );
    return `From ${duration(2 ** (bits - 1) / 1e9)} to ${duration(2 ** bits / 1e9)}: ${parts.join(", ")}`;
  };
  followKeys("histogram", {
    label: "Task time",
    length: usedBins.length,
    describe: (index) => describeBin(usedBins[index]),
    hover: (index) => Plotly.Fx.hover("histogram", { xval: usedBins[index] - 0.5 }),
  });
  followKeys("load", {
    label: `Load on each ${terms.track}`,
    length: loads.length,
    describe: (index) => describeLoad(loads[index]),
    hover: (index) => Plotly.Fx.hover("load", [{ curveNumber: 0, pointNumber: index }]),
  });
}
