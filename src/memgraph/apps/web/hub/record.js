// The panel for one record: what became of it, its sources and its history.

import { actions } from "./actions.js";
import { closeRecord, read } from "./address.js";
import { Missing, frame, get } from "./api.js";
import { card, cards, day, ended, folded, labels } from "./cards.js";
import { button, count, empty, h, hint, load, put, spaced } from "./dom.js";
import { receiptFor } from "./forgetting.js";

const dialog = document.querySelector("dialog");
const body = h("div");
const close = button("Close", closeRecord, "close");
put(dialog, close, body);

let shown = null; // the id of the record in the panel

// The address says whether a record is open, so Escape changes that, and the panel follows.
dialog.addEventListener("cancel", (event) => {
  event.preventDefault();
  closeRecord();
});
// A browser closes it at a second Escape, whatever the page says.
dialog.addEventListener("close", () => {
  if (!dialog.open && shown && read().record) closeRecord();
});

function withQuoteMarked(text, quote) {
  const start = quote ? text.indexOf(quote) : -1;
  if (start < 0) return text;
  return [text.slice(0, start), h("mark", {}, quote), text.slice(start + quote.length)];
}

function sourceList({ record, sources }) {
  const calls = record.sources.filter((id) => id.startsWith("call:")).length;
  if (sources.length === 0 && calls === 0) return null;
  const item = (source) =>
    card(source, { text: withQuoteMarked(source.text, record.quotes[source.id]) });
  return [
    h("h2", {}, "Sources"),
    sources.length > 0 && folded(h("ul.cards", { "aria-label": "Sources" }), sources, item),
    calls > 0 && hint(`Stated outright, in ${count(calls, "call")}.`),
  ];
}

/** For a message, what was made from it and what was refused. For a memory, its history. */
function consequences({ record, memories, refused, is_source }) {
  const refusal = ({ text, reason }) =>
    h(
      "li",
      { dir: "auto" },
      text ?? "(erased)",
      h("small", {}, `Refused because ${spaced(reason)}.`),
    );
  const title = is_source && !record.valid_until ? "Memories made from it" : "History";
  return [
    memories.length > 0 && [h("h2", {}, title), cards(memories, title)],
    refused.length > 0 && [
      h("h2", {}, "Proposed by the model, and refused"),
      h("ul.going", { "aria-label": "Refused" }, refused.map(refusal)),
    ],
  ];
}

/** A heading over names and their values. What has no value is left out. */
function table(title, values) {
  const written = (value) => (typeof value === "string" ? value : JSON.stringify(value));
  const rows = Object.entries(values)
    .filter(([, value]) => value != null && value !== "")
    .map(([name, value]) => [h("dt", {}, name), h("dd", { dir: "auto" }, written(value))]);
  return [h("h2", {}, title), h("dl", { "aria-label": title }, rows)];
}

/** The values in a record of one of the application's own kinds. */
function fields(record) {
  if (!record.details.fields) return null;
  return [
    table("Fields", record.details.fields),
    hint("To correct a field, add a message that gives the right value."),
  ];
}

function particulars(record) {
  const everywhere = frame.scopes.length > 0 ? "none, so it holds in every scope" : null;
  return table("Particulars", {
    Triple: record.predicate && [record.subject, record.predicate, record.object].join(" → "),
    When: record.details.when,
    Confidence: record.confidence,
    Recorded: day(record.recorded_at),
    Expires: record.expires_at && day(record.expires_at),
    User: record.user_id,
    Scope: record.scope ?? everywhere,
    Session: record.session_id,
    Metadata: Object.keys(record.metadata).length > 0 ? record.metadata : null,
    "Made by": record.made_by,
    Id: record.id,
  });
}

/** Where the server names a call, this names the hub's own button. */
function plainly({ outcome, reason }) {
  if (outcome === "awaiting_erasure") {
    return "What it names is hidden, and still stored. Erase that, or undo the request.";
  }
  return reason
    .replace("; `flush` tries again.", ". You can retry it under Jobs.")
    .replace(", or at `flush`.", ".");
}

async function panel(id, user_id) {
  let opened;
  try {
    opened = await get("/views/record", { id, user_id });
  } catch (error) {
    if (!(error instanceof Missing)) throw error;
    return (await receiptFor(id, user_id)) ?? empty("No such record", "It may have been erased.");
  }
  const { record, outcome, is_source } = opened;
  const question = is_source ? "What became of it: " : "Why it stands so: ";
  return [
    labels({ ...record, hidden: outcome === "hidden" }),
    h(ended(record) ? "p.statement.ended" : "p.statement", { dir: "auto" }, record.text),
    h("p.reason", {}, h("b", {}, question), plainly(opened)),
    actions(opened),
    fields(record),
    consequences(opened),
    sourceList(opened),
    particulars(record),
  ];
}

/**
 * Opens the panel on a record, or closes it.
 *
 * @param options.record The record's id. Without one, the panel closes.
 * @param options.of Whose record it is, if not the chosen user's.
 * @param options.reload Read it again even if it is on show.
 */
export async function showRecord({ record = null, of, reload = false }) {
  const isAnother = record !== shown;
  if (!isAnother && !reload) return;
  shown = record;
  if (!record) {
    dialog.close();
    return load(body, () => null);
  }
  if (!dialog.open) dialog.showModal();
  if (isAnother) close.focus();
  await load(body, () => panel(record, of ?? frame.user));
  if (isAnother) dialog.scrollTo(0, 0);
}
