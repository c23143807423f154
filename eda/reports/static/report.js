// The report of one run. Without a title, it is inside a notebook.

document.body.append(html(DATA.title === null ? "main.framed" : "main",
  DATA.title !== null && html("h1", DATA.title),
  runCards(DATA),
  DATA.network && [new NetworkView(DATA.network).element, notes(DATA.network.notes)]));
