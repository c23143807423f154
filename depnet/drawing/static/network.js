// The network view: a graph or a matrix, a threshold, and the details of the picked variable.

class NetworkView {
  /** `cpdOf(node)` may be asynchronous. `onPick(node)` hears of every pick, with null for none. */
  constructor(network, {cpdOf = (node) => network.cpds[node], onPick = () => {}} = {}) {
    Object.assign(this, {network, cpdOf, onPick, state: {threshold: 0, picked: null}});
    this.painters = [GraphPainter, MatrixPainter].map((Painter) => new Painter(network, this.state));
    this.viewport = new Viewport(`A network of ${network.headline}`, (node) => this.pick(node));
    this.details = html("aside.details");
    this.legend = html("div.hint");
    this.count = html("output.hint", {name: "links"});
    const {strengths} = network.links;
    // The slider steps through the strengths that occur, so that every part of it does something.
    const levels = [0, ...[...new Set(strengths)].slice(1)];
    const slider = html("input", {type: "range", min: 0, max: levels.length - 1, value: 0,
      disabled: levels.length < 2, oninput: () => this.setThreshold(levels[slider.value])});
    const search = html("input.push", {type: "search", placeholder: "Find a variable",
      "aria-label": "Find a variable", onchange: () => this.find(search.value)});
    const mode = network.mode === "graph" ? 0 : 1;
    this.element = html("section.card.network",
      html("div.row",
        segmented("Picture", ["Graph", "Matrix"], mode, (at) => this.setMode(at)),
        html("label", "Link strength", slider), this.count, search),
      html("div.network-body", this.viewport.element, this.details),
      this.legend);
    this.setMode(mode);
    this.setThreshold(0);
    this.showOverview();
  }

  setMode(at) {
    this.viewport.show(this.painters[at]);
    this.viewport.reset();
    fill(this.legend, at
      ? [rampLegend(this.network.links.strengths.at(-1)), ". Linked variables are put side by side."]
      : "Thicker is stronger; a link with no arrow goes both ways. Colours mark closely linked groups.",
      " Scroll to zoom, drag to move, click to pick.");
  }

  setThreshold(threshold) {
    const {strengths} = this.network.links;
    const shown = strengths.filter((strength) => strength >= threshold).length;
    this.state.threshold = threshold;
    this.count.textContent = `≥ ${significant(threshold)}: ${whole(shown)} of ${counted(strengths.length, "link")}`;
    this.viewport.redraw();
  }

  /** Ring the nodes that are `given`, and shade the others by how far they `moved`, from 0 to 1. */
  mark(given, moved) {
    Object.assign(this.state, {given, moved});
    this.viewport.redraw();
  }

  find(text) {
    if (!text) return this.pick(null);
    const {names} = this.network;
    const node = names.includes(text)
      ? names.indexOf(text) : names.findIndex((name) => name.toLowerCase().includes(text.toLowerCase()));
    if (node < 0) return fill(this.details, html("p.note", `No variable is named “${text}”.`));
    this.pick(node);
    this.viewport.painter.reveal(this.viewport, node);
  }

  async pick(node) {
    this.state.picked = node;
    this.viewport.redraw();
    this.onPick(node);
    if (node === null) return this.showOverview();
    const {names, links} = this.network;
    const [parents, children] = [[], []];
    eachLink(links, 0, (parent, child, strength) => {
      if (child === node) parents.push([parent, names[parent], strength]);
      if (parent === node) children.push([child, names[child], strength]);
    });
    const place = html("div");
    fill(this.details, html("h2", names[node]),
      html("h3", counted(parents.length, "parent")), this.linkList(parents.reverse()), place,
      html("h3", `Parent of ${counted(children.length, "variable")}`), this.linkList(children.reverse()));
    const cpd = await this.cpdOf(node);
    if (cpd) fill(place, html("h3", "CPD"), html("p.hint", cpd.meaning), cpdTable(cpd));
  }

  showOverview() {
    const {names, links: {parents, children, strengths}} = this.network;
    const pairs = new Map();
    for (let i = strengths.length - 1; i >= 0 && pairs.size < 18; i--) {
      const key = String([parents[i], children[i]].sort());
      const isMutual = parents.some((p, k) => p === children[i] && children[k] === parents[i]);
      const text = `${names[parents[i]]} ${isMutual ? "↔" : "→"} ${names[children[i]]}`;
      if (!pairs.has(key)) pairs.set(key, [children[i], text, strengths[i]]);
    }
    fill(this.details, html("h2", pairs.size ? "Strongest links" : "No links"),
      html("p.hint", "Pick a variable to see what it depends on."), this.linkList([...pairs.values()]));
  }

  linkList(entries) {
    const strongest = this.network.links.strengths.at(-1) || 1;
    return entries.slice(0, 200).map(([node, text, strength]) =>
      html("button.link", {onclick: () => this.pick(node)},
        html("span", text), bar(strength / strongest), html("span.number.hint", significant(strength))));
  }
}

function cpdTable({headings, columns, labels, rows, probabilities}) {
  const cell = probabilities ? probabilityCell : (value) => html("td.number", significant(value));
  return html("div.scroll", html("table.cpd",
    html("thead", html("tr", headings.map((text) => html("th", text)), columns.map((text) => html("th.number", text)))),
    html("tbody", rows.map((row, i) => html("tr", labels[i].map((text) => html("td", text)), row.map(cell))))));
}
