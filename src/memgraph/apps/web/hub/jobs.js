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
};
const USAGE = { calls: "model calls", input_tokens: "tokens in", output_tokens: "tokens out" };
const TOP_SPENDERS = 10;

const workOf = (kind) => WORK[kind] ?? kind;
const userLink = (user) => h("a", { href: write({ view: "timeline", user }) }, user);

/** @param counts Pairs of a name and a number. */
function tiles(counts) {
  const tile = ([name, n = 0]) => h("div.tile", {}, h("b", {}, thousands(n)), name);
  return h("div.tiles", {}, counts.map(tile));
}

function nextTry(retry_at) {
  if (!retry_at) return "It waits for a retry.";
  const due = new Date(retry_at);
  if (due <= new Date()) return "It is due to be tried again.";
  return `It is tried again at ${due.toLocaleTimeString()}.`;
}

function failureCard({ user_id, kind, error, jobs, attempts, retry_at }, run) {
  const account = h(
    "div",
    {},
    h("b", {}, userLink(user_id), ` · ${workOf(kind)}`),
    h("p.flag", {}, error),
    hint(`${count(jobs, "job")}, ${count(attempts, "attempt")}. ${nextTry(retry_at)}`),
  );
  const retry = button("Retry", () => run(user_id));
  retry.ariaLabel = `Retry for ${user_id}`;
  return h("li.card.failure", {}, account, retry);
}

function failed(failures, run) {
  if (failures.length === 0) return null;
  const list = h("ul.cards.narrow", { "aria-label": "Failed jobs" });
  return [h("h2", {}, "Failed"), folded(list, failures, (failure) => failureCard(failure, run))];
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

/** `Status.reasons` reads "KIND: why it waits", or "KIND failed: error" for what `failed` shows. */
function queued(reasons) {
  const waiting = reasons.filter((reason) => /^\w+: /.test(reason));
  if (waiting.length === 0) return null;
  const lines = waiting.map((reason) => notice(reason.replace(/^\w+/, workOf)));
  return [h("h2", {}, "Queued"), h("div.narrow", {}, lines, needsModel())];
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

/** @param run Runs one user's jobs. */
function report({ status, failures, requests, spending }, run) {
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
    failed(failures, run),
    awaitingErasure(requests),
    queued(status.reasons),
    spent(spending, status.totals),
    outcomes(status),
  ];
}

function flushOutcome(status, user_id) {
  const whose = user_id ? ` for ${user_id}` : "";
  if (status.failed > 0) return alert(`${count(status.failed, "job")} failed again${whose}.`);
  const stillQueued = `${count(status.pending, "job")}${whose} cannot run yet.`;
  return h("p.notice", { role: "status" }, status.pending > 0 ? stillQueued : `All done${whose}.`);
}

export function jobs() {
  const outcome = h("div");
  const userIn = (address) => (address.only ? frame.user : null); // `null` asks for all users

  const run = (user_id) =>
    load(outcome, async () => {
      put(outcome, notice("Running…"));
      const status = await post("/v1/flush", {}, { user_id });
      changed();
      return flushOutcome(status, user_id);
    });

  const controls = [
    button("Run the queue now", () => run(userIn(read())), "primary"),
    h("button", {}, "Refresh"),
    frame.users.length > 1 && check(`Only ${frame.user}`, "only"),
  ];

  async function build(address) {
    const user_id = userIn(address);
    const whose = user_id ?? `all ${count(frame.users.length, "user")}`;
    const reach = frame.users.length > 1 && h("p.about", {}, `This is the work for ${whose}.`);
    return [reach, report(await get("/views/jobs", { user_id }), run)];
  }

  return view({ controls, between: outcome, build });
}
