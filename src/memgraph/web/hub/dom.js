// Stored text only ever becomes a text node or an attribute's value, never markup.

function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (value != null && value !== false) element.setAttribute(name, value);
  }
  return put(element, children);
}

export function put(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter(Boolean));
  return element;
}

export function h(selector, attributes = {}, ...children) {
  const [tag, ...classes] = selector.split(".");
  const own = { class: classes.join(" ") || null, ...attributes };
  return fill(document.createElement(tag), own, children);
}

export function svg(tag, attributes = {}, ...children) {
  return fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

/** A paragraph of the page's own words, with `code` between backticks. */
export const prose = (text) =>
  h("p", {}, text.split("`").map((part, i) => (i % 2 ? h("code", {}, part) : part)));
export const field = (label, control) => h("label", {}, label, control);
export const empty = (title, advice) => h("div.empty", {}, h("strong", {}, title), prose(advice));
export const alert = (message) => h("p.alert", { role: "alert" }, message);
export const button = (label, onclick, style = "plain") =>
  h(`button.${style}`, { type: "button", onclick }, label);
export const count = (n, noun) => `${n.toLocaleString()} ${noun}${n === 1 ? "" : "s"}`;

const latest = new WeakMap();

/** Fills the element with what `build` gives, or with its error. The last call wins. */
export async function load(element, build) {
  latest.set(element, build);
  element.setAttribute("aria-busy", "true");
  const content = await build().catch((error) => alert(error.message));
  if (latest.get(element) !== build) return;
  element.removeAttribute("aria-busy");
  put(element, content);
}
