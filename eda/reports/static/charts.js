// Line charts, and the lists that stand beside them. Series differ in marker or dashes as well as in colour.

const MARKERS = [
  "M-4 0a4 4 0 1 0 8 0a4 4 0 1 0-8 0", "M-3.5-3.5h7v7h-7z", "M0-5l5 5l-5 5l-5-5z",
  "M0-5l5 9h-10z", "M0 5l5-9h-10z", "M-1.5-5h3v3.5h3.5v3h-3.5v3.5h-3v-3.5h-3.5v-3h3.5z", "M5 0l-9 5v-10z"];

const marker = (style) => MARKERS[style % MARKERS.length];

/** A series' sample, for a legend or a row of a table. */
function key(style, {marked = true, dashed = false} = {}) {
  return svg("svg.key", {viewBox: "-11 -6 22 12", "aria-hidden": true},
    svg("path", {d: "M-11 0h22", stroke: category(style), "stroke-width": 2, "stroke-dasharray": dashed && "6 3"}),
    marked && svg("path", {d: marker(style), fill: category(style)}));
}

class LineChart {
  /** `options`: xName, yName, logX, logY, steps, marked, and onPick(x). */
  constructor(options) {
    Object.assign(this, {options, legend: html("div.row.legend"), chart: new Chart(`${options.yName} against ${options.xName}`)});
    this.element = html("div", this.legend, this.chart.element);
    this.chart.listen((plot) => plot.getZr().on("click", ({offsetX}) =>
      options.onPick?.(Math.max(0, Math.round(plot.convertFromPixel({xAxisIndex: 0}, offsetX))))));
  }

  /** Each series is {name, style, dashed, points}. `goal` is a level to mark, `cursor` an x. */
  show(series, {goal = null, cursor = null} = {}) {
    const {xName, yName, logX, logY, steps, marked = false} = this.options;
    fill(this.legend, series.length > 1 && series.map(({name, style, dashed}) => html("span", key(style, {marked, dashed}), name)));
    this.chart.element.hidden = !series.some(({points}) => points.length);
    const hasGoal = goal !== null && !(logY && goal <= 0);
    const lines = series.map(({style, dashed, points}) => ({
      type: "line", step: steps && "end", color: category(style), symbol: `path://${marker(style)}`, symbolSize: 8,
      lineStyle: {width: 2.2, type: dashed ? [6, 3] : "solid"}, emphasis: {disabled: true},
      data: points.map((value, i) => (marked || i === points.length - 1 ? value : {value, symbol: "none"}))}));
    // Its one point keeps the goal within the axis.
    const guides = {type: "line", symbol: "none", data: hasGoal ? [[0, goal]] : [],
      markLine: {silent: true, symbol: "none", data: [
        hasGoal && {yAxis: goal, lineStyle: {color: INK, type: "dotted"}, label: {formatter: "optimum", position: "insideStartTop"}},
        cursor !== null && {xAxis: cursor, lineStyle: {color: MUTED, type: "solid"}, label: {show: false}}].filter(Boolean)}};
    const valuesAt = ([{axisValue: x}]) => [`${xName}: ${whole(x)}`, ...series.map(({name, points}) =>
      `${name}: ${significant(points.findLast(([u]) => u <= x)?.[1] ?? null, 7)}`)];
    const xAxis = numberAxis(xName, {type: logX ? "log" : "value", min: logX ? "dataMin" : 0, minInterval: 1, max: "dataMax", splitLine: {show: false}});
    if (logX) { // left alone, it would divide its span evenly, and end its labels in many decimals
      const xs = [...new Set(series.flatMap(({points}) => points.map(([x]) => x)))];
      const customValues = marked ? xs : range(12).flatMap((power) => [1, 2, 5].map((digit) => digit * 10 ** power));
      Object.assign(xAxis, {axisTick: {customValues}, axisLabel: {...xAxis.axisLabel, customValues}});
    }
    this.chart.show(() => ({
      grid: {...SNUG, top: 18}, tooltip: tooltip(valuesAt, "axis"), series: [...lines, guides],
      xAxis, yAxis: numberAxis(yName, {type: logY ? "log" : "value"})}));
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

/** A point, from [name, text] pairs. It takes as many lines as it needs. */
function settingsTable(settings) {
  return html("dl.settings", settings.map(([name, text]) => html("div", html("dt", name), html("dd", text))));
}
