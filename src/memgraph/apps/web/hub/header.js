// What stands beside every view: whose memory it is, the links to the views, and the theme.

import { go, lastVisit, read, write } from "./address.js";
import { frame } from "./api.js";
import { capitalised, focusKeeper, h, offer, option, put } from "./dom.js";

const nav = document.querySelector("nav");
const users = document.querySelector("#user");
const scopes = document.querySelector("#scope");
const signOut = document.querySelector("#sign-out");

function link(view, address) {
  const attributes = {
    href: lastVisit(view, address),
    "aria-current": view === address.view && "page",
  };
  const title = "Failed jobs, and requests to forget";
  const badge = h("span.badge", { title }, String(frame.needs_attention));
  const hasBadge = view === "jobs" && frame.needs_attention > 0;
  return h("a", attributes, capitalised(view), hasBadge && [" ", badge]);
}

/** A scope that the address names stays on offer even if it has no records, and says so. */
function offerScopes(chosen = "") {
  const options = frame.scopes.map((name) => option(name));
  if (chosen && !frame.scopes.includes(chosen)) options.push(option(chosen, `${chosen} (empty)`));
  offer(scopes, [option("", "all scopes"), ...options], chosen);
  scopes.parentElement.hidden = options.length === 0;
}

function offerUsers() {
  const options = frame.users.map((name) => option(name));
  offer(users, options, frame.user);
  users.parentElement.hidden = options.length === 0;
}

export function drawHeader(views, address) {
  const refocus = focusKeeper(nav);
  const links = views.map((view) => link(view, address));
  put(nav, links);
  refocus();
  offerUsers();
  offerScopes(address.scope);
  signOut.hidden = !sessionStorage.secret;
  document.title = `${capitalised(address.view)} · memgraph`;
}

/** The names of users and scopes are memory too, which nobody without a key may see. */
export function clearHeader() {
  for (const element of [nav, users, scopes]) put(element);
  for (const element of [users.parentElement, scopes.parentElement, signOut]) element.hidden = true;
}

// Another user has other scopes, kinds and months, so nothing of the address is carried over.
users.addEventListener("change", () => go(write({ view: read().view, user: users.value })));
// Another scope keeps what the view's controls ask for, and starts at the start.
scopes.addEventListener("change", () => {
  const { view, user, ...rest } = read();
  const filters = [...document.querySelectorAll("main > form [name]:not([data-position])")];
  const kept = Object.fromEntries(filters.map(({ name }) => [name, rest[name]]));
  go(write({ view, user, scope: scopes.value, ...kept }));
});

document.documentElement.style.colorScheme = localStorage.theme ?? "";
document.querySelector("#theme").addEventListener("click", () => {
  const preferred = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  const isDark = (localStorage.theme ?? preferred) === "dark";
  localStorage.theme = isDark ? "light" : "dark";
  document.documentElement.style.colorScheme = localStorage.theme;
});
