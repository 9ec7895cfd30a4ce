// Builds elements. Stored text only ever becomes a text node or an attribute's value, never markup.

function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (value != null && value !== false) element.setAttribute(name, value);
  }
  return put(element, children);
}

/** Replaces an element's children. Arrays are flattened, and `null`, `false` and "" are skipped. */
export function put(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter(Boolean));
  return element;
}

/** An element, as in `h("a.button", { href, onclick }, "Later")`. */
export function h(selector, attributes = {}, ...children) {
  const [tag, ...classes] = selector.split(".");
  const own = { class: classes.join(" ") || null, ...attributes };
  return fill(document.createElement(tag), own, children);
}

/** The page's own words, with `code` between backticks. */
export function coded(text) {
  const parts = text.split(/`([^`]+)`/); // what the group caught is at the odd places
  return parts.map((part, place) => (place % 2 === 1 ? h("code", {}, part) : part));
}

export const prose = (text) => h("p", {}, coded(text));
export const hint = (text) => h("small", {}, coded(text));
export const notice = (text) => h("p.notice", { role: "status" }, coded(text));
export const alert = (message) => h("p.alert", { role: "alert" }, message);
export const field = (label, control) => h("label", {}, h("span", {}, label), control);
export const check = (label, name) =>
  h("label.check", {}, h("input", { type: "checkbox", name }), label);
export const option = (value, label = value) => h("option", { value }, label);
export const button = (label, onclick, style = "plain") =>
  h(`button.${style}`, { type: "button", onclick }, label);

export const foldOut = (title, content, { open = false } = {}) =>
  h("details.panel", { open }, h("summary", {}, title), content);

/** A text just as an agent gets it. */
export const exactly = (title, text, options) =>
  foldOut(title, h("pre", { tabindex: 0 }, text), options);

/** What stands where there is nothing to show. Advice that is a string is the page's own words. */
export function empty(title, ...advice) {
  const lines = advice.map((line) => (typeof line === "string" ? prose(line) : line));
  return h("div.empty", {}, h("strong", {}, title), lines);
}

/** The bounds are the server's. Without them, the "20" of a half-typed year is a valid date. */
export const dateInput = (name, value) =>
  h("input", { type: "date", name, value, min: "1000-01-01", max: "9000-12-31" });

export const spaced = (name) => name.replaceAll("_", " ");
export const capitalised = (name) => name[0].toUpperCase() + name.slice(1);
export const thousands = (n) => n.toLocaleString("en");
export const count = (n, one, many = `${one}s`) => `${thousands(n)} ${n === 1 ? one : many}`;

/** Gives a select other options, and leaves it be if it has them: it may be open. */
export function offer(select, options, value) {
  const labels = (list) => JSON.stringify([...list].map((own) => [own.value, own.text]));
  if (labels(select.options) !== labels(options)) put(select, options);
  select.value = value;
}

const FOCUSABLE = "a[href], button, input, select, summary, [tabindex='0']";

/**
 * Gives a function that puts the focus back once the element's content has been replaced: on the
 * control with the same `data-key`, or else on whichever has taken its place.
 */
export function focusKeeper(element) {
  const focused = document.activeElement;
  const place = [...element.querySelectorAll(FOCUSABLE)].indexOf(focused);
  return () => {
    if (place < 0) return;
    const controls = [...element.querySelectorAll(FOCUSABLE)];
    const same = controls.find((own) => own.dataset.key && own.dataset.key === focused.dataset.key);
    const next = same ?? controls[Math.min(place, controls.length - 1)] ?? element.closest("main");
    next?.focus({ preventScroll: true });
  };
}

const latestLoad = new WeakMap(); // by element

/** Fills the element with what `build` gives, or with its error. The last call wins. */
export async function load(element, build) {
  const call = Symbol();
  latestLoad.set(element, call);
  element.setAttribute("aria-busy", "true");
  let content;
  try {
    content = await build();
  } catch (error) {
    content = alert(error.message);
  }
  if (latestLoad.get(element) !== call) return;
  element.removeAttribute("aria-busy");
  const refocus = focusKeeper(element);
  put(element, content);
  refocus();
}

/** A form that runs `act` once at a time. If that fails it says why, and keeps what was typed. */
export function form(selector, act, ...children) {
  const outcome = h("div.outcome");
  const onsubmit = (event) => {
    event.preventDefault();
    const typed = Object.fromEntries(new FormData(event.target));
    if (!outcome.ariaBusy) load(outcome, () => act(typed));
  };
  return h(selector, { onsubmit }, children, outcome);
}
