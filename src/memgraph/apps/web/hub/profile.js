// All that holds of the user now, and the way to add to it.

import { href, read } from "./address.js";
import { needsModel } from "./advice.js";
import { changed, get, post } from "./api.js";
import { cards, ended } from "./cards.js";
import {
  capitalised,
  check,
  empty,
  field,
  foldOut,
  form,
  h,
  hint,
  notice,
  option,
  spaced,
  thousands,
} from "./dom.js";
import { view } from "./filters.js";

const FIRST_CARDS = 60; // of each part, until all are asked for

/** The title and the explanation of each part: see `Standing` in standing.py. */
const PARTS = {
  instructions: ["Instructions", "How the agent is to behave. A briefing has all that apply."],
  pinned: ["Pinned", "A briefing has all that apply, whatever else it leaves out."],
  states: ["For now", "These pass by themselves."],
  traits: ["Lasting", "What matters most is first. A briefing has as many as fit."],
  claims: ["Claimed by others", "These rest on the word of an assistant, a tool or a document."],
};

const withoutAccents = (text) => text.normalize("NFD").replace(/\p{M}/gu, "").toLowerCase();

/** In the order in which they are shown. */
function partsOf(standing) {
  function builtIn(name) {
    const [title, about] = PARTS[name];
    return { name, title, about, records: standing[name] };
  }
  const ownKinds = Object.entries(standing.own_kinds).map(([kind, records]) => ({
    name: `kind:${kind}`,
    title: capitalised(spaced(kind)),
    about: "A kind of memory that the application declared.",
    records,
  }));
  return [
    ...["instructions", "pinned", "states"].map(builtIn),
    ...ownKinds,
    ...["traits", "claims"].map(builtIn),
  ];
}

function section({ name, title, about, records }, { inFull }) {
  const shown = inFull ? records : records.slice(0, FIRST_CARDS);
  const total = thousands(records.length);
  const showAll = h("a.button", { href: href({ all: name }) }, `Show all ${total}`);
  return h(
    "section.grid",
    {},
    h("h2", {}, `${title} · ${total}`),
    hint(about),
    cards(shown, title),
    shown.length < records.length && showAll,
  );
}

function addingForm() {
  const { scope } = read();
  const input = h("input.query", { name: "text", required: true, dir: "auto" });

  async function add({ text, kind, pinned }) {
    const stored = await post("/v1/remember", { text, kind, pinned: Boolean(pinned), scope });
    element.reset();
    changed();
    if (ended(stored)) return notice("That was stored, but another memory stands in its place.");
    return notice("Remembered.");
  }

  const controls = [
    field("Text", input),
    field("As", h("select", { name: "kind" }, option("fact"), option("instruction"))),
    check("Pin it", "pinned"),
    h("button.primary", {}, "Remember"),
  ];
  const where = scope ? ` to the scope “${scope}”` : "";
  const element = form("form.bar", add, controls);
  return foldOut(`Add a fact or an instruction${where}`, element);
}

function nothing(find) {
  if (find) return empty("Nothing here has those words", "Search looks further, and by meaning.");
  const advice = "Add one above, or have a chat model draw them from the messages.";
  return empty("No facts yet", advice, needsModel());
}

async function build({ find = "", all, scope }) {
  const standing = await get("/views/standing", { scope });
  const hasTheWords = (record) => withoutAccents(record.text).includes(withoutAccents(find));
  const sections = partsOf(standing)
    .map((part) => ({ ...part, records: part.records.filter(hasTheWords) }))
    .filter((part) => part.records.length > 0)
    .map((part) => section(part, { inFull: part.name === all }));
  return sections.length > 0 ? sections : nothing(find);
}

export function profile() {
  const label = "Words to find";
  const find = h("input.query", {
    type: "search",
    name: "find",
    "aria-label": label,
    placeholder: label,
  });
  return view({ controls: [find, h("button", {}, "Find")], between: addingForm(), build });
}
