// Lets the keyboard read a chart, as the mouse does by hovering.

/**
 * Makes a plot focusable, with a cursor that the arrow keys move. A line below it says what is under the cursor.
 * @param {string} id
 * @param {Cursor} cursor
 */
function followKeys(id, { label, length, describe, hover, keys = {}, help = "" }) {
  const chart = byId(id);
  const readout = element("p", { class: "readout note", id: `${id}-readout`, role: "status" });
  const instructions = `Left and right arrows move the cursor, further with Shift; Home and End go to the ends.${help}`;
  const attributes = { tabindex: 0, role: "application", "aria-label": `${label}. ${instructions}` };
  for (const [name, value] of Object.entries(attributes)) chart.setAttribute(name, String(value));
  chart.after(readout);

  let position = 0;
  const show = () => {
    readout.replaceChildren(describe(position), element("small", { "aria-hidden": "true" }, instructions));
    hover(position);
  };
  chart.addEventListener("focus", () => chart.matches(":focus-visible") && show());
  chart.addEventListener("blur", () => {
    readout.replaceChildren();
    Plotly.Fx.unhover(id);
  });
  chart.addEventListener("keydown", async (event) => {
    const stride = event.shiftKey ? Math.ceil(length / 20) : 1;
    /** @type {Record<string, (position: number) => number | Promise<number>>} */
    const actions = {
      ArrowLeft: (from) => Math.max(from - stride, 0),
      ArrowRight: (from) => Math.min(from + stride, length - 1),
      Home: () => 0,
      End: () => length - 1,
      ...keys,
    };
    const action = actions[event.key];
    if (!action || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    position = await action(position);
    show();
  });
}
