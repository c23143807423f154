// How the Gates view shows predictions and scores.

const gateStyle = (gate) => DATA.gates.indexOf(gate);

function support({rows, hits, interval}) {
  if (!rows) return "No row has these states, so each gate can only extrapolate. The cases below are ones that do occur.";
  return `Observed in ${whole(hits)} of the ${counted(rows, "row")} with these states (dashed). ` +
    `The grey band is its 95% interval, ${interval.map((end) => end.toFixed(2)).join(" to ")}.`;
}

function answerBars({chances, rows, hits, interval, truth}, star) {
  const observed = rows ? hits / rows : null;
  const line = (label, name, chance, colour) => [
    html("span", label),
    html("span.track",
      rows > 0 && html("span.band", {style: `left: ${percent(interval[0])}; right: ${percent(1 - interval[1])}`}),
      html("span.fill", {style: `width: ${percent(chance)}; background: ${colour}`}),
      rows > 0 && html("span.rule", {style: `left: ${percent(observed)}`})),
    html("output.number", {name}, chance?.toFixed(3) ?? "–")];
  return html("div.answers",
    truth !== undefined && line(html("b", "true"), "true", truth, INK),
    line([html("b", "observed"), html("span.hint", ` ${counted(rows, "row")}`)], "observed", observed, "#8b95a3"),
    Object.entries(chances).map(([gate, chance]) => line(star(gate), gate, chance, category(gateStyle(gate)))),
    html("span"), html("span.ends.hint", ["0", "0.5", "1"].map((end) => html("span", end))));
}

function caseTable({common, chosen}, parents, star, pick) {
  const isKnown = chosen.truth !== undefined;
  const headings = [...parents.map(({name}) => name), "rows", ...(isKnown ? ["true"] : []), "observed", ...Object.keys(chosen.chances).map(star)];
  return table("table.cases", headings, parents.length, common.map((one) => {
    const [first, ...labels] = parents.map(({states}, at) => states[one.given[at]]);
    const row = pickableRow(first, String(one.given) === String(chosen.given), () => pick(one),
      labels.map((label) => html("td", label)), html("td.number", whole(one.rows)),
      [...(isKnown ? [one.truth] : []), one.hits / one.rows, ...Object.values(one.chances)].map(probabilityCell));
    row.querySelector("button").setAttribute("aria-label", `Go to the case ${[first, ...labels].join(", ")}`);
    return row;
  }));
}

function scoreTable(curves) {
  const entries = curves.map((curve) => curve.at(-1)).sort((a, b) => b.pseudo_log_likelihood - a.pseudo_log_likelihood);
  const fixed = (value, digits) => value?.toFixed(digits) ?? "–";
  return table("table.comparison", ["gate", "score", "in training", "accuracy", "parameters", "seconds"], 1,
    entries.map((entry) => html("tr", html("td", key(gateStyle(entry.gate)), entry.gate),
      [html("b", fixed(entry.pseudo_log_likelihood, 3)), fixed(entry.train_pseudo_log_likelihood, 3),
        `${fixed(100 * entry.accuracy, 1)}%`, whole(entry.parameters), fixed(entry.seconds, 2),
      ].map((content) => html("td.number", content)))));
}
