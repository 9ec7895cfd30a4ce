import { post } from "./api.js";
import { card } from "./cards.js";
import { alert, count, empty, field, h, load } from "./dom.js";

const MODES = ["hybrid", "keyword", "vector", "graph", "agentic", "auto"];

function why(hit, top) {
  const parts = Object.entries(hit.why).sort((a, b) => Math.abs(b[1]) - Math.abs(a[1]));
  const signed = (value) => `${value < 0 ? "−" : "+"}${Math.abs(value).toFixed(2)}`;
  const rows = parts.map(([name, value]) => [
    h("span", {}, name.replace("_", " ")),
    h(value < 0 ? "meter.against" : "meter", { value: Math.abs(value), max: top, "aria-label": name }),
    h("span", {}, signed(value)),
  ]);
  const chips = parts.slice(0, 4).map(([name, value]) => h("span.chip", {}, `${name} ${signed(value)}`));
  return h(
    "details.why",
    {},
    h("summary", {}, h("b", {}, `Score ${hit.score.toFixed(2)}`), chips),
    h("div.signals", {}, rows),
  );
}

function round(done, index) {
  const searches = done.searches.map((search) => {
    const layers = Object.entries(search.candidates).map(([name, n]) => `${name} ${n}`);
    const facts = `relevance ${search.relevance} · ${layers.join(" · ")}`;
    return h("p", {}, h("q", {}, search.query), h("small", {}, facts));
  });
  const calls = done.usage.calls > 0 ? ` · ${count(done.usage.calls, "model call")}` : "";
  const verdict = done.enough ? "Enough." : `Missing: ${done.missing || "not said"}`;
  return h(
    "div.round",
    {},
    h("h3", {}, `Round ${index + 1} · ${Math.round(done.ms)} ms${calls}`),
    searches,
    done.enough !== null && h("p.verdict", {}, verdict),
  );
}

function results({ hits, context, trace }) {
  const top = Math.max(0.01, ...hits.flatMap((hit) => Object.values(hit.why).map(Math.abs)));
  const list = hits.length
    ? h("ol.cards", { "aria-label": "Hits" }, hits.map((hit) => card(hit, hit.passage, why(hit, top))))
    : empty("Nothing bears on that", "Try other words, or the keyword mode, which has no relevance floor.");
  const side = h(
    "section.panel",
    {},
    h("h2", {}, "How it searched"),
    trace.rounds.map(round),
    trace.stopped && h("p.verdict", {}, `Stopped: ${trace.stopped}.`),
    context && [h("h2", {}, "What the agent gets"), h("pre", { tabindex: 0 }, context)],
  );
  return [trace.warnings.map(alert), h("div.split", {}, list, side)];
}

export function search() {
  const query = h("input.query", { type: "search", required: true, "aria-label": "Query", placeholder: "Ask what an agent would ask" });
  const mode = h("select", {}, MODES.map((name) => h("option", {}, name)));
  const asOf = h("input", { type: "date" });
  const budget = h("input.short", { type: "number", value: 400, min: 50, max: 100000 });
  const output = h("div", { "aria-live": "polite" }, empty("Search this memory", "Each hit says why it ranked, and opens to its sources and history."));
  const refresh = async () => {
    if (!query.value) return;
    const options = { mode: mode.value, as_of: asOf.value || null, max_tokens: Number(budget.value) };
    await load(output, async () => results(await post("recall", { query: query.value, ...options })));
  };
  const form = h(
    "form.bar",
    { onsubmit: (event) => (event.preventDefault(), refresh()) },
    query,
    field("Mode", mode),
    field("As of", asOf),
    field("Tokens", budget),
    h("button.primary", {}, "Search"),
  );
  return { content: [form, output], refresh };
}
