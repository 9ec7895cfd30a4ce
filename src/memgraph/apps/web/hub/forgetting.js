// Erasing, which always begins with a list of every text that would go.

import { read } from "./address.js";
import { changed, frame, post } from "./api.js";
import { ended } from "./cards.js";
import { alert, button, count, field, form, h, load, notice, put, spaced } from "./dom.js";

const PLURALS = { summary: "summaries" };

/** From a receipt's counts by kind: "2 facts, 1 message". */
const counted = (counts) =>
  Object.entries(counts)
    .map(([kind, n]) => count(n, spaced(kind), PLURALS[kind]))
    .join(", ");

/** `mark(id)` may give a note to stand after a text. */
function preview({ erased, rewritten, erased_ids, rewritten_ids, texts }, mark) {
  // A long list scrolls by itself, so that the buttons stay in sight.
  const list = (label, ids, item) =>
    h("ul.going.panel", { "aria-label": label, tabindex: 0 }, ids.map(item));
  const whole = (id) => h("li", { dir: "auto" }, texts[id], mark(id));
  const part = (id) => h("li", { dir: "auto" }, texts[id] ?? "(only from a quote or a label)");
  return [
    erased_ids.length > 0 && [
      h("p", {}, `This erases ${counted(erased)}:`),
      list("What would go", erased_ids, whole),
    ],
    rewritten_ids.length > 0 && [
      h("p", {}, `It takes these words out of ${counted(rewritten)}:`),
      list("Words that would go", rewritten_ids, part),
    ],
    h("p", {}, "It cannot be undone."),
  ];
}

/**
 * Fills `area` with what would go, and erases that once it is confirmed, unless it has changed.
 *
 * @param steps.selection The body for `/v1/forget`.
 * @param steps.user Whose memory.
 * @param steps.nothing What to say if nothing would go.
 * @param steps.draw Lays out a dry run's receipt.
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

  async function erase() {
    const fresh = await call(true);
    if (JSON.stringify(fresh.texts) === JSON.stringify(shown.texts)) return done(await call(false));
    shown = fresh;
    put(going, draw(shown));
    return alert("Memory has changed since this list was made, so nothing was erased. Look again.");
  }

  await load(area, async () => {
    shown = await call(true);
    if (Object.keys(shown.texts).length === 0) return alert(nothing);
    const choices = h("div.bar", {}, keep, h("button.danger", {}, "Erase for good"));
    return form("form", erase, put(going, draw(shown)), choices);
  });
  keep.focus();
}

/** For the record that is open. `memories` are the others that its panel shows. */
export function forgetRecord(area, opener, { record, memories }) {
  const related = new Map(memories.map((memory) => [memory.id, memory]));
  const isCurrent = (id) => related.has(id) && !ended(related.get(id));

  function mark(id) {
    if (id === record.id) return h("small", {}, " (this one)");
    if (isCurrent(id)) return h("b.flag", {}, " (current)");
    return related.has(id) && h("small", {}, ` (${ended(related.get(id))})`);
  }

  function draw(receipt) {
    const takesTheRightOne = ended(record) && receipt.erased_ids.some(isCurrent);
    const reachesOtherScopes = read().scope && !record.scope;
    return [
      takesTheRightOne &&
        alert("The current wording goes too, since it says the same."),
      reachesOtherScopes && alert("This record has no scope, so every scope loses it."),
      preview(receipt, mark),
    ];
  }

  return confirmErasure(area, {
    selection: { ids: [record.id] },
    user: record.user_id,
    nothing: "That has been erased already.",
    draw,
    opener,
    done: () => void dispatchEvent(new Event("record-erased")),
  });
}

/** The view. Its phrase is kept out of the address, where the browser's history would keep it. */
export function forget() {
  const { scope } = read();
  const area = h("div.action.narrow");
  const phrase = h("input.query", { required: true, autocomplete: "off", dir: "auto" });
  // The list for one phrase must not stand under another.
  phrase.addEventListener("input", () => load(area, () => null));

  function done({ erased, rewritten }) {
    const erasedText = counted(erased) && `Erased ${counted(erased)}. `;
    const rewrittenText = counted(rewritten) && `Took words out of ${counted(rewritten)}.`;
    put(area, notice(erasedText + rewrittenText));
    phrase.value = "";
    phrase.focus();
    changed();
  }

  const ask = (selection, opener, nothing) =>
    confirmErasure(area, {
      selection,
      user: frame.user,
      nothing,
      draw: (receipt) => preview(receipt, () => null),
      opener,
      done,
    });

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
  return { content: [about, bar, area], update() {} };
}
