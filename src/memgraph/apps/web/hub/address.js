// All that is on show is in the address, as in "#timeline?user=ana&month=2026-03". A browser does
// not send that part to the server. The scroll is in the history's state.

/** An address as an object, such as `{ view: "timeline", user: "ana" }`. */
export function read(hash = location.hash) {
  const [view, query] = hash.slice(1).split("?");
  return { ...Object.fromEntries(new URLSearchParams(query)), view: view || "search" };
}

/** The reverse of `read`. Empty values are left out. */
export function write({ view, ...rest }) {
  const query = new URLSearchParams(Object.entries(rest).filter(([, value]) => value)).toString();
  return query ? `#${view}?${query}` : `#${view}`;
}

/** The present address, with changes. An empty value takes its name out. */
export const href = (changes) => write({ ...read(), ...changes });

/** For Back and a reload to find again. A page that is still loading has yet to reach its place. */
function noteScroll() {
  const place = document.querySelector("main[aria-busy]") ? {} : { scroll: scrollY };
  history.replaceState({ ...history.state, ...place }, "");
}

/** How many records have been opened, one from another, since the view was last on top. */
function depthAt(to) {
  const depth = history.state.depth ?? 0;
  const cameByLink = read().record && depth === 0; // so there is no view to go back to
  return to.record && !cameByLink ? depth + 1 : 0;
}

/** Opening a record or changing a filter keeps the scroll. Another page starts at its top. */
function scrollAt(to) {
  const from = read();
  const isSamePage = ["view", "user", "scope", "thread", "at", "number"].every(
    (name) => from[name] === to[name],
  );
  return to.record || isSamePage ? scrollY : 0;
}

/** Shows another address. With `replace`, Back skips the present one. */
export function go(address, { replace = false } = {}) {
  noteScroll();
  if (replace || address === location.hash) {
    history.replaceState(history.state, "", address);
  } else {
    const to = read(address);
    history.pushState({ depth: depthAt(to), scroll: scrollAt(to) }, "", address);
  }
  dispatchEvent(new Event("address-changed"));
}

/** Returns to the view, past every record that was opened over it. */
export function closeRecord() {
  if (history.state?.depth) history.go(-history.state.depth);
  else go(href({ record: null, of: null }), { replace: true });
}

const visitKey = (view, { user, scope }) => `visit ${write({ view, user, scope })}`;

export function noteVisit(address) {
  sessionStorage.setItem(visitKey(address.view, address), write(address));
}

/** Where a view was left, for that user and scope, so that its link can lead back there. */
export function lastVisit(view, { user, scope }) {
  return sessionStorage.getItem(visitKey(view, { user, scope })) ?? write({ view, user, scope });
}

const SCROLL_SETTLES_MS = 150; // browsers refuse a page that writes its history on every frame
let settling;

history.scrollRestoration = "manual"; // the browser would try before the records have come
addEventListener("scroll", () => {
  clearTimeout(settling);
  settling = setTimeout(noteScroll, SCROLL_SETTLES_MS);
});
addEventListener("popstate", () => dispatchEvent(new Event("address-changed")));
addEventListener("click", (event) => {
  const link = event.target.closest("a[href^='#']");
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  go(link.getAttribute("href"));
});
