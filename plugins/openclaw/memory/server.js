// Requests to `memgraph serve`, each of which gives up in time.

import { readFile } from "node:fs/promises";
import { homedir } from "node:os";
import { join } from "node:path";

const THIS_MACHINE = ["127.0.0.1", "localhost", "[::1]"];
const SECONDS = 5; // OpenClaw itself stops waiting for a prompt hook after 15

class Refusal extends Error {
  constructor(status, message) {
    super(message ?? `The server answered ${status}.`);
    this.status = status;
  }
}

export class Server {
  constructor(config) {
    this.config = config;
  }

  call(user, name, body) {
    return this.#post(user, `/v1/${name}`, body);
  }

  /** The result of one of the server's MCP tools, which are already shaped for a model. */
  async tool(user, name, args) {
    const params = { name, arguments: { ...args, scope: this.config.scope } };
    const request = { jsonrpc: "2.0", id: 1, method: "tools/call", params };
    const { result, error } = await this.#post(user, "/mcp", request);
    if (error || result.isError) throw new Error(error?.message ?? result.content[0].text);
    return result.structuredContent;
  }

  async #post(user, path, body) {
    const { url, seconds = SECONDS } = this.config;
    if (!url || !user) throw new Error("The plugin is not set up. Run `memgraph openclaw`.");
    const key = this.config.key || (await ownKey(url));
    const reply = await fetch(`${url}${path}?${new URLSearchParams({ user_id: user })}`, {
      method: "POST",
      headers: {
        "Content-Type": "application/json",
        Accept: "application/json, text/event-stream",
        ...(key && { Authorization: `Bearer ${key}` }),
      },
      body: JSON.stringify(body),
      signal: AbortSignal.timeout(seconds * 1000),
    }).catch((error) => {
      const cause = error.cause?.code ?? error.message;
      throw new Error(`No answer from ${url} (${cause}). Is \`memgraph serve\` running?`);
    });
    const answer = await reply.json().catch(() => null);
    if (reply.ok && answer) return answer;
    throw new Refusal(reply.status, answer?.message);
  }
}

/** A server that this account runs keeps its key under its port, while it runs. */
async function ownKey(url) {
  const { hostname, port } = new URL(url);
  if (!THIS_MACHINE.includes(hostname)) return "";
  return (await readFile(join(homedir(), ".memgraph", "ports", port || "80"), "utf8").catch(() => "")).trim();
}
