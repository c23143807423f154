// An exported network. Without a title, it is inside a notebook.

document.body.append(html(DATA.title === null ? "main.framed" : "main",
  DATA.title !== null && html("header", html("h1", DATA.title), html("div.hint", DATA.network.headline)),
  new NetworkView(DATA.network, {choices: DATA.filters}).element,
  notes(DATA.network.notes)));
