// A chart of a network that pans and zooms, by mouse or by keyboard.

const ZOOM_STEP = 1.6;
const PAN_KEYS = {ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1]};

class Viewport {
  /** A picture has option(width, height, zoom), and place(node): where it is, as shares of the axes, and the zoom to see it at. */
  constructor(name, marks, onPick = () => {}) {
    this.chart = new Chart(name, marks);
    const button = (text, title, onclick) => html("button", {title, "aria-label": title, onclick}, text);
    const keys = {tabindex: 0, role: "group", "aria-label": "Picture; the arrow keys move it once zoomed in",
      onkeydown: (event) => this.press(event)};
    this.element = html("div.viewport", keys, this.chart.element, html("div.zoom",
      button("+", "Zoom in", () => this.look(this.centre, this.zoom * ZOOM_STEP)),
      button("−", "Zoom out", () => this.look(this.centre, this.zoom / ZOOM_STEP)),
      button("Fit", "Show everything", () => this.reset())));
    // With nothing to zoom out of, the wheel scrolls the page.
    this.element.addEventListener("wheel", (event) => this.zoom < 1.001 && event.deltaY > 0 && event.stopPropagation(),
      {capture: true, passive: true});
    this.chart.listen((plot) => {
      plot.on("click", ({data}) => onPick(data.node));
      plot.getZr().on("click", ({target}) => target || onPick(null));
      plot.on("datazoom", ({batch}) => {
        const before = this.zoom;
        for (const {dataZoomId: axis, start, end} of batch) {
          this.centre[axis] = (start + end) / 200;
          this.zoom = 100 / (end - start);
        }
        if (Math.abs(this.zoom / before - 1) > 0.01) this.chart.redraw(); // names have more room, or less
      });
    });
    this.reset();
  }

  show(picture) {
    this.picture = picture;
    const range = (id) => ({id, type: "inside", [`${"xy"[id]}AxisIndex`]: 0, filterMode: "none", minSpan: 0.2,
      start: 100 * this.centre[id] - 50 / this.zoom, end: 100 * this.centre[id] + 50 / this.zoom});
    this.chart.show((width, height) => (picture ? {...picture.option(width, height, this.zoom), dataZoom: [0, 1].map(range)} : {}));
  }

  look(centre, zoom) {
    this.zoom = clamp(zoom, 1, 500);
    this.centre = centre.map((share) => clamp(share, 0.5 / this.zoom, 1 - 0.5 / this.zoom));
    this.chart.redraw();
  }

  reset() {
    this.look([0.5, 0.5], 1);
  }

  reveal(node) {
    const {shares, zoom} = this.picture.place(node);
    this.look(shares, Math.max(this.zoom, zoom));
  }

  press(event) {
    if (!(event.key in PAN_KEYS) || this.zoom === 1) return;
    event.preventDefault();
    this.look(this.centre.map((share, axis) => share + PAN_KEYS[event.key][axis] / (5 * this.zoom)), this.zoom);
  }
}

/** The links as objects, strongest first. */
function linksOf({parents, children, strengths, confidences, effects}) {
  return strengths.map((strength, i) => ({parent: parents[i], child: children[i], strength,
    confidence: confidences?.[i] ?? null, effect: effects?.[i] ?? null})).reverse();
}

/** For each pair of linked variables: its stronger link, and whether there is one `back`. */
function pairsOf(links) {
  const pairs = new Map();
  for (const link of links) {
    const back = pairs.get(`${link.child} ${link.parent}`);
    if (back) back.back = true;
    else pairs.set(`${link.parent} ${link.child}`, {...link, back: false});
  }
  return [...pairs.values()];
}

const linkName = (names, {parent, child, back}) => `${names[parent]} ${back ? "↔" : "→"} ${names[child]}`;

/** Null for a link with no sign. */
const signColour = ({effect}) => (effect ? DATA.palette[effect > 0 ? "positive" : "negative"] : null);

const linkLines = (names, link) => [linkName(names, link), `strength ${significant(link.strength)}`,
  link.confidence !== null && `confidence ${link.confidence.toFixed(2)}`,
  link.effect !== null && `effect ${signed(link.effect)}`].filter(Boolean);
