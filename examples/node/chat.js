// Memory for the Vercel AI SDK, over HTTP. Run `memgraph serve`, and set OPENAI_API_KEY.
import { readFile } from "node:fs/promises";
import { homedir } from "node:os";

import { openai } from "@ai-sdk/openai";
import { generateText } from "ai";

const server = process.env.MEMGRAPH_URL ?? "http://127.0.0.1:8377";
const { hostname, port } = new URL(server);
const isLocal = ["127.0.0.1", "localhost", "[::1]"].includes(hostname);
const ownKey = () => readFile(`${homedir()}/.memgraph/ports/${port}`, "utf8").catch(() => "");
const key = process.env.MEMGRAPH_KEY ?? (isLocal ? await ownKey() : "");

async function memory(call, body) {
  const request = { method: "POST", headers: { "Content-Type": "application/json", Authorization: `Bearer ${key}` } };
  const reply = await fetch(`${server}/v1/${call}?user_id=ana`, { ...request, body: JSON.stringify(body) });
  if (!reply.ok) throw new Error((await reply.json()).message);
  return reply.json();
}

const talk = { monday: ["My cat is Miso."], friday: ["What is my cat called?", "Are you sure?"] };

for (const [session_id, lines] of Object.entries(talk)) {
  const thread = [];
  for (const line of lines) {
    thread.push({ role: "user", content: line });
    const { messages } = await memory("for_turn", { messages: thread, session_id });
    const result = await generateText({ model: openai("gpt-4.1-mini"), instructions: "Be brief.", messages });
    thread.push(...result.responseMessages);
    await memory("add", { messages: thread, session_id });
    console.log(result.text);
  }
}
