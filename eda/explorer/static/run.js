// The Run view: two EDAs on one problem, generation by generation.

const STOPS = {budget: "ran all its generations", converged: "converged", "the optimum": "reached the optimum"};

class Contender {
  constructor(name, style, parts) {
    Object.assign(this, {name, style, parts, frames: []});
    const title = (text) => html("h2", key(style, {dashed: style > 0}), text);
    this.controls = html("div.parts");
    this.form = html("section.card", {"aria-label": `Configuration ${name}`}, title(`Configuration ${name}`), this.controls);
    this.viewport = new Viewport(`The links that ${name} learned`, Infinity);
    this.status = html("div.hint");
    this.structure = html("div", title(`What ${name} learned`), this.status, this.viewport.element);
    this.outcome = html("div");
    this.code = html("pre", {"aria-label": `Python for ${name}`});
    const copy = html("button.push", {onclick: () => navigator.clipboard.writeText(this.code.textContent)}, "Copy");
    this.python = html("section.card", html("div.row", {style: "margin-bottom: 6px"},
      title(`Repeat ${name} in Python`), copy), this.outcome, this.code);
    this.drawControls();
  }

  drawControls() {
    const {parts} = this;
    const part = (label, role, then = () => {}) => {
      const select = menu(Object.keys(DATA.run[role]), parts[role], (chosen) => { parts[role] = chosen; then(chosen); });
      for (const option of select.options) option.title = DATA.run[role][option.text];
      return field(label, select);
    };
    const gate = menu(DATA.run.gates, parts.gate, (chosen) => { parts.gate = chosen; });
    const parents = numberBox(parts, "max_parents");
    gate.disabled = parents.disabled = !DATA.run.options[parts.model].length;
    refill(this.controls,
      part("Model", "model", (model) => {
        parts.sampler = DATA.run.pairs[model] ?? parts.sampler;
        this.drawControls();
      }),
      field("Gate", gate), field("Most parents", parents), part("Sampler", "sampler"),
      part("Replacement", "replacement"), field("Population", numberBox(parts, "population", {min: 2})));
  }

  async run(shared, signal, onFrame) {
    Object.assign(this, {frames: [], heading: null, error: null, order: null, strongest: 0, signal});
    this.viewport.reset();
    try {
      const response = await post("run", {...shared, ...this.parts}, signal);
      const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
      let rest = "";
      const read = () => reader.read().catch(lost);
      for (let chunk = await read(); !chunk.done; chunk = await read()) {
        const lines = (rest + chunk.value).split("\n");
        rest = lines.pop();
        for (const line of lines) this.take(JSON.parse(line));
        onFrame();
      }
    } catch (error) {
      if (!signal.aborted) this.error = error;
    }
  }

  take(frame) {
    if (frame.error) throw new Error(frame.error);
    if (!this.heading) return (this.heading = frame);
    this.order = frame.order ?? this.order;
    this.strongest = Math.max(this.strongest, frame.links?.strengths.at(-1) ?? 0);
    this.frames.push(frame);
  }

  draw(generation, isClustered, strongest) {
    const at = Math.min(generation, this.frames.length - 1);
    const [frame, last] = [this.frames[at], this.frames.at(-1)];
    const best = ({value, evaluations}) => `best value ${significant(value, 8)} after ${counted(evaluations, "evaluation")}`;
    const links = frame?.links ? linksOf(frame.links) : [];
    this.code.textContent = last?.code ?? "";
    this.python.hidden = !last;
    fill(this.outcome, last && html("p.hint", `It ${STOPS[last.stop_reason] ?? "got this far"}: ${best(last)}.`));
    fill(this.status, this.error ? failure(this.error) : frame
      ? `Generation ${at}: best ${significant(frame.value, 6)}, ${frame.links ? counted(links.length, "link") : "no model yet"}`
      : this.signal.aborted ? "Stopped before the first generation." : "Starting…");
    if (!frame) return this.viewport.show(null);
    const {names} = this.heading;
    const order = (isClustered && this.order) || range(names.length);
    this.viewport.show(new MatrixPicture({names, labels: names, order}, {links, picked: null}, strongest));
  }
}

class RunView {
  constructor(source, choices, remember) {
    const parts = (gate) => ({model: "dependency", gate, max_parents: 5, sampler: "gibbs-chains",
      replacement: "restricted-tournament", population: 1024});
    const {shared, A, B} = withDefaults(choices,
      {shared: {problem: "trap:5x9", scramble: 7, seed: 1, generations: 20}, A: parts("log-odds"), B: parts("mean")});
    this.shared = shared;
    this.contenders = [new Contender("A", 0, A), new Contender("B", 1, B)];
    this.chart = new LineChart({xName: "generation", yName: "best value", onPick: (at) => this.seek(at)});
    this.scrubber = html("input", {type: "range", min: 0, oninput: () => this.seek(this.scrubber.valueAsNumber)});
    this.clustered = html("input", {type: "checkbox", checked: true, onchange: () => this.draw()});
    this.legend = html("span.hint");
    this.button = html("button.primary", {style: "width: 84px", onclick: () => (this.stopper ? this.stopper.abort() : this.run())}, "Run");
    const about = html("span.hint", {style: "flex: 1 1 200px"});
    const describe = () => {
      const family = shared.problem.trim().toLowerCase().split(":")[0];
      const form = Object.keys(DATA.run.problems).find((name) => name.split(":")[0] === family);
      if (form) families.value = form;
      about.textContent = form ? `${form}: ${DATA.run.problems[form]}` : "";
    };
    const name = html("input", {value: shared.problem, size: 12, oninput: () => { shared.problem = name.value; describe(); }});
    const families = menu(Object.keys(DATA.run.problems), "trap:KxB", (form) => {
      shared.problem = name.value = exampleOf(form);
      describe();
    });
    describe();
    this.results = html("div.stack", {hidden: true},
      html("section.card",
        html("div.structures", html("div", html("h2", "Best value"), this.chart.element), this.contenders.map((c) => c.structure)),
        html("div.row", {style: "margin-top: 8px"}, html("button", {onclick: () => this.replay()}, "Replay"),
          html("label.scrubber", "Generation", this.scrubber),
          html("label", this.clustered, "Put linked variables side by side"), this.legend)),
      html("div.columns", this.contenders.map((c) => c.python)));
    this.element = html("div.stack", {onchange: () => remember()},
      html("section.card.row.fields", field("Kind of problem", families), field("Problem", name),
        field("Scramble", numberBox(shared, "scramble", {placeholder: "no"})), field("Seed", numberBox(shared, "seed")),
        field("Generations", numberBox(shared, "generations", {min: 1})), this.button, about),
      html("div.columns", this.contenders.map((c) => c.form)),
      this.results);
    this.run();
  }

  async run() {
    this.stopper = new AbortController();
    clearTimeout(this.nextStep);
    this.generation = null; // follow the latest
    this.button.textContent = "Stop";
    this.results.hidden = false;
    const runs = this.contenders.map((c) => c.run(this.shared, this.stopper.signal, () => this.draw()));
    this.draw();
    await Promise.all(runs.map((run) => run.then(() => this.draw())));
    this.stopper = null;
    this.button.textContent = "Run";
  }

  close() {
    this.stopper?.abort();
  }

  replay(generation = 0) {
    this.seek(generation);
    const last = Number(this.scrubber.max);
    if (generation < last) this.nextStep = setTimeout(() => this.replay(generation + 1), clamp(8000 / last, 40, 400));
  }

  seek(generation) {
    clearTimeout(this.nextStep);
    this.generation = generation;
    this.draw();
  }

  draw() {
    const {contenders} = this;
    const last = largest(contenders.map((c) => c.frames.length - 1));
    const generation = this.generation ?? last;
    const strongest = largest(contenders.map((c) => c.strongest));
    Object.assign(this.scrubber, {max: last, value: generation});
    fill(this.legend, rampLegend(strongest));
    for (const contender of contenders) contender.draw(generation, this.clustered.checked, strongest);
    const series = contenders.map(({name, style, frames}) =>
      ({name, style, dashed: style > 0, points: frames.map((frame, at) => [at, frame.value])}));
    const values = series.flatMap(({points}) => points.map(([, value]) => value));
    this.chart.options.logY = smallest(values) > 0 && largest(values) > 1000 * smallest(values);
    this.chart.show(series, {goal: contenders.find((c) => c.heading)?.heading.optimum, cursor: this.generation});
  }
}

/** A problem of modest size in the given form, such as trap:5x9 for trap:KxB. */
function exampleOf(form) {
  const sizes = {N: "30", KxB: "5x9", B: "8", L: "5", KxL: "3x3", NxK: "30x3"};
  const [family, size] = form.replace(/\[.*\]/, "").split(":");
  return size ? `${family}:${sizes[size] ?? size}` : family;
}
