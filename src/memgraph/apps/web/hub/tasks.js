// What is to be done and what lies ahead, with Done and Cancel.

import { read } from "./address.js";
import { needsModel } from "./advice.js";
import { changed, get, post } from "./api.js";
import { card, cards } from "./cards.js";
import {
  button,
  dateInput,
  empty,
  field,
  foldOut,
  form,
  h,
  load,
  notice,
  thousands,
} from "./dom.js";
import { view } from "./filters.js";

/** Each open record is in the first part whose test it passes. */
const PARTS = {
  Overdue: (own) => own.overdue,
  "To do": (own) => own.kind === "task" && own.due,
  "To do, with no date": (own) => own.kind === "task",
  Plans: (own) => own.kind === "foresight",
  "Dates and changes ahead": () => true,
};

function notes({ kind, due, overdue, neglected, details }) {
  const owes =
    details.owed_by === "assistant" ? "the assistant's promise" : `owed by ${details.owed_by}`;
  const said = details.repeats ? "repeats, next on" : overdue ? "was due" : "due";
  const isTold = due && (kind === "task" || details.repeats);
  return [
    isTold && h(overdue ? "b.flag" : "b", {}, `${said} ${due}`),
    details.owed_by && owes,
    neglected && "no word of it for a long time",
  ];
}

function addingForm() {
  const { scope } = read();
  async function add({ text, due }) {
    await post("/v1/remember", { text, kind: "task", due: due || null, scope });
    element.reset();
    changed();
    return notice("Added.");
  }
  const element = form(
    "form.bar",
    add,
    field("Task", h("input.query", { name: "text", required: true, dir: "auto" })),
    field("Due", dateInput("due")),
    h("button.primary", {}, "Add"),
  );
  return foldOut(`Add a task${scope ? ` to the scope “${scope}”` : ""}`, element);
}

export function tasks() {
  const outcome = h("div.toast"); // it stays in sight, wherever in the list the button was

  function act(route, body, tell) {
    if (outcome.ariaBusy) return;
    load(outcome, async () => {
      await post(`/v1/${route}`, body).finally(changed);
      return tell();
    });
  }

  function end({ id, text, details }, reason) {
    const once = details.repeats && reason === "done";
    const said = once ? "Done for this time" : reason === "done" ? "Done" : "Cancelled";
    const undo = button("Undo", () => act("undo", { id }, () => null));
    const words = h("span", { dir: "auto" }, `${said}: ${text}`);
    act("end", { id, reason }, () => h("p.notice", { role: "status" }, words, undo));
  }

  function item(record) {
    // The next task takes this one's place, and must not get the second half of a double click.
    const ending = (label, reason) =>
      button(label, (event) => event.detail < 2 && end(record, reason));
    const cancel = record.details.repeats ? "Cancel for good" : "Cancel";
    const below =
      ["task", "foresight"].includes(record.kind) &&
      h("div.bar.endings", {}, ending("Done", "done"), ending(cancel, "cancelled"));
    return card(record, { note: notes(record), below });
  }

  function section(title, records) {
    if (records.length === 0) return null;
    const list = h("ul.cards.open", { "aria-label": title }, records.map(item));
    return h("section.grid", {}, h("h2", {}, `${title} · ${thousands(records.length)}`), list);
  }

  async function build({ scope }) {
    const { open, closed } = await get("/views/tasks", { scope });
    const titles = Object.keys(PARTS);
    const partOf = (record) => titles.find((title) => PARTS[title](record));
    const about = "Tasks, promises and plans are listed here until they are done or cancelled.";
    return [
      titles.map((title) =>
        section(
          title,
          open.filter((record) => partOf(record) === title),
        ),
      ),
      open.length === 0 && empty("Nothing to do", about, needsModel()),
      closed.length > 0 &&
        h("section.grid", {}, h("h2", {}, "Last closed"), cards(closed, "Last closed")),
    ];
  }

  const { content, update } = view({ between: addingForm(), build });
  return { content: [content, outcome], update };
}
