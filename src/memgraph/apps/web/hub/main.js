// Keeps the page in step with the address.

import { go, href, lastVisit, noteVisit, read, write } from "./address.js";
import { command, needsModel } from "./advice.js";
import { frame, get } from "./api.js";
import { drafts } from "./correcting.js";
import { digest } from "./digest.js";
import { alert, button, capitalised, empty, focusKeeper, h, notice, put } from "./dom.js";
import { forget } from "./forgetting.js";
import { graph } from "./graph.js";
import { clearHeader, drawHeader } from "./header.js";
import { jobs } from "./jobs.js";
import { followLink, keyForm, noteAdmitted, refusal } from "./keys.js";
import { lessons } from "./lessons.js";
import { profile } from "./profile.js";
import { showRecord } from "./record.js";
import { search } from "./search.js";
import { skills } from "./skills.js";
import { tasks } from "./tasks.js";
import { threads } from "./threads.js";
import { timeline } from "./timeline.js";

/** Each makes a view: its `content`, and an `update(address)` that fills it. */
const VIEWS = {
  search,
  digest,
  threads,
  timeline,
  profile,
  tasks,
  lessons,
  skills,
  graph,
  forget,
  jobs,
};

const main = document.querySelector("main");
const queryBox = () => main.querySelector("[name=q]");

let page = null; // the view on show, with the addresses that it was made and last filled for
let locked = false; // the key form is on show
let stale = false; // memory has changed, so the view must be filled again at the same address
let refocusCard = null; // gives the focus back to what opened the record's panel
let latestCall = 0; // only the latest call of `show` may touch the page

/** Stands in for any view when there is no user to show. */
function nobody(address) {
  const unknown = h("p", {}, `There is no “${address.user}” here. Choose one under “User”.`);
  const howToStart = ["Add a chat, and reload this page:", command("ingest FILE"), needsModel()];
  const content =
    frame.users.length > 0
      ? empty("No such user", unknown)
      : empty("This store is empty", ...howToStart);
  return { content, update() {} };
}

function makePage(address, madeFor) {
  // On a first load the focus stays at the top, as it does on any page.
  const cameFromElsewhere = locked || (page !== null && page.name !== address.view);
  const view = frame.user ? VIEWS[address.view]() : nobody(address);
  page = { ...view, madeFor, name: address.view, user: frame.user };
  locked = false;
  put(main, h("h1", {}, capitalised(address.view)), frame.warnings.map(notice), page.content);
  if (cameFromElsewhere) (queryBox() ?? main).focus({ preventScroll: true });
}

/** Makes the view anew only if it must, so that its controls keep their focus. */
async function showView(address, isLatest) {
  const madeFor = write({ view: address.view, user: address.user, scope: address.scope });
  if (madeFor !== page?.madeFor || stale) {
    const told = await get("/views/frame", { user_id: address.user });
    if (!isLatest()) return;
    Object.assign(frame, told);
    noteAdmitted();
  }
  // The address may be left from an earlier key, whose user the new key does not reach.
  if (locked && !frame.user && address.user) {
    return go(write({ view: address.view }), { replace: true });
  }
  if (frame.user && !address.user) return go(href({ user: frame.user }), { replace: true });

  noteVisit(address);
  drawHeader(Object.keys(VIEWS), address);
  if (madeFor !== page?.madeFor || page.user !== frame.user) makePage(address, madeFor);
  if (write(address) !== page.filledFor || stale) {
    stale = false;
    page.filledFor = write(address);
    page.filling = page.update(address);
  }
  await page.filling;
}

/** Shows what the address names: a view, and perhaps a record over it. */
async function show() {
  const call = ++latestCall;
  const isLatest = () => call === latestCall;
  const { record, of, ...address } = read();
  if (!Object.hasOwn(VIEWS, address.view)) return go(href({ view: "search" }), { replace: true });

  const scroll = history.state?.scroll ?? 0;
  const reload = stale;
  main.setAttribute("aria-busy", "true");
  try {
    if (record) refocusCard ??= focusKeeper(main);
    else showRecord({});
    await showView(address, isLatest);
    if (!isLatest()) return;
    scrollTo(0, scroll);
    if (record && frame.user) {
      await showRecord({ record, of, reload });
    } else {
      refocusCard?.();
      refocusCard = null;
    }
  } catch (error) {
    if (!isLatest()) return;
    if (locked) return lock(error.message); // trying again with the same key may never help
    page = null;
    showRecord({});
    put(main, alert(error.message), button("Try again", show));
  }
  if (isLatest()) main.removeAttribute("aria-busy");
}

/** Takes all memory off the page, and asks for a key. */
function lock(reason) {
  latestCall += 1;
  page = null;
  locked = true;
  sessionStorage.clear();
  showRecord({});
  clearHeader();
  main.removeAttribute("aria-busy");
  put(main, keyForm(reason, show, lock));
  main.querySelector("input").focus();
}

/** Back, Forward and late replies must not take the key form, or its reason, away. */
const awaitsKey = () => locked && !sessionStorage.secret;

addEventListener("address-changed", async () => {
  if (read().view === "sign-in") await followLink();
  if (!awaitsKey()) show();
});
addEventListener("key-refused", () => {
  if (!awaitsKey()) lock(refusal());
});
addEventListener("memory-changed", () => {
  stale = true;
  go(href({}), { replace: true });
});

document.querySelector("#sign-out").addEventListener("click", () => {
  drafts.clear();
  history.replaceState(null, "", location.pathname); // the next key may reach other users
  lock(null);
});
document.querySelector("#skip").addEventListener("click", () => main.focus());

addEventListener("keydown", (event) => {
  const isTyping = event.target.closest("input, textarea, select, dialog");
  if (event.key !== "/" || locked || isTyping) return;
  event.preventDefault();
  if (queryBox()) queryBox().select();
  else go(lastVisit("search", read()));
});

if (read().view === "sign-in") await followLink();
show();
