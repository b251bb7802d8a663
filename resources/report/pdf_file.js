// A PDF of one page: its numbered objects, and the table that finds them.

const bytesOf = (text) => Uint8Array.from(text, (character) => character.charCodeAt(0));

async function deflated(bytes) {
  const stream = new Blob([bytes]).stream().pipeThrough(new CompressionStream("deflate"));
  return new Uint8Array(await new Response(stream).arrayBuffer());
}

export class PdfFile {
  objects = [];
  images = [];
  opacities = new Map();

  add(...parts) {
    return `${this.objects.push(parts)} 0 R`;
  }

  async addStream(entries, bytes) {
    const packed = await deflated(bytes);
    return this.add(`<< ${entries} /Filter /FlateDecode /Length ${packed.length} >>\nstream\n`, packed, "\nendstream");
  }

  /** The name by which the page draws a canvas's pixels. */
  async image(canvas) {
    const { data, width, height } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
    const entries = `/Subtype /Image /Width ${width} /Height ${height} /BitsPerComponent 8 /ColorSpace`;
    const alpha = data.filter((_, k) => k % 4 === 3);
    const colours = data.filter((_, k) => k % 4 < 3);
    const mask = await this.addStream(`${entries} /DeviceGray`, alpha);
    return `/I${this.images.push(await this.addStream(`${entries} /DeviceRGB /SMask ${mask}`, colours)) - 1}`;
  }

  /** The name of the graphics state with these opacities. */
  opacity(fill, stroke) {
    const state = `<< /ca ${fill.toFixed(2)} /CA ${stroke.toFixed(2)} >>`;
    if (!this.opacities.has(state)) this.opacities.set(state, `/G${this.opacities.size}`);
    return this.opacities.get(state);
  }

  async finish(width, height, operators) {
    const font = (name) => `<< /Type /Font /Subtype /Type1 /BaseFont /${name} /Encoding /WinAnsiEncoding >>`;
    const resources = [
      `/Font << /Plain ${this.add(font("Helvetica"))} /Bold ${this.add(font("Helvetica-Bold"))} >>`,
      `/XObject << ${this.images.map((image, k) => `/I${k} ${image}`).join(" ")} >>`,
      `/ExtGState << ${[...this.opacities].map(([state, name]) => `${name} ${state}`).join(" ")} >>`,
    ].join(" ");
    const contents = await this.addStream("", bytesOf(operators));
    const pages = this.add(`<< /Type /Pages /Count 1 /Kids [${this.objects.length + 2} 0 R] >>`);
    const box = `/MediaBox [0 0 ${width} ${height}]`;
    this.add(`<< /Type /Page /Parent ${pages} ${box} /Contents ${contents} /Resources << ${resources} >> >>`);
    return this.blob(this.add(`<< /Type /Catalog /Pages ${pages} >>`));
  }

  blob(catalog) {
    const parts = ["%PDF-1.4\n"];
    const written = () => parts.reduce((sum, part) => sum + part.length, 0);
    const places = this.objects.map((object, k) => {
      const place = written();
      parts.push(`${k + 1} 0 obj\n`, ...object, "\nendobj\n");
      return `${String(place).padStart(10, "0")} 00000 n \n`;
    });
    const size = places.length + 1;
    const trailer = `trailer\n<< /Size ${size} /Root ${catalog} >>\nstartxref\n${written()}\n%%EOF\n`;
    return new Blob([...parts, `xref\n0 ${size}\n0000000000 65535 f \n`, ...places, trailer], {
      type: "application/pdf",
    });
  }
}
