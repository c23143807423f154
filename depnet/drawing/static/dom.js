// Building blocks for every page. Text only ever enters as a text node, never as markup.

const DATA = JSON.parse(document.getElementById("data").textContent);
const STYLE = getComputedStyle(document.documentElement);
const [INK, MUTED, FAINT, HIGHLIGHT] = ["ink", "muted", "faint", "highlight"].map((name) =>
  STYLE.getPropertyValue(`--${name}`).trim());

/** html("p.hint", {title: "…", onclick}, "text", [more, children]); the attributes are optional. */
function html(tag, ...rest) {
  return build((name) => document.createElement(name), tag, rest);
}

function svg(tag, ...rest) {
  return build((name) => document.createElementNS("http://www.w3.org/2000/svg", name), tag, rest);
}

function build(create, tag, rest) {
  const [name, ...classes] = tag.split(".");
  const element = create(name);
  element.classList.add(...classes);
  const attributes = rest[0]?.constructor === Object ? rest.shift() : {};
  for (const [key, value] of Object.entries(attributes)) {
    if (key.startsWith("on")) element.addEventListener(key.slice(2), value);
    else if (value != null && value !== false) element.setAttribute(key, value);
  }
  return fill(element, rest);
}

function fill(element, ...children) {
  element.replaceChildren();
  for (const child of children.flat(Infinity)) if (child != null && child !== false) element.append(child);
  return element;
}

/** Refill `element`, and give the keyboard back to the control of the same name, or else to the first. */
function refill(element, ...children) {
  const focused = element.contains(document.activeElement) && document.activeElement;
  fill(element, children);
  if (!focused) return;
  const name = (control) => control.getAttribute("aria-label") ?? control.textContent;
  const controls = [...element.querySelectorAll("button, select, input, [tabindex]")];
  (controls.find((control) => name(control) === name(focused)) ?? controls[0])?.focus({preventScroll: true});
}

/** A row of buttons, one of them pressed. */
function segmented(name, labels, chosen, onChoose) {
  const press = (at) => buttons.forEach((button, i) => button.setAttribute("aria-pressed", i === at));
  const buttons = labels.map((label, i) =>
    html("button.clip", {title: label, onclick: () => { press(i); onChoose(i); }}, label));
  press(chosen);
  return html("span.segmented", {role: "group", "aria-label": name}, buttons);
}

function bar(share, colour) {
  return html("span.bar", html("i", {style: `width: ${percent(share)}; background: ${colour ?? ""}`}));
}

const notes = (texts) => texts.map((text) => html("p.note", text));
const clamp = (value, low, high) => Math.min(Math.max(value, low), high);
const range = (count) => [...Array(count).keys()];
const largest = (values) => values.reduce((a, b) => Math.max(a, b), -Infinity);
const smallest = (values) => values.reduce((a, b) => Math.min(a, b), Infinity);
const whole = (count) => count.toLocaleString("en-US");
const counted = (count, noun) => `${whole(count)} ${noun}${count === 1 ? "" : "s"}`;
const percent = (share) => `${100 * share}%`;
const signed = (value) => `${value < 0 ? "−" : "+"}${Math.abs(value).toFixed(2)}`;
const category = (i) => DATA.palette.categories[i % DATA.palette.categories.length];

function significant(value, digits = 3) {
  if (value === null) return "–";
  const size = Math.abs(value);
  if (size && (size < 1e-4 || size >= 1e12)) return Number(value.toPrecision(digits)).toExponential();
  return value.toLocaleString("en-US", {maximumSignificantDigits: digits});
}

/** The colour of a share from 0 to 1. */
function ramp(share, stops = DATA.palette.ramp) {
  const at = clamp(share, 0, 0.9999) * (stops.length - 1);
  const [low, high] = [0, 1].map((step) => stops[Math.floor(at) + step]);
  const channel = (hex, i) => parseInt(hex.slice(i, i + 2), 16);
  return `rgb(${[1, 3, 5].map((i) => Math.round(channel(low, i) + (at % 1) * (channel(high, i) - channel(low, i))))})`;
}

function probabilityCell(chance) {
  // The light half of the ramp, on which dark text can be read.
  return html("td.number", {style: `background: ${ramp(chance / 2)}`}, chance.toFixed(3));
}

/** A table with a line of `headings`. Those from `firstNumber` on stand over numbers. */
function table(tag, headings, firstNumber, rows) {
  return html("div.scroll", html(tag,
    html("thead", html("tr", headings.map((text, i) => html(i < firstNumber ? "th" : "th.number", {scope: "col"}, text)))),
    html("tbody", rows)));
}
