// The two short lists: plans, and skills.

import { needsModel } from "./advice.js";
import { get } from "./api.js";
import { card, cards } from "./cards.js";
import { count, empty, h } from "./dom.js";
import { view } from "./filters.js";

const LARGEST_PAGE = 500; // that `/v1/list` gives

export const upcoming = () =>
  view({
    async build({ scope }) {
      const plans = await get("/v1/upcoming", { scope });
      if (plans.length > 0) return h("div.grid", {}, cards(plans, "Plans"));
      const about = "What the user says is still to come is listed here, soonest first.";
      return empty("No plans ahead", about, needsModel());
    },
  });

function skillCard(record) {
  const { title, steps, pitfalls, maturity, version } = record.details;
  const item = (line) => h("li", {}, line);
  const cases = count(record.sources.length, "case");
  const meter = h("meter", { value: maturity, "aria-label": "Maturity" });
  const below = h(
    "div.steps",
    {},
    h("ol", {}, steps.map(item)),
    pitfalls.length > 0 && [h("b", {}, "Pitfalls"), h("ul", {}, pitfalls.map(item))],
    h("small", {}, meter, `Maturity ${maturity.toFixed(2)} · version ${version} · ${cases}`),
  );
  return card(record, { text: title, below });
}

async function everySkill(scope) {
  const query = { kinds: "skill", latest_first: true, limit: LARGEST_PAGE, scope };
  const found = [];
  let cursor = null;
  do {
    const page = await get("/v1/list", { ...query, cursor });
    found.push(...page.records);
    cursor = page.next;
  } while (cursor);
  return found;
}

export const skills = () =>
  view({
    async build({ scope }) {
      const records = await everySkill(scope);
      if (records.length > 0) return h("ul.cards.narrow", {}, records.map(skillCard));
      return empty(
        "No skills yet",
        "A skill is distilled from several like tasks, " +
          "recorded with `add_case` or by the middleware.",
      );
    },
  });
