// Line charts in SVG. Series differ in marker or dashes as well as in colour.

const MARKERS = [
  "M-4 0a4 4 0 1 0 8 0a4 4 0 1 0-8 0", "M-3.5-3.5h7v7h-7z", "M0-5l5 5l-5 5l-5-5z",
  "M0-5l5 9h-10z", "M0 5l5-9h-10z", "M-1.5-5h3v3.5h3.5v3h-3.5v3.5h-3v-3.5h-3.5v-3h3.5z"];

const marker = (style, x, y) =>
  svg("path", {d: MARKERS[style % MARKERS.length], fill: category(style), transform: `translate(${x} ${y})`});

/** A series' sample, for a legend or a row of a table. */
function key(style, {marked = true, dashed = false} = {}) {
  return svg("svg.key", {viewBox: "-11 -6 22 12", "aria-hidden": true},
    svg("path", {d: "M-11 0h22", stroke: category(style), "stroke-width": 2, "stroke-dasharray": dashed && "6 3"}),
    marked && marker(style, 0, 0));
}

/** Maps values to pixels, and has round `ticks`. */
function scale(values, from, to, {log = false, integer = false, padding = 0, count = 5}) {
  const forward = log ? Math.log10 : (value) => value;
  let [low, high] = [smallest(values), largest(values)].map(forward);
  const room = high > low ? padding * (high - low) : Math.abs(low) * 0.05 || 1;
  [low, high] = [low - room, high + room];
  const rough = Math.max((high - low) / count, log || integer ? 1 : 0);
  const step = [1, 2, 5, 10].map((m) => m * 10 ** Math.floor(Math.log10(rough))).find((s) => s >= rough);
  const first = Math.ceil(low / step);
  const ticks = range(Math.floor(high / step) - first + 1).map((i) => (first + i) * step + 0);
  const place = (value) => from + ((forward(value) - low) / (high - low)) * (to - from);
  return Object.assign(place, {ticks: log ? ticks.map((power) => 10 ** power) : ticks});
}

class LineChart {
  /** `options`: xName, yName, logX, logY, steps, marked, and onPick(x). */
  constructor(options) {
    Object.assign(this, {options, series: [], plot: svg("svg", {role: "img"}), legend: html("div.row.legend")});
    this.plot.setAttribute("aria-label", `${options.yName} against ${options.xName}`);
    this.frame = html("div.chart", this.plot);
    this.element = html("div", this.legend, this.frame);
    new ResizeObserver(() => this.draw()).observe(this.frame);
    this.plot.onpointermove = (event) => this.hover(event);
    this.plot.onclick = (event) => this.x && options.onPick?.(this.nearest(event));
    this.plot.onpointerleave = (event) => tip(event, null);
  }

  /** Each series is {name, style, dashed, points}. `goal` is a level to mark, `cursor` an x. */
  show(series, {goal = null, cursor = null} = {}) {
    const finite = series.map((one) => ({...one, points: one.points.filter(([, y]) => y !== null)}));
    Object.assign(this, {series: finite, goal, cursor});
    fill(this.legend, series.length > 1 && series.map(({name, style, dashed}) =>
      html("span", key(style, {marked: Boolean(this.options.marked), dashed}), name)));
    this.draw();
  }

  draw() {
    const {clientWidth: width, clientHeight: height} = this.frame;
    const {xName, yName, logX, logY, steps, marked} = this.options;
    const points = this.series.flatMap((one) => one.points);
    this.x = null;
    if (!width || !points.length) return fill(this.plot);
    const goal = logY && this.goal <= 0 ? null : this.goal;
    const [top, bottom, right] = [10, height - 40, width - 22];
    const y = scale([...points.map((p) => p[1]), goal ?? points[0][1]], bottom, top, {log: logY, padding: 0.05});
    const left = 30 + 7 * largest([2, ...y.ticks.map((tick) => significant(tick, 8).length)]);
    const xs = [...new Set(points.map((p) => p[0]))];
    const x = scale(logX ? xs : [0, ...xs], left + 6, right, {log: logX, integer: true, count: width / 100});
    Object.assign(this, {x, xs});
    const text = (words, u, v, anchor, turn = 0) =>
      svg("text", {"text-anchor": anchor, transform: `translate(${u} ${v}) rotate(${turn})`}, words);
    const rule = (d, stroke, dashes) => svg("path", {d, stroke, "stroke-dasharray": dashes});
    const path = (own) => own.map(([u, v], i) =>
      (i && steps ? `H${x(u)}V${y(v)}` : `${i ? "L" : "M"}${x(u)} ${y(v)}`)).join("");
    fill(this.plot,
      y.ticks.map((tick) => [rule(`M${left} ${y(tick)}H${right}`, FAINT), text(significant(tick, 8), left - 6, y(tick), "end")]),
      (logX ? xs : x.ticks).map((tick) => [rule(`M${x(tick)} ${bottom}v4`, MUTED), text(whole(tick), x(tick), bottom + 13, "middle")]),
      rule(`M${left} ${bottom}H${right}`, MUTED),
      text(xName, (left + right) / 2, height - 8, "middle"), text(yName, 7, (top + bottom) / 2, "middle", -90),
      goal !== null && [rule(`M${left} ${y(goal)}H${right}`, INK, "2 3"), text("optimum", left + 6, y(goal) - 8, "start")],
      this.cursor !== null && rule(`M${x(this.cursor)} ${top}V${bottom}`, MUTED),
      this.series.map(({style, dashed, points: own}) => [
        svg("path", {d: path(own), fill: "none", stroke: category(style), "stroke-width": 2.2,
          "stroke-linejoin": "round", "stroke-dasharray": dashed && "6 3"}),
        (marked ? own : own.slice(-1)).map(([u, v]) => marker(style, x(u), y(v)))]));
  }

  nearest(event) {
    const at = event.clientX - this.plot.getBoundingClientRect().left;
    return this.xs.reduce((a, b) => (Math.abs(this.x(b) - at) < Math.abs(this.x(a) - at) ? b : a));
  }

  hover(event) {
    if (!this.x) return;
    const at = this.nearest(event);
    const lines = this.series.map(({name, points}) =>
      `${name}: ${significant(points.findLast(([u]) => u <= at)?.[1] ?? null, 7)}`);
    tip(event, [`${this.options.xName}: ${whole(at)}`, ...lines].join("\n"));
  }
}

function progressChart({points, name, log}) {
  if (!points.length) return html("p.hint", "No evaluation gave a finite value.");
  const chart = new LineChart({xName: "evaluations", yName: name, logY: log, steps: true});
  chart.show([{name, style: 0, points}]);
  return chart.element;
}

function factList(facts) {
  return html("dl.facts", Object.entries(facts).map(([name, value]) => html("div", html("dt", name), html("dd", value))));
}
