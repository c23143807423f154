// The explorer's frame: the tabs, the open file, and what there is to say about it.

const VIEWS = {Gates: GatesView, Network: ExploredNetwork, Run: RunView};

class Explorer {
  constructor() {
    this.tabs = Object.keys(VIEWS).map((name) => html("button", {role: "tab", onclick: () => this.show(name)}, name));
    this.title = html("span.source.clip");
    this.message = html("div.stack");
    this.notes = html("div.stack");
    this.panel = html("div", {role: "tabpanel"});
    const chooser = html("input", {type: "file", hidden: true, onchange: () => {
      this.upload(chooser.files[0]);
      chooser.value = ""; // so that the same file can be chosen again once it is mended
    }});
    document.body.append(
      html("header.top", html("div.row", html("h1", "depnet"), html("nav", {role: "tablist"}, this.tabs), this.title,
        html("button", {title: "A table, a saved network or a journal", onclick: () => chooser.click()}, "Open a file…"), chooser)),
      html("main", this.message, this.panel, this.notes));
    document.ondragover = (event) => event.preventDefault();
    document.ondrop = (event) => {
      event.preventDefault();
      this.upload(event.dataTransfer.files[0]);
    };
    this.open(DATA.source);
    if (DATA.mistake) this.refuse(DATA.mistake);
  }

  open(source) {
    Object.assign(this, {source, views: {}});
    document.title = `${source.name} · depnet`;
    fill(this.title, html("b", source.name), html("span.hint", ` ${source.description}`));
    fill(this.message);
    fill(this.notes, notes(source.notes));
    this.show(source.journal ? "Run" : source.learning ? "Gates" : "Network");
  }

  /** A view is built when it is first shown, and keeps its state until another file is opened. */
  show(name) {
    for (const tab of this.tabs) tab.setAttribute("aria-selected", tab.textContent === name);
    this.views[name] ??= new VIEWS[name](this.source);
    fill(this.panel, this.views[name].element);
  }

  async upload(file) {
    if (!file) return;
    fill(this.message, busy(`Reading ${file.name}…`));
    try {
      this.open((await ask(`open?name=${encodeURIComponent(file.name)}`, file)).answer);
    } catch (error) {
      this.refuse(error.message);
    }
  }

  refuse(reason) {
    fill(this.message, html("p.error", {role: "alert"}, html("b", "That file could not be opened. "), reason,
      html("br"), `What you see is ${this.source.name}.`));
  }
}

new Explorer();
