// The t-SNE embedding of each feature set. A dot leads to its sample.

import { draw, onPoint, plain, show, unpack, whenNeeded } from "core";
import { samples } from "samples";

const SYMBOLS = { o: "circle", s: "square", "^": "triangle-up", D: "diamond", P: "cross" };

export function start(root, data) {
  const [set, colouring] = root.querySelectorAll("select");
  const plot = root.querySelector(".plot");
  const colourings = [{ name: "group", kinds: samples.groups, kindOf: samples.groupOf }, ...data.colourings];
  set.append(...data.sets.map(({ name }) => new Option(name)));
  colouring.append(...colourings.map(({ name }) => new Option(name)));

  async function render() {
    const [x, y] = await Promise.all([data.sets[set.selectedIndex].x, data.sets[set.selectedIndex].y].map(unpack));
    const { kinds, kindOf } = colourings[colouring.selectedIndex];
    const traces = kinds.map(({ name, colour, marker }, kind) => {
      const own = kindOf.flatMap((its, k) => (its === kind ? [k] : []));
      return {
        x: own.map((k) => x[k]),
        y: own.map((k) => y[k]),
        text: own.map((k) => plain(samples.names[k])),
        customdata: own,
        name: plain(name),
        mode: "markers",
        hoverinfo: "text+name",
        marker: { color: colour, symbol: SYMBOLS[marker], size: x.length > 500 ? 4 : 8, opacity: 0.85 },
      };
    });
    const axis = (text) => ({
      title: { text },
      showticklabels: false,
      showgrid: false,
      zeroline: false,
      showline: true,
    });
    const legend = plot.clientWidth < 600 ? { orientation: "h" } : {};
    await draw(plot, traces, { height: 520, xaxis: axis("t-SNE 1"), yaxis: axis("t-SNE 2"), showlegend: true, legend });
    onPoint(plot, ({ customdata }) => show("sample", samples.names[customdata]));
  }

  set.onchange = colouring.onchange = render;
  whenNeeded(root, render);
}
