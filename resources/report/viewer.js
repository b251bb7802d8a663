// Three linked slices of a parcel volume in RAS order, coloured by one measure's effect size.
(async (root) => {
  const data = JSON.parse(root.querySelector("script[type='application/json']").textContent);
  const unpack = async (text, Type) => {
    const bytes = Uint8Array.from(atob(text), (c) => c.charCodeAt(0));
    return new Type(await new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"))).arrayBuffer());
  };
  const parcels = await unpack(data.parcels, Int32Array), regions = await unpack(data.regionOf, Int32Array);
  const select = root.querySelector("select"), onlyFound = root.querySelector("[type=checkbox]");
  const canvases = [...root.querySelectorAll("canvas")], sliders = [...root.querySelectorAll("[type=range]")];
  const planes = [[1, 2], [0, 2], [0, 1]], cursor = [...data.cursor];
  const parcelAt = ([x, y, z]) => parcels[(x * data.shape[1] + y) * data.shape[2] + z] - 1;
  for (const measure of data.measures) {
    measure.g = await unpack(measure.g, Float32Array);
    measure.q = await unpack(measure.q, Float32Array);
    select.add(new Option(measure.name));
  }

  function colour(measure, parcel) {
    const g = measure.g[parcel], hidden = onlyFound.checked && !(measure.q[parcel] < data.alpha);
    const share = hidden || Number.isNaN(g) ? 0 : Math.min(Math.abs(g) / measure.limit, 1);
    return [...(g < 0 ? [33, 102, 172] : [178, 24, 43]).map((end) => 228 + share * (end - 228)), 255];
  }

  function draw() {
    const measure = data.measures[select.selectedIndex];
    planes.forEach(([across, up], axis) => {
      const canvas = canvases[axis], width = (canvas.width = data.shape[across]), height = (canvas.height = data.shape[up]);
      const context = canvas.getContext("2d"), image = context.createImageData(width, height), at = [...cursor];
      for (at[up] = 0; at[up] < height; at[up]++)
        for (at[across] = 0; at[across] < width; at[across]++)
          if (parcelAt(at) >= 0) image.data.set(colour(measure, parcelAt(at)), 4 * ((height - 1 - at[up]) * width + at[across]));
      context.putImageData(image, 0, 0);
      context.fillStyle = "#0003";
      context.fillRect(cursor[across], 0, 1, height);
      context.fillRect(0, height - 1 - cursor[up], width, 1);
      sliders[axis].value = cursor[axis];
    });
    const parcel = parcelAt(cursor), position = data.affine.map((row) => Math.round(row[3] + cursor.reduce((sum, v, k) => sum + v * row[k], 0)));
    const result = Number.isNaN(measure.q[parcel]) ? "not tested" : `g = ${measure.g[parcel]?.toFixed(2)}, q = ${measure.q[parcel]?.toPrecision(2)}`;
    root.querySelector("output").textContent = `(${position.join(", ")}) mm: ` + (parcel < 0 ? "no parcel" : `parcel ${parcel + 1}, ${data.regions[regions[parcel]]}, ${result}`);
    root.querySelector(".low").textContent = `Hedges' g −${measure.limit}`;
    root.querySelector(".high").textContent = `+${measure.limit}`;
  }

  planes.forEach(([across, up], axis) => {
    const canvas = canvases[axis], voxel = (share, k) => Math.max(0, Math.min(Math.floor(share * data.shape[k]), data.shape[k] - 1));
    canvas.style.aspectRatio = (data.shape[across] * data.spacing[across]) / (data.shape[up] * data.spacing[up]);
    canvas.style.objectFit = "fill";
    canvas.onclick = (event) => {
      cursor[across] = voxel(event.offsetX / canvas.clientWidth, across);
      cursor[up] = voxel(1 - event.offsetY / canvas.clientHeight, up);
      draw();
    };
    sliders[axis].max = data.shape[axis] - 1;
    sliders[axis].oninput = () => { cursor[axis] = Number(sliders[axis].value); draw(); };
  });
  select.onchange = onlyFound.onchange = draw;
  draw();
})(document.currentScript.parentElement);
