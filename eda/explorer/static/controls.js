// Asking the server, and the form controls that the views share.

async function post(question, body, signal) {
  let response;
  try {
    const content = body instanceof File ? body : JSON.stringify(body);
    response = await fetch(`api/${question}`, {method: "POST", body: content, signal});
  } catch (error) {
    throw signal?.aborted ? error : new Error("The explorer has stopped. Run `depnet explore` again.");
  }
  if (!response.ok) throw new Error(`The explorer refused: ${await response.text()}`);
  return response;
}

/** Gives {answer, notes}, or throws the server's message. */
async function ask(question, body) {
  return answerIn(await post(question, body));
}

async function answerIn(response) {
  const reply = await response.json();
  if (reply.error) throw new Error(reply.error);
  return reply;
}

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

const failure = (error) => html("p.error", {role: "alert"}, error.message);
const busy = (text) => html("p.busy", {role: "status"}, text);
const field = (name, control) => {
  control.setAttribute("aria-label", name);
  return html("label.field", html("span", html("span.clip", name)), control);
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
