// A surface that pans and zooms. Marks go on a canvas, which stays quick with 100,000 of them,
// and names go in SVG above it, where they can be searched and read aloud.

class Viewport {
  /** A painter has paint(viewport), and at(x, y), which gives {node, text} for a point or null. */
  constructor(name, onPick = () => {}) {
    this.canvas = html("canvas", {role: "img", "aria-label": name});
    this.context = this.canvas.getContext("2d");
    this.labels = svg("svg");
    const button = (text, title, onclick) => html("button", {title, "aria-label": title, onclick}, text);
    const zoomBy = (factor) => () => this.zoomAt(this.width / 2, this.height / 2, factor);
    this.element = html("div.viewport", this.canvas, this.labels, html("div.zoom",
      button("+", "Zoom in", zoomBy(1.6)),
      button("−", "Zoom out", zoomBy(1 / 1.6)),
      button("Fit", "Show everything", () => this.reset())));
    this.listen(onPick);
    new ResizeObserver(() => this.redraw()).observe(this.element);
    this.reset();
  }

  show(painter) {
    this.painter = painter;
    this.redraw();
  }

  reset() {
    Object.assign(this, {zoom: 1, panX: 0, panY: 0});
    this.redraw();
  }

  /** Where a point of the unzoomed picture is now. */
  x(unzoomed) { return unzoomed * this.zoom + this.panX; }
  y(unzoomed) { return unzoomed * this.zoom + this.panY; }

  zoomAt(x, y, factor) {
    const zoom = clamp(this.zoom * factor, 1, 500);
    if (zoom === 1) return this.reset();
    this.panX = x - ((x - this.panX) * zoom) / this.zoom;
    this.panY = y - ((y - this.panY) * zoom) / this.zoom;
    this.zoom = zoom;
    this.redraw();
  }

  /** Bring a point of the unzoomed picture to the middle, at no less than `zoom`. */
  centre(x, y, zoom) {
    this.zoom = Math.max(this.zoom, zoom);
    if (this.zoom === 1) return this.reset();
    this.panX = this.width / 2 - x * this.zoom;
    this.panY = this.height / 2 - y * this.zoom;
    this.redraw();
  }

  listen(onPick) {
    const {canvas} = this;
    const under = (event) => this.painter?.at(event.offsetX, event.offsetY);
    let last = null;
    let travelled = 0;
    canvas.onpointerdown = (event) => {
      [last, travelled] = [event, 0];
      canvas.setPointerCapture(event.pointerId);
    };
    canvas.onpointerup = canvas.onpointercancel = () => { last = null; };
    canvas.onpointerleave = (event) => tip(event, null);
    canvas.onclick = (event) => travelled < 5 && onPick(under(event)?.node ?? null);
    canvas.onpointermove = (event) => {
      const found = last ? null : under(event);
      tip(event, found?.text);
      canvas.style.cursor = found ? "pointer" : "";
      if (!last) return;
      const [across, down] = [event.clientX - last.clientX, event.clientY - last.clientY];
      [last, travelled] = [event, travelled + Math.hypot(across, down)];
      this.panX += across;
      this.panY += down;
      this.redraw();
    };
    canvas.addEventListener("wheel", (event) => {
      if (this.zoom === 1 && event.deltaY > 0) return; // nothing to zoom out of: the page scrolls
      event.preventDefault();
      this.zoomAt(event.offsetX, event.offsetY, Math.exp(-clamp(event.deltaY, -120, 120) / 300));
    }, {passive: false});
  }

  redraw() {
    this.waiting ||= requestAnimationFrame(() => {
      this.waiting = 0;
      [this.width, this.height] = [this.element.clientWidth, this.element.clientHeight];
      if (!this.width) return;
      this.canvas.width = this.width * devicePixelRatio;
      this.canvas.height = this.height * devicePixelRatio;
      this.context.scale(devicePixelRatio, devicePixelRatio);
      fill(this.labels, this.painter?.paint(this));
    });
  }

  textWidth(text, size) {
    this.context.font = `${size}px ${getComputedStyle(document.body).fontFamily}`;
    return this.context.measureText(text).width;
  }
}

/** Visit the links at or above a strength, weakest first. */
function eachLink({parents, children, strengths}, threshold, visit) {
  strengths.forEach((strength, i) => strength >= threshold && visit(parents[i], children[i], strength));
}
