// OpenClaw's messages, as memgraph takes them.

const LONGEST_TALK = 150_000; // characters; the server refuses a message of over 200,000
const LONGEST_TOOL_DATA = 10_000;

// What OpenClaw puts around the words of a person who writes through a channel.
const ENVELOPE = [
  /^Context: ⟦openclaw:ctx⟧$[^]*/m,
  /^.+ ⟦openclaw:ctx⟧\n(```json\n[^]*?\n```|(.+\n?)*)/gm,
  /^<<<BEGIN_OPENCLAW_INTERNAL_CONTEXT>>>$[^]*?^<<<END_OPENCLAW_INTERNAL_CONTEXT>>>$/gm,
  /^\s*\[[A-Z][a-z]{2} \d{4}-\d\d-\d\d \d\d:\d\d[^\]]*\]/,
];
const OWN_TOOLS = ["memory_search", "memory_get"];
const SILENCE = "NO_REPLY"; // what the model writes when it has nothing to send

/** The messages of the run that began at `since`. The person may have written again during it. */
export function lastTurn(messages, since) {
  const first = messages.findIndex((own) => own.role === "user" && own.timestamp >= since);
  const start = first < 0 ? messages.findLastIndex((own) => own.role === "user") : first;
  return start < 0 ? [] : messages.slice(start);
}

/** None for reasoning and summaries, or for memory's own tools, which would store it all again. */
export function plain(message) {
  const text = textOf(message.content);
  if (message.role === "user") {
    const byAgent = (message.provenance?.kind ?? "external_user") !== "external_user";
    const words = ENVELOPE.reduce((rest, pattern) => rest.replace(pattern, ""), text);
    return byAgent ? [] : spoken("user", words);
  }
  if (message.role === "assistant") {
    const blocks = Array.isArray(message.content) ? message.content : [];
    const calls = blocks.filter((own) => own.type === "toolCall" && !isOurs(own.name));
    return [...spoken("assistant", text.trim() === SILENCE ? "" : text), ...calls.map(call)];
  }
  if (message.role === "toolResult" && !isOurs(message.toolName)) {
    const status = message.isError ? "error" : null;
    const content = ends(text, LONGEST_TOOL_DATA);
    return [{ role: "tool", name: message.toolName, tool_call_id: message.toolCallId, content, status }];
  }
  return [];
}

function call({ id, name, arguments: args }) {
  const text = ends(JSON.stringify(args ?? {}), LONGEST_TOOL_DATA);
  return { role: "assistant", tool_calls: [{ id, name, arguments: text }] };
}

function spoken(role, text) {
  return text.trim() ? [{ role, content: ends(text.trim(), LONGEST_TALK) }] : [];
}

export function textOf(content) {
  if (!Array.isArray(content)) return typeof content === "string" ? content : "";
  return content.filter((own) => own.type === "text").map((own) => own.text).join("\n");
}

function isOurs(tool) {
  return OWN_TOOLS.includes(tool);
}

function ends(text, longest) {
  return text.length <= longest ? text : `${text.slice(0, longest / 2)} … ${text.slice(-longest / 2)}`;
}
