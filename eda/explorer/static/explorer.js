// The explorer's frame: the tabs, the open file, and what there is to say about it. The address
// holds the `place`: the file's key, the tab and each view's choices. So Reload and Back keep them.

const VIEWS = {Gates: GatesView, Network: ExploredNetwork, Campaign: CampaignView, Run: RunView};
// Their choices go by the places of columns and states, so they hold for one version of a file.
const BY_PLACES = ["Gates", "Network"];
// Browsers refuse a page that rewrites its address more often than this.
const ADDRESS_PAUSE_MS = 60;

class Explorer {
  constructor() {
    const names = Object.keys(VIEWS);
    const onkeydown = ({key}) => {
      const step = {ArrowLeft: -1, ArrowRight: 1}[key];
      if (step) this.tabs.at((this.tabs.indexOf(document.activeElement) + step) % names.length).focus();
    };
    this.views = {};
    this.tabs = names.map((name) => html("button", {role: "tab", disabled: true, onkeydown, onclick: () => this.show(name, true)}, name));
    this.title = html("span.source.clip");
    this.message = html("div.stack.message");
    this.notes = html("div.stack");
    this.panel = html("div", {role: "tabpanel"});
    this.reading = html("div.stack");
    this.options = html("button", {hidden: true, onclick: () => this.showReading(!this.reading.firstChild && this.source)}, "Reading options");
    this.chooser = html("input", {type: "file", multiple: true, hidden: true, onchange: ({target}) => {
      this.upload([...target.files], this.purpose);
      target.value = ""; // so that the same file can be chosen again once it is mended
      this.purpose = "open";
    }});
    const about = "A table, a saved network, a journal (with its -wal file), or a table of runs (with its space file)";
    document.body.append(
      html("header.top", html("div.row", html("h1", "depnet"), html("nav", {role: "tablist"}, this.tabs), this.title,
        this.options, html("button", {title: about, onclick: () => this.chooseFiles("open")}, "Open a file…"), this.chooser)),
      html("main", this.message, this.reading, this.notes, this.panel));
    document.ondragover = (event) => event.preventDefault();
    document.ondrop = (event) => {
      event.preventDefault();
      this.upload([...event.dataTransfer.files]);
    };
    addEventListener("popstate", () => this.restore());
    addEventListener("sourceclosed", ({detail}) => detail === this.source?.key && this.abandon());
    this.started = this.restore();
    keepChecking(() => this.follow());
  }

  /** Go to the place in the address. */
  async restore() {
    clearTimeout(this.pendingWrite);
    const isLatest = this.startOpening();
    const place = placeInAddress() ?? {source: DATA.first, views: {}};
    if (this.source && originOf(place.source) === originOf(this.source.key)) {
      this.finishOpening();
      const tab = place.tab ?? this.source.tab;
      const isUsable = place.source === this.source.key || !BY_PLACES.includes(tab);
      if (isUsable && JSON.stringify(place.views[tab]) !== JSON.stringify(this.place.views[tab])) {
        this.close([tab]);
        this.place.views[tab] = place.views[tab];
      }
      return this.show(tab);
    }
    try {
      const isFirst = originOf(place.source) === DATA.first;
      const {answer} = await ask("source", {source: place.source});
      if (!isLatest()) return;
      this.open(answer, place);
      if (isFirst && DATA.refusal) this.refuse(DATA.refusal);
    } catch (error) {
      const first = await ask("source", {source: DATA.first}).catch(() => null);
      if (!isLatest()) return;
      if (first) this.open(first.answer, {views: {}});
      this.tell("The file that this page showed could not be opened again. ", error.message);
    }
  }

  /** The Campaign view keeps up with its file. In the others, a change of rows under the user's hands would only confuse. */
  async follow() {
    const {source, turn} = this;
    if (!source?.followed || this.isOpening || this.views.Campaign?.isLoading || this.place.tab === "Run") return;
    try {
      if (!(await ask("changed", {source: source.key})).answer || turn !== this.turn) return;
      if (this.place.tab !== "Campaign") return this.offerRereading();
      const {answer} = await ask("source", {source: source.key});
      if (turn === this.turn) await this.renew(answer);
    } catch (error) {
      source.followed = false;
      if (turn === this.turn) this.showNotes(html("p.note", `${source.name} is no longer followed. ${error.message}`));
    }
  }

  offerRereading() {
    if (this.notes.querySelector("button")) return;
    this.showNotes(html("p.note", `${this.source.name} has changed. `, html("button", {onclick: () => location.reload()}, "Read it again")));
  }

  /** Take up a later version of the open file, and leave the Campaign view as it stands until it has the answers. */
  async renew(source) {
    const isChanged = source.key !== this.source.key;
    if (isChanged) this.close(BY_PLACES);
    this.setSource(source, this.place);
    this.showNotes();
    this.remember();
    if (this.place.tab !== "Campaign") this.show(this.place.tab); // the user has gone there meanwhile
    if (isChanged) await this.views.Campaign?.follow(source);
  }

  /** The file that was asked for last is the one to show, whichever is read first. Gives a test of that. */
  startOpening() {
    const turn = (this.turn = Symbol());
    markStale((this.isOpening = true), this.panel);
    return () => turn === this.turn;
  }

  finishOpening() {
    markStale((this.isOpening = false), this.panel);
    fill(this.message);
  }

  /** Write the place into the address: as a `step` that Back undoes, or over the last. */
  remember({step = false} = {}) {
    const address = `#${encodeURIComponent(JSON.stringify(this.place))}`;
    clearTimeout(this.pendingWrite);
    if (address === location.hash) return;
    const wait = this.writtenAt + ADDRESS_PAUSE_MS - performance.now();
    if (wait > 0 && !step) return (this.pendingWrite = setTimeout(() => this.remember(), wait));
    history[step ? "pushState" : "replaceState"](null, "", address);
    this.writtenAt = performance.now();
  }

  open(source, place, step = false) {
    this.close(Object.keys(this.views));
    this.setSource(source, place);
    this.showReading(null);
    this.finishOpening();
    this.show(place.tab ?? source.tab, step);
  }

  setSource(source, place) {
    if (place.source !== source.key) for (const name of BY_PLACES) delete place.views[name];
    Object.assign(this, {source, place: {...place, source: source.key}});
    document.title = `${source.name} · depnet`;
    fill(this.title, html("b", {title: source.name}, source.name), html("span.hint", ` ${source.description}`));
    this.options.hidden = !source.reading;
    for (const tab of this.tabs) tab.disabled = false;
  }

  showNotes(...more) {
    const {name, mistake, tableNotes} = this.source;
    fill(this.notes, more, mistake && html("p.error", {role: "alert"},
      html("b", "The file has changed, and could not be read again. "), mistake, html("br"), `What you see is ${name} as it was before.`),
    notes([...this.source.notes, ...(BY_PLACES.includes(this.place.tab) ? tableNotes : [])]));
  }

  /** For the open `source`, or for one that was refused. */
  showReading(source) {
    this.options.setAttribute("aria-expanded", Boolean(source));
    fill(this.reading, source && readingForm(source, (reading) => this.reopen("reread", {source: source.key, reading})));
  }

  close(names) {
    for (const name of names) {
      this.views[name]?.close?.();
      delete this.views[name];
    }
  }

  /** A view is built when it is first shown. It keeps its `choices` in the place, and says when they change. */
  show(name, step = false) {
    for (const tab of this.tabs) tab.setAttribute("aria-selected", tab.textContent === name);
    this.place.tab = name;
    this.showNotes();
    const choices = (this.place.views[name] ??= {});
    this.remember({step});
    this.views[name] ??= new VIEWS[name](this.source, choices, (how) => this.remember(how), this);
    fill(this.panel, this.views[name].element);
    this.views[name].resume?.();
    this.remember();
  }

  /** `purpose` is "open", or "earlier" for campaigns that the open one is to learn from. */
  chooseFiles(purpose) {
    this.purpose = purpose;
    this.chooser.click();
  }

  async upload(files, purpose = "open") {
    if (!files.length) return;
    await this.started;
    fill(this.message, busy(`Reading ${files.map(({name}) => name).join(" and ")}…`));
    const parts = new URLSearchParams({files: JSON.stringify(files.map(({name, size}) => [name, size])), source: this.source?.key, purpose});
    this.reopen(`open?${parts}`, new Blob(files), purpose === "earlier" ? this.place : undefined);
  }

  /** Show the file that answers the question. */
  async reopen(question, body, place = {views: {}}) {
    const isLatest = this.startOpening();
    try {
      const {answer} = await ask(question, body);
      if (isLatest()) this.open(answer, structuredClone(place), true);
    } catch (error) {
      if (isLatest()) this.refuse(error);
    }
  }

  refuse({message, source}) {
    this.tell("That file could not be opened. ", message);
    if (source && (this.reading.firstChild || message.includes("Reading options"))) this.showReading(source);
  }

  tell(headline, reason) {
    this.finishOpening();
    fill(this.message, html("p.error", {role: "alert"},
      html("button.dismiss", {"aria-label": "Dismiss", onclick: () => fill(this.message)}, "×"),
      html("b", headline), reason, html("br"), this.source && `What you see is ${this.source.name}.`));
  }

  /** The server no longer has this file, so nothing more that it says would be about it. */
  abandon() {
    this.source.followed = false;
    this.close(Object.keys(this.views));
    fill(this.panel, html("section.card", html("p.error", {role: "alert"},
      `${this.source.name} is no longer open: the explorer was restarted, or has opened many files since. Open it again to go on.`),
      html("button", {onclick: () => location.assign(location.pathname)}, "Show what the explorer has open")));
  }
}

/** What all versions of a file have in common. */
const originOf = (key) => key.split(".")[0];

function placeInAddress() {
  try {
    const place = JSON.parse(decodeURIComponent(location.hash.slice(1)));
    return place.source && place.views && Object.hasOwn(VIEWS, place.tab) ? place : null;
  } catch {
    return null;
  }
}

new Explorer();
