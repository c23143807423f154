// A card for each variable, with the chance of each state under the evidence. Cards are made once
// and changed in place, and whatever else changes is below them, so nothing moves under the hand.

const FIRST_CARDS = 60;
const MOST_MOVERS = 5;

class Evidence {
  /** `choices.given` is [variable, state] pairs. If `isCompared`, the CPDs alone answer too, which takes longer. */
  constructor(view, {states, isCompared}, query, choices, remember) {
    Object.assign(this, {view, states, isCompared, query, choices, remember, names: view.network.names, cards: new Map()});
    this.grid = html(isCompared ? "div.marginals.compared" : "div.marginals");
    this.chips = html("div.row.chips");
    this.status = html("div");
    this.ownStatus = html("div");
    this.key = html("p.hint", "Click a state to give it as evidence.");
    this.element = html("section.card", html("h2", "Evidence"), this.key, this.grid,
      html("div.evidence-bar", this.chips, this.status, this.ownStatus));
    const first = view.network.order.slice(0, FIRST_CARDS).sort((a, b) => states[a].length - states[b].length); // rows of even height
    for (const node of [...first, ...this.given.keys()]) this.card(node);
    this.markPicked();
    this.update = latest(this.status, (isStale) => this.fetch(isStale));
    this.updateOwn = latest(this.ownStatus, () => this.fetchOwn());
    this.update();
  }

  get given() {
    return new Map(this.choices.given);
  }

  toggle(node, state) {
    const others = this.choices.given.filter(([other]) => other !== node);
    this.give(this.given.get(node) === state ? others : [...others, [node, state]]);
  }

  give(pairs) {
    this.choices.given = pairs;
    this.remember();
    this.update();
  }

  /** A variable with no card yet gets one at the end. */
  card(node) {
    if (!this.cards.has(node)) {
      const card = new MarginalCard(this.names[node], this.states[node], (state) => this.toggle(node, state));
      this.cards.set(node, card);
      this.grid.append(card.element);
      if (this.answers) this.showCard(node);
    }
    return this.cards.get(node);
  }

  showCard(node) {
    const own = this.isCompared ? this.own?.[node] ?? {chances: [], converged: true} : null;
    this.cards.get(node).show(this.answers[node], this.before[node], own);
  }

  markPicked() {
    const {picked} = this.view.state;
    if (picked !== null) this.card(picked);
    for (const [node, {element}] of this.cards) element.classList.toggle("picked", node === picked);
  }

  async fetch(isStale) {
    const {given, names, states, choices: {given: pairs}} = this;
    for (const [node, card] of this.cards) card.give(given.get(node));
    refill(this.chips, [...given].map(([node, state]) => html("button.clip", {title: "Remove", onclick: () => {
      this.card(node).buttons[state].focus({preventScroll: true});
      this.toggle(node, state);
    }}, `${names[node]} = ${states[node][state]} ×`)),
    given.size > 0 && html("button", {onclick: () => {
      this.card(pairs[0][0]).buttons[0].focus({preventScroll: true});
      this.give([]);
    }}, "Clear all"));
    fill(this.status, html("div.hint.busy", {role: "status"}, "Working…"));
    fill(this.ownStatus);
    markStale(true, this.grid); // and so they stay if the evidence is impossible
    const marginals = (some) => ask("marginals", {...this.query, given: some});
    this.unconditioned ??= await marginals([]);
    const {answer, notes: doubts} = given.size ? await marginals(pairs) : this.unconditioned;
    if (isStale()) return;
    Object.assign(this, {answered: pairs, own: null, answers: answer.variables, before: this.unconditioned.answer.variables});
    const moved = this.answers.map(({chances}, node) => (given.has(node) ? 0
      : chances.reduce((sum, chance, s) => sum + Math.abs(chance - this.before[node].chances[s]) / 2, 0)));
    this.view.mark(names.map((_, node) => given.has(node)), moved);
    for (const node of this.cards.keys()) this.showCard(node);
    markStale(false, this.grid);
    fill(this.key, "Click a state to give it as evidence. ", answer.key,
      this.isCompared && " Purple is what the gate's own CPDs answer, with no help from the table.",
      " A tick marks the chance without the evidence; in the graph, a halo shows how far a variable moved.",
      names.length > FIRST_CARDS && ` Pick any of the other ${whole(names.length - FIRST_CARDS)} variables to add its card.`);
    const movers = range(names.length).filter((node) => moved[node] > 0.02).sort((a, b) => moved[b] - moved[a]).slice(0, MOST_MOVERS);
    fill(this.status, !given.size && html("div.hint", "No evidence is given."), movers.length > 0 && html("div.row.chips", html("span.hint", "Moved most:"), movers.map((node) =>
      html("button.clip", {onclick: () => this.card(node).buttons[0].focus()}, names[node]))), notes(doubts));
    if (!this.isCompared) return;
    fill(this.ownStatus, html("div.hint.busy", {role: "status"}, "Asking the gate's own network…"));
    this.updateOwn();
  }

  async fetchOwn() {
    const {answered} = this;
    const isStale = () => answered !== this.choices.given || answered !== this.answered;
    if (isStale()) return;
    const {answer} = await ask("own-marginals", {...this.query, given: answered}).catch((error) => {
      if (isStale()) return {};
      throw new Error(`The gate's own network has no answer: ${error.message}`);
    });
    if (isStale()) return;
    this.own = answer;
    for (const node of this.cards.keys()) this.showCard(node);
    fill(this.ownStatus, answer.some(({converged}) => !converged) && html("div.hint", "≈ marks a rough answer: the gate's Gibbs chains did not agree."));
  }
}

class MarginalCard {
  constructor(name, labels, onToggle) {
    this.labels = labels;
    this.buttons = labels.map((label, state) => html("button", {onclick: () => onToggle(state)}, html("span.clip", label)));
    this.rows = html("span.hint.rows");
    this.columnNames = html("div.column-names", {"aria-hidden": true});
    const style = `--label: ${1.5 + largest(labels.map((label) => label.length))}ch`;
    this.element = html("div.marginal", {role: "group", "aria-label": name, style},
      html("div.heading", html("h3.clip", {title: name}, name), this.rows), this.columnNames, this.buttons);
  }

  give(given) {
    this.element.classList.toggle("given", given !== undefined);
    this.buttons.forEach((button, state) => button.setAttribute("aria-pressed", state === given));
  }

  /**
   * `low` and `high` are null for an exact answer. `observed` is the table's own frequency among its
   * `rows` with that evidence, which are null without a table. `own` is the CPDs' answer, or null.
   */
  show({chances, low, high, observed, rows}, before, own) {
    const fixed = (chance) => chance?.toFixed(3) ?? "–";
    const hasInterval = (s) => low !== null && high[s] - low[s] > 1e-9;
    const columns = [
      ["chance", "chance", (s) => fixed(chances[s])],
      low && ["hint.interval", "95%", (s) => hasInterval(s) && `${low[s].toFixed(2)}–${high[s].toFixed(2)}`],
      own && ["own", "gate", (s) => (own.converged ? fixed(own.chances[s]) : `≈${own.chances[s].toFixed(2)}`)],
      rows !== null && ["frequency", "table", (s) => fixed(observed[s])]].filter(Boolean);
    this.rows.textContent = rows === null ? "" : `table: ${counted(rows, "row")}`;
    this.columnNames.hidden = columns.length < 2;
    fill(this.columnNames, html("span"), html("span"), columns.map(([tag, name]) => html(`span.number.${tag}`, name)));
    this.buttons.forEach((button, s) => {
      const track = bar(chances[s]);
      const mark = (tag, from, to = from) => track.append(html(tag, {style: `left: ${percent(from)}; right: ${percent(1 - to)}`}));
      if (hasInterval(s)) mark("span.whisker", low[s], high[s]);
      if (before.chances[s] !== chances[s]) mark("span.before", before.chances[s]);
      if (rows) mark("span.observed", observed[s]);
      if (own?.chances.length) mark("span.own-mark", own.chances[s]);
      button.title = this.labels[s];
      fill(button, html("span.clip", this.labels[s]), track, columns.map(([tag, , text]) => html(`span.number.${tag}`, text(s))));
    });
  }
}
