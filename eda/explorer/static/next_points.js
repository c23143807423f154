// The Campaign view's next round: the points, and the ways to get them into the user's sheet.

class NextPoints {
  constructor(view) {
    const {choices, frame, source} = view;
    Object.assign(this, {view, place: html("div.stack"), remark: html("div.stack"), turn: 0});
    const suggest = latest(this.place, () => this.fetch());
    const count = numberBox(choices, "count", {min: 1, onchange: () => view.remember(), onkeydown: ({key}) => key === "Enter" && suggest()});
    const earlier = (name) => html("button.clip", {"aria-label": `Leave out ${name}`, title: `Leave out ${name}`,
      onclick: () => frame.reopen("leave-out", {source: view.source.key, name}, frame.place)}, `${name} ×`);
    this.element = html("section.card.stack", {hidden: true},
      html("div.row.fields", html("h2", "What to try next"), field("How many", count), html("button.primary", {onclick: suggest}, "Suggest")),
      this.place);
    this.earlier = html("div.row.chips", html("button", {title: "A table or a journal of a related campaign, to learn from",
      onclick: () => frame.chooseFiles("earlier")}, "Add an earlier campaign…"), source.earlier.map(earlier));
  }

  /** The points were chosen for another brief. */
  clear() {
    this.turn += 1;
    fill(this.place);
  }

  outdate() {
    fill(this.remark, html("p.note", "The file has changed since these were chosen. Press Suggest for points that follow from it as it is now."));
  }

  async fetch() {
    const {turn, view: {query, choices, source}} = this;
    fill(this.place, busy("Choosing…"));
    fill(this.remark);
    const {answer} = await ask("suggestions", {...query, count: choices.count});
    if (turn !== this.turn) return;
    const {round, next, paste, suffix} = answer;
    const action = (label, act) => html("button", {onclick: () => act().catch((error) => fill(this.remark, failure(error)))}, label);
    const save = (label, ending, question) => action(label, () => download(`${source.stem}-${ending}`, question, {round, title: source.stem}));
    const copy = async () => {
      await navigator.clipboard.writeText(paste);
      fill(this.remark, html("p.hint", {role: "status"}, "Copied. Paste them in the first column, under the last row of your sheet."));
    };
    fill(this.place, notes(answer.notes), next && [
      html("div.suggestions", sectionParts(next)),
      html("div.row", action("Copy the rows", copy), save("Download as CSV", `next${suffix}`, "rows-text"),
        save("Download as a workbook", "next.xlsx", "rows-workbook"), save("Download a report", "report.html", "report")),
      html("p.hint", "The rows have your table's columns. Add them to it; a row with no result is not suggested again.")], this.remark);
  }
}
