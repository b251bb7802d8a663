// The samples and their values, as the explorer, the finder and the embedding share them.

import { data, once, unpack } from "core";

export const samples = data.samples;

const values = once(() => unpack(samples.values));

export async function valuesOf(feature) {
  const count = samples.names.length;
  return (await values()).subarray(feature * count, (feature + 1) * count);
}

export const withUnit = ({ title, unit }) => (unit ? `${title} (${unit})` : title);

/** Text that a spreadsheet would run as a formula gets an apostrophe, as in the result tables. */
function cell(value) {
  if (typeof value === "number") return Number.isFinite(value) ? String(Number(value.toPrecision(4))) : "";
  const text = /^\s*[=+\-@]/.test(value) ? `'${value}` : value;
  return /["\t\r\n]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
}

export const tsv = (rows) => rows.map((row) => `${row.map(cell).join("\t")}\n`).join("");
