// Erasing, which always begins with a list of every text that would go.

import { read } from "./address.js";
import { changed, frame, post } from "./api.js";
import { cards, ended, isYetToBegin } from "./cards.js";
import { alert, button, count, field, form, h, hint, load, notice, put, spaced } from "./dom.js";

const PLURALS = { summary: "summaries" };

/** From a receipt's counts by kind: "2 facts, 1 message". */
const counted = (counts) =>
  Object.entries(counts)
    .map(([kind, n]) => count(n, spaced(kind), PLURALS[kind]))
    .join(", ");

const FEW = 3; // texts, which leave room for more on a phone
const LONG = 240; // characters, over which a text is folded so that it hides none of the others

/** Those records by id, less any that is hidden or gone. */
async function recordsOf(ids, user) {
  const found = ids.length > 0 ? await post("/views/records", { ids }, { user_id: user }) : [];
  return new Map(found.map((record) => [record.id, record]));
}

// Every message is current, and so is every retelling. To mark them would drown what matters.
const ONLY_TELL = ["message", "episode", "scene", "summary", "forget_request"];
const holds = (record) => Boolean(record) && !ended(record) && !ONLY_TELL.includes(record.kind);

/** One text that would go, under what it is and how it stands. */
function loss(text, record, isOpen) {
  const marks = h(
    "span.labels",
    {},
    record ? h("span.kind", { "data-kind": record.kind }, spaced(record.kind)) : "hidden",
    isOpen && h("span", {}, "this one"),
    holds(record) && h("b.flag", {}, isYetToBegin(record) ? "still to come" : "current"),
    holds(record) && record.pinned && h("b.flag", {}, "pinned"),
    record && ended(record) && h("span", {}, ended(record)),
  );
  const words = (shown) => h("span.words", { dir: "auto" }, shown);
  if (text.length <= LONG) return h("li", {}, marks, words(text));
  const start = h("span.start", { dir: "auto" }, `${[...text].slice(0, LONG / 2).join("")}… `);
  return h("li", {}, marks, h("details", {}, h("summary", {}, start, "All of it"), words(text)));
}

/** What is pinned or current is first, since that is what the user would miss. */
function preview({ erased, rewritten, erased_ids, rewritten_ids, texts }, records, openId) {
  function weight(id) {
    const record = records.get(id);
    return holds(record) ? 1 + record.pinned : 0;
  }
  const item = (id) =>
    loss(texts[id] ?? "(only from a quote or a label)", records.get(id), id === openId);
  function list(label, ids) {
    const inOrder = ids.toSorted((a, b) => weight(b) - weight(a));
    return h("ul.losses.panel", { "aria-label": label }, inOrder.map(item));
  }
  // The second list may be out of sight, so the first heading tells of it.
  const below =
    erased_ids.length > FEW && counted(rewritten) && `, and words of ${counted(rewritten)}`;
  return [
    erased_ids.length > 0 && [
      h("p", {}, `This erases ${counted(erased)}${below || ""}:`),
      list("What would go", erased_ids),
    ],
    rewritten_ids.length > 0 && [
      h("p", {}, `It takes these words out of ${counted(rewritten)}:`),
      list("Words that would go", rewritten_ids),
    ],
  ];
}

/** What an erasure did, and what stays that seems to tell the same. */
async function receipt({ erased, rewritten, may_still_tell, warnings }, user) {
  const records = await recordsOf(may_still_tell, user);
  const staying = may_still_tell.map((id) => records.get(id)).filter(Boolean);
  const done = [
    counted(erased) && `Erased ${counted(erased)}.`,
    counted(rewritten) && `Took words out of ${counted(rewritten)}.`,
  ];
  const title = "May still tell it";
  const plain = (warning) => warning.replace("`may_still_tell`", "The list below");
  return [
    notice(done.filter(Boolean).join(" ")),
    warnings.map((warning) => alert(plain(warning))),
    h("h2", {}, title),
    staying.length > 0
      ? [
          hint("These stay, and seem to tell the same. Open one to forget it too."),
          cards(staying, title),
        ]
      : hint("Nothing was found that seems to tell the same."),
  ];
}

const receipts = new Map(); // by user and id. They have counts and ids, and no words

/** What stands in the panel of a record that was erased from it. */
export function receiptFor(id, user) {
  const kept = receipts.get(JSON.stringify([user, id]));
  return kept && receipt(kept, user);
}

/**
 * Fills `area` with what would go, and erases that once it is confirmed, unless it has changed.
 *
 * @param steps.selection The body for `/v1/forget`.
 * @param steps.user Whose memory.
 * @param steps.nothing What to say if nothing would go.
 * @param steps.draw Lays out a dry run's receipt, given the records that it names.
 * @param steps.opener The control to which the focus returns if the user thinks better of it.
 * @param steps.done Is given the receipt of the erasure.
 */
async function confirmErasure(area, { selection, user, nothing, draw, opener, done }) {
  const call = (dry_run) => post("/v1/forget", { ...selection, dry_run }, { user_id: user });
  const keep = button("Keep it", () => {
    put(area);
    opener.focus();
  });
  const going = h("div");
  let shown;

  async function show(plan) {
    const records = await recordsOf([...plan.erased_ids, ...plan.rewritten_ids], user);
    put(going, draw((shown = plan), records));
  }

  async function erase() {
    const fresh = await call(true);
    if (JSON.stringify(fresh.texts) === JSON.stringify(shown.texts)) return done(await call(false));
    await show(fresh);
    return alert("Memory has changed since this list was made, so nothing was erased. Look again.");
  }

  await load(area, async () => {
    const plan = await call(true);
    if (Object.keys(plan.texts).length === 0) return alert(nothing);
    await show(plan);
    const danger = h("button.danger", {}, "Erase for good");
    const choices = h("div.bar.choices", {}, keep, danger, hint("It cannot be undone."));
    return form("form.erasing", erase, going, choices);
  });
  // The buttons stick to the window's edge, so it is the list's start that is brought into view.
  keep.focus({ preventScroll: true });
  if (keep.isConnected) (area.closest("dialog")?.firstChild ?? area).scrollIntoView();
}

/** For the record that is open. Until it is settled, the list is all that its panel shows. */
export function forgetRecord(area, opener, { record }) {
  function draw(plan, records) {
    const isCurrent = (id) => holds(records.get(id));
    const takesACurrentOne = ended(record) && plan.erased_ids.some(isCurrent);
    const reachesOtherScopes = read().scope && !record.scope;
    return [
      takesACurrentOne && alert("A current memory goes too."),
      reachesOtherScopes && alert("This record has no scope, so every scope loses it."),
      preview(plan, records, record.id),
    ];
  }

  function done(result) {
    receipts.set(JSON.stringify([record.user_id, record.id]), result);
    changed();
  }

  return confirmErasure(area, {
    selection: { ids: [record.id] },
    user: record.user_id,
    nothing: "That has been erased already.",
    draw,
    opener,
    done,
  });
}

/** The view. Its phrase is kept out of the address, where the browser's history would keep it. */
export function forget() {
  const { scope } = read();
  const area = h("div.action.narrow");
  const phrase = h("input.query", { required: true, autocomplete: "off", dir: "auto" });
  // The list for one phrase must not stand under another.
  phrase.addEventListener("input", () => load(area, () => (last = null)));
  let last = null; // the receipt on show

  function done(result) {
    last = result;
    phrase.value = "";
    phrase.focus();
    changed();
  }

  function ask(selection, opener, nothing) {
    last = null;
    confirmErasure(area, { selection, user: frame.user, nothing, draw: preview, opener, done });
  }

  function onsubmit(event) {
    event.preventDefault();
    ask({ matching: phrase.value, scope }, phrase, "No record here has that phrase.");
  }

  const wholeScope = button("Forget the whole scope…", () =>
    ask({ scope }, wholeScope, "This scope has no records."),
  );
  const reach = scope
    ? `Only the scope “${scope}” is searched, and not what has no scope. `
    : `All of the memory of “${frame.user}” is searched. `;
  const about = h(
    "p.about.narrow",
    {},
    reach,
    "Messages lose the sentences that have the phrase, and memories that state it go. ",
    "You see every text before anything is erased. To erase one record, open its card.",
  );
  const controls = [field("Phrase", phrase), h("button.primary", {}, "Show what would go")];
  const bar = h("form.bar.narrow", { onsubmit }, controls, scope && wholeScope);
  // What the receipt lists may be forgotten in its turn.
  const update = () => last && load(area, () => receipt(last, frame.user));
  return { content: [about, bar, area], update };
}
