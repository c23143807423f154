// The report of one run. Without a title, it is inside a notebook.

function phaseList(phases) {
  const total = Object.values(phases).reduce((a, b) => a + b) || 1;
  return html("div.phases", Object.entries(phases).map(([name, seconds]) => [
    html("span", name), bar(seconds / total), html("span.number", `${Math.round((100 * seconds) / total)}%`),
    html("span.number.hint", `${seconds.toFixed(3)} s`)]));
}

document.body.append(html(DATA.title === null ? "main.framed" : "main",
  DATA.title !== null && html("h1", DATA.title),
  html("section.card", factList(DATA.facts)),
  notes(DATA.notes),
  html("div.columns",
    html("section.card", html("h2", "Convergence"), progressChart(DATA.progress)),
    html("section.card", html("h2", "Best point"), html("pre.point", DATA.point),
      html("h3", "Where the time went"), phaseList(DATA.phases))),
  DATA.network && [new NetworkView(DATA.network).element, notes(DATA.network.notes)]));
