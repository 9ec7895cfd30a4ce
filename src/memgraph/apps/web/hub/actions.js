// The buttons in a record's panel: correct, undo, pin, restore, end and forget.

import { go } from "./address.js";
import { changed, post } from "./api.js";
import { day, ended, isDueToEnd, opening } from "./cards.js";
import { correctionForm, drafts } from "./correcting.js";
import { button, h, hint, load, notice, put } from "./dom.js";
import { forgetRecord } from "./forgetting.js";

const isOpenRequest = (record) => record.kind === "forget_request" && !ended(record);

/** What undoing would do to the record, or `null` if there is nothing to undo. */
function undoLabel({ record, memories }) {
  if (record.kind === "forget_request") {
    return isOpenRequest(record) ? "Undo the request" : "Undo: hide what it names again";
  }
  if (record.reason === "corrected") {
    const latest = memories.find((memory) => memory.id === record.superseded_by);
    const repeats = latest?.details.undone?.at(-1).asked_of === record.id;
    const goesOn = repeats && earlierWording({ record: latest, memories });
    return goesOn ? "Undo one more correction" : "Undo: go back to this wording";
  }
  if (record.reason === "withdrawn") return "Undo: bring it back";
  if (isDueToEnd(record)) return "Undo: keep it after that day too";
  if (record.valid_until) return "Undo: make it current again";
  if (record.conflicts_with.length > 0) return "Undo the dispute";
  if (Object.keys(record.details.settled ?? {}).length > 0) return "Undo the last Done";
  const last = record.details.undone?.at(-1);
  if (!last || ["corrected", "revised"].includes(last.reason)) return null;
  return last.reason ? "Undo: close it again" : "Undo: dispute it again";
}

/** The wording that this one corrected. An undo leaves later wordings pointing to it too. */
function earlierWording({ record, memories }) {
  if (record.reason === "corrected") return null;
  const age = (memory) => new Date(record.recorded_at) - new Date(memory.recorded_at);
  const gaveWay = (step) => step.reason === "corrected" && step.superseded_by === record.id;
  const firstGaveWay = (memory) => [...(memory.details.undone ?? []), memory].find(gaveWay);
  const when = (memory) => new Date(firstGaveWay(memory).closed_at);
  const [earlier] = memories
    .filter((memory) => age(memory) > 0 && firstGaveWay(memory))
    .sort((a, b) => when(a) - when(b));
  return earlier && { ...earlier, closed_at: firstGaveWay(earlier).closed_at };
}

const datesOf = (record) => record.details.when ?? day(record.timestamp);
const tripleOf = ({ subject, predicate, object }) =>
  predicate && [subject, predicate, object].join(" → ");

/** It tells only what differs. A triple that followed the wording goes without saying. */
function correctionNotice(earlier, record, undoButton) {
  const quoted = (text) => h("q", { dir: "auto" }, text);
  const reworded = earlier.text !== record.text;
  const triple = tripleOf(earlier)
    ? [" Its edge was ", quoted(tripleOf(earlier)), "."]
    : " It had no edge.";
  const told = h(
    "p",
    {},
    `Corrected on ${day(earlier.closed_at)}.`,
    datesOf(earlier) !== datesOf(record) && ` Its date was ${datesOf(earlier)}.`,
    !reworded && tripleOf(earlier) !== tripleOf(record) && triple,
    reworded && [" It read: ", quoted(earlier.text)],
  );
  return h("div.notice.corrected", {}, told, undoButton);
}

/** A correction drops the triple or the dates if it cannot tell what they should now be. */
function lossNotice(record) {
  const lost = record.details.not_carried?.join(" and ");
  if (!lost || ended(record)) return null;
  return notice(
    `The new wording did not make its ${lost} plain, so it has none. ` +
      "Correct it again to give that.",
  );
}

const ENDING = "erases nothing, and can be undone. Forget erases it, with the words that told it.";

/** The label and the reason of each way in which it can be ended. */
function endings({ kind, details }) {
  if (!["task", "foresight"].includes(kind)) return [["End", "ended"]];
  return [
    ["Done", "done"],
    [details.repeats ? "Cancel for good" : "Cancel it", "cancelled"],
  ];
}

/** @param opened What `/views/record` gave: see `Opened` in views.py. */
export function actions(opened) {
  const { record, correctable, pinnable, endable } = opened;
  const { id, user_id, pinned } = record;
  const area = h("div.action"); // for the form or the error that a button brings up

  /** Makes a change, and shows the record that then stands for this one. */
  async function change(route, body) {
    const result = await post(`/v1/${route}`, body, { user_id });
    go(opening(result.id ?? id, user_id), { replace: true });
    changed();
  }

  const changeButton = (label, route, body) =>
    button(label, (event) => {
      // Its opposite takes its place, and must not get the second half of a double click.
      if (!area.ariaBusy && event.detail < 2) load(area, () => change(route, body));
    });

  function startCorrecting() {
    const save = (correction) => change("correct", { id, ...correction });
    function cancel() {
      put(area);
      correct.focus();
    }
    put(area, correctionForm(record, { save, cancel }));
    area.querySelector("textarea").focus();
  }

  const correct = button("Correct", startCorrecting);
  const forgetLabel = isOpenRequest(record) ? "Erase what it names" : "Forget";
  const forget = button(forgetLabel, () => forgetRecord(area, forget, opened));
  const buttons = [
    correctable && correct,
    undoLabel(opened) && changeButton(undoLabel(opened), "undo", { id }),
    pinnable && changeButton(pinned ? "Unpin" : "Pin", "pin", { id, pinned: !pinned }),
    record.archived_at && changeButton("Restore from the archive", "restore", { ids: [id] }),
    endable && endings(record).map(([label, reason]) => changeButton(label, "end", { id, reason })),
    forget,
  ];
  const earlier = earlierWording(opened);
  const undoCorrection = earlier && changeButton("Undo the correction", "undo", { id: earlier.id });

  if (correctable && drafts.has(id)) startCorrecting();
  return [
    earlier && correctionNotice(earlier, record, undoCorrection),
    lossNotice(record),
    h("div.bar", {}, buttons),
    endable &&
      hint(
        `${endings(record)
          .map(([label]) => label)
          .join(" or ")} ${ENDING}`,
      ),
    area,
  ];
}
