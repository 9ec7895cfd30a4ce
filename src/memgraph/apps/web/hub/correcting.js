// The form that puts a memory right.

import { day } from "./cards.js";
import { button, capitalised, dateInput, field, form, h, hint, notice } from "./dom.js";

const TRIPLE = ["subject", "predicate", "object"];
const SPANS_DAYS = ["event", "foresight", "state"];

/** What has been typed and not saved, by the record's id. It outlives a request for a key. */
export const drafts = new Map();

/** The first and last day of "2026", "2026-08", "2026-08-03" or "2026-08-03..08-17". */
function daysOf(period = "") {
  const [first, shortLast] = period.split("..");
  if (shortLast)
    return { first, last: first.slice(0, first.length - shortLast.length) + shortLast };
  const [year, month, date] = first.split("-");
  if (!year || date) return { first, last: "" };
  const lastDay = new Date(Date.UTC(year, month ?? 12, 0)); // the day before the next month's first
  return { first: `${year}-${month ?? "01"}-01`, last: day(lastDay.toISOString()) };
}

/** The form's values for the record as it stands. */
function valuesOf(record) {
  const triple = Object.fromEntries(TRIPLE.map((name) => [name, record[name] ?? ""]));
  const dates = SPANS_DAYS.includes(record.kind)
    ? daysOf(record.details.when)
    : { since: day(record.timestamp) };
  return { text: record.text, ...triple, ...dates };
}

function period({ first, last }) {
  if (!first) throw new Error("A last day needs a first day.");
  if (!last) return first;
  if (last < first) throw new Error("The last day is before the first.");
  return `${first}..${last}`;
}

/**
 * The arguments of `correct`, or `null` if nothing differs. A triple or a date that was left alone
 * is left out, so that it can follow the text.
 */
function correction(before, typed) {
  const plain = (text) => text?.replace(/\r\n?/g, "\n").trim();
  const differs = (name) => plain(typed[name]) !== plain(before[name]);
  if (!Object.keys(before).some(differs)) return null;

  const given = { text: differs("text") ? plain(typed.text) : before.text };
  if (TRIPLE.some(differs)) {
    for (const name of TRIPLE) given[name] = plain(typed[name]);
  }
  if (differs("since")) given.timestamp = typed.since;
  if (differs("first") || differs("last")) given.when = period(typed);
  return given;
}

/** The form's fields. What the record has can be changed, and cannot be emptied. */
function fields(before, values) {
  function triplePart(name) {
    const required = Boolean(before.predicate);
    return field(
      capitalised(name),
      h("input", { name, value: values[name], required, dir: "auto" }),
    );
  }
  function date(label, name, { required }) {
    const input = dateInput(name, values[name]);
    input.required = required;
    return field(label, input);
  }
  const since = () => date("True since", "since", { required: true });
  const days = () => [
    date("First day", "first", { required: Boolean(before.first) }),
    date("Last day", "last", { required: false }),
  ];
  const text = h("textarea", { name: "text", rows: 3, required: true, dir: "auto" }, values.text);
  return [
    field("The right wording", text),
    h("div.row", {}, TRIPLE.map(triplePart)),
    h("div.row", {}, "since" in before ? since() : days()),
    hint(
      "Subject, predicate and object make its edge in the graph. " +
        "If you leave them or the dates alone, they follow the new wording.",
    ),
  ];
}

/** `save` is given the arguments of `correct`. If it throws, the form stays as it was typed. */
export function correctionForm(record, { save, cancel }) {
  const before = valuesOf(record);

  async function submit(typed) {
    const given = correction(before, typed);
    if (!given) return notice("Nothing differs from the stored memory, so nothing was saved.");
    await save(given);
    drafts.delete(record.id);
  }

  function discard() {
    drafts.delete(record.id);
    cancel();
  }

  const element = form(
    "form.correcting",
    submit,
    fields(before, drafts.get(record.id) ?? before),
    h("div.bar", {}, h("button.primary", {}, "Save"), button("Cancel", discard)),
  );
  element.addEventListener("input", () => {
    drafts.set(record.id, Object.fromEntries(new FormData(element)));
  });
  return element;
}
