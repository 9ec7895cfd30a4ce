// The briefing with which an agent starts. Each line opens to the record behind it.

import { command, needsModel } from "./advice.js";
import { get } from "./api.js";
import { folded, opening } from "./cards.js";
import { count, empty, exactly, h, hint, put } from "./dom.js";
import { view } from "./filters.js";

const FIRST_LINES = 12; // of a part, so that a long one does not bury the history
const WARNING = /(\[(?:since (?:changed|done|ended|cancelled|postponed)|disputed)\])/;

function line({ text, id, stands_for }) {
  // What the group caught is at the odd places.
  const flagged = (piece, place) => (place % 2 === 1 ? h("span.flag", {}, piece) : piece);
  const words = h("span", { dir: "auto" }, text.split(WARNING).map(flagged));
  if (!id) return h("li", {}, words);
  const behind = stands_for > 0 && h("small", {}, `from ${count(stands_for, "record")}`);
  return h("li", {}, h("a", { href: opening(id), "data-key": id }, words, behind));
}

const byDay = (lines) =>
  lines.map((own, place) => [
    own.day !== lines[place - 1]?.day && h("li.date", {}, own.day),
    line(own),
  ]);

function part({ heading, lines, by_day, was_cut }) {
  const [title, about] = heading.split(". ");
  const list = h("ul.lines.panel", { "aria-label": title });
  return h(
    "section",
    {},
    h("h2", {}, title),
    about && hint(`${about}.`),
    by_day ? put(list, byDay(lines)) : folded(list, lines, line, FIRST_LINES),
    was_cut && hint("More is known than fits here. The agent is told so, and can search for it."),
  );
}

async function build({ scope }) {
  const { parts, text, tokens } = await get("/views/digest", { scope });
  if (!parts.some(({ lines }) => lines.some((own) => own.id))) {
    const advice = "An agent would be told only today's date. Add a chat:";
    return empty("Nothing to tell yet", advice, command("ingest FILE"), needsModel());
  }
  const about = "What an agent is told as a conversation starts. Open a line to see its sources.";
  return h(
    "div.narrow",
    {},
    h("p.about", {}, about),
    exactly(`The exact text, about ${count(tokens, "token")}`, text),
    parts.map(part),
  );
}

export const digest = () => view({ build });
