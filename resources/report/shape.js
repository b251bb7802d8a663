// One sample's drawing: its branches by neurite type, over its mask, with a scale bar.

import { draw, once, plain, unpack } from "core";

// A point of this kind starts a branch. Any other kind is that of the step which ends at the point.
const PEN_UP = 0;

export class Shapes {
  constructor(data) {
    this.data = data;
    this.load = once(async () => {
      const [x, y, kinds] = await Promise.all([data.x, data.y, data.kinds].map(unpack));
      for (const steps of [x, y]) {
        // Each point is stored as its step from the last, with the sign in the lowest bit.
        for (let k = 0, at = 0; k < steps.length; k++) steps[k] = at += (steps[k] >> 1) ^ -(steps[k] & 1);
      }
      return { x, y, kinds };
    });
  }

  has(sample) {
    return Boolean(this.data.drawings[sample]);
  }

  async lines({ starts, box: corner, step }, level) {
    const { x, y, kinds } = await this.load();
    const lines = this.data.neurites.map(() => ({ x: [], y: [] }));
    for (let k = starts[level]; k < starts[level + 1]; k++) {
      if (kinds[k] === PEN_UP) continue;
      const line = lines[kinds[k] - 1];
      for (const [own, points, origin] of [
        [line.x, x, corner[0]],
        [line.y, y, corner[1]],
      ]) {
        if (kinds[k - 1] !== kinds[k]) own.push(null, origin + step * points[k - 1]);
        own.push(origin + step * points[k]);
      }
    }
    const styled = this.data.neurites.map(({ name, colour }, k) => ({
      ...lines[k],
      name,
      mode: "lines",
      line: { color: colour, width: 1.3 },
      hoverinfo: "skip",
    }));
    return styled.filter((line) => line.x.length);
  }

  async show(plot, sample, level, title) {
    const { isImage, unit } = this.data;
    const drawing = this.data.drawings[sample];
    const [left, low, right, high] = drawing.mask?.box ?? drawing.box;
    const side = Math.max(right - left, high - low);
    const power = 10 ** Math.floor(Math.log10(side / 3));
    const length = power * [5, 2, 1].find((k) => k * power <= side / 3);
    const [top, foot] = isImage ? [low - 0.02 * side, high + 0.06 * side] : [high + 0.02 * side, low - 0.06 * side];
    const bar = {
      x: [left, left + length],
      y: [foot, foot],
      mode: "lines",
      line: { color: "#000", width: 3 },
      showlegend: false,
      hoverinfo: "skip",
    };
    const lines = await this.lines(drawing, level);
    const mask = {
      source: drawing.mask?.source,
      xref: "x",
      yref: "y",
      x: left,
      y: low,
      sizex: right - left,
      sizey: high - low,
      sizing: "stretch",
      layer: "below",
    };
    await draw(plot, [...lines, bar], {
      height: 420,
      title: { text: plain(title), font: { size: 12 } },
      margin: { l: 4, r: 4, t: 24, b: 4 },
      xaxis: { visible: false, range: [left - 0.02 * side, right + 0.02 * side] },
      yaxis: { visible: false, range: [foot + 0.5 * (foot - (isImage ? high : low)), top], scaleanchor: "x" },
      images: drawing.mask ? [mask] : [],
      annotations: [
        {
          x: left + length,
          y: foot,
          xanchor: "left",
          showarrow: false,
          text: plain(` ${Number(length.toPrecision(1))} ${unit}`),
        },
      ],
      showlegend: lines.length > 1,
      legend: { orientation: "h", x: 1, xanchor: "right", y: 0, yanchor: "bottom" },
    });
  }
}
