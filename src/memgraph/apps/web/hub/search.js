// Recall as an agent gets it, with the reasons for each hit.

import { needsModel } from "./advice.js";
import { frame, post } from "./api.js";
import { card } from "./cards.js";
import { alert, count, dateInput, empty, field, h, hint, option, spaced } from "./dom.js";
import { kindField, kindsFor, view } from "./filters.js";
import { SIGNALS } from "./signals.js";

const PLAIN_MODES = ["keyword", "vector", "graph"];
const MODEL_MODES = ["agentic", "auto"];
const TOKENS = { usual: 1000, least: 50, most: 100_000 };
const CHIPS = 4; // the strongest signals, which show while a hit's reasons are folded
const SLIGHTEST = 0.005; // any less would read as 0.00

const signed = (value) => `${value < 0 ? "−" : "+"}${Math.abs(value).toFixed(2)}`;

function signalRow([name, value], strongest) {
  const meter = { value: Math.abs(value), max: strongest, "aria-label": name };
  return [
    h("b", {}, spaced(name)),
    h(value < 0 ? "meter.against" : "meter", meter),
    h("span", {}, signed(value)),
    h("span.meaning", {}, SIGNALS[name]),
  ];
}

const signalChip = ([name, value]) =>
  h("span.chip", { title: SIGNALS[name] }, `${spaced(name)} ${signed(value)}`);

/** What each signal added to a hit's score. `strongest` is the value that fills a bar. */
function why(hit, { strongest, open }) {
  const signals = Object.entries(hit.why)
    .filter(([, value]) => Math.abs(value) >= SLIGHTEST)
    .sort(([, a], [, b]) => Math.abs(b) - Math.abs(a));
  const rows = signals.map((signal) => signalRow(signal, strongest));
  const score = h("b", {}, `Score ${hit.score.toFixed(2)}`);
  const summary = h("summary", {}, score, signals.slice(0, CHIPS).map(signalChip));
  return h("details.why", { open }, summary, h("div.signals", {}, rows));
}

/** With a sign of whatever a long text has before and after it, and the agent's warnings. */
function passage(hit) {
  // The server counts characters, where JavaScript would count an emoji as two.
  const [whole, letters] = [[...hit.text], [...hit.passage]];
  const before = whole.slice(0, hit.offset).join("").trim() && "… ";
  const after =
    whole
      .slice(hit.offset + letters.length)
      .join("")
      .trim() && " …";
  const places = Object.keys(hit.marks).map(Number); // in rising order, as whole numbers are
  const pieces = [...places, letters.length].map((place, n) => [
    letters.slice(places[n - 1] ?? 0, place).join(""),
    n < places.length && h("span.flag", {}, ` [${hit.marks[place]}]`),
  ]);
  return [before, pieces, after];
}

function hitList(hits, label) {
  const values = hits.flatMap((hit) => Object.values(hit.why));
  const strongest = Math.max(SLIGHTEST, ...values.map(Math.abs));
  const item = (hit, place) =>
    card(hit, { text: passage(hit), below: why(hit, { strongest, open: place === 0 }) });
  return h("ol.cards", { "aria-label": label }, hits.map(item));
}

function nothing(trace) {
  const advice =
    "The agent would be given nothing. " +
    "Try other words, or the keyword mode, which recalls every match.";
  return [
    empty("Nothing bears on that", advice),
    trace.misses.length > 0 && [
      h("h2", {}, "Near misses"),
      hint("These came nearest, and were not relevant enough to recall."),
      hitList(trace.misses, "Near misses"),
    ],
  ];
}

function searchLine({ query, relevance, candidates }) {
  const layers = Object.entries(candidates).map(([layer, n]) => `${layer} ${n}`);
  const found = `Relevance ${relevance.toFixed(2)}. Candidates: ${layers.join(", ") || "none"}.`;
  return h("p", {}, h("q", {}, query), hint(found));
}

/** One round of searches. `enough` is `null` where no model judged it. */
function round({ searches, usage, ms, enough, missing }, place) {
  const heading = [`Round ${place + 1}`, `${Math.round(ms)} ms`];
  if (usage.calls > 0) {
    const tokens = usage.input_tokens + usage.output_tokens;
    heading.push(`${count(usage.calls, "model call")}, ${count(tokens, "token")}`);
  }
  const verdict = enough ? "Enough." : `Missing: ${missing || "not said"}`;
  return h(
    "div.round",
    {},
    h("h3", {}, heading.join(" · ")),
    searches.map(searchLine),
    enough !== null && h("p.verdict", {}, verdict),
  );
}

function results({ hits, context, trace }) {
  const side = h(
    "section.panel",
    {},
    h("h2", {}, "How it searched"),
    trace.rounds.map(round),
    trace.stopped && h("p.verdict", {}, `Stopped: ${trace.stopped}.`),
    context && [h("h2", {}, "What the agent gets"), h("pre", { tabindex: 0 }, context)],
  );
  const list = h("div", {}, hits.length ? hitList(hits, "Hits") : nothing(trace));
  const told = h("p.unseen", { role: "status" }, count(hits.length, "hit"));
  return [told, trace.warnings.map(alert), h("div.split", {}, list, side)];
}

function modes() {
  const plain = PLAIN_MODES.map((name) => option(name));
  const withModel = MODEL_MODES.map((name) => {
    if (frame.has_model) return option(name);
    return h("option", { value: name, disabled: true }, `${name} (no model)`);
  });
  return h("select", { name: "mode" }, option("", "hybrid"), plain, withModel);
}

const introduction = () =>
  empty(
    "Search this memory",
    "This is the recall that an agent gets. " +
      "Each hit says why it ranked, and opens to its sources and history.",
    "“As of” finds what was true on that day. “Tokens” is the room in the agent's prompt.",
    needsModel(),
  );

async function build({ q, mode, kind, as_of, tokens, scope }) {
  if (!q) return introduction();
  const max_tokens = Number(tokens || TOKENS.usual);
  const body = { query: q, mode, kinds: kindsFor(kind), as_of, scope, max_tokens };
  return results(await post("/v1/recall", body));
}

export function search() {
  const query = h("input.query", {
    type: "search",
    name: "q",
    "aria-label": "Query",
    placeholder: "Ask what an agent would ask",
  });
  const tokens = h("input.short", {
    type: "number",
    name: "tokens",
    placeholder: TOKENS.usual,
    min: TOKENS.least,
    max: TOKENS.most,
  });
  const controls = [
    query,
    field("Mode", modes()),
    kindField(),
    field("As of", dateInput("as_of")),
    field("Tokens", tokens),
    h("button.primary", {}, "Search"),
  ];
  return view({ controls, build });
}
