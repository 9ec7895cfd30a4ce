// The queue of every user within reach: failures, requests to forget, and tokens spent.

import { read, write } from "./address.js";
import { needsModel } from "./advice.js";
import { changed, frame, get, post } from "./api.js";
import { card, folded } from "./cards.js";
import {
  alert,
  button,
  check,
  count,
  empty,
  h,
  hint,
  load,
  notice,
  put,
  spaced,
  thousands,
} from "./dom.js";
import { view } from "./filters.js";

const WORK = {
  extract: "Reading messages",
  judge: "Checking for conflicts",
  learn: "Learning skills",
  embed: "Making vectors",
  embed_replies: "Making vectors for long replies",
  digest: "Writing the digest",
  redact: "Taking out secrets",
};
const USAGE = { calls: "model calls", input_tokens: "tokens in", output_tokens: "tokens out" };
const WITH_RECORDS = { extract: "messages", judge: "memories", embed: "records" };
const FIRST_JOBS = 20;
const TOP_SPENDERS = 10;

const workOf = (kind) => WORK[kind] ?? kind;
const userLink = (user) => h("a", { href: write({ view: "timeline", user }) }, user);

/** @param counts Pairs of a name and a number. */
function tiles(counts) {
  const tile = ([name, n = 0]) => h("div.tile", {}, h("b", {}, thousands(n)), name);
  return h("div.tiles", {}, counts.map(tile));
}

const sum = (groups, name) => groups.reduce((total, group) => total + group[name], 0);
const lacksModel = (group) => group.waits_for === "a chat model";
const keyOf = ({ user_id, kind }) => JSON.stringify([user_id, kind]);
const moment = (time) =>
  new Date(time).toLocaleString("en", { dateStyle: "medium", timeStyle: "short" });

async function recordsOf({ user_id, kind, error }) {
  const found = await get("/views/work", { user_id, kind, failed: String(error !== null) });
  const records = found.work.filter((own) => own.error === error).map((own) => own.record);
  return [
    records.length === 0 && hint("There are none left."),
    folded(h("ul.cards"), records, (record) => card(record), 5),
    found.more && hint(`These are the first ${records.length}.`),
  ];
}

/** @param unfolded The keys of those that are open, which outlasts a redrawing. */
function workedOn(group, unfolded) {
  if (!WITH_RECORDS[group.kind]) return null;
  const [list, key] = [h("div"), keyOf(group) + group.error];
  function ontoggle({ target }) {
    if (!target.open) return unfolded.delete(key);
    unfolded.add(key);
    load(list, () => recordsOf(group));
  }
  const title = `The ${WITH_RECORDS[group.kind]} that ${group.error ? "failed" : "wait"}`;
  return h("details", { ontoggle, open: unfolded.has(key) }, h("summary", {}, title), list);
}

/** One user's jobs of one kind. What came of a retry stands beside its button. */
function jobCard(group, { retry, retried, unfolded }) {
  const { user_id, kind, error, jobs, attempts, since, waits_for } = group;
  const facts = [
    count(jobs, "job"),
    since && `since ${moment(since)}`,
    error && count(attempts, "attempt"),
  ];
  const account = h(
    "div",
    {},
    h("b", {}, `${user_id} · ${workOf(kind)}`),
    error && h("p.flag", {}, error),
    h("p", {}, `Waits for ${waits_for}.`),
    hint(facts.filter(Boolean).join(", ")),
  );
  const outcome = h("div.outcome", {}, error && retried.get(keyOf(group)));
  const control = {
    type: "button",
    "aria-label": `Retry for ${user_id}`,
    "data-key": keyOf(group),
    onclick: () => retry(group, outcome),
  };
  const again = error && h("button", control, "Retry");
  return h("li.card.job", {}, account, again, outcome, workedOn(group, unfolded));
}

function jobList(title, groups, page) {
  if (groups.length === 0) return null;
  const list = h("ul.cards.narrow", { "aria-label": `${title} jobs` });
  // A card that has been used must not fold away when the page is drawn again.
  const isInUse = (group) =>
    page.retried.has(keyOf(group)) || page.unfolded.has(keyOf(group) + group.error);
  const shown = groups.findLastIndex(isInUse) < FIRST_JOBS ? FIRST_JOBS : groups.length;
  return [h("h2", {}, title), folded(list, groups, (group) => jobCard(group, page), shown)];
}

function awaitingErasure(requests) {
  if (requests.length === 0) return null;
  const list = h("ul.cards.narrow", { "aria-label": "Requests to forget" });
  return [
    h("h2", {}, "Waiting for erasure"),
    hint(
      "What these requests name is hidden from every recall. " +
        "Open one to erase that for good, or to undo the request.",
    ),
    folded(list, requests, (request) => card(request, { note: request.user_id })),
  ];
}

function spendingTable(spending) {
  const column = (name) => h("th", { scope: "col" }, name);
  const head = h("thead", {}, h("tr", {}, ["user", ...Object.values(USAGE)].map(column)));
  function row(usage) {
    const cells = Object.keys(USAGE).map((name) => h("td", {}, thousands(usage[name])));
    return h("tr", {}, h("th", { scope: "row" }, userLink(usage.user_id)), cells);
  }
  const [rows, showAll] = folded(h("tbody"), spending, row, TOP_SPENDERS);
  return [h("table.narrow", { "aria-label": "Tokens by user" }, head, rows), showAll];
}

function spent(spending, totals) {
  return [
    h("h2", {}, "Tokens spent"),
    hint(
      "By the chat model, on reading and learning, as its provider counted them. " +
        "Attempts that failed are not counted, and each search shows its own.",
    ),
    tiles(Object.entries(USAGE).map(([name, label]) => [label, totals[name]])),
    spending.length > 1 && spendingTable(spending),
  ];
}

function outcomes({ totals, guards, guards_reason }) {
  const counts = Object.entries(totals).filter(([name]) => !(name in USAGE));
  if (counts.length === 0) return null;
  return [
    h("h2", {}, "What became of the talk"),
    hint(
      "Talk is read in segments of several messages. A refusal is one item that the model " +
        "proposed and the guards kept out. Open a message to see what became of it.",
    ),
    tiles(counts.map(([name, n]) => [spaced(name), n])),
    guards && hint(`The guards are ${guards}. ${guards_reason}`),
  ];
}

function report({ status, requests, spending }, page) {
  const failures = status.waiting.filter((group) => group.error);
  const queued = status.waiting.filter((group) => !group.error);
  const notYetShown = status.warnings.filter((warning) => !frame.warnings.includes(warning));
  const waiting = [
    ["queued", status.pending],
    ["failed", status.failed],
    ["waiting for erasure", requests.length],
  ];
  const isCaughtUp = waiting.every(([, n]) => n === 0);
  return [
    notYetShown.map(notice),
    isCaughtUp
      ? empty("All caught up", "Nothing is queued, and nothing has failed.")
      : tiles(waiting),
    status.waiting.some(lacksModel) && h("div.narrow", {}, needsModel()),
    jobList("Failed", failures, page),
    awaitingErasure(requests),
    jobList("Queued", queued, page),
    spent(spending, status.totals),
    outcomes(status),
  ];
}

/** What a run did about the jobs in `before`, given those that are left after it. */
function whatCameOf(before, left) {
  const isAsItWas = (group) =>
    before.some((own) => keyOf(own) === keyOf(group) && own.attempts === group.attempts);
  const failedNow = left.filter((group) => group.error && !isAsItWas(group));
  const untried = left.filter((group) => !failedNow.includes(group));
  const needs = [...new Set(untried.map((group) => group.waits_for))].join(", or for ");
  const [failed, waiting] = [sum(failedNow, "jobs"), sum(untried, "jobs")];
  const [was, it] = waiting === 1 ? ["was", "It waits"] : ["were", "They wait"];
  const sentences = [
    failed > 0 && `${count(failed, "job")} ran, and failed.`,
    waiting > 0 && `${count(waiting, "job")} ${was} not tried. ${it} for ${needs}.`,
  ];
  return left.length > 0 ? alert(sentences.filter(Boolean).join(" ")) : null;
}

export function jobs() {
  const outcome = h("div.in-sight");
  const userIn = (address) => (address.only ? frame.user : null); // `null` asks for all users
  const page = { retry, retried: new Map(), unfolded: new Set() };
  let onShow = [];

  /** Gives the jobs that are left. */
  async function flush(user_id, area) {
    page.retried.clear();
    put(outcome);
    put(area, notice("Running…"));
    return (await post("/v1/flush", {}, { user_id })).waiting;
  }

  const run = (user_id) =>
    load(outcome, async () => {
      const told = whatCameOf(onShow, await flush(user_id, outcome));
      changed();
      return told ?? notice("All done.");
    });

  function retry(group, area) {
    const isOwn = (other) => keyOf(other) === keyOf(group);
    load(area, async () => {
      const left = (await flush(group.user_id, area)).filter((own) => isOwn(own) && own.error);
      page.retried.set(keyOf(group), whatCameOf(onShow, left));
      // Its card is about to go, so this is said above the list.
      if (left.length === 0) put(outcome, notice(`The retry for ${group.user_id} worked.`));
      changed();
    });
  }

  const controls = [
    button("Run the queue now", () => run(userIn(read())), "primary"),
    h("button", {}, "Refresh"),
    frame.users.length > 1 && check(`Only ${frame.user}`, "only"),
  ];

  async function build(address) {
    const user_id = userIn(address);
    const whose = user_id ?? `all ${count(frame.users.length, "user")}`;
    const reach = frame.users.length > 1 && h("p.about", {}, `This is the work for ${whose}.`);
    const found = await get("/views/jobs", { user_id });
    onShow = found.status.waiting;
    return [reach, report(found, page)];
  }

  return view({ controls, between: outcome, build });
}
