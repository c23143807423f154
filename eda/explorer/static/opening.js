// How the open file is read: the options for a table, and keeping up with a file that changes.

const FOLLOW_PAUSE_MS = 1000;

/** `source.reading` has the text of each box. `onRead` is given them as they are changed. */
function readingForm(source, onRead) {
  const boxes = {...source.reading};
  const menus = {header: ["", "yes", "no"], decimal: ["", ".", ","]};
  const control = (name) => (menus[name]
    ? menu(menus[name], boxes[name], (chosen) => { boxes[name] = chosen; })
    : html("input", {value: boxes[name], oninput: ({target}) => { boxes[name] = target.value; }}));
  const onsubmit = (event) => {
    event.preventDefault();
    onRead(boxes);
  };
  return html("form.card.reading", {"aria-label": "Reading options", onsubmit},
    html("h2", "Reading options"), html("p.hint", "What is left empty is worked out from the file. A sheet goes by its name, or by its place from 0."),
    html("div.row.fields", Object.entries(DATA.readingBoxes).map(([name, label]) => field(label, control(name))),
      html("button.primary", "Read again")));
}

/** Call `check` for as long as the page is in sight. A slow one waits longer, to leave a running search its cores. */
async function keepChecking(check) {
  for (let took = 0; ;) {
    await new Promise((resume) => setTimeout(resume, Math.max(FOLLOW_PAUSE_MS, 2 * took)));
    const start = performance.now();
    if (!document.hidden) await check();
    took = performance.now() - start;
  }
}
