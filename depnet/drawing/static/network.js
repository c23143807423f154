// The network view: a graph or a matrix, its filters, and the details of the picked variable.

const MOST_LISTED = 200;

class NetworkView {
  /**
   * `cpdOf(node)` may be asynchronous. `choices` may hold the `mode`, the least `strength` and
   * `confidence`, and the `picked` node. They are changed in place, and then `onChange()` is called.
   */
  constructor(network, {cpdOf = (node) => network.cpds[node], choices = {}, onChange = () => {}} = {}) {
    Object.assign(this, {network, cpdOf, choices, onChange, state: {picked: null}, links: linksOf(network.links)});
    this.pictures = {graph: new GraphPicture(network, this.state), matrix: new MatrixPicture(network, this.state)};
    const marks = network.names.length + this.links.length;
    this.viewport = new Viewport(`A network of ${network.headline}`, marks, (node) => this.pick(node));
    this.details = html("aside.details");
    this.cpdPanel = html("section.cpd-panel");
    this.legend = html("div.hint");
    this.count = html("output.hint", {name: "links"});
    const search = html("input.push", {type: "search", placeholder: "Find a variable", "aria-label": "Find a variable",
      onkeydown: ({key}) => key === "Enter" && this.find(search.value), onchange: () => this.find(search.value)});
    const modes = Object.keys(this.pictures);
    this.element = html("section.card.network",
      html("div.row",
        segmented("Picture", ["Graph", "Matrix"], modes.indexOf(this.mode), (at) => {
          this.viewport.reset();
          this.choose({mode: modes[at]});
        }),
        // The slider steps through the strengths that occur, so that every part of it does something.
        this.filter("Link strength", "strength", [0, ...[...new Set(network.links.strengths)].slice(1)]),
        network.links.confidences && this.filter("Confidence", "confidence", [0, 0.5, 0.8, 0.9, 0.95, 0.99]),
        this.count, search),
      html("div.network-body", this.viewport.element, this.details),
      this.legend, this.cpdPanel);
    this.draw();
  }

  get mode() {
    return this.choices.mode ?? this.network.mode;
  }

  filter(label, name, levels) {
    const value = Math.max(0, levels.findLastIndex((level) => level <= this.choices[name]));
    this.choices[name] = levels[value];
    const shown = html("span.least.hint", {"aria-hidden": true}, `≥ ${significant(levels[value])}`);
    const slider = html("input", {type: "range", "aria-label": label, min: 0, max: levels.length - 1, value,
      "aria-valuetext": shown.textContent, disabled: levels.length < 2, oninput: () => {
        slider.setAttribute("aria-valuetext", shown.textContent = `≥ ${significant(levels[slider.value])}`);
        this.choose({[name]: levels[slider.value]});
      }});
    return html("label", label, slider, shown);
  }

  choose(changes) {
    Object.assign(this.choices, changes);
    this.draw();
    this.onChange();
  }

  pick(node) {
    this.choose({picked: node});
  }

  draw() {
    const {strength, confidence = 0, picked = null} = this.choices;
    const links = this.links.filter((link) => link.strength >= strength && (link.confidence ?? 1) >= confidence);
    const pairs = pairsOf(links);
    Object.assign(this.state, {links, pairs, picked: picked in this.network.names ? picked : null});
    this.count.textContent = `${whole(links.length)} of ${counted(this.links.length, "link")}`;
    this.viewport.show(this.pictures[this.mode]);
    const {strengths, confidences, effects} = this.network.links;
    fill(this.legend, this.mode === "matrix"
      ? [rampLegend(strengths.at(-1), effects ? DATA.palette.unsignedRamp : undefined), ". Linked variables are put side by side."]
      : ["Thicker is stronger, and a line with no arrow is a link each way. The dots' colours mark closely linked groups.",
        confidences && ` A dashed link has a confidence below ${DATA.palette.doubtful}.`,
        pairs.length > MOST_GRAPH_PAIRS && ` The graph draws the ${whole(MOST_GRAPH_PAIRS)} strongest pairs, and the matrix all.`],
      effects && " Blue links are positive, orange ones negative, and grey ones have an end with no order.",
      " Scroll to zoom, drag to move, click to pick.");
    if (this.state.picked === null) this.showOverview();
    else this.showVariable(this.state.picked);
  }

  /** Ring the nodes that are `given`, and shade the others by how far they `moved`, from 0 to 1. */
  mark(given, moved) {
    Object.assign(this.state, {given, moved});
    this.viewport.chart.redraw();
  }

  /** The variable of that name; or else the shortest name that starts with it, or that holds it. */
  find(text) {
    const fold = (name) => name.normalize("NFKC").trim().toLowerCase();
    if (!fold(text)) return this.pick(null);
    const {names} = this.network;
    const tests = [(name) => name === text, (name) => name.trim() === text.trim(),
      (name) => fold(name).startsWith(fold(text)), (name) => fold(name).includes(fold(text))];
    const byLength = range(names.length).sort((a, b) => fold(names[a]).length - fold(names[b]).length);
    const [node] = tests.flatMap((test) => byLength.filter((one) => test(names[one])));
    if (node === undefined) return fill(this.details, html("p.note", {role: "status"}, `No variable is named “${text.trim()}”.`));
    this.pick(node);
    this.viewport.reveal(node);
  }

  async showVariable(node) {
    const {names} = this.network;
    // The filters change what is listed, and not what the variable depends on.
    const section = (own, other, heading) => {
      const [all, shown] = [this.links, this.state.links].map((links) => links.filter((link) => link[own] === node));
      return [html("h3", heading(all.length)), this.linkList(shown.map((link) => [link[other], names[link[other]], link])),
        shown.length < all.length && html("p.hint", `The filters hide ${shown.length ? whole(all.length - shown.length) : "them all"}.`)];
    };
    const jump = html("button", {hidden: true, onclick: () => this.cpdPanel.scrollIntoView({block: "nearest"})}, "Its CPD ↓");
    refill(this.details, html("div.row.spread", html("h2", {tabindex: -1}, names[node]), jump),
      section("child", "parent", (count) => counted(count, "parent")),
      section("parent", "child", (count) => `Parent of ${counted(count, "variable")}`),
      html("button.back", {onclick: () => this.pick(null)}, "Back to the strongest links"));
    if (this.cpd?.node !== node) {
      this.cpd = {node, found: this.cpdOf(node)};
      fill(this.cpdPanel);
    }
    const cpd = await this.cpd.found;
    if (!cpd || this.state.picked !== node) return;
    jump.hidden = false;
    if (!this.cpdPanel.firstChild) fill(this.cpdPanel, html("h3", `The CPD of ${names[node]}`), html("p.hint", cpd.meaning), cpdTable(cpd));
  }

  showOverview() {
    const entries = this.state.pairs.slice(0, 18).map((link) => [link.child, linkName(this.network.names, link), link]);
    fill(this.cpdPanel);
    refill(this.details, html("h2", {tabindex: -1}, entries.length ? "Strongest links" : "No links"),
      html("p.hint", "Pick a variable to see what it depends on."), this.linkList(entries));
  }

  linkList(entries) {
    const {strengths, effects} = this.network.links;
    const line = (tag, attributes, ...cells) => html(effects ? `${tag}.signed` : tag, attributes, effects ? cells : cells.slice(0, 3));
    return entries.length > 0 && [
      line("div.link-headings.hint", {"aria-hidden": true}, ...["", "", "strength", "effect"].map((text) => html("span.number", text))),
      entries.slice(0, MOST_LISTED).map(([node, text, link]) =>
        line("button.link", {title: linkLines(this.network.names, link).join("\n"), onclick: () => this.pick(node)},
          html("span", text), bar(link.strength / (strengths.at(-1) || 1), effects && (signColour(link) ?? MUTED)),
          html("span.number.hint", significant(link.strength, 2)), html("span.number.effect", link.effect !== null && signed(link.effect))))];
  }
}

function cpdTable({headings, columns, labels, rows, probabilities}) {
  const cell = probabilities ? probabilityCell : (value) => html("td.number", significant(value));
  return table("table.cpd", [...headings, ...columns], headings.length,
    rows.map((row, i) => html("tr", labels[i].map((text) => html("td", text)), row.map(cell))));
}
