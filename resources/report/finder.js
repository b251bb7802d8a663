// Any sample by name: its shape, what was noted about it, and its values against its group.

import { element, link, number, onShow, unpack, whenNeeded } from "core";
import { samples, tsv, valuesOf } from "samples";
import { Shapes } from "shape";

const HEADINGS = ["Feature", "Value", "Unit", "Group median", "Lower quartile", "Upper quartile"];
const NUMERIC = [1, 3, 4, 5];

class Finder {
  constructor(root, data, quartiles) {
    Object.assign(this, { root, data, quartiles, shapes: data.shapes && new Shapes(data.shapes) });
    [this.search, this.level, this.message] = ["input", "select", "output"].map((tag) => root.querySelector(tag));
    root.querySelector("datalist").append(...samples.names.map((name) => new Option(name, name)));
    this.level.append(...(data.shapes?.levels ?? []).map((name, index) => new Option(name, index)));
    this.level.parentElement.hidden = this.level.length < 2;
    this.level.onchange = () => this.render();
    this.search.onchange = () => this.find(this.search.value);
    for (const button of root.querySelectorAll("[data-step]")) {
      button.onclick = () =>
        this.find(samples.names.at((this.index + Number(button.dataset.step)) % samples.names.length));
    }
  }

  /** The sample of that name, or else the first whose name holds the text. */
  async find(text) {
    const exact = samples.names.indexOf(text);
    const found =
      exact >= 0 ? exact : samples.names.findIndex((name) => name.toLowerCase().includes(text.trim().toLowerCase()));
    this.message.textContent = found < 0 ? `This page has no sample called ${text}.` : "";
    if (found < 0) return;
    this.index = found;
    this.search.value = samples.names[found];
    await this.render();
  }

  async values() {
    const group = samples.groupOf[this.index];
    const rows = await Promise.all(
      samples.features.map(async (feature, k) => {
        const first = 3 * (k * samples.groups.length + group);
        const [value, [lower, median, upper]] = [
          (await valuesOf(k))[this.index],
          this.quartiles.subarray(first, first + 3),
        ];
        const distance = upper > lower ? Math.abs(value - median) / (upper - lower) : 0;
        return { feature, distance, cells: [feature.title, value, feature.unit, median, lower, upper] };
      }),
    );
    return rows.filter(({ cells }) => Number.isFinite(cells[1])).sort((a, b) => b.distance - a.distance);
  }

  tabulate(rows) {
    const cell = (tag, content, k) => element(tag, { className: NUMERIC.includes(k) ? "number" : "" }, content);
    const body = rows.map(({ feature, cells }) => {
      const texts = cells.map((own, k) => (NUMERIC.includes(k) ? number(own) : own));
      texts[0] = link("feature", { feature: feature.name }, feature.title);
      return element("tr", {}, ...texts.map((text, k) => cell("td", text, k)));
    });
    const figure = this.root.querySelector(".values");
    figure.hidden = !rows.length;
    figure
      .querySelector("table")
      .replaceChildren(element("tr", {}, ...HEADINGS.map((text, k) => cell("th", text, k))), ...body);
    figure.tsv = tsv([HEADINGS, ...rows.map(({ cells }) => cells)]);
  }

  async render() {
    const { index, root, data } = this;
    const subject = samples.subjects ? `, subject ${samples.subjects[index]}` : "";
    const hasShape = Boolean(this.shapes?.has(index));
    const notes = [
      `Group ${samples.groups[samples.groupOf[index]].name}${subject}.`,
      ...data.notes[index].map((sentence) => data.sentences[sentence]),
      ...(this.shapes && !hasShape ? ["The page has no room for its drawing."] : []),
    ];
    const title =
      this.level.length > 1
        ? `${samples.names[index]}, level ${this.level.selectedOptions[0].text}`
        : samples.names[index];
    Object.assign(root.querySelector(".shape"), { hidden: !hasShape, fileName: title });
    if (hasShape) await this.shapes.show(root.querySelector(".plot"), index, Number(this.level.value), title);
    this.tabulate(await this.values());
    root
      .querySelector(".about")
      .replaceChildren(element("h3", {}, samples.names[index]), ...notes.map((text) => element("p", {}, text)));
  }
}

export function start(root, data) {
  const finder = whenNeeded(root, async () => {
    const made = new Finder(root, data, await unpack(data.quartiles));
    await made.find(data.first);
    return made;
  });
  onShow("sample", root, async (name) => (await finder()).find(name));
}
