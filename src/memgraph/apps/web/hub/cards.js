// A record in a list, and the labels that say how it stands.

import { href } from "./address.js";
import { frame } from "./api.js";
import { button, h, spaced, thousands } from "./dom.js";

// As stored, and not in the browser's zone: the day on which it was said is what recall uses.
export const day = (time) => time.slice(0, 10);

// These end where they began, since they never held. Their date is that of the decision.
const NEVER_HELD = ["corrected", "duplicate", "rejected", "revised", "withdrawn"];

/** Later than the server's last word on it too, since this browser's clock may be behind. */
const isAhead = (time, noted) => new Date(time) > Math.max(Date.now(), new Date(noted ?? 0));

/** A memory that is dated ahead is to take its place, and until then it holds. */
export const isDueToEnd = ({ valid_until, closed_at, reason }) =>
  Boolean(valid_until) && !NEVER_HELD.includes(reason) && isAhead(valid_until, closed_at);

/** It is a fact or the like that is not true yet. */
export const isYetToBegin = (record) =>
  ["fact", "state", "instruction"].includes(record.kind) &&
  isAhead(record.timestamp, record.recorded_at);

/** How and when it ended, as in "replaced 2026-01-15", or `null` if it has not. */
export function ended(record) {
  if (record.valid_until && !isDueToEnd(record)) {
    const decided = NEVER_HELD.includes(record.reason) && record.closed_at;
    return `${record.reason ?? "ended"} ${day(decided || record.valid_until)}`;
  }
  const expired = record.expires_at && new Date(record.expires_at) < new Date();
  return expired ? `expired ${day(record.expires_at)}` : null;
}

/** What a reader must not miss about it, if anything. */
function flag(record) {
  if (ended(record)) return ended(record);
  if (record.kind === "forget_request") return "waiting for erasure";
  if (record.hidden) return "hidden: asked to be forgotten";
  return record.conflicts_with.length > 0 ? "disputed" : null;
}

export function labels(record, ...more) {
  const { file, line, when } = record.details;
  const notes = [
    ...more.flat(),
    record.kind === "message" && (record.name ?? record.role),
    file && `${file}:${line}`,
    record.category,
    record.claimed_by && `${record.claimed_by}'s claim`,
    record.kind === "foresight" && when && `due ${when}`,
    record.kind === "task" && when && !("overdue" in record) && `due ${when}`,
    !ended(record) && isYetToBegin(record) && h("b", {}, `not yet: from ${day(record.timestamp)}`),
    isDueToEnd(record) && h("b", {}, `current until ${day(record.valid_until)}`),
    record.archived_at && "archived",
  ];
  return h(
    "span.labels",
    {},
    h("span.kind", { "data-kind": record.kind }, spaced(record.kind)),
    record.scope && h("span.scope", {}, `in ${record.scope}`),
    record.pinned && h("b.pinned", {}, "pinned"),
    notes.filter(Boolean).map((note) => h("span", {}, note)),
    flag(record) && h("span.flag", {}, flag(record)),
    h("time", {}, day(record.timestamp)),
  );
}

/** The address that opens a record over the present view. */
export const opening = (id, user = frame.user) =>
  href({ record: id, of: user !== frame.user && user });

/**
 * @param options.text What to show in place of the record's own text.
 * @param options.note One more label, or several.
 * @param options.below What stands under the text, outside the link.
 */
export function card(record, { text = record.text, note, below } = {}) {
  const words = h(ended(record) ? "span.text.ended" : "span.text", { dir: "auto" }, text);
  const link = { href: opening(record.id, record.user_id), "data-key": record.id };
  return h("li.card", {}, h("a.body", link, labels(record, note), words), below);
}

export function cards(records, label) {
  const items = records.map((record) => card(record));
  return h("ul.cards", { "aria-label": label }, items);
}

/** Draws the first items into the container. Gives it, and a button for any others. */
export function folded(container, items, draw, most = 20) {
  container.append(...items.slice(0, most).map(draw));
  if (items.length <= most) return [container, null];
  const showAll = button(`Show all ${thousands(items.length)}`, () => {
    const rest = items.slice(most).map(draw);
    for (const item of rest) container.append(item);
    rest[0].tabIndex = -1; // so that the keyboard goes on from the first new item
    rest[0].focus();
    showAll.remove();
  });
  return [container, showAll];
}
