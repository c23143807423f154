// The Campaign view: what the runs so far say, and the next points to try.

const ROLES_MEANING = {
  guessed: "Check which columns are settings: a table cannot tell a setting from another measurement. Each setting keeps " +
    "within what was tried; for a wider range, or for rules, open the table together with a space file.",
  stated: "The settings are those of the space file.",
};

class CampaignView {
  /** `choices.roles` says what each column of a table is taken for. */
  constructor(source, choices, remember) {
    Object.assign(this, {source, choices: withDefaults(choices, {roles: [], count: 8}), remember});
    this.columns = html("section.card", {hidden: true});
    this.body = html("div.stack");
    this.element = html("div.stack", this.columns, this.body);
    this.update = latest(this.body, (isStale) => this.load(isStale));
    this.update();
  }

  async load(isStale) {
    const query = {source: this.source.key, roles: [...this.choices.roles]};
    fill(this.body, html("section.card", busy("Working out what matters…")));
    const {answer: table} = await ask("roles", query);
    if (isStale()) return;
    if (table) {
      this.drawColumns(table);
      if (!table.ready) return fill(this.body, html("p.note", {role: "status"}, "Choose a column to maximise or to minimise; or several."));
    }
    const {answer} = await ask("account", query);
    if (isStale()) return;
    const [facts, ...others] = runCards(answer);
    fill(this.body, facts, new NextPoints(query, this.source.stem, this.choices, this.remember, answer.notes).element, others);
  }

  drawColumns({columns, guessed}) {
    const roles = columns.map(({role}) => role);
    const column = ({name, role, options, about}, at) => {
      const select = menu(options, role, (chosen) => {
        roles[at] = chosen;
        this.choices.roles = [...roles];
        this.remember();
        this.update();
      });
      select.disabled = options.length < 2;
      return html("div", field(name || `column ${at + 1}`, select), html("div.hint.clip", {title: about}, about));
    };
    this.columns.hidden = false;
    refill(this.columns, html("h2", "Columns"), html("p.hint", ROLES_MEANING[guessed ? "guessed" : "stated"]), html("div.roles", columns.map(column)));
  }
}

class NextPoints {
  /** Notes that were `said` already are not repeated. */
  constructor(query, stem, choices, remember, said) {
    Object.assign(this, {query, stem, said, place: html("div.stack")});
    const suggest = latest(this.place, () => this.fetch(choices.count));
    const count = numberBox(choices, "count", {min: 1, onchange: () => remember(), onkeydown: ({key}) => key === "Enter" && suggest()});
    this.element = html("section.card.stack",
      html("div.row.fields", html("h2", "What to try next"), field("How many", count), html("button.primary", {onclick: suggest}, "Suggest")),
      this.place);
  }

  async fetch(count) {
    const query = {...this.query, count};
    fill(this.place, busy("Choosing…"));
    const {answer: {settings, objectives, points, expected, notes: remarks}} = await ask("suggestions", query);
    const expectation = ([mean, low, high]) => html("td.number", significant(mean, 4),
      mean !== null && html("span.hint", ` ${significant(low, 3)} to ${significant(high, 3)}`));
    const save = () => download(`${this.stem}-next.csv`, "suggestions-file", query).catch((error) => this.place.append(failure(error)));
    fill(this.place, notes(remarks.filter((remark) => !this.said.includes(remark))), points.length > 0 && [
      table("table.suggestions", [...settings, ...objectives.map((name) => `expected ${name} (90% interval)`)], settings.length,
        points.map((cells, i) => html("tr", cells.map((cell) => html("td", cell)), expected[i].map(expectation)))),
      html("div.row", html("button", {onclick: save}, "Download as CSV"),
        html("span.hint", "Add these rows to your table of runs. A row with no result is not suggested again."))]);
  }
}
