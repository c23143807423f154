// Every chart is drawn by ECharts. It gets users' text only from functions, since it would read
// a string as a template, and tooltips only as elements, since it would read a string as markup.

// SVG text can be searched and read aloud, but past this many marks only a canvas stays quick.
const MOST_SVG_MARKS = 3000;

class Chart {
  /** `name` is what a screen reader says. */
  constructor(name, marks = 0) {
    this.element = html("div.chart", {role: "img", "aria-label": name});
    this.renderer = marks > MOST_SVG_MARKS ? "canvas" : "svg";
    this.listeners = [];
    new ResizeObserver(() => this.redraw()).observe(this.element);
  }

  /** `option(width, height)` gives ECharts' option, and is called again at each change of size. */
  show(option) {
    this.option = option;
    this.redraw();
  }

  /** `attach(plot)` is called with the ECharts instance, which exists once the chart is in sight. */
  listen(attach) {
    this.listeners.push(attach);
  }

  redraw() {
    this.waiting ||= requestAnimationFrame(() => {
      this.waiting = 0;
      const {clientWidth: width, clientHeight: height} = this.element;
      if (!width || !height || !this.option) return;
      if (!this.plot) {
        this.plot = echarts.init(this.element, null, {renderer: this.renderer});
        for (const attach of this.listeners) attach(this.plot);
      }
      if (width !== this.plot.getWidth() || height !== this.plot.getHeight()) this.plot.resize();
      const textStyle = {fontFamily: getComputedStyle(document.body).fontFamily.replaceAll('"', "'")};
      this.plot.setOption({animation: false, textStyle, ...this.option(width, height)}, {notMerge: true});
    });
  }
}

const RULER = html("canvas").getContext("2d");

/** In pixels, in bold, which is the widest that a chart writes it. */
function textWidth(text, fontSize) {
  RULER.font = `bold ${fontSize}px ${STYLE.getPropertyValue("--font")}`;
  return RULER.measureText(text).width;
}

/** `lines(item)` gives the lines to show beside the pointer. */
function tooltip(lines, trigger = "item") {
  return {trigger, confine: true, transitionDuration: 0, padding: 0, borderWidth: 0, axisPointer: {snap: true},
    formatter: (item) => html("div.tooltip", {role: "tooltip"}, lines(item).join("\n"))};
}

/** An axis of numbers, with a name that may be a user's. */
function numberAxis(name, options = {}) {
  return {type: "value", scale: true, name, nameLocation: "middle", nameGap: 26, nameTruncate: {maxWidth: 240},
    nameTextStyle: {color: MUTED}, splitLine: {lineStyle: {color: FAINT}}, axisLine: {onZero: false},
    axisLabel: {color: MUTED, hideOverlap: true, formatter: (value) => significant(value, 8)}, ...options};
}

/** An axis with a place for each of the `labels`. */
function labelAxis(labels, {axisLabel, ...options} = {}) {
  return {type: "category", data: range(labels.length), axisTick: {show: false}, ...options,
    axisLabel: {color: INK, fontSize: 11, formatter: (at) => labels[at], ...axisLabel}};
}

/** ECharts moves the plot in from these edges as far as the axes' labels need. */
const SNUG = {left: 4, right: 18, top: 10, bottom: 4, outerBoundsMode: "same", outerBoundsContain: "all"};
