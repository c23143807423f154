// Asking the server, and the form controls that the views share.

const LOST = "The explorer has stopped. Run “depnet explore” again, and open the address that it prints.";

/** Whatever the browser calls a broken connection, the server is gone. */
function lost() {
  throw new Error(LOST);
}

async function post(question, body, signal) {
  const content = body instanceof Blob ? body : JSON.stringify(body);
  const response = await fetch(`api/${question}`, {method: "POST", body: content, signal}).catch(lost);
  if (!response.ok) throw new Error(`The explorer refused: ${await response.text()}`);
  return response;
}

/** Gives {answer, notes}, or throws the server's message. */
async function ask(question, body) {
  return answerIn(await post(question, body));
}

async function answerIn(response) {
  const reply = await response.json().catch(lost);
  if (reply.closed) dispatchEvent(new CustomEvent("sourceclosed", {detail: reply.closed}));
  if (reply.error) throw Object.assign(new Error(reply.error), {source: reply.source});
  return reply;
}

/** Save the answer to a question as the file `name`. */
async function download(name, question, body) {
  const response = await post(question, body);
  if (response.headers.get("content-type") === "application/json") return answerIn(response);
  const href = URL.createObjectURL(await response.blob().catch(lost));
  html("a", {href, download: name}).click();
  setTimeout(() => URL.revokeObjectURL(href), 60000);
}

/** Give `choices` the `defaults` that it lacks. */
const withDefaults = (choices, defaults) => Object.assign(choices, {...defaults, ...choices});

/**
 * Wraps `work(isStale)` so that only one call runs at a time, and the calls made meanwhile become
 * one more. A dragged slider then never builds a queue. A failure is shown in `place`.
 */
function latest(place, work) {
  let [running, again] = [false, false];
  return async () => {
    again = true;
    if (running) return;
    running = true;
    while (again) {
      again = false;
      await work(() => again).catch((error) => fill(place, failure(error)));
    }
    running = false;
  };
}

/** Fade what no longer answers the question that the controls ask. */
function markStale(isStale, ...elements) {
  for (const element of elements) element.setAttribute("aria-busy", isStale);
}

const failure = (error) => html("p.error", {role: "alert"}, error.message);
const busy = (text) => html("p.busy", {role: "status"}, text);
const field = (name, control) => {
  control.setAttribute("aria-label", name);
  return html("label.field", html("span", html("span.clip", {title: name}, name)), control);
};

/** `options` is [value, text] pairs, or texts that are their own values. */
function menu(options, chosen, onChoose) {
  const pairs = options.map((option) => (Array.isArray(option) ? option : [option, option]));
  const select = html("select", {onchange: () => onChoose(pairs[select.selectedIndex][0])},
    pairs.map(([value, text]) => html("option", {selected: value === chosen}, text)));
  return select;
}

/** Sets `target[name]` to a number, or to null if it is emptied. */
function numberBox(target, name, attributes = {}) {
  const input = html("input", {type: "number", value: target[name], min: 0, ...attributes});
  input.addEventListener("input", () => { target[name] = input.value === "" ? null : Number(input.value); });
  return input;
}

function slider(name, value, attributes, onMove, text = (number) => number.toFixed(2)) {
  const shown = html("span.value", {"aria-hidden": true}, text(value));
  const input = html("input", {type: "range", "aria-label": name, min: 0, max: 1, step: 0.01, ...attributes, value,
    oninput: () => {
      shown.textContent = text(input.valueAsNumber);
      onMove(input.valueAsNumber);
    }});
  return html("label.field", html("span", name, shown), input);
}
