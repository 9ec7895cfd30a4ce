// Every record in order of time, a page at a time.

import { href } from "./address.js";
import { command } from "./advice.js";
import { frame, get } from "./api.js";
import { card, day } from "./cards.js";
import { check, empty, field, h, offer, option, thousands } from "./dom.js";
import { kindField, kindsFor, view } from "./filters.js";

/** "March 2026", for "2026-03". */
function monthName(month) {
  const style = { month: "long", year: "numeric", timeZone: "UTC" };
  return new Date(`${month}-01T00:00Z`).toLocaleDateString("en", style);
}

function monthOptions(months, address) {
  const counts = { ...months };
  // The chosen month stays on offer when a filter leaves nothing in it.
  if (address.month) counts[address.month] ??= 0;
  const latestFirst = Object.keys(counts).sort().reverse();
  return [
    option("", address.at ? "choose a month" : "the latest"),
    ...latestFirst.map((name) => option(name, `${monthName(name)} (${thousands(counts[name])})`)),
  ];
}

/** The cards, with a heading wherever a day begins. */
function cardsByDay({ records, hidden }) {
  const days = records.map((record) => day(record.timestamp));
  const items = records.map((record, place) => [
    days[place] !== days[place - 1] && h("li.day", {}, days[place]),
    card({ ...record, hidden: hidden.includes(record.id) }),
  ]);
  return h("ul.cards.line", { "aria-label": "Records" }, items);
}

function pageLink(label, place) {
  if (!place) return null;
  const [at, number] = place.map(String); // as numbers, a 0 would drop out of the address
  return h("a.button", { href: href({ month: null, at, number }), "data-key": label }, label);
}

function pager({ later, earlier }) {
  if (!later && !earlier) return null;
  return h("div.bar.pages", {}, pageLink("Later", later), pageLink("Earlier", earlier));
}

function nothing(page) {
  if (page.later) return empty("Nothing so early", "All that the filters leave is later.");
  if (frame.kinds.length > 0) return empty("Nothing here", "The filters leave nothing.");
  return empty("Nothing here yet", "Add a chat:", command("ingest FILE"));
}

export function timeline() {
  const months = h("select", { name: "month", "data-position": "" });

  async function build(address) {
    const { kind, ended, month, at, number, scope } = address;
    const query = { kinds: kindsFor(kind), include_ended: ended, month, at, number, scope };
    const page = await get("/views/timeline", query);
    offer(months, monthOptions(page.months, address), month ?? "");
    if (page.records.length === 0) return [pager(page), nothing(page)];
    return [pager(page), cardsByDay(page), pager(page)];
  }

  const controls = [
    kindField(),
    field("Go to", months),
    check("Include ended and archived", "ended"),
  ];
  return view({ controls, resets: ["at", "number"], build });
}
