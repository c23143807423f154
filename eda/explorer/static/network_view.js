// The explorer's Network view: the shared picture, with learning, evidence and downloads.

const ARROWS_MEANING = {
  own: "This is a Bayesian network, drawn with its own arrows and tables.",
  blankets: "This is a Bayesian network, drawn as Markov blankets: each variable's parents here are its own parents, " +
    "its children and their other parents.",
};

const MODEL_FORMATS = ["json", "bif", "xmlbif"];

class ExploredNetwork {
  constructor(source, choices, remember) {
    const {learning} = source;
    withDefaults(choices, {gate: learning?.gate ?? null, max_parents: null, blankets: false, picture: {}, given: []});
    Object.assign(this, {source, choices, remember});
    this.body = html("div.stack.explored");
    this.downloads = html("div.row.push", {style: "gap: 4px"});
    this.message = html("div.stack");
    const load = latest(this.body, (isStale) => this.load(isStale));
    const choose = (changes) => {
      Object.assign(choices, changes);
      remember();
      load();
    };
    this.element = html("div.stack",
      html("div.row.fields",
        learning && [
          field("Gate", menu(learning.gates, choices.gate, (gate) => choose({gate}))),
          field("Most parents", numberBox(choices, "max_parents", {placeholder: "default", onchange: () => choose({})}))],
        source.bayesian && segmented("Arrows", ["Its own arrows", "Markov blankets"], Number(choices.blankets),
          (at) => choose({blankets: at === 1})),
        this.downloads),
      this.message, this.body);
    load();
  }

  async load(isStale) {
    const {choices, source, remember} = this;
    const {gate, max_parents, blankets} = choices;
    const query = {source: source.key, gate, max_parents, blankets};
    fill(this.body, html("section.card", busy(gate ? `Learning with the ${gate} gate…` : "Drawing…")));
    fill(this.downloads);
    fill(this.message);
    const {answer} = await ask("network", query);
    const {network, states, formats} = answer;
    if (isStale()) return;
    const cpdOf = (node) => ask("cpd", {...query, node}).then(({answer}) => answer, (error) => this.fail(error));
    const onChange = () => {
      remember();
      evidence?.markPicked();
    };
    const view = new NetworkView(network, {cpdOf, choices: choices.picture, onChange});
    const evidence = states && new Evidence(view, answer, query, choices, remember);
    const remark = source.bayesian ? ARROWS_MEANING[blankets ? "blankets" : "own"] : source.learning?.remark;
    fill(this.body, remark ? html("div.hint", remark) : null, view.element,
      evidence?.element ?? html("p.hint", "This network has no CPDs, so it takes no evidence."),
      source.learning && oddCells(query));
    const save = (format) => {
      fill(this.message);
      const {strength, confidence = 0} = choices.picture;
      const name = `${source.stem}${gate ? `-${gate}` : ""}.${format}`;
      if (MODEL_FORMATS.includes(format) && view.state.links.length < view.links.length) {
        fill(this.message, html("p.note", {role: "status"}, `${name} is the whole model: its CPDs need the links that the filters hide.`));
      }
      download(name, "export", {...query, format, strength, confidence}).catch((error) => this.fail(error));
    };
    fill(this.downloads, html("span.hint", "Download "), Object.entries(formats).map(([format, isPossible]) =>
      html("button", {disabled: !isPossible, title: !isPossible && "Only for a network with CPDs and no cycle",
        onclick: () => save(format)}, format)));
  }

  fail(error) {
    fill(this.message, failure(error));
  }
}
