// The Campaign view's form: what each column of a table is taken for. Its content is the `brief`.

const COLUMNS_MEANING = {
  guessed: "Check which columns are settings: a table cannot tell a setting from another measurement. A setting keeps within what " +
    "was tried until you write its range, as “20 to 120 by 10” or “0.01 to 1, log”, or list its choices.",
  stated: "The settings and their ranges are those of the space file.",
};

class ColumnsForm {
  /** `onChange(brief)` is called at each change. */
  constructor(onChange) {
    Object.assign(this, {onChange, grid: html("div.roles"), head: html("div"), foot: html("div.row.fields"), cells: new Map()});
    this.element = html("section.card", {hidden: true}, html("h2", "Columns"), this.head, this.grid, this.foot);
  }

  /** A column is drawn again only if the server has news of it, so that typing in another goes on. */
  show({brief, columns, guessed, results, recalled, new: added}, buttons) {
    const isSameTable = JSON.stringify(brief.map(({name}) => name)) === JSON.stringify([...this.cells.keys()]);
    this.brief = brief;
    this.element.hidden = false;
    if (!isSameTable) {
      this.cells = new Map(brief.map(({name}) => [name, {element: html("div")}]));
      fill(this.grid, [...this.cells.values()].map(({element}) => element));
      refill(this.foot, results && this.resultsBox(results), buttons);
      fill(this.head, html("p.hint", COLUMNS_MEANING[guessed ? "guessed" : "stated"], recalled && " The choices are those that you made last time."),
        added.length > 0 && html("p.note", `New, and ignored until you say otherwise: ${added.join(", ")}.`));
    }
    brief.forEach((column, at) => {
      const cell = this.cells.get(column.name);
      const shape = JSON.stringify([column.role, columns[at]]);
      if (shape !== cell.shape) refill(cell.element, this.controls(at, columns[at]));
      cell.element.classList.toggle("ignored", column.role === "ignored");
      cell.shape = shape;
    });
  }

  /** So that all is drawn anew. */
  clear() {
    this.cells.clear();
  }

  controls(at, {options, about, tried}) {
    const {name, role, ...texts} = this.brief[at];
    const label = name || `column ${at + 1}`;
    const set = (key, value) => this.onChange((this.brief = this.brief.with(at, {...this.brief[at], [key]: value})));
    const box = (key, placeholder, standing = "") => html("label.box", html("span.hint", key),
      html("input", {"aria-label": `The ${key} of ${label}`, placeholder, title: texts[key] || standing, value: texts[key] || standing, onchange: ({target}) => {
        target.value = target.value.trim() || standing;
        set(key, target.value === standing ? "" : target.value);
      }}));
    const select = menu(options, role, (chosen) => set("role", chosen));
    select.disabled = options.length < 2;
    return [
      field(label, select), tried !== undefined && box("range", "20 to 120 by 10", tried),
      DATA.roles.valued.includes(role) && box("value", ""), DATA.roles.results.includes(role) && box("limit", "such as >= 97"),
      about && html("div.hint.clip", {title: about}, about)];
  }

  /** With no table yet, the user names what will be measured. */
  resultsBox(results) {
    const onchange = ({target}) => {
      const names = new Set(target.value.split(/[,;]/).map((name) => name.trim()).filter(Boolean));
      const column = (name) => this.brief.find((each) => each.name === name) ?? {name, role: "ignored"};
      this.onChange([...this.brief.slice(0, -results.length), ...[...names].map(column)]);
    };
    return field("Results, with commas between", html("input", {value: results.join(", "), onchange}));
  }
}
