// The explorer's Network view: the shared picture, with learning, evidence and downloads.

const MOST_MARGINALS = 30;

class ExploredNetwork {
  constructor(source) {
    const {learning} = source;
    const gate = learning && (learning.quick ? "logistic" : "log-odds");
    this.asked = {source: source.number, gate, max_parents: null};
    this.body = html("div.stack.explored");
    this.downloads = html("div.row.push", {style: "gap: 4px"});
    this.message = html("div.stack");
    const load = latest(this.body, () => this.load());
    this.element = html("div.stack",
      html("div.row.fields",
        learning && [
          field("Gate", menu(learning.gates, gate, (chosen) => { this.asked.gate = chosen; load(); })),
          field("Most parents", numberBox(this.asked, "max_parents", {placeholder: "default", onchange: load}))],
        this.downloads),
      this.message, this.body);
    load();
  }

  async load() {
    const query = {...this.asked};
    fill(this.body, html("section.card", busy(query.gate ? `Learning with the ${query.gate} gate…` : "Drawing…")));
    fill(this.downloads);
    fill(this.message);
    const {answer: {network, states, formats}} = await ask("network", query);
    const cpdOf = (node) => ask("cpd", {...query, node}).then(({answer}) => answer, (error) => this.fail(error));
    const view = new NetworkView(network, {cpdOf, onChange: () => evidence?.draw()});
    const evidence = states && new Evidence(view, states, query);
    fill(this.body, view.element, evidence?.element ?? html("p.hint", "This network has no CPDs, so it takes no evidence."));
    fill(this.downloads, html("span.hint", "Download "), Object.entries(formats).map(([format, isPossible]) =>
      html("button", {disabled: !isPossible, title: !isPossible && "Only for a network with CPDs and no cycle",
        onclick: () => this.download({...query, format}).catch((error) => this.fail(error))}, format)));
  }

  fail(error) {
    fill(this.message, failure(error));
  }

  async download(query) {
    fill(this.message);
    const response = await post("export", query);
    if (response.headers.get("content-type") === "application/json") return answerIn(response);
    const href = URL.createObjectURL(await response.blob());
    html("a", {href, download: `network.${query.format}`}).click();
    setTimeout(() => URL.revokeObjectURL(href), 60000);
  }
}

class Evidence {
  constructor(view, states, query) {
    Object.assign(this, {view, states, query, given: new Map(), names: view.network.names});
    this.chips = html("div.row", {style: "gap: 6px"});
    this.status = html("div");
    this.cards = html("div.marginals");
    this.element = html("section.card", html("div.row", html("h2", "Evidence"), this.chips), this.status, this.cards);
    this.update = latest(this.status, (isStale) => this.fetch(isStale));
    this.update();
  }

  toggle(node, state) {
    if (this.given.get(node) === state) this.given.delete(node);
    else this.given.set(node, state);
    this.update();
  }

  async fetch(isStale) {
    const {given, names, states} = this;
    fill(this.chips, [...given].map(([node, state]) =>
      html("button.clip", {title: "Remove", onclick: () => this.toggle(node, state)}, `${names[node]} = ${states[node][state]} ×`)));
    fill(this.status, html("div.hint.busy", {role: "status"}, "Sampling…"));
    this.cards.style.opacity = 0.55; // and so they stay if the evidence is impossible
    const marginals = (pairs) => ask("marginals", {...this.query, given: pairs});
    this.before ??= await marginals([]);
    const {answer, notes: doubts} = given.size ? await marginals([...given]) : this.before;
    if (isStale()) return;
    this.chances = answer.chances;
    this.moved = this.chances.map((own, node) => (given.has(node) ? 0
      : own.reduce((sum, chance, s) => sum + Math.abs(chance - this.before.answer.chances[node][s]) / 2, 0)));
    this.view.mark(names.map((_, node) => given.has(node)), this.moved);
    fill(this.status, html("div.hint",
      given.size ? "A tick marks each chance without the evidence. In the graph, a halo shows how far a variable moved. "
        : "Click a state to give it as evidence. ",
      answer.error ? `Standard errors are at most ${significant(answer.error, 1)}. ` : "",
      names.length > MOST_MARGINALS && `These are ${MOST_MARGINALS} of the variables; pick any other to see it here.`),
      notes(doubts));
    this.cards.style.opacity = "";
    this.draw();
  }

  /** Every variable in its place or, of many, the picked, the given and those that moved most. */
  draw() {
    if (!this.chances) return;
    const {picked} = this.view.state;
    const nodes = [...this.view.network.order];
    const urgency = (node) => (node === picked ? 3 : this.given.has(node) ? 2 : this.moved[node]);
    if (nodes.length > MOST_MARGINALS) nodes.sort((a, b) => urgency(b) - urgency(a));
    else nodes.sort((a, b) => this.states[a].length - this.states[b].length); // rows of even height
    fill(this.cards, nodes.slice(0, MOST_MARGINALS).map((node) => this.card(node, node === picked)));
  }

  card(node, isPicked) {
    const name = this.names[node];
    const style = `--label: ${1.5 + largest(this.states[node].map((label) => label.length))}ch`;
    const card = html("div.marginal", {role: "group", "aria-label": name, style}, html("h3.clip", {title: name}, name),
      this.states[node].map((label, state) => {
        const chance = this.chances[node][state];
        const track = bar(chance);
        const before = this.before.answer.chances[node][state];
        if (this.given.size) track.append(html("span.before", {style: `left: ${100 * before}%`}));
        return html("button", {title: label, "aria-pressed": String(this.given.get(node) === state),
          onclick: () => this.toggle(node, state)}, html("span.clip", label), track, html("span.number", chance.toFixed(3)));
      }));
    card.classList.toggle("picked", isPicked);
    card.classList.toggle("given", this.given.has(node));
    return card;
  }
}
