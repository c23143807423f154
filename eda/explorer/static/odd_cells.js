// The cells of the table that the network finds least likely, given the rest of their rows.

function oddCells(query) {
  const place = html("div");
  const find = latest(place, async () => {
    fill(place, busy("Reading every cell…"));
    const {answer: {cells, rows, known, isWhole}} = await ask("odd-cells", query);
    const rarity = (odds) => (odds > 1e9 ? "under 1 in a billion" : `1 in ${significant(odds, 2)}`);
    const line = ({row, column, value, expected, odds}) => html("tr", html("td", whole(row)),
      [column, html("b", value), expected].map((content) => html("td", content)), html("td.number", rarity(odds)));
    fill(place, cells.length > 0 && table("table.odd-cells", ["row", "column", "value", "expected", "as odd by chance"], 4, cells.map(line)),
      html("p.hint", cells.length ? `Rows count from 1, after the header. Among ${counted(known, "cell")}, chance alone makes one that is about ${rarity(known)}.`
        : "No cell is odder than 1 in 100.", !isWhole && ` Only the first ${whole(rows)} rows were read.`));
  });
  fill(place, html("button", {onclick: find}, "Find odd cells"));
  return html("section.card", html("h2", "Odd cells"),
    html("p.hint", "Cells that do not fit the rest of their row may be slips, or cases worth a look."), place);
}
