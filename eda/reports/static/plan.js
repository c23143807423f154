// A campaign: what to settle for, what to run next, and how each outcome has gone.

/** From `plan_data`. */
function planCards({first, progress, front, explanations, last}) {
  const card = (section) => html("section.card", html("h2", section.title), sectionParts(section));
  return [first.map(card), progress.length > 0 && html("div.columns", progress.map(outcomeCard)),
    front && frontCard(front), explanations.map(explanationCard), last.map(card)];
}

function sectionParts({table: [headings, ...rows], remarks}) {
  return [headings && table("table.section", headings, Infinity, rows.map((cells) => html("tr", cells.map((cell) => html("td", cell))))),
    remarks.map((text) => html("p.remark", text))];
}

/** Every run of an outcome, against its limits. The recommendation stands after the last round. */
function outcomeCard({name, aim, axis, log, runs, best, limits, match, recommended}) {
  const chart = new Chart(`${name} against ${axis}`, runs.length);
  const last = largest(runs.map(([x]) => x));
  const after = last + Math.ceil(last / 12);
  const dots = (counts, look) => ({type: "scatter", symbolSize: 7, data: runs.filter((run) => run[2] === counts), ...look});
  const level = (y, label, type) => ({yAxis: y, lineStyle: {color: INK, type}, label: {formatter: `${label} ${significant(y, 7)}`, position: "insideStartTop"}});
  const line = {type: "line", symbol: "none", silent: true};
  const series = [
    dots(true, {color: category(0)}), dots(false, {color: MUTED, symbol: "emptyCircle"}),
    {...line, step: "end", color: category(0), data: best},
    // Its points keep the levels within the axis.
    {...line, lineStyle: {opacity: 0}, data: [...limits, match ?? []].flat().map((y) => [1, y]), markLine: {silent: true, symbol: "none",
      data: [...limits.map((y) => level(y, "limit", "dashed")), ...(match === null ? [] : [level(match, "to hit", "dotted")])]}},
    recommended && {...line, color: category(1), data: recommended.slice(1).map((y) => [after, y])},
    recommended && {type: "scatter", symbol: "diamond", symbolSize: 13, color: category(1), data: [[after, recommended[0]]]}];
  const labels = {color: MUTED, hideOverlap: true, formatter: (x) => (x >= 1 && x <= last && Number.isInteger(x) ? whole(x) : "")};
  chart.show(() => ({
    grid: {...SNUG, top: 18}, series: series.filter(Boolean),
    tooltip: tooltip(({value: [, y, , row]}) => [row === undefined ? "recommended" : `row ${row}`, `${name}: ${significant(y, 6)}`]),
    xAxis: numberAxis(axis, {min: 0, max: after + 0.5, minInterval: 1, splitLine: {show: false}, axisLabel: labels}),
    yAxis: numberAxis(name, {type: log ? "log" : "value"})}));
  const entry = (sign, colour, text) => html("span", html("span", {style: `color: ${colour}`, "aria-hidden": true}, `${sign} `), text);
  return html("section.card", html("h2", `${name}, ${aim}`),
    html("div.row.legend", entry("●", category(0), "run"), runs.some((run) => !run[2]) && entry("○", MUTED, "outside the limits or the space"),
      best.length > 0 && entry("—", category(0), "best single run"), recommended && entry("◆", category(1), "recommended")),
    chart.element);
}
