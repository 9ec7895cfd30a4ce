import { Locked, get, session } from "./api.js";
import { alert, empty, field, h, prose, put } from "./dom.js";
import { graph } from "./graph.js";
import { jobs, profile, skills, timeline, upcoming } from "./lists.js";
import { show } from "./record.js";
import { search } from "./search.js";

const VIEWS = { Search: search, Timeline: timeline, Profile: profile, Upcoming: upcoming, Skills: skills, Graph: graph, Jobs: jobs };
const [main, nav, users] = ["main", "nav", "#user"].map((selector) => document.querySelector(selector));
let view;

function route() {
  const name = Object.keys(VIEWS).find((title) => location.hash === `#${title.toLowerCase()}`) ?? "Search";
  const link = (title) => h("a", { href: `#${title.toLowerCase()}`, "aria-current": title === name && "page" }, title);
  put(nav, Object.keys(VIEWS).map(link));
  document.title = `${name} · memgraph`;
  session.user = sessionStorage.user = users.value;
  view = session.user ? VIEWS[name]() : null;
  const nobody = empty("This store is empty", "Add a chat with `memgraph ingest FILE --user NAME`, and reload.");
  put(main, h("h1", {}, name), view?.content ?? nobody);
  view?.refresh();
}

function unlock() {
  const secret = h("input.query", { type: "password", required: true, autocomplete: "off" });
  const onsubmit = (event) => {
    event.preventDefault();
    sessionStorage.secret = secret.value.trim().replace(/[^ -~]/g, "?");
    start();
  };
  const form = h("form.bar", { onsubmit }, field("Key", secret), h("button.primary", {}, "Open"));
  const refused = sessionStorage.secret && alert("That key is unknown, or was revoked.");
  sessionStorage.removeItem("secret");
  put(main, h("h1", {}, "This server needs a key"), prose("`memgraph key create` makes one. It is kept until this tab closes."), form, refused);
  secret.focus();
}

async function start() {
  try {
    const names = await get("users", { limit: 10000 });
    put(users, names.map((name) => h("option", { value: name, selected: name === sessionStorage.user }, name)));
    route();
  } catch (error) {
    if (error instanceof Locked) unlock();
    else put(main, alert(error.message));
  }
}

users.addEventListener("change", route);
addEventListener("hashchange", () => {
  route();
  (main.querySelector(".query") ?? main).focus();
});
addEventListener("open-record", (event) => show(event.detail));
addEventListener("memory-changed", () => view?.refresh());
addEventListener("keydown", (event) => {
  if (event.key !== "/" || event.target.closest("input, textarea, dialog")) return;
  event.preventDefault();
  const query = main.querySelector(".query");
  if (query) query.focus();
  else location.hash = "search";
});

const root = document.documentElement;
root.style.colorScheme = localStorage.theme ?? "";
document.querySelector("#theme").addEventListener("click", () => {
  const dark = root.style.colorScheme ? localStorage.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  root.style.colorScheme = localStorage.theme = dark ? "light" : "dark";
});

start();
