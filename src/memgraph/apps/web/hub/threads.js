// The user's conversations, and one of them turn by turn, with what memory added to each prompt.

import { href, read } from "./address.js";
import { command } from "./advice.js";
import { get } from "./api.js";
import { card, cards, day } from "./cards.js";
import { check, count, empty, exactly, h, hint, thousands } from "./dom.js";
import { view } from "./filters.js";

// The address says "id:" before a session's id, so that talk which has none can be named too.
const NAMED = "id:";
const nameOf = (sessionId) => sessionId || "Talk with no session id";

const WITHHELD = {
  gone: "What memory added here is no longer kept, since some of it was erased or withdrawn.",
  hidden:
    "What memory added here is not shown, since the user asked for some of it to be forgotten.",
  shared: "What memory added here draws on another user's memory, which this key does not reach.",
};

function pageLink(label, at) {
  return h("a.button", { href: href({ at: String(at) }), "data-key": label }, label);
}

function listed({ session_id, opening, messages, withdrawn, last_day }) {
  const link = { href: href({ thread: NAMED + session_id, at: null }), "data-key": session_id };
  const labels = h(
    "span.labels",
    {},
    h("b.session", { dir: "auto" }, nameOf(session_id)),
    h("span", {}, count(messages, "message")),
    withdrawn > 0 && h("span.flag", {}, `${thousands(withdrawn)} withdrawn`),
    h("time", {}, last_day),
  );
  return h(
    "li.card",
    {},
    h("a.body", link, labels, h("span.text.opening", { dir: "auto" }, opening)),
  );
}

async function list({ scope, withdrawn, at }) {
  const page = Number(at) || 0;
  const query = { scope, only_withdrawn: withdrawn, page };
  const { threads, has_more } = await get("/views/threads", query);
  const pager = [
    page > 0 && pageLink("Later", page - 1),
    has_more && pageLink("Earlier", page + 1),
  ];
  const pages = pager.some(Boolean) && h("div.bar.pages", {}, pager);
  if (threads.length > 0) {
    return [h("ul.cards.narrow", { "aria-label": "Threads" }, threads.map(listed)), pages];
  }
  if (page > 0) return [empty("No more threads"), pages];
  if (!withdrawn) return empty("No threads yet", "Add a chat:", command("ingest FILE"));
  const about = "When a message is edited or a reply is made again, what it leaves is withdrawn.";
  return empty("No withdrawn branches", about);
}

function added({ start, text, context, withheld }, place) {
  if (withheld) return h("div.added", {}, hint(WITHHELD[withheld]));
  const title = place > 0 ? "Asked again, memory added" : "Memory added";
  return h(
    "div.added",
    {},
    h("h3", {}, start || text ? title : `${title} nothing new`),
    start && exactly("At the start of the prompt", start),
    text && exactly("After the message", text, { open: true }),
    context && exactly("Instead, for a host that builds its own prompt", context),
  );
}

/** What memory added stands where the model saw it: after the user's message. */
function exchange(turn) {
  const { messages, hidden } = turn;
  const asked = messages.findIndex((message) => message.role === "user") + 1;
  const said = (some) =>
    some.length > 0 &&
    h(
      "ul.cards",
      {},
      some.map((own) => card(own)),
    );
  return [
    said(messages.slice(0, asked)),
    hidden > 0 && hint(`${count(hidden, "message")} hidden, which the user asked to be forgotten.`),
    messages.length + hidden === 0 && hint("The user's message for this turn is not stored."),
    turn.added.map(added),
    said(messages.slice(asked)),
    turn.branches.map(branch),
  ];
}

function branch({ turns, memories }) {
  const messages = turns.flatMap((turn) => turn.messages);
  const size = turns.reduce((sum, turn) => sum + turn.messages.length + turn.hidden, 0);
  const when = messages[0]?.closed_at ? ` on ${day(messages[0].closed_at)}` : "";
  const fell = memories.length > 0 ? ` and ${count(memories.length, "memory", "memories")}` : "";
  const title = "Memories withdrawn with it";
  return h(
    "details.branch",
    { open: Boolean(read().withdrawn) },
    h("summary", {}, `Branch withdrawn${when}: ${count(size, "message")}${fell}`),
    hint("No agent is told of it. It returns by itself if the thread goes back to it."),
    turns.map(exchange),
    memories.length > 0 && [h("h3", {}, title), cards(memories, title)],
  );
}

async function one({ thread, scope, at }) {
  const session_id = thread.slice(NAMED.length);
  const { branches, turns, start, total, page } = await get("/views/thread", {
    session_id,
    scope,
    start: at,
  });
  const back = h("a.button", { href: href({ thread: null, at: null }) }, "All threads");
  if (total + branches.length === 0) {
    return [h("div.bar", {}, back), empty("No such thread", "It may have been erased.")];
  }
  const end = start + turns.length;
  const pager = () => [
    start > page && pageLink("First", 0),
    start > 0 && pageLink("Earlier", Math.max(0, start - page)),
    end < total && pageLink("Later", end),
  ];
  const numbered = (turn, place) =>
    h(
      "li",
      {},
      h("h2", {}, `Turn ${thousands(start + place + 1)} of ${thousands(total)}`),
      exchange(turn),
    );
  const unnoted = turns.some((turn) => turn.added.length === 0);
  return h(
    "div.narrow",
    {},
    h("div.bar", {}, back, pager()),
    h("p.statement", { dir: "auto" }, nameOf(session_id)),
    unnoted &&
      hint(
        "A turn that says nothing of memory was only stored, or is old: " +
          "what memory added may be dropped once a thread has rested for a day.",
      ),
    branches.map(branch),
    h("ol.turns", { "aria-label": "Turns" }, turns.map(numbered)),
    end < total && h("div.bar.pages", {}, pager()),
  );
}

export function threads() {
  const filter = check("Only those with a withdrawn branch", "withdrawn");
  const made = view({
    controls: [filter],
    resets: ["at"],
    build: (address) => (address.thread ? one(address) : list(address)),
  });
  function update(address) {
    filter.form.hidden = Boolean(address.thread);
    return made.update(address);
  }
  return { ...made, update };
}
