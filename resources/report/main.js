// Starts the parts that this page has, and wires its links and its buttons for saving.

import { data, plotly, show, unpackText } from "core";

const PARTS = ["explorer", "finder", "embedding", "brain"];

function download(name, blob) {
  const address = URL.createObjectURL(blob);
  Object.assign(document.createElement("a"), { href: address, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(address), 60_000);
}

async function svgOf(figure) {
  const plot = figure.querySelector(".plot");
  const address = plot
    ? await (await plotly()).toImage(plot, { format: "svg", width: plot.clientWidth, height: plot.clientHeight })
    : figure.querySelector("img").src;
  return (await fetch(address)).text();
}

async function fileOf(figure, format) {
  if (format === "tsv") {
    const text = figure.tsv ?? (await unpackText(data.tables[figure.dataset.name]));
    return new Blob([text], { type: "text/tab-separated-values" });
  }
  const svg = await svgOf(figure);
  return format === "svg" ? new Blob([svg], { type: "image/svg+xml" }) : (await import("pdf")).pdfOf(svg);
}

document.addEventListener("click", async ({ target }) => {
  const { save, kind, to } = target.dataset;
  if (kind) show(kind, JSON.parse(to));
  if (save) {
    const figure = target.closest("figure");
    download(`${figure.fileName ?? figure.dataset.name}.${save}`, await fileOf(figure, save));
  }
  if (target.matches("nav a")) document.querySelector(`${target.hash} details`)?.setAttribute("open", "");
});

let openedForPrint = [];
window.addEventListener("beforeprint", () => {
  openedForPrint = [...document.querySelectorAll("details:not([open])")];
  for (const details of openedForPrint) details.open = true;
});
window.addEventListener("afterprint", () => {
  for (const details of openedForPrint) details.open = false;
});

for (const part of PARTS) {
  const root = document.getElementById(part);
  if (root) (await import(part)).start(root, data[part]);
}
document.body.dataset.ready = "yes";
