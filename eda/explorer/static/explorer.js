// The explorer's frame: the tabs, the open file, and what there is to say about it. The address
// holds the `place`: the file's key, the tab and each view's choices. So Reload and Back keep them.

const VIEWS = {Gates: GatesView, Network: ExploredNetwork, Campaign: CampaignView, Run: RunView};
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
    this.tabs = names.map((name) => html("button", {role: "tab", onkeydown, onclick: () => this.show(name, true)}, name));
    this.title = html("span.source.clip");
    this.message = html("div.stack.message");
    this.notes = html("div.stack");
    this.panel = html("div", {role: "tabpanel"});
    const chooser = html("input", {type: "file", multiple: true, hidden: true, onchange: () => {
      this.upload([...chooser.files]);
      chooser.value = ""; // so that the same file can be chosen again once it is mended
    }});
    const about = "A table, a saved network, a journal (with its -wal file), or a table of runs (with its space file)";
    document.body.append(
      html("header.top", html("div.row", html("h1", "depnet"), html("nav", {role: "tablist"}, this.tabs), this.title,
        html("button", {title: about, onclick: () => chooser.click()}, "Open a file…"), chooser)),
      html("main", this.message, this.notes, this.panel));
    document.ondragover = (event) => event.preventDefault();
    document.ondrop = (event) => {
      event.preventDefault();
      this.upload([...event.dataTransfer.files]);
    };
    addEventListener("popstate", () => this.restore());
    addEventListener("sourceclosed", ({detail}) => detail === this.source?.key && this.abandon());
    this.restore();
  }

  /** Go to the place in the address. */
  async restore() {
    clearTimeout(this.pendingWrite);
    const isLatest = this.startOpening();
    const place = placeInAddress() ?? {source: DATA.source.key, views: {}};
    if (place.source === this.source?.key) {
      this.finishOpening();
      const tab = place.tab ?? this.source.tab;
      if (JSON.stringify(place.views[tab]) !== JSON.stringify(this.place.views[tab])) {
        this.close([tab]);
        this.place.views[tab] = place.views[tab];
      }
      return this.show(tab);
    }
    try {
      const isFirst = place.source === DATA.source.key;
      const source = isFirst ? DATA.source : (await ask("source", {source: place.source})).answer;
      if (!isLatest()) return;
      this.open(source, place);
      if (isFirst && DATA.mistake) this.refuse(DATA.mistake);
    } catch (error) {
      if (!isLatest()) return;
      this.open(DATA.source, {views: {}});
      this.tell("The file that this page showed could not be opened again. ", error.message);
    }
  }

  /** The file that was asked for last is the one to show, whichever is read first. Gives a test of that. */
  startOpening() {
    const turn = (this.turn = Symbol());
    markStale(true, this.panel);
    return () => turn === this.turn;
  }

  finishOpening() {
    markStale(false, this.panel);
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
    Object.assign(this, {source, place: {...place, source: source.key}});
    document.title = `${source.name} · depnet`;
    fill(this.title, html("b", {title: source.name}, source.name), html("span.hint", ` ${source.description}`));
    this.finishOpening();
    this.show(place.tab ?? source.tab, step);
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
    fill(this.notes, notes([...this.source.notes, ...(["Gates", "Network"].includes(name) ? this.source.tableNotes : [])]));
    const choices = (this.place.views[name] ??= {});
    this.remember({step});
    this.views[name] ??= new VIEWS[name](this.source, choices, (how) => this.remember(how));
    fill(this.panel, this.views[name].element);
    this.remember();
  }

  async upload(files) {
    if (!files.length) return;
    fill(this.message, busy(`Reading ${files.map(({name}) => name).join(" and ")}…`));
    const parts = JSON.stringify(files.map(({name, size}) => [name, size]));
    const isLatest = this.startOpening();
    try {
      const {answer} = await ask(`open?files=${encodeURIComponent(parts)}`, new Blob(files));
      if (isLatest()) this.open(answer, {views: {}}, true);
    } catch (error) {
      if (isLatest()) this.refuse(error.message);
    }
  }

  refuse(reason) {
    this.tell("That file could not be opened. ", reason);
  }

  tell(headline, reason) {
    this.finishOpening();
    fill(this.message, html("p.error", {role: "alert"},
      html("button.dismiss", {"aria-label": "Dismiss", onclick: () => fill(this.message)}, "×"),
      html("b", headline), reason, html("br"), `What you see is ${this.source.name}.`));
  }

  /** The server no longer has this file, so nothing more that it says would be about it. */
  abandon() {
    this.close(Object.keys(this.views));
    fill(this.panel, html("section.card", html("p.error", {role: "alert"},
      `${this.source.name} is no longer open: the explorer was restarted, or has opened many files since. Open it again to go on.`),
      html("button", {onclick: () => location.assign(location.pathname)}, "Show what the explorer has open")));
  }
}

function placeInAddress() {
  try {
    const place = JSON.parse(decodeURIComponent(location.hash.slice(1)));
    return place.source && place.views && Object.hasOwn(VIEWS, place.tab) ? place : null;
  } catch {
    return null;
  }
}

new Explorer();
