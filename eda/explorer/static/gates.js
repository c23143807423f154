// The Gates view. A subject is a variable of the table, or a made-up one; either has `controls()`,
// `query()`, and the `variables` with the positions of the `variable`, its `state` and `parents`.

const gateStyle = (gate) => DATA.gates.indexOf(gate);

class TableSubject {
  constructor(source, outline, view) {
    Object.assign(this, outline, {view, table: {source: source.number}});
    this.choose(outline.first);
  }

  choose(variable) {
    Object.assign(this, {variable, state: this.variables[variable].states.length - 1, parents: null, given: null});
  }

  query() {
    const {variable, state, parents, given} = this;
    return {...this.table, variable, state, parents, given};
  }

  controls() {
    const {variables, view} = this;
    const varying = variables.flatMap(({name, states}, i) => (states.length > 1 ? [[i, name]] : []));
    const states = (i) => [...variables[i].states.entries()];
    const others = varying.filter(([i]) => i !== this.variable && !this.parents?.includes(i));
    const setParents = (parents, given) => { Object.assign(this, {parents, given}); view.update({controls: true}); };
    return [
      field("Variable", menu(varying, this.variable, (i) => { this.choose(i); view.update({controls: true}); })),
      field("Its state", menu(states(this.variable), this.state, (state) => { this.state = state; view.update(); })),
      html("h3", "Given its parents"),
      this.parents?.map((parent, at) => html("div.parent",
        field(variables[parent].name, menu(states(parent), this.given?.[at], (state) => view.setGiven(at, state))),
        html("button", {"aria-label": `Remove ${variables[parent].name}`,
          onclick: () => setParents(this.parents.toSpliced(at, 1), this.given?.toSpliced(at, 1) ?? null)}, "×"))),
      this.parents?.length < DATA.maxParents && others.length > 0 &&
        field("Add a parent", menu([[null, "choose…"], ...others], null, (i) => setParents([...this.parents, i], null))),
      this.remark && html("p.hint", this.remark)];
  }
}

class MadeUpSubject {
  constructor(view) {
    const recipe = {rule: DATA.rules[0], base: 0.05, strengths: [0.8, 0.6, 0.4], overlap: 0, rows: 500};
    Object.assign(this, {view, recipe, table: {recipe}, state: 1, gates: DATA.gates, quick: true});
    this.setCount(3);
  }

  setCount(count) {
    this.recipe.strengths = range(count).map((i) => this.recipe.strengths[i] ?? 0.5);
    this.given = range(count).map((i) => this.given?.[i] ?? Number(i < 2));
    this.variables = [...range(count).map((i) => `cause ${i + 1}`), "effect"].map((name) => ({name, states: ["no", "yes"]}));
    Object.assign(this, {variable: count, parents: range(count)});
  }

  query() {
    return {...this.table, given: this.given};
  }

  controls() {
    const {recipe, view} = this;
    const set = (target, name) => (value) => { target[name] = value; view.update({comparison: true}); };
    const sizes = [20, 50, 100, 200, 500, 1000, 2000, 5000, 10000];
    const counts = range(DATA.maxParents).map((i) => [i + 1, String(i + 1)]);
    return [
      field("The true rule", menu(DATA.rules, recipe.rule, set(recipe, "rule"))),
      slider("Base rate", recipe.base, {min: 0.01, max: 0.5}, set(recipe, "base")),
      slider("Overlap of the causes", recipe.overlap, {max: 0.95}, set(recipe, "overlap")),
      slider("Rows", sizes.indexOf(recipe.rows), {max: sizes.length - 1, step: 1},
        (at) => set(recipe, "rows")(sizes[at]), (at) => whole(sizes[at])),
      field("Causes", menu(counts, this.variable, (count) => {
        this.setCount(count);
        view.update({controls: true, comparison: true});
      })),
      recipe.strengths.map((strength, at) => html("div.parent",
        slider(`Strength of cause ${at + 1}`, strength, {}, set(recipe.strengths, at)),
        segmented(`cause ${at + 1}`, ["no", "yes"], this.given[at], (state) => view.setGiven(at, state))))];
  }
}

class GatesView {
  constructor(source) {
    this.controls = html("div.stack");
    this.answers = html("section.card", busy("Fitting the gates…"));
    this.scores = html("div");
    this.chart = new LineChart({xName: "rows learned from", yName: "held-out score", logX: true, marked: true});
    this.predict = latest(this.answers, (isStale) => this.fetchPredictions(isStale));
    this.subjects = [
      ask("table", {source: source.number}).then(({answer}) => new TableSubject(source, answer, this), (error) => error),
      new MadeUpSubject(this)];
    this.element = html("div.stack",
      html("div.gates",
        html("aside.card", segmented("Subject", ["From the table", "Made up"], 0, (at) => this.open(at)), this.controls),
        this.answers),
      html("div.columns",
        html("section.card", html("h2", "On rows that the gates never saw"), this.scores),
        html("section.card", html("h2", "Learning curve"),
          html("p.hint", "The held-out score when only some of the rows are learned from."), this.chart.element)));
    this.open(0);
  }

  async open(at) {
    this.opened = at;
    const subject = await this.subjects[at];
    if (this.opened !== at) return;
    this.subject = subject instanceof Error ? null : subject;
    // One for each subject, so that a quick comparison does not wait behind a slow one.
    this.compare = latest(this.scores, (isStale) => this.fetchComparison(isStale));
    fill(this.controls, this.subject?.controls());
    fill(this.scores);
    this.chart.show([]);
    if (!this.subject) fill(this.answers, failure(subject), html("p", "You can still make a variable up."));
    await this.update({controls: true});
    this.compare();
  }

  setGiven(at, state) {
    this.subject.given = this.subject.parents?.map((_, i) => (i === at ? state : this.subject.given?.[i] ?? 0)) ?? null;
    this.update();
  }

  update({controls = false, comparison = false} = {}) {
    this.controlsAreStale ||= controls;
    if (comparison) {
      clearTimeout(this.pause);
      this.scores.style.opacity = 0.5;
      this.pause = setTimeout(this.compare, 250);
    }
    return this.predict();
  }

  async fetchPredictions(isStale) {
    const {subject} = this;
    if (!subject) return;
    const {variables, variable, state} = subject;
    const {answer} = await ask("predictions", subject.query()).catch((error) => {
      this.redrawControls();
      throw error;
    });
    if (subject !== this.subject) return;
    if (!isStale()) {
      Object.assign(subject, {parents: answer.parents, given: answer.chosen.given});
      if (this.controlsAreStale) this.redrawControls();
    }
    const parents = answer.parents.map((parent) => variables[parent]);
    const given = parents.map(({name, states}, at) => `${name} = ${states[answer.chosen.given[at]]}`).join(", ");
    const {name, states} = variables[variable];
    const star = (gate) => (answer.simplified.includes(gate) ? `${gate}*` : gate);
    const pick = (one) => { subject.given = one.given; this.update({controls: true}); };
    fill(this.answers,
      html("h2.question", `P(${name} = ${states[state]}${given && ` | ${given}`})`),
      answerBars(answer.chosen, star), html("p.hint", support(answer.chosen)),
      parents.length > 0 && [html("h3", "The commonest cases"), caseTable(answer, parents, star, pick)],
      answer.simplified.length > 0 && html("div.hint", {style: "margin-top: 6px"},
        "* Takes only yes/no variables, so it is fitted to whether each one is in the state shown, on the rows with no gap."));
  }

  redrawControls() {
    const focused = document.activeElement.getAttribute("aria-label");
    fill(this.controls, this.subject?.controls());
    [...this.controls.querySelectorAll("[aria-label]")].find((one) => one.getAttribute("aria-label") === focused)?.focus();
    this.controlsAreStale = false;
  }

  async fetchComparison(isStale) {
    const {subject} = this;
    this.scores.style.opacity = "";
    if (!subject) return;
    if (!subject.quick) {
      const onclick = () => { subject.quick = true; this.compare(); };
      return fill(this.scores, html("p.hint", "On a table this large, learning every gate may take minutes."),
        html("button", {onclick}, "Compare the gates"));
    }
    const curves = [];
    for (const gate of subject.gates) {
      fill(this.scores, curves.length > 0 && scoreTable(curves), busy(`Learning with the ${gate} gate…`));
      const {answer} = await ask("curve", {...subject.table, gate});
      if (isStale() || subject !== this.subject) return;
      curves.push(answer);
      this.chart.show(curves.map((curve) => ({name: curve[0].gate, style: gateStyle(curve[0].gate),
        points: curve.map((entry) => [entry.rows, entry.pseudo_log_likelihood])})));
    }
    const absent = DATA.gates.filter((gate) => !subject.gates.includes(gate));
    fill(this.scores, scoreTable(curves), html("p.hint", {style: "margin-top: 8px"},
      `Each gate learns the whole table from ${whole(curves[0].at(-1).rows)} rows, and is tested on the other quarter. `,
      "The score is the pseudo-log-likelihood of a row: nearer to 0 is better.",
      absent.length > 0 && ` ${absent.join(", ")} is left out: it takes only yes/no variables.`));
  }
}

function support({rows, hits, interval}) {
  if (!rows) return "No row has these states, so each gate can only extrapolate.";
  return `Observed in ${whole(hits)} of the ${counted(rows, "row")} with these states (dashed). ` +
    `The grey band is its 95% interval, ${interval.map((end) => end.toFixed(2)).join(" to ")}.`;
}

function answerBars({chances, rows, hits, interval, truth}, star) {
  const observed = rows ? hits / rows : null;
  const line = (label, name, chance, colour) => [
    html("span", label),
    html("span.track",
      rows > 0 && html("span.band", {style: `left: ${percent(interval[0])}; right: ${percent(1 - interval[1])}`}),
      html("span.fill", {style: `width: ${percent(chance)}; background: ${colour}`}),
      rows > 0 && html("span.rule", {style: `left: ${percent(observed)}`})),
    html("output.number", {name}, chance?.toFixed(3) ?? "–")];
  return html("div.answers",
    truth !== undefined && line(html("b", "true"), "true", truth, INK),
    line([html("b", "observed"), html("span.hint", ` ${counted(rows, "row")}`)], "observed", observed, "#8b95a3"),
    Object.entries(chances).map(([gate, chance]) => line(star(gate), gate, chance, category(gateStyle(gate)))),
    html("span"), html("span.ends.hint", ["0", "0.5", "1"].map((end) => html("span", end))));
}

function caseTable({common, chosen}, parents, star, pick) {
  const isKnown = chosen.truth !== undefined;
  const headings = ["rows", ...(isKnown ? ["true"] : []), "observed", ...Object.keys(chosen.chances).map(star)];
  return html("div.scroll.cases", html("table",
    html("thead", html("tr", parents.map(({name}) => html("th", name)), headings.map((text) => html("th.number", text)))),
    html("tbody", common.map((one) =>
      html("tr", {"aria-current": String(String(one.given) === String(chosen.given)), onclick: () => pick(one)},
        parents.map(({states}, at) => html("td", states[one.given[at]])), html("td.number", whole(one.rows)),
        [...(isKnown ? [one.truth] : []), one.hits / one.rows, ...Object.values(one.chances)].map(probabilityCell))))));
}

function scoreTable(curves) {
  const entries = curves.map((curve) => curve.at(-1)).sort((a, b) => b.pseudo_log_likelihood - a.pseudo_log_likelihood);
  const fixed = (value, digits) => value?.toFixed(digits) ?? "–";
  return html("div.scroll", html("table.comparison",
    html("thead", html("tr", html("th", "gate"),
      ["score", "in training", "accuracy", "parameters", "seconds"].map((text) => html("th.number", text)))),
    html("tbody", entries.map((entry) => html("tr", html("td", key(gateStyle(entry.gate)), entry.gate),
      [html("b", fixed(entry.pseudo_log_likelihood, 3)), fixed(entry.train_pseudo_log_likelihood, 3),
        `${fixed(100 * entry.accuracy, 1)}%`, whole(entry.parameters), fixed(entry.seconds, 2),
      ].map((content) => html("td.number", content)))))));
}
