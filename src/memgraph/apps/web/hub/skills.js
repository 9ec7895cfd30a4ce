// What has been distilled from tasks that went well.

import { get } from "./api.js";
import { card } from "./cards.js";
import { count, empty, h } from "./dom.js";
import { view } from "./filters.js";

const LARGEST_PAGE = 500; // that `/v1/list` gives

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
