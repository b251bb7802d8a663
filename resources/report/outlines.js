// The outline of an SVG shape as PDF path operators.

const ARGUMENTS = { M: 2, L: 2, H: 1, V: 1, C: 6, Q: 4, A: 7, Z: 0 };
const ARC_STEPS = 12;

export const numbers = (...values) => values.map((value) => Number(value.toFixed(4))).join(" ");

/** Points along an arc. The browser knows its course. */
function alongArc(from, shape, to) {
  const arc = document.createElementNS("http://www.w3.org/2000/svg", "path");
  arc.setAttribute("d", `M${from} A${shape} ${to}`);
  const length = arc.getTotalLength();
  return Array.from({ length: ARC_STEPS }, (_, k) => arc.getPointAtLength((length * (k + 1)) / ARC_STEPS));
}

/** Each command with one set of its arguments. Further pairs after a move are lines. */
function* commands(description) {
  for (const [, letter, text] of description.matchAll(/([MLHVCQAZ])([^MLHVCQAZ]*)/gi)) {
    const values = (text.match(/-?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?/gi) ?? []).map(Number);
    let name = letter.toUpperCase();
    do {
      yield { name, isRelative: letter !== letter.toUpperCase(), values: values.splice(0, ARGUMENTS[name]) };
      if (name === "M") name = "L";
    } while (values.length && name !== "Z");
  }
}

function ofPath(description) {
  const operators = [];
  let at = [0, 0];
  let start = at;
  for (const { name, isRelative, values } of commands(description)) {
    const origin = isRelative ? at : [0, 0];
    const shape = name === "A" ? values.splice(0, 5) : [];
    let points = values.map((value, k) => value + origin[k % 2]);
    if (name === "H") points = [points[0], at[1]];
    if (name === "V") points = [at[0], values[0] + origin[1]];
    const end = name === "Z" ? start : points.slice(-2);
    if (name === "Q") {
      const towardsControl = (point) => point.map((value, k) => value + ((points[k] - value) * 2) / 3);
      points = [...towardsControl(at), ...towardsControl(end), ...end];
    }
    if (name === "A") operators.push(...alongArc(at, shape, end).map(({ x, y }) => `${numbers(x, y)} l`));
    else operators.push(`${numbers(...points)} ${{ M: "m", C: "c", Q: "c", Z: "h" }[name] ?? "l"}`);
    if (name === "M") start = end;
    at = end;
  }
  return operators.join("\n");
}

export function outlineOf(shape) {
  if (shape.localName === "path") return ofPath(shape.getAttribute("d") ?? "");
  const { x, y, width, height } = shape.getBBox();
  return `${numbers(x, y, width, height)} re`;
}
