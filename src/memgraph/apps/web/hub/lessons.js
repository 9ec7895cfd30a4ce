// What the user said against earlier attempts, which the next like task is told.

import { get } from "./api.js";
import { card, folded } from "./cards.js";
import { empty, exactly, h, notice } from "./dom.js";
import { view } from "./filters.js";

const VERDICTS = { failure: "it was wrong", partial: "it fell short" };

function lessonCard(record) {
  const { intent, steps, outcome, feedback, lesson, shared } = record.details;
  const rows = {
    Asked: lesson && intent,
    Called: steps.map((step) => `${step.tool}(${step.arguments})`).join("\n"),
    Feedback: feedback,
    Shared:
      shared && (shared.when ? `With ${shared.when}, use ${shared.use}` : `Use ${shared.use}`),
  };
  const told = Object.entries(rows)
    .filter(([, value]) => value)
    .map(([name, value]) => [h("dt", {}, name), h("dd", { dir: "auto" }, value)]);
  const note = VERDICTS[outcome] ?? "not yet judged";
  return card(record, { text: lesson || intent, note, below: h("dl.steps", {}, told) });
}

async function build({ task, scope }) {
  const { cases, told } = await get("/views/lessons", { task, scope });
  const tried = told
    ? exactly("What an agent is told for that task", told, { open: true })
    : notice("No lesson or skill fits that task.");
  const about =
    "When the user corrects what the agent did, the next like task is told of it. " +
    "A correction that no model has read yet shows only when you try a task above.";
  const list = h("ul.cards", { "aria-label": "Lessons" });
  return h(
    "div.narrow",
    {},
    task && tried,
    cases.length > 0 ? folded(list, cases, lessonCard) : empty("No lessons yet", about),
  );
}

export function lessons() {
  const task = h("input.query", {
    type: "search",
    name: "task",
    "aria-label": "Task",
    placeholder: "A task to try",
  });
  return view({ controls: [task, h("button", {}, "Try")], build });
}
