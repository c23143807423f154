// The Gates view. A subject is a variable of the table, or a made-up one; either has `controls`,
// `query()`, its `variables`, and `choices`: the positions of the `variable`, its `state`, its
// `parents` and their `given` states. `showParents()` brings the parents' controls up to date. No
// control is rebuilt by its own change, since a menu would forget what has been typed in it.

class TableSubject {
  constructor(source, outline, choices, view) {
    Object.assign(this, outline, {view, choices, table: {source: source.key}});
    this.varying = this.variables.flatMap(({name, states}, i) => (states.length > 1 ? [[i, name]] : []));
    [this.stateControl, this.parentControls] = [html("div"), html("div.stack")];
    if (this.isPossible(choices)) this.showState();
    else this.choose(outline.first);
    this.controls = [
      field("Variable", menu(this.varying, choices.variable, (i) => { this.choose(i); view.update({parents: true, step: true}); })),
      this.stateControl, html("h3", "Given its parents"), this.parentControls, this.remark && html("p.hint", this.remark)];
  }

  /** An address may hold anything. */
  isPossible({variable, state, parents, given}) {
    const has = (i, own) => this.variables[i]?.states[own] !== undefined;
    if (!parents) return has(variable, state) && !given;
    return has(variable, state) && given?.length === parents.length && new Set([variable, ...parents]).size > parents.length
      && parents.every((parent, at) => has(parent, given[at] ?? 0));
  }

  choose(variable) {
    Object.assign(this.choices, {variable, state: this.variables[variable].states.length - 1, parents: null, given: null});
    this.showState();
  }

  query() {
    return {...this.table, ...this.choices};
  }

  stateMenu(variable, chosen, onChoose) {
    return menu([...this.variables[variable].states.entries()], chosen, onChoose);
  }

  showState() {
    const {view, choices} = this;
    fill(this.stateControl, field("Its state",
      this.stateMenu(choices.variable, choices.state, (state) => { choices.state = state; view.update(); })));
  }

  showParents() {
    const {variables, view, choices} = this;
    const {variable, parents, given} = choices;
    const others = this.varying.filter(([i]) => i !== variable && !parents?.includes(i));
    if (!others.some(([i]) => i === this.next)) this.next = others[0]?.[0];
    const change = (changes) => {
      Object.assign(choices, changes);
      view.update({parents: true});
    };
    // A new parent has no state yet: the server gives it the commonest that goes with the others'.
    const add = () => change({parents: [...parents, this.next], given: [...choices.given, null]});
    const remove = (at) => change({parents: parents.toSpliced(at, 1), given: choices.given.toSpliced(at, 1)});
    refill(this.parentControls,
      parents?.map((parent, at) => html("div.parent",
        field(variables[parent].name, this.stateMenu(parent, given[at], (state) => view.setGiven(at, state))),
        html("button", {"aria-label": `Remove ${variables[parent].name}`, onclick: () => remove(at)}, "×"))),
      parents?.length < DATA.maxParents && others.length > 0 && html("div.parent",
        field("Another parent", menu(others, this.next, (i) => { this.next = i; })), html("button", {onclick: add}, "Add")));
  }
}

class MadeUpSubject {
  constructor(choices, view) {
    const recipe = {rule: Object.keys(DATA.rules)[0], base: 0.05, strengths: [0.8, 0.6, 0.4], overlap: 0, rows: 500};
    withDefaults(choices, {recipe, state: 1});
    Object.assign(this, {view, choices, table: {recipe: choices.recipe}, gates: DATA.gates, quick: true});
    this.setCount(choices.recipe.strengths.length);
    this.parentControls = html("div.stack");
    this.controls = [this.recipeControls(), this.parentControls];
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

  setter(target, name) {
    return (value) => {
      target[name] = value;
      this.view.update({comparison: true});
    };
  }

  recipeControls() {
    const {recipe} = this.choices;
    const set = (name) => this.setter(recipe, name);
    const sizes = [20, 50, 100, 200, 500, 1000, 2000, 5000, 10000];
    const counts = range(DATA.maxParents).map((i) => [i + 1, String(i + 1)]);
    return [
      field("The true rule", menu(Object.keys(DATA.rules), recipe.rule, set("rule"))),
      slider("Base rate", recipe.base, {min: 0.01, max: 0.5}, set("base")),
      slider("Overlap of the causes", recipe.overlap, {max: 0.95}, set("overlap")),
      slider("Rows", sizes.indexOf(recipe.rows), {max: sizes.length - 1, step: 1},
        (at) => set("rows")(sizes[at]), (at) => whole(sizes[at])),
      field("Causes", menu(counts, recipe.strengths.length, (count) => {
        this.setCount(count);
        this.view.update({parents: true, comparison: true});
      }))];
  }

  showParents() {
    const {recipe: {strengths}, given} = this.choices;
    refill(this.parentControls, strengths.map((strength, at) => html("div.parent",
      slider(`Strength of cause ${at + 1}`, strength, {}, this.setter(strengths, at)),
      segmented(`cause ${at + 1}`, ["no", "yes"], given[at], (state) => this.view.setGiven(at, state)))));
  }
}

class GatesView {
  constructor(source, choices, remember) {
    Object.assign(this, {choices: withDefaults(choices, {subject: 0, table: {}, madeUp: {}}), remember});
    this.controls = html("div.stack");
    this.refusal = html("div.stack");
    this.answers = html("div", busy("Fitting the gates…"));
    this.cases = html("section.card.case-list");
    this.scores = html("div");
    this.chart = new LineChart({xName: "rows learned from", yName: "held-out score", logX: true, marked: true});
    this.predict = latest(this.answers, (isStale) => this.fetchPredictions(isStale).finally(() =>
      isStale() || markStale(false, this.answers, this.cases)));
    this.subjects = [
      ask("table", {source: source.key}).then(({answer}) => new TableSubject(source, answer, choices.table, this)).catch((error) => error),
      new MadeUpSubject(choices.madeUp, this)];
    this.element = html("div.stack",
      html("div.gates",
        html("aside.card", segmented("Subject", ["From the table", "Made up"], choices.subject, (at) => this.open(at)), this.controls),
        html("section.card.stack", this.refusal, this.answers), this.cases),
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
    fill(this.controls, this.subject?.controls);
    for (const part of [this.scores, this.refusal, this.cases]) fill(part);
    this.chart.show([]);
    if (!this.subject) fill(this.answers, failure(subject), html("p", "You can still make a variable up."));
    await this.update({parents: true});
    this.compare();
  }

  resume() {
    if (this.isPaused) this.compare();
    this.isPaused = false;
  }

  setGiven(at, state) {
    const {choices} = this.subject;
    choices.given = choices.given.with(at, state);
    this.update();
  }

  /** The options say what else the change outdates. The controls change at once, so none acts on an earlier question. */
  update({parents = false, comparison = false, step = false} = {}) {
    if (parents) this.subject?.showParents();
    this.remember({step});
    markStale(true, this.answers, this.cases);
    if (comparison) {
      clearTimeout(this.pause);
      markStale(true, this.scores, this.chart.element);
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
      fill(this.cases);
      throw error;
    });
    if (subject !== this.subject) return;
    const same = (a, b) => JSON.stringify(a) === JSON.stringify(b);
    if (!isStale() && !same([choices.parents, choices.given], [answer.parents, answer.chosen.given])) {
      Object.assign(choices, {parents: answer.parents, given: answer.chosen.given});
      this.remember();
      subject.showParents();
    }
    const parents = answer.parents.map((parent) => variables[parent]);
    const given = parents.map(({name, states}, at) => `${name} = ${states[answer.chosen.given[at]]}`).join(", ");
    const {name, states} = variables[variable];
    const star = (gate) => (answer.simplified.includes(gate) ? `${gate}*` : gate);
    const pick = (one) => {
      if (!same([choices.variable, choices.parents], [variable, answer.parents])) return; // a case of an earlier question
      choices.given = one.given;
      this.update({parents: true});
    };
    fill(this.refusal, answer.refusals.map((message) => failure({message})));
    fill(this.answers,
      html("h2.question", `P(${name} = ${states[state]}${given && ` | ${given}`})`),
      answerBars(answer.chosen, star), html("p.hint", support(answer.chosen)),
      subject.lesson && html("p.lesson", subject.lesson),
      answer.simplified.length > 0 && html("div.hint",
        "* Takes only yes/no variables, so it is fitted to whether each one is in the state shown, on the rows with no gap."));
    refill(this.cases, parents.length > 0 && [html("h2", "The commonest cases"), caseTable(answer, parents, star, pick)]);
  }

  async fetchComparison(isStale) {
    const {subject} = this;
    markStale(false, this.scores, this.chart.element);
    this.chart.show([]);
    if (!subject) return;
    if (!subject.quick) {
      const onclick = () => { subject.quick = true; this.compare(); };
      return fill(this.scores, html("p.hint", "On a table this large, learning every gate may take minutes."),
        html("button", {onclick}, "Compare the gates"));
    }
    const curves = [];
    for (const gate of subject.gates) {
      // Out of sight, it would only hold up the view that is shown.
      if (!this.element.isConnected) return (this.isPaused = true);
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
