// The camera's picture with what was found in it. All points are the camera's own pixels.

export const CORNER_NAMES = ["far left", "far right", "near right", "near left"];
const TRAIL_LENGTH = 14;

export class Field {
  constructor(canvas) {
    this.canvas = canvas;
    this.size = [canvas.width, canvas.height];
    this.trail = [];
    this.corners = [];
    this.drag = null;
  }

  pixelOf(event) {
    const box = this.canvas.getBoundingClientRect();
    const fractions = [(event.clientX - box.left) / box.width, (event.clientY - box.top) / box.height];
    return fractions.map((part, axis) => Math.min(Math.max(part, 0), 1) * this.size[axis] - 0.5);
  }

  // Camera pixels to one CSS pixel, so that lines and handles keep their size on any screen.
  get unit() {
    return this.size[0] / this.canvas.clientWidth;
  }

  async draw({ picture, size, outline, rover, ball, markers }) {
    const image = (this.newest = new Image());
    if (!this.canvas.clientWidth) return;
    if (picture) {
      image.src = picture;
      await image.decode();
      if (image !== this.newest) return;
      this.size = size;
      this.canvas.style.setProperty("--aspect", size[0] / size[1]);
    }
    const zoom = devicePixelRatio / this.unit;
    [this.canvas.width, this.canvas.height] = this.size.map((side) => side * zoom);
    const pen = (this.pen = this.canvas.getContext("2d"));
    pen.scale(zoom, zoom);
    pen.font = `${13 * this.unit}px system-ui`;
    pen.textAlign = "center";
    pen.lineJoin = pen.lineCap = "round";
    if (!picture) {
      pen.fillStyle = "#9aa4b0";
      return pen.fillText("No picture from the camera", this.size[0] / 2, this.size[1] / 2);
    }
    pen.drawImage(image, 0, 0, ...this.size);
    pen.translate(0.5, 0.5);

    this.trail = ball ? [...this.trail, ball].slice(-TRAIL_LENGTH) : [];
    if (outline) this.line([...outline, outline[0]], "#3fb950", 1.5);
    if (rover) this.line([...rover, rover[0]], "#58a6ff", 2);
    this.line(this.trail, "#f0883e88", 3);
    if (ball) this.ring(ball, "#f0883e", 12, markers && "ball");
    for (const marker of markers ?? []) this.ring(marker, "#e6edf3", 12, "marker");
    if (this.drag) this.line(this.drag, "#e6edf3", 2);
    this.corners.forEach((corner, index) => this.ring(corner, "#58a6ff", 9, CORNER_NAMES[index]));
  }

  line(points, colour, width) {
    this.pen.beginPath();
    for (const point of points) this.pen.lineTo(...point);
    this.stroke(colour, width);
  }

  ring([x, y], colour, radius, label) {
    this.pen.beginPath();
    this.pen.arc(x, y, radius * this.unit, 0, 2 * Math.PI);
    this.stroke("#0d1117", 4); // so that it shows on any floor
    this.stroke(colour, 2);
    if (!label) return;
    const above = y - (radius + 6) * this.unit;
    this.pen.strokeStyle = "#0d1117";
    this.pen.strokeText(label, x, above);
    this.pen.fillStyle = "#e6edf3";
    this.pen.fillText(label, x, above);
  }

  stroke(colour, width) {
    this.pen.strokeStyle = colour;
    this.pen.lineWidth = width * this.unit;
    this.pen.stroke();
  }
}
