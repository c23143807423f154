// What a run says about its variables.

const FIRST_SHOWN = 12;
const share = (value) => (value === null ? "–" : `${(100 * value).toFixed(value > 0.0005 && value < 0.095 ? 1 : 0)}%`);

/** A run, or a table of runs, from `run_data`. What matters comes before how the search went. */
function runCards({facts, notes: texts, explanations, front, point, progress, phases}) {
  const columns = [
    progress && html("section.card", html("h2", "Convergence"), progressChart(progress)),
    phases && html("section.card", html("h2", "Where the time went"), phaseList(phases))].filter(Boolean);
  return [
    html("section.card", factList(facts), point && [html("h2.after", "Best point"),
      Array.isArray(point) ? settingsTable(point) : html("pre.point", point)]),
    notes(texts), front && frontCard(front), explanations.map(explanationCard),
    columns.length > 1 ? html("div.columns", columns) : columns];
}

function phaseList(phases) {
  const total = Object.values(phases).reduce((a, b) => a + b) || 1;
  return html("div.phases", Object.entries(phases).map(([name, seconds]) => [
    html("span", name), bar(seconds / total), html("span.number", `${Math.round((100 * seconds) / total)}%`),
    html("span.number.hint", `${seconds.toFixed(3)} s`)]));
}

/** A table of the first `items`, with a button for the rest. `row(item)` gives a line. */
function growingTable(tag, headings, firstNumber, items, row) {
  const place = html("div");
  const draw = (count) => refill(place, table(tag, headings, firstNumber, items.slice(0, count).map(row)),
    count < items.length && html("button.more", {"aria-label": "Show more", onclick: () => draw(4 * count)},
      `Show more of the ${whole(items.length)}`));
  draw(FIRST_SHOWN);
  return place;
}

/** Calls `onPick(item)`, and marks the line, when it or its button is pressed. */
function pickableRow(label, isPicked, onPick, ...cells) {
  const row = html("tr.pickable", {"aria-current": String(isPicked), onclick: () => {
    for (const other of row.parentNode.children) other.setAttribute("aria-current", other === row);
    onPick();
  }}, html("td", html("button.plain", label)), cells);
  return row;
}

function explanationCard({objective, scale, verdict, effects, interactions, interactionsVerdict, notes: texts = []}) {
  const curve = html("div");
  let picked = effects.find((effect) => effect.curve);
  const pick = (effect) => fill(curve, (picked = effect)?.curve && curveChart(effect, objective ?? "value"));
  const top = largest(effects.map(({high, importance}) => high ?? importance)) || 1;
  const effectRow = (effect) => {
    const {name, importance, low, high, clear, advice} = effect;
    const track = bar((importance ?? 0) / top);
    if (low !== null) track.append(html("span.whisker", {style: `left: ${percent(low / top)}; right: ${percent(1 - high / top)}`}));
    return pickableRow(name, effect === picked, () => pick(effect), html("td", clear ? advice ?? "" : html("span.hint", "no clear effect")), html("td.track", track),
      html("td.number", share(importance), low !== null && html("span.hint", ` (${share(low)} to ${share(high)})`)));
  };
  const interactionRow = ({a, b, strength, confidence, confirmed}) => html("tr",
    html("td", `${a} × ${b}`, confirmed === true && html("span.hint", ", confirmed")),
    html("td.number", share(strength)), html("td.number", {style: `background: ${ramp(confidence / 2)}`}, confidence.toFixed(2)));
  pick(picked);
  return html("section.card.explanation", {"aria-label": `What matters for ${objective ?? "the value"}`},
    html("h2", objective ? `What matters for ${objective}` : "What matters"), html("p", verdict), texts.map((text) => html("p.hint", text)),
    html("div.columns",
      html("div", effects.length > 0 && growingTable("table.effects", ["variable", "advice", "", `share of variance${scale === "log" ? " (log scale)" : ""}`], 2, effects, effectRow)),
      html("div", curve, html("h3", "Interactions"), html("p.hint", interactionsVerdict), interactions.length > 0 &&
        growingTable("table.interactions", ["pair", "share", "confidence"], 1, interactions, interactionRow))));
}

/** The predicted mean at each level of a variable, with its interval. */
function curveChart({name, curve: {levels, numeric, log, mean, low, high}}, objective) {
  const chart = new Chart(`${objective} against ${name}`);
  const labels = levels.map((level) => (numeric ? significant(level, 4) : String(level)));
  const at = (i) => (numeric ? levels[i] : i);
  const renderItem = ({dataIndex: i}, api) => {
    const [[x, y1], [, y2]] = [low, high].map((end) => api.coord([at(i), end[i]]));
    return {type: "line", shape: {x1: x, x2: x, y1, y2}, style: {stroke: category(0), lineWidth: 5, opacity: 0.3}};
  };
  chart.show(() => ({
    grid: SNUG, yAxis: numberAxis(objective),
    xAxis: numeric ? numberAxis(name, {type: log ? "log" : "value", splitLine: {show: false}})
      : labelAxis(labels, {axisLabel: {interval: 0, width: 90, overflow: "truncate", rotate: labels.join("").length > 50 ? 45 : 0}}),
    tooltip: tooltip(([{dataIndex: i}]) => [`${name} = ${labels[i]}`,
      `${objective}: ${significant(mean[i], 4)} (${significant(low[i], 4)} to ${significant(high[i], 4)})`], "axis"),
    series: [
      {type: numeric ? "line" : "scatter", color: category(0), symbol: "circle", symbolSize: 7, data: mean.map((y, i) => [at(i), y])},
      {type: "custom", renderItem, encode: {x: 0, y: [1, 2]}, data: mean.map((_, i) => [at(i), low[i], high[i]])}]}));
  return html("div.curve", html("h3", `The effect of ${name}, averaged over the others`), chart.element);
}
