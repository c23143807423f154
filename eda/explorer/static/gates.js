// The Gates view. A subject is a variable of the table, or a made-up one; either has `controls()`,
// `query()`, its `variables`, and `choices`: the positions of the `variable`, its `state`, its
// `parents` and their `given` states.

class TableSubject {
  constructor(source, outline, choices, view) {
    Object.assign(this, outline, {view, choices, table: {source: source.key}});
    if (!(choices.variable in this.variables)) this.choose(outline.first);
  }

  choose(variable) {
    Object.assign(this.choices, {variable, state: this.variables[variable].states.length - 1, parents: null, given: null});
  }

  query() {
    return {...this.table, ...this.choices};
  }

  controls() {
    const {variables, view, choices} = this;
    const {variable, parents, given} = choices;
    const varying = variables.flatMap(({name, states}, i) => (states.length > 1 ? [[i, name]] : []));
    const states = (i) => [...variables[i].states.entries()];
    const others = varying.filter(([i]) => i !== variable && !parents?.includes(i));
    // A new parent has no state yet: the server gives it the commonest that goes with the others'.
    const change = (edit) => {
      Object.assign(choices, edit(choices.parents, choices.given));
      view.update({controls: true});
    };
    const add = (i) => change((own, at) => (own.includes(i) ? {} : {parents: [...own, i], given: [...at, null]}));
    const remove = (i) => change((own, at) => ({parents: own.filter((p) => p !== i), given: at.filter((_, k) => own[k] !== i)}));
    let next = others[0]?.[0];
    return [
      field("Variable", menu(varying, variable, (i) => { this.choose(i); view.update({controls: true, step: true}); })),
      field("Its state", menu(states(variable), choices.state, (state) => { choices.state = state; view.update(); })),
      html("h3", "Given its parents"),
      parents?.map((parent, at) => html("div.parent",
        field(variables[parent].name, menu(states(parent), given[at], (state) => view.setGiven(parent, state))),
        html("button", {"aria-label": `Remove ${variables[parent].name}`, onclick: () => remove(parent)}, "×"))),
      parents?.length < DATA.maxParents && others.length > 0 && html("div.parent",
        field("Another parent", menu(others, next, (i) => { next = i; })), html("button", {onclick: () => add(next)}, "Add")),
      this.remark && html("p.hint", this.remark)];
  }
}

class MadeUpSubject {
  constructor(choices, view) {
    const recipe = {rule: Object.keys(DATA.rules)[0], base: 0.05, strengths: [0.8, 0.6, 0.4], overlap: 0, rows: 500};
    withDefaults(choices, {recipe, state: 1});
    Object.assign(this, {view, choices, table: {recipe: choices.recipe}, gates: DATA.gates, quick: true});
    this.setCount(choices.recipe.strengths.length);
  }

  get lesson() {
    return DATA.rules[this.choices.recipe.rule];
  }

  setCount(count) {
    const {recipe, given} = this.choices;
    recipe.strengths = range(count).map((i) => recipe.strengths[i] ?? 0.5);
    this.variables = [...range(count).map((i) => `cause ${i + 1}`), "effect"].map((name) => ({name, states: ["no", "yes"]}));
    Object.assign(this.choices, {variable: count, parents: range(count), given: range(count).map((i) => given?.[i] ?? Number(i < 2))});
  }

  query() {
    return {...this.table, given: this.choices.given};
  }

  controls() {
    const {choices: {recipe, given}, view} = this;
    const set = (target, name) => (value) => { target[name] = value; view.update({comparison: true}); };
    const sizes = [20, 50, 100, 200, 500, 1000, 2000, 5000, 10000];
    const counts = range(DATA.maxParents).map((i) => [i + 1, String(i + 1)]);
    return [
      field("The true rule", menu(Object.keys(DATA.rules), recipe.rule, set(recipe, "rule"))),
      slider("Base rate", recipe.base, {min: 0.01, max: 0.5}, set(recipe, "base")),
      slider("Overlap of the causes", recipe.overlap, {max: 0.95}, set(recipe, "overlap")),
      slider("Rows", sizes.indexOf(recipe.rows), {max: sizes.length - 1, step: 1},
        (at) => set(recipe, "rows")(sizes[at]), (at) => whole(sizes[at])),
      field("Causes", menu(counts, given.length, (count) => {
        this.setCount(count);
        view.update({controls: true, comparison: true});
      })),
      recipe.strengths.map((strength, at) => html("div.parent",
        slider(`Strength of cause ${at + 1}`, strength, {}, set(recipe.strengths, at)),
        segmented(`cause ${at + 1}`, ["no", "yes"], given[at], (state) => view.setGiven(at, state))))];
  }
}

class GatesView {
  constructor(source, choices, remember) {
    Object.assign(this, {choices: withDefaults(choices, {subject: 0, table: {}, madeUp: {}}), remember});
    this.controls = html("div.stack");
    this.refusal = html("div.stack");
    this.answers = html("div", busy("Fitting the gates…"));
    this.scores = html("div");
    this.chart = new LineChart({xName: "rows learned from", yName: "held-out score", logX: true, marked: true});
    this.predict = latest(this.answers, (isStale) => this.fetchPredictions(isStale));
    this.subjects = [
      ask("table", {source: source.key}).then(({answer}) => new TableSubject(source, answer, choices.table, this), (error) => error),
      new MadeUpSubject(choices.madeUp, this)];
    this.element = html("div.stack",
      html("div.gates",
        html("aside.card", segmented("Subject", ["From the table", "Made up"], choices.subject, (at) => this.open(at)), this.controls),
        html("section.card.stack", this.refusal, this.answers)),
      html("div.columns",
        html("section.card", html("h2", "On rows that the gates never saw"), this.scores),
        html("section.card", html("h2", "Learning curve"),
          html("p.hint", "The held-out score when only some of the rows are learned from."), this.chart.element)));
    this.open(choices.subject);
  }

  async open(at) {
    this.choices.subject = at;
    const subject = await this.subjects[at];
    if (this.choices.subject !== at) return;
    this.subject = subject instanceof Error ? null : subject;
    // One for each subject, so that a quick comparison does not wait behind a slow one.
    this.compare = latest(this.scores, (isStale) => this.fetchComparison(isStale));
    fill(this.controls, this.subject?.controls());
    fill(this.scores);
    fill(this.refusal);
    this.chart.show([]);
    if (!this.subject) fill(this.answers, failure(subject), html("p", "You can still make a variable up."));
    await this.update({controls: true});
    this.compare();
  }

  setGiven(parent, state) {
    const {choices} = this.subject;
    choices.given = choices.parents?.map((own, at) => (own === parent ? state : choices.given[at])) ?? null;
    this.update();
  }

  update({controls = false, comparison = false, step = false} = {}) {
    this.controlsAreStale ||= controls;
    this.remember({step});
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
    const {variables, choices} = subject;
    const {variable, state} = choices;
    const {answer} = await ask("predictions", subject.query()).catch((error) => {
      this.redrawControls();
      throw error;
    });
    if (subject !== this.subject) return;
    if (!isStale()) {
      Object.assign(choices, {parents: answer.parents, given: answer.chosen.given});
      this.remember();
      if (this.controlsAreStale) this.redrawControls();
    }
    const parents = answer.parents.map((parent) => variables[parent]);
    const given = parents.map(({name, states}, at) => `${name} = ${states[answer.chosen.given[at]]}`).join(", ");
    const {name, states} = variables[variable];
    const star = (gate) => (answer.simplified.includes(gate) ? `${gate}*` : gate);
    const pick = (one) => { choices.given = one.given; this.update({controls: true}); };
    fill(this.refusal, answer.refusals.map((message) => failure({message})));
    refill(this.answers,
      html("h2.question", `P(${name} = ${states[state]}${given && ` | ${given}`})`),
      answerBars(answer.chosen, star), html("p.hint", support(answer.chosen)),
      subject.lesson && html("p.lesson", subject.lesson),
      parents.length > 0 && [html("h3", "The commonest cases"), caseTable(answer, parents, star, pick)],
      answer.simplified.length > 0 && html("div.hint", {style: "margin-top: 6px"},
        "* Takes only yes/no variables, so it is fitted to whether each one is in the state shown, on the rows with no gap."));
  }

  redrawControls() {
    refill(this.controls, this.subject?.controls());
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
