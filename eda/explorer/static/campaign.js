// The Campaign view: what the runs so far say, and the next points to try.

class CampaignView {
  /** `choices.brief` says what each column of a table is taken for. The `frame` opens files. */
  constructor(source, choices, remember, frame) {
    Object.assign(this, {source, choices: withDefaults(choices, {brief: [], count: 8}), remember, frame, isEdited: false});
    this.form = new ColumnsForm((brief) => this.change(brief));
    this.top = html("div.stack.standing", html("section.card", busy("Working out what matters…")));
    this.rest = html("div.stack");
    this.next = new NextPoints(this);
    this.element = html("div.stack.campaign",
      source.copy && html("p.hint", `This is a copy of ${source.name}. Open it again when it has changed; your choices stay. ` +
        "Name it in the command instead, and the page keeps up with it."),
      this.form.element, this.next.earlier, this.top, this.next.element, this.rest);
    this.update = latest(this.top, (isStale) => this.load(isStale));
    this.update();
  }

  get query() {
    return {source: this.source.key, brief: this.choices.brief};
  }

  change(brief) {
    this.isEdited = brief.length > 0;
    this.choices.brief = brief;
    this.remember();
    this.next.clear();
    markStale(true, this.top, this.rest);
    this.update();
  }

  follow(source) {
    this.source = source;
    this.next.outdate();
    return this.update();
  }

  async load(isStale) {
    this.isLoading = true;
    try {
      const {answer: form} = await ask("columns", {...this.query, changed: this.isEdited});
      if (isStale()) return;
      if (form) this.showForm(form);
      this.next.element.hidden = Boolean(form?.lacking);
      if (form?.lacking) return this.show([html("p.note", {role: "status"}, form.lacking)]);
      if (!this.rest.firstChild) fill(this.top, html("section.card", busy("Working out what matters…")));
      const {answer} = await ask("standing", this.query);
      // What was made of the rows is to be seen before any are suggested.
      if (!isStale()) this.show(form ? planCards({...answer, first: [...answer.first, ...answer.last], last: []}) : runCards(answer));
    } catch (error) {
      this.next.element.hidden = true;
      this.show([failure(error)]);
    } finally {
      this.isLoading = false;
    }
  }

  /** The next points stand under the first card. The variables that were picked stay picked. */
  show([first, ...others]) {
    const key = (row) => `${row.closest(".card").ariaLabel} ${row.firstChild.textContent}`;
    const picked = [...this.rest.querySelectorAll(".pickable[aria-current=true]")].map(key);
    fill(this.top, first);
    refill(this.rest, others);
    for (const row of this.rest.querySelectorAll(".pickable[aria-current=false]")) if (picked.includes(key(row))) row.click();
    markStale(false, this.top, this.rest);
  }

  showForm(form) {
    this.choices.brief = form.brief;
    this.remember();
    const saveSpace = () => download(`${this.source.stem}-space.toml`, "space-file", this.query).catch((error) => fill(this.top, failure(error)));
    const startAgain = async () => {
      await ask("forget", this.query).catch((error) => fill(this.top, failure(error)));
      this.form.clear();
      this.change([]);
    };
    this.form.show(form, [form.guessed && html("button", {onclick: saveSpace}, "Download the space file"),
      html("button", {onclick: startAgain}, "Forget these choices")]);
  }
}
