// What all parts of the page share: its data, small DOM helpers, and Plotly.

export const data = JSON.parse(document.getElementById("data").textContent);

const ARRAYS = { float32: Float32Array, int32: Int32Array, uint8: Uint8Array };

function inflated(text) {
  const characters = atob(text);
  const bytes = new Uint8Array(characters.length);
  for (let k = 0; k < bytes.length; k++) bytes[k] = characters.charCodeAt(k);
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate")));
}

export const unpackText = (text) => inflated(text).text();

/** An array as `packing.py` wrote it: all first bytes, then all second bytes, and so on. */
export async function unpack({ type, bytes }) {
  const planes = new Uint8Array(await inflated(bytes).arrayBuffer());
  const width = ARRAYS[type].BYTES_PER_ELEMENT;
  const count = planes.length / width;
  const whole = new Uint8Array(planes.length);
  for (let byte = 0; byte < width; byte++) {
    for (let k = 0; k < count; k++) whole[k * width + byte] = planes[byte * count + k];
  }
  return new ARRAYS[type](whole.buffer);
}

/** A function that runs `make` on its first call only. */
export function once(make) {
  let made;
  return () => {
    made ??= make();
    return made;
  };
}

export function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

export function number(value, digits = 3) {
  if (!Number.isFinite(value)) return "undefined";
  return Math.abs(value) >= 100 ? Math.round(value).toLocaleString("en") : String(Number(value.toPrecision(digits)));
}

/** Plotly reads some HTML in its labels, and a user's text must stay text. */
export const plain = (text) => String(text).replace(/[&<>]/g, (character) => `&#${character.charCodeAt(0)};`);

export const plotly = once(async () => {
  document.head.append(element("script", { text: await unpackText(document.getElementById("plotly").textContent) }));
  return window.Plotly;
});

export async function draw(plot, traces, layout) {
  const shared = {
    font: { family: "Helvetica, Arial, sans-serif", size: 12, color: "#1d2329" },
    margin: { l: 60, r: 16, t: 28, b: 48 },
    hovermode: "closest",
    showlegend: false,
  };
  const config = { responsive: true, displayModeBar: false };
  await (await plotly()).react(plot, traces, { ...shared, ...layout }, config);
}

/** A plot has one click handler, however often it is drawn. */
export function onPoint(plot, handle) {
  plot.removeAllListeners("plotly_click");
  plot.on("plotly_click", ({ points }) => handle(points[0]));
}

/** Run `start` when the element first comes near the screen, is linked to, or is printed. */
export function whenNeeded(root, start) {
  const started = once(start);
  new IntersectionObserver((entries) => entries.some((entry) => entry.isIntersecting) && started(), {
    rootMargin: "400px",
  }).observe(root);
  // Printing cannot wait for a plot, so whatever is left is drawn once the page has settled.
  setTimeout(started, 2500);
  return started;
}

/** Ask the part of the page that shows a `kind` of thing (sample, feature or place) to show one. */
export const show = (kind, target) => document.dispatchEvent(new CustomEvent(`show-${kind}`, { detail: target }));

export function onShow(kind, root, handle) {
  document.addEventListener(`show-${kind}`, async ({ detail }) => {
    const folded = root.closest("details");
    if (folded) folded.open = true;
    root.scrollIntoView();
    root.focus({ preventScroll: true });
    await handle(detail);
  });
}

export const link = (kind, target, text) =>
  element("button", { className: "link", type: "button", onclick: () => show(kind, target) }, text);
