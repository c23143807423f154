// A card for each variable, with the chance of each state under the evidence. Cards are made once
// and changed in place, and whatever else changes is below them, so nothing moves under the hand.

const FIRST_CARDS = 60;
const MOST_MOVERS = 5;

class Evidence {
  /** `choices.given` is [variable, state] pairs. */
  constructor(view, states, query, choices, remember) {
    Object.assign(this, {view, states, query, choices, remember, names: view.network.names, cards: new Map()});
    this.grid = html("div.marginals");
    this.chips = html("div.row.chips");
    this.status = html("div");
    this.key = html("p.hint", "Click a state to give it as evidence.");
    this.element = html("section.card", html("h2", "Evidence"), this.key, this.grid,
      html("div.evidence-bar", this.chips, this.status));
    const first = view.network.order.slice(0, FIRST_CARDS).sort((a, b) => states[a].length - states[b].length); // rows of even height
    for (const node of [...first, ...this.given.keys()]) this.card(node);
    this.markPicked();
    this.update = latest(this.status, (isStale) => this.fetch(isStale));
    this.update();
  }

  get given() {
    return new Map(this.choices.given);
  }

  toggle(node, state) {
    const others = this.choices.given.filter(([other]) => other !== node);
    this.choices.given = this.given.get(node) === state ? others : [...others, [node, state]];
    this.remember();
    this.update();
  }

  /** A variable with no card yet gets one at the end. */
  card(node) {
    if (!this.cards.has(node)) {
      const card = new MarginalCard(this.names[node], this.states[node], (state) => this.toggle(node, state));
      this.cards.set(node, card);
      this.grid.append(card.element);
      if (this.answers) card.show(this.answers[node], this.before[node]);
    }
    return this.cards.get(node);
  }

  markPicked() {
    const {picked} = this.view.state;
    if (picked !== null) this.card(picked);
    for (const [node, {element}] of this.cards) element.classList.toggle("picked", node === picked);
  }

  async fetch(isStale) {
    const {given, names, states} = this;
    for (const [node, card] of this.cards) card.give(given.get(node));
    refill(this.chips, [...given].map(([node, state]) => html("button.clip", {title: "Remove", onclick: () => {
      this.card(node).buttons[state].focus({preventScroll: true});
      this.toggle(node, state);
    }}, `${names[node]} = ${states[node][state]} ×`)));
    fill(this.status, html("div.hint.busy", {role: "status"}, "Working…"));
    this.grid.classList.add("stale"); // and so they stay if the evidence is impossible
    const marginals = (pairs) => ask("marginals", {...this.query, given: pairs});
    this.unconditioned ??= await marginals([]);
    const {answer, notes: doubts} = given.size ? await marginals([...given]) : this.unconditioned;
    if (isStale()) return;
    Object.assign(this, {answers: answer.variables, before: this.unconditioned.answer.variables});
    const moved = this.answers.map(({chances}, node) => (given.has(node) ? 0
      : chances.reduce((sum, chance, s) => sum + Math.abs(chance - this.before[node].chances[s]) / 2, 0)));
    this.view.mark(names.map((_, node) => given.has(node)), moved);
    for (const [node, card] of this.cards) card.show(this.answers[node], this.before[node]);
    this.grid.classList.remove("stale");
    fill(this.key, "Click a state to give it as evidence. ", answer.key,
      " A tick marks the chance without the evidence; in the graph, a halo shows how far a variable moved.",
      names.length > FIRST_CARDS && ` Pick any of the other ${whole(names.length - FIRST_CARDS)} variables to add its card.`);
    const movers = range(names.length).filter((node) => moved[node] > 0.02).sort((a, b) => moved[b] - moved[a]).slice(0, MOST_MOVERS);
    fill(this.status, !given.size && html("div.hint", "No evidence is given."), movers.length > 0 && html("div.row.chips", html("span.hint", "Moved most:"), movers.map((node) =>
      html("button.clip", {onclick: () => this.card(node).buttons[0].focus()}, names[node]))), notes(doubts));
  }
}

class MarginalCard {
  constructor(name, labels, onToggle) {
    this.labels = labels;
    this.buttons = labels.map((label, state) => html("button", {onclick: () => onToggle(state)}, html("span.clip", label)));
    this.rows = html("span.hint.rows");
    const style = `--label: ${1.5 + largest(labels.map((label) => label.length))}ch`;
    this.element = html("div.marginal", {role: "group", "aria-label": name, style},
      html("div.heading", html("h3.clip", {title: name}, name), this.rows), this.buttons);
  }

  give(given) {
    this.element.classList.toggle("given", given !== undefined);
    this.buttons.forEach((button, state) => button.setAttribute("aria-pressed", state === given));
  }

  /** `observed` is the table's own frequency among its `rows` with that evidence. Both are null without a table. */
  show({chances, low, high, observed, rows}, before) {
    const fixed = (chance) => chance?.toFixed(3) ?? "–";
    this.rows.textContent = rows === null ? "" : `table: ${counted(rows, "row")}`;
    this.element.classList.toggle("counted", rows !== null);
    this.buttons.forEach((button, s) => {
      const track = bar(chances[s]);
      const mark = (tag, from, to = from) => track.append(html(tag, {style: `left: ${percent(from)}; right: ${percent(1 - to)}`}));
      if (high[s] > low[s]) mark("span.whisker", low[s], high[s]);
      if (before.chances[s] !== chances[s]) mark("span.before", before.chances[s]);
      if (rows) mark("span.observed", observed[s]);
      button.title = this.labels[s];
      fill(button, html("span.clip", this.labels[s]), track, html("span.number.chance", fixed(chances[s])),
        html("span.number.hint.interval", high[s] > low[s] && `${low[s].toFixed(2)}–${high[s].toFixed(2)}`),
        rows !== null && html("span.number.frequency", fixed(observed[s])));
    });
  }
}
