// The front of several objectives, among the other points.

// Another point is near the front if it is within this share of the front's own span behind it.
const NEAR_FRONT = 0.3;
const LOG_RATIO = 100;
const PICKING_PIXELS = 24;

/** Any two objectives against each other. Each point is {values, where}, and one of the `front` has its `settings`. */
function frontCard({objectives, front, others, count = front.length, remarks}) {
  if (!front.length) return html("section.card", html("h2", "The front"), html("p.hint", "No feasible point has been evaluated yet."));
  const chart = new Chart("The front", front.length + others.length);
  const axes = [0, 1];
  const [details, far] = [html("div"), html("span")];
  let [picked, drawn] = [front[0], []];
  const lines = ({values}) => objectives.map(({name}, i) => `${name}: ${significant(values[i], 6)}`);
  const list = html("select", {size: 5, "aria-label": "Points of the front", onchange: () => draw(front[list.selectedIndex])},
    front.map((point) => html("option", lines(point).join(", "))));
  const everything = html("input", {type: "checkbox", onchange: () => draw()});
  const farLabel = html("label", everything, far);
  const along = (points, i) => points.map(({values}) => values[i]);
  const place = ({values}) => axes.map((i) => values[i]);
  const draw = (point = picked) => {
    picked = point;
    list.selectedIndex = front.indexOf(picked);
    const tests = axes.map((i) => nearness(along(front, i)));
    const near = others.filter((other) => place(other).every((value, axis) => tests[axis](value)));
    drawn = [everything.checked ? others : near, front];
    farLabel.hidden = near.length === others.length;
    far.textContent = `Show the ${counted(others.length - near.length, "point")} far behind it`;
    const [xAxis, yAxis] = axes.map((i) => numberAxis(`${objectives[i].name} (${objectives[i].sense === "max" ? "higher" : "lower"} is better)`,
      {type: spansDecades(along(drawn.flat(), i)) ? "log" : "value"}));
    const marks = (points, symbolSize) => points.map((each) =>
      ({value: place(each), ...(each === picked && {symbolSize, itemStyle: {color: HIGHLIGHT, opacity: 1}})}));
    const about = ({seriesIndex, dataIndex}) => [drawn[seriesIndex][dataIndex].where, ...lines(drawn[seriesIndex][dataIndex])];
    chart.show(() => ({xAxis, yAxis, grid: SNUG, tooltip: {...tooltip(about), triggerOn: "none"}, series: [
      {type: "scatter", silent: true, color: "#aab2bd", symbolSize: 6, data: marks(drawn[0], 11)},
      {type: "scatter", silent: true, color: category(0), symbol: "diamond", symbolSize: 11, data: marks(front, 17)}]}));
    fill(details, html("h3", picked.where), picked.settings ? settingsTable(picked.settings) : html("p", `Behind the front, with ${lines(picked).join(" and ")}.`));
  };
  // By distance, since ECharts would take whichever of two marks that overlap is on top.
  chart.listen((plot) => {
    const nearest = ({offsetX, offsetY}) => drawn.flatMap((points, seriesIndex) => points.map((point, dataIndex) => {
      const [x, y] = plot.convertToPixel("grid", place(point));
      return {point, seriesIndex, dataIndex, distance: Math.hypot(x - offsetX, y - offsetY)};
    })).reduce((best, each) => (each.distance <= best.distance ? each : best), {distance: PICKING_PIXELS});
    plot.getZr().on("click", (event) => draw(nearest(event).point));
    plot.getZr().on("globalout", () => plot.dispatchAction({type: "hideTip"}));
    plot.getZr().on("mousemove", (event) => {
      const {point, seriesIndex, dataIndex} = nearest(event);
      plot.dispatchAction({type: point ? "showTip" : "hideTip", seriesIndex, dataIndex});
    });
  });
  const axisMenu = (label, axis) => html("label", label, html("select", {"aria-label": label, onchange: ({target}) => {
    axes[axis] = target.selectedIndex;
    draw();
  }}, objectives.map(({name}, i) => html("option", {selected: i === axis}, name))));
  draw();
  return html("section.card.front", html("h2", "The front"),
    html("p.hint", `It has ${counted(count, "point")}: the best trade-offs so far. `,
      count > front.length && `${whole(front.length)} of them are shown, evenly along it. `, remarks.map((text) => `${text} `), "Pick a point to see what it is."),
    html("div.columns",
      html("div", html("div.row", objectives.length > 2 && ["Across", "Up"].map(axisMenu), farLabel), chart.element),
      html("div", list, details)));
}

const spansDecades = (values) => smallest(values) > 0 && largest(values) >= LOG_RATIO * smallest(values);

/** A test of whether a value is near those of the front, on the scale that they are drawn on. */
function nearness(values) {
  const scale = spansDecades(values) ? Math.log : (value) => value;
  const [low, high] = [smallest, largest].map((end) => scale(end(values)));
  const margin = NEAR_FRONT * (high - low) || Infinity;
  return (value) => scale(value) >= low - margin && scale(value) <= high + margin;
}
