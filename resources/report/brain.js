// Three linked slices of one map, over the template or the regions' outlines. Volumes are in RAS order.

import { draw, number, once, onPoint, onShow, plain, unpack, whenNeeded } from "core";

const AXES = "xyz";
const PLANES = [
  { name: "Sagittal", across: 1, up: 2, ends: ["Posterior", "Anterior"] },
  { name: "Coronal", across: 0, up: 2, ends: ["Left", "Right"] },
  { name: "Axial", across: 0, up: 1, ends: ["Left", "Right"] },
];
const COLOURS = [
  [0, "#0b4a9c"],
  [0.35, "#7db8e8"],
  [0.5, "#f2f2f2"],
  [0.65, "#f5a474"],
  [1, "#b2182b"],
];
const GREYS = [
  [0, "#000"],
  [1, "#fff"],
];
const NARROW = 640;
const EVERYTHING = "all";
const range = (count) => Array.from({ length: count }, (_, k) => k);

class Viewer {
  constructor(root, data, volumes) {
    Object.assign(this, { data, volumes, cursor: [0, 0, 0] });
    [this.map, this.threshold] = root.querySelectorAll("select");
    this.sliders = [...root.querySelectorAll("[type=range]")];
    [this.plot, this.readout] = [root.querySelector(".plot"), root.querySelector("output")];
    for (const view of data.views) {
      this.map.add(new Option(view.name));
      view.load = once(() => Promise.all([view.effect, ...view.tests.map(([, own]) => own)].map(unpack)));
    }
    this.map.onchange = () => this.choose(this.map.selectedIndex);
    this.threshold.onchange = () => this.render();
    this.sliders.forEach((slider, axis) => {
      slider.max = data.shape[axis] - 1;
      slider.oninput = () => this.move({ [axis]: Number(slider.value) });
    });
  }

  flat([x, y, z]) {
    return (x * this.data.shape[1] + y) * this.data.shape[2] + z;
  }

  /** Millimetres along one axis, on the line through the cursor. */
  millimetres(axis, index = this.cursor[axis]) {
    const [row, at] = [this.data.affine[axis], Object.assign([...this.cursor], { [axis]: index })];
    return at.reduce((sum, own, k) => sum + own * row[k], row[3]);
  }

  move(indices) {
    Object.assign(this.cursor, indices);
    return this.render();
  }

  async choose(index, position = this.data.views[index].start) {
    this.map.selectedIndex = index;
    this.view = this.data.views[index];
    [this.effect, ...this.tests] = await this.view.load();
    const names = this.view.tests.map(([name], k) => new Option(`${name} < ${this.data.alpha}`, k));
    this.threshold.replaceChildren(...names, new Option("everything, found or not", EVERYTHING));
    const voxel = this.data.inverse.map((row) => position.reduce((sum, own, k) => sum + own * row[k], row[3]));
    this.cursor = voxel.map((own, axis) => Math.min(Math.max(Math.round(own), 0), this.data.shape[axis] - 1));
    // The strictest threshold that leaves this place coloured.
    const unit = this.volumes[this.view.on][this.flat(this.cursor)] - 1;
    const strictest = this.tests.findIndex((test) => test[unit] < this.data.alpha);
    this.threshold.value = strictest < 0 ? EVERYTHING : strictest;
    await this.render();
  }

  slice({ across, up }, valueAt) {
    const at = [...this.cursor];
    return range(this.data.shape[up]).map((row) =>
      range(this.data.shape[across]).map((column) => {
        [at[up], at[across]] = [row, column];
        return valueAt(this.flat(at));
      }),
    );
  }

  shownValue(voxel) {
    const unit = this.volumes[this.view.on][voxel] - 1;
    const isHidden = this.threshold.value !== EVERYTHING && !(this.tests[this.threshold.value][unit] < this.data.alpha);
    return unit < 0 || isHidden || Number.isNaN(this.effect[unit]) ? null : this.effect[unit];
  }

  /** The borders between regions, as one broken line. */
  outlines(plane, x, y) {
    const regions = this.slice(plane, (voxel) => this.volumes.regions[voxel]);
    const [halfX, halfY, line] = [(x[1] - x[0]) / 2, (y[1] - y[0]) / 2, { x: [], y: [] }];
    const add = (x0, y0, x1, y1) => line.x.push(x0, x1, null) && line.y.push(y0, y1, null);
    regions.forEach((cells, row) => {
      cells.forEach((region, column) => {
        const [right, top] = [x[column] + halfX, y[row] + halfY];
        if (region !== (cells[column + 1] ?? 0)) add(right, top - 2 * halfY, right, top);
        if (region !== (regions[row + 1]?.[column] ?? 0)) add(right - 2 * halfX, top, right, top);
      });
    });
    return { ...line, mode: "lines", line: { color: "#6b747d", width: 0.6 }, hoverinfo: "skip" };
  }

  traces(plane, index) {
    const [x, y] = [plane.across, plane.up].map((axis) =>
      range(this.data.shape[axis]).map((k) => this.millimetres(axis, k)),
    );
    const [image, { limit }, { anatomy }] = [{ type: "heatmap", x, y, showscale: false }, this.view, this.volumes];
    const [atX, atY] = [this.millimetres(plane.across), this.millimetres(plane.up)];
    const cross = { x: [x[0], x.at(-1), null, atX, atX], y: [atY, atY, null, y[0], y.at(-1)] };
    const traces = [
      anatomy && {
        ...image,
        z: this.slice(plane, (voxel) => anatomy[voxel]),
        colorscale: GREYS,
        zmin: 0,
        zmax: 255,
        hoverinfo: "skip",
      },
      {
        ...image,
        z: this.slice(plane, (voxel) => this.shownValue(voxel)),
        colorscale: COLOURS,
        zmin: -limit,
        zmax: limit,
        hoverinfo: "none",
        meta: index,
      },
      !anatomy && this.outlines(plane, x, y),
      { ...cross, mode: "lines", line: { color: "#00a36c", width: 0.7 }, hoverinfo: "skip" },
    ];
    return traces.filter(Boolean).map((trace) => ({ ...trace, xaxis: `x${index + 1}`, yaxis: `y${index + 1}` }));
  }

  layout() {
    const isNarrow = this.plot.clientWidth < NARROW;
    const { low, high, label } = this.view;
    const layout = {
      height: isNarrow ? 1000 : 440,
      dragmode: false,
      margin: { l: 44, r: 8, t: 24, b: 48 },
      annotations: [],
    };
    const fixed = { fixedrange: true, showgrid: false, zeroline: false, constrain: "domain", nticks: 5 };
    PLANES.forEach((plane, index) => {
      const [key, start] = [index ? index + 1 : "", index / 3];
      const rows = [0.12 + 0.9 * (2 / 3 - start), 0.1 + 0.9 * (1 - start) - 0.05];
      const [x, y] = isNarrow
        ? [
            [0, 1],
            [rows[0] + 0.01, rows[1] + 0.03],
          ]
        : [
            [start + 0.015, start + 0.3],
            [0.24, 1],
          ];
      const across = `« ${plane.ends[0]} · ${plane.ends[1]} »`;
      layout[`xaxis${key}`] = { ...fixed, domain: x, anchor: `y${key}`, title: { text: across, standoff: 4 } };
      layout[`yaxis${key}`] = { ...fixed, domain: y, anchor: `x${key}`, scaleanchor: `x${key}` };
      const text = `${plane.name}, ${AXES[index]} = ${this.position()[index]} mm`;
      layout.annotations.push({
        text,
        xref: `x${key} domain`,
        yref: `y${key} domain`,
        x: 0.5,
        y: 1,
        yanchor: "bottom",
        showarrow: false,
      });
    });
    const title = { text: plain(`${label}: blue is ${low}, red is ${high}`), standoff: 4 };
    layout.xaxis4 = { ...fixed, domain: isNarrow ? [0, 1] : [0.3, 0.7], anchor: "y4", title };
    layout.yaxis4 = { fixedrange: true, domain: [0, isNarrow ? 0.012 : 0.03], visible: false };
    return layout;
  }

  position() {
    return range(3).map((axis) => this.millimetres(axis).toFixed(this.data.decimals));
  }

  describe() {
    const voxel = this.flat(this.cursor);
    const [region, unit] = [
      this.data.regionNames[this.volumes.regions[voxel] - 1],
      this.volumes[this.view.on][voxel] - 1,
    ];
    const where = `(${this.position().join(", ")}) mm: ${region ?? "outside the labels"}`;
    if (unit < 0) return where;
    const tests = this.view.tests.map(([name], k) => `, ${name} = ${number(this.tests[k][unit], 2)}`);
    const parcel = this.view.on === "parcels" ? `, parcel ${unit + 1}` : "";
    return `${where}${parcel}. ${this.view.label} ${number(this.effect[unit])}${tests.join("")}`;
  }

  async render() {
    const ramp = range(101).map((k) => ((k - 50) / 50) * this.view.limit);
    const bar = {
      type: "heatmap",
      x: ramp,
      z: [ramp],
      colorscale: COLOURS,
      showscale: false,
      hoverinfo: "skip",
      xaxis: "x4",
      yaxis: "y4",
    };
    await draw(this.plot, [...PLANES.flatMap((plane, index) => this.traces(plane, index)), bar], this.layout());
    onPoint(this.plot, ({ data: trace, pointIndex: [row, column] }) => {
      const { across, up } = PLANES[trace.meta];
      this.move({ [across]: column, [up]: row });
    });
    for (const [axis, slider] of this.sliders.entries()) slider.value = this.cursor[axis];
    this.readout.textContent = this.describe();
  }
}

export function start(root, data) {
  const viewer = whenNeeded(root, async () => {
    const volumes = await Promise.all(
      Object.entries(data.volumes).map(async ([name, own]) => [name, await unpack(own)]),
    );
    const made = new Viewer(root, data, Object.fromEntries(volumes));
    await made.choose(0);
    return made;
  });
  onShow("place", root, async ({ view, position }) => {
    const index = data.views.findIndex((own) => own.name === view);
    await (await viewer()).choose(Math.max(index, 0), position);
  });
}
