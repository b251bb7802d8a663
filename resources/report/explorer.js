// Any feature: samples faint, subjects' means bold, a subject's conditions joined, and the estimate in black.

import { draw, element, number, onPoint, onShow, plain, show, unpack, whenNeeded } from "core";
import { samples, tsv, valuesOf, withUnit } from "samples";

const BESIDE = 0.4;
const BLACK = { mode: "lines", line: { color: "#000", width: 1.5 }, hoverinfo: "skip" };
const indicesOf = (list, wanted) => list.flatMap((own, k) => (own === wanted ? [k] : []));

class Explorer {
  constructor(root, data, arrays) {
    Object.assign(this, { root, data, ...arrays, plot: root.querySelector(".plot") });
    [this.feature, this.comparison] = root.querySelectorAll("select");
    const families = new Map();
    samples.features.forEach(({ family, title }, index) => {
      if (!families.has(family)) families.set(family, element("optgroup", { label: family }));
      families.get(family).append(new Option(title, index));
    });
    this.feature.append(...families.values());
    this.comparison.append(...data.comparisons.map(({ title }, index) => new Option(title, index)));
    this.comparison.parentElement.hidden = data.comparisons.length < 2;
    this.feature.onchange = this.comparison.onchange = () => this.render();
  }

  choose({ feature, contrast }) {
    this.feature.value = Math.max(
      samples.features.findIndex(({ name }) => name === feature),
      0,
    );
    this.comparison.value = Math.max(
      this.data.comparisons.findIndex(({ name }) => name === contrast),
      0,
    );
    return this.render();
  }

  /** The chosen row of tests, if there is one. */
  effect(feature) {
    const { columns, comparisons } = this.data;
    const first = (Number(this.comparison.value) * samples.features.length + feature) * columns.length;
    const row = Object.fromEntries(columns.map((name, k) => [name, this.effects[first + k]]));
    return Number.isFinite(row.ci_low) ? { ...comparisons[this.comparison.value], ...row } : null;
  }

  dots({ x, y, kindOf, names, isFaint, isSample }) {
    return this.data.kinds.map((name, kind) => {
      const own = indicesOf(kindOf, kind);
      const size = isFaint || y.length > 300 ? 5 : 9;
      return {
        x: own.map((k) => x[k]),
        y: own.map((k) => y[k]),
        text: own.map((k) => plain(names[k])),
        customdata: isSample ? own : undefined,
        name: plain(name),
        showlegend: !isFaint,
        mode: "markers",
        hovertemplate: "%{text}: %{y:.4~g}<extra></extra>",
        marker: {
          color: this.data.colours[kind],
          size,
          opacity: isFaint ? 0.3 : 1,
          line: { color: "#fff", width: isFaint ? 0 : 0.5 },
        },
      };
    });
  }

  subjects(feature) {
    const { blocks } = this.data;
    if (!blocks) return [];
    const [x, count] = [this.blockX, blocks.subjects.length];
    const y = this.blockValues.subarray(feature * count, (feature + 1) * count);
    const joins = (own) => blocks.joined.flatMap((k) => [own[k], own[k + 1], null]);
    const lines = {
      x: joins(x),
      y: joins(y),
      mode: "lines",
      line: { color: "#8b949e", width: 1 },
      hoverinfo: "skip",
      showlegend: false,
    };
    const names = blocks.subjects.map((name) => `Mean of ${name}`);
    return [lines, ...(blocks.hasMeans ? this.dots({ x, y, kindOf: blocks.kindOf, names }) : [])];
  }

  /** From the reference group's mean, or for a slope through the mean of all. */
  estimate(effect) {
    if (!effect || effect.modifier) return [];
    const at = (change) => (this.data.isRatio ? Math.exp(effect.mean_a + change) : effect.mean_a + change);
    const dotted = { ...BLACK, line: { color: "#000", width: 1, dash: "dot" } };
    if (effect.predictor) {
      const known = [...(this.blockX ?? this.x)].filter(Number.isFinite);
      const [low, high, centre] = [
        Math.min(...known),
        Math.max(...known),
        known.reduce((a, b) => a + b) / known.length,
      ];
      const x = Array.from({ length: 21 }, (_, k) => low + ((high - low) * k) / 20);
      const line = (slope) => ({ x, y: x.map((own) => at(slope * (own - centre))) });
      return [
        { ...BLACK, ...line(effect.estimate) },
        ...[effect.ci_low, effect.ci_high].map((slope) => ({ ...dotted, ...line(slope) })),
      ];
    }
    const [a, b] = [effect.a, effect.b].map((group) => this.data.ticks.indexOf(group));
    return [
      { ...dotted, x: [Math.min(a, b) - 0.3, Math.max(a, b) + 0.5], y: [at(0), at(0)] },
      { ...BLACK, x: [b + BESIDE, b + BESIDE], y: [at(effect.ci_low), at(effect.ci_high)] },
      {
        ...BLACK,
        x: [b + BESIDE],
        y: [at(effect.estimate)],
        mode: "markers",
        marker: { color: "#000", symbol: "diamond", size: 9 },
      },
    ];
  }

  about(feature, effect) {
    const parts = [element("h3", {}, withUnit(feature)), element("p", {}, feature.definition)];
    if (!this.data.comparisons.length) return parts;
    if (!effect) return [...parts, element("p", {}, "Not tested in this comparison.")];
    const size = (change) => (this.data.isRatio ? `${number(100 * Math.expm1(change))}%` : number(change));
    const subjects = [effect.n_b, effect.n_a].filter(Number.isFinite).join(" and ");
    const unit = this.data.isRatio || !feature.unit ? "" : ` ${feature.unit}`;
    const estimate = `${effect.title}: ${size(effect.estimate)}${unit} (95% interval ${size(effect.ci_low)} to ${size(effect.ci_high)}; n = ${subjects}).`;
    const tests = `Corrected for the whole study, p = ${number(effect.p_study, 2)}. q = ${number(effect.q, 2)}.`;
    return [...parts, element("p", {}, estimate), element("p", {}, tests)];
  }

  async render() {
    const { ticks, kinds, kindOf, blocks, predictor } = this.data;
    const index = Number(this.feature.value);
    const [feature, y, effect] = [samples.features[index], await valuesOf(index), this.effect(index)];
    const traces = [
      ...this.dots({ x: this.x, y, kindOf, names: samples.names, isFaint: blocks?.hasMeans, isSample: true }),
      ...this.subjects(index),
      ...this.estimate(effect).map((trace) => ({ ...trace, showlegend: false })),
    ];
    const groups = {
      tickvals: ticks.map((_, k) => k),
      ticktext: ticks.map(plain),
      range: [-0.5, ticks.length - 0.4],
      showgrid: false,
    };
    await draw(this.plot, traces, {
      height: 400,
      xaxis: { ...(predictor ? { title: { text: plain(predictor) } } : groups), zeroline: false, automargin: true },
      yaxis: {
        title: { text: plain(withUnit(feature)) },
        zeroline: false,
        automargin: true,
        exponentformat: "none",
        separatethousands: true,
      },
      showlegend: kinds.length > 1 && String(kinds) !== String(ticks),
      legend: { orientation: "h", y: 1.1 },
    });
    onPoint(this.plot, ({ customdata }) => customdata !== undefined && show("sample", samples.names[customdata]));
    this.root.querySelector(".about").replaceChildren(...this.about(feature, effect));
    const rows = samples.names.map((name, k) => [name, samples.groups[samples.groupOf[k]].name, y[k]]);
    this.root.tsv = tsv([["sample", "group", feature.name], ...rows]);
  }
}

export function start(root, data) {
  const explorer = whenNeeded(root, async () => {
    const packed = [data.x, data.effects, data.blocks?.x, data.blocks?.values];
    const [x, effects, blockX, blockValues] = await Promise.all(packed.map((own) => own && unpack(own)));
    const made = new Explorer(root, data, { x, effects, blockX, blockValues });
    await made.choose(data.first);
    return made;
  });
  onShow("feature", root, async (target) => (await explorer()).choose(target));
}
