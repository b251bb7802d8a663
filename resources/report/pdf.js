// A figure's SVG as a vector PDF with editable text. It covers what Matplotlib and Plotly draw on this page.

import { element } from "core";
import { numbers, outlineOf } from "outlines";
import { PdfFile } from "pdf_file";

const POINTS_PER_PIXEL = 0.75;
const FONT = "Helvetica, Arial, sans-serif";
// Characters that Helvetica has beyond Latin-1, by their codes in PDF.
const WIN_ANSI = { "…": 0x85, "‘": 0x91, "’": 0x92, "“": 0x93, "”": 0x94, "–": 0x96, "−": 0x96, "—": 0x97 };
// Text in other scripts is drawn as pixels, so many to a point.
const TEXT_RESOLUTION = 8;

const matrix = ({ a, b, c, d, e, f }) => `${[a, b, c, d, e, f].map((value) => value.toFixed(7)).join(" ")} cm`;
const channels = (colour) => colour.match(/[\d.]+/g).map(Number);
const rgb = (colour) =>
  numbers(
    ...channels(colour)
      .slice(0, 3)
      .map((value) => value / 255),
  );

function* lineage(node, root) {
  for (let own = node; own !== root; own = own.parentElement) yield own;
}

function expandUses(root) {
  for (const use of root.querySelectorAll("use")) {
    const group = document.createElementNS(root.namespaceURI, "g");
    const shift = `translate(${use.x.baseVal.value} ${use.y.baseVal.value})`;
    group.setAttribute("transform", `${use.getAttribute("transform") ?? ""} ${shift}`);
    group.setAttribute("style", use.getAttribute("style") ?? "");
    const copy = root.getElementById(use.href.baseVal.slice(1)).cloneNode(true);
    copy.removeAttribute("id");
    group.append(copy);
    use.replaceWith(group);
  }
}

/** The clipping, place, colours and opacity with which a node is drawn. */
function setUp(node, root, file) {
  const [style, operators] = [getComputedStyle(node), []];
  let opacity = 1;
  for (const own of lineage(node, root)) {
    opacity *= getComputedStyle(own).opacity;
    const clip = root.getElementById(own.getAttribute("clip-path")?.match(/#([^)"']+)/)[1])?.firstElementChild;
    if (clip) {
      const place = own.getScreenCTM();
      const shift = clip.transform.baseVal.consolidate()?.matrix;
      const clipPlace = shift ? place.multiply(shift) : place;
      operators.push(matrix(clipPlace), outlineOf(clip), "W n", matrix(clipPlace.inverse()));
    }
  }
  const alpha = (paint) =>
    opacity * style[`${paint}Opacity`] * (style[paint] === "none" ? 0 : (channels(style[paint])[3] ?? 1));
  operators.push(matrix(node.getScreenCTM()), `${file.opacity(alpha("fill"), alpha("stroke"))} gs`);
  if (style.fill !== "none") operators.push(`${rgb(style.fill)} rg`);
  if (style.stroke !== "none") operators.push(`${rgb(style.stroke)} RG`);
  return operators;
}

function shape(node) {
  const style = getComputedStyle(node);
  const width = Number.parseFloat(style.strokeWidth);
  const [isFilled, isStroked] = [style.fill !== "none", style.stroke !== "none" && width > 0];
  const dashes = style.strokeDasharray === "none" ? [] : channels(style.strokeDasharray);
  const paint = isFilled ? (isStroked ? "B" : "f") : isStroked ? "S" : "n";
  const outline = outlineOf(node);
  return outline ? [`${numbers(width)} w 1 j [${dashes.join(" ")}] 0 d`, outline, paint] : [];
}

async function pixels(canvas, { x, y, width, height }, file) {
  return [`q ${numbers(width, 0, 0, -height, x, y + height)} cm ${await file.image(canvas)} Do Q`];
}

async function image(node, file) {
  const picture = element("img", { src: node.href.baseVal });
  await picture.decode();
  const canvas = element("canvas", { width: picture.naturalWidth, height: picture.naturalHeight });
  canvas.getContext("2d").drawImage(picture, 0, 0);
  return pixels(canvas, node.getBBox(), file);
}

async function line(node, file) {
  if (!node.getNumberOfChars()) return [];
  const style = getComputedStyle(node);
  const [size, { x, y }] = [Number.parseFloat(style.fontSize), node.getStartPositionOfChar(0)];
  const codes = [...node.textContent.replaceAll("\u200b", "")].map((own) => WIN_ANSI[own] ?? own.codePointAt(0));
  if (codes.every((code) => code < 256)) {
    const hex = codes.map((code) => code.toString(16).padStart(2, "0")).join("");
    return [`BT /${style.fontWeight > 500 ? "Bold" : "Plain"} ${size} Tf 1 0 0 -1 ${numbers(x, y)} Tm <${hex}> Tj ET`];
  }
  const box = { x, y: y - size, width: node.getComputedTextLength() + 1, height: 1.4 * size };
  const canvas = element("canvas", { width: box.width * TEXT_RESOLUTION, height: box.height * TEXT_RESOLUTION });
  const context = canvas.getContext("2d");
  Object.assign(context, { font: `${style.fontWeight} ${size * TEXT_RESOLUTION}px ${FONT}`, fillStyle: style.fill });
  context.fillText(node.textContent, 0, size * TEXT_RESOLUTION);
  return pixels(canvas, box, file);
}

export async function pdfOf(svgText) {
  // The browser lays the figure out, unseen and at the window's corner, so that its coordinates are the page's.
  const stage = element("div", { style: "position:fixed;left:0;top:0;opacity:0;pointer-events:none;line-height:0" });
  const root = new DOMParser().parseFromString(svgText, "image/svg+xml").documentElement;
  document.body.append(stage);
  stage.attachShadow({ mode: "open" }).append(root);
  expandUses(root);
  for (const text of root.querySelectorAll("text")) text.style.fontFamily = FONT;
  const [width, height] = [root.width, root.height].map((side) => side.baseVal.value * POINTS_PER_PIXEL);
  const file = new PdfFile();
  const operators = [`${numbers(POINTS_PER_PIXEL, 0, 0, -POINTS_PER_PIXEL, 0, height)} cm`];
  const painters = { path: shape, rect: shape, image, text: line, tspan: line };
  for (const node of root.querySelectorAll("path, rect, image, text:not(:has(tspan)), text > tspan")) {
    const isHidden = node.closest("defs, clipPath") || getComputedStyle(node).display === "none";
    if (!isHidden)
      operators.push("q", ...setUp(node, root, file), ...(await painters[node.localName](node, file)), "Q");
  }
  stage.remove();
  return file.finish(width, height, operators.join("\n"));
}
