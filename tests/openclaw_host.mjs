// Stands where OpenClaw would: loads the installed plugin, and takes one step for each line of input.
import { readFileSync } from "node:fs";
import { createInterface } from "node:readline";
import { pathToFileURL } from "node:url";

const config = JSON.parse(readFileSync(process.argv[2], "utf8"));
const { plugins } = config;
const { default: plugin } = await import(pathToFileURL(`${plugins.load.paths.at(-1)}/index.js`));
const hooks = {};
const tools = {};
const warnings = [];

function register(changes) {
  plugin.register({
    config,
    pluginConfig: { ...plugins.entries.memgraph.config, ...changes },
    logger: { warn: (text) => warnings.push(text) },
    on: (name, hook) => (hooks[name] = hook),
    registerTool: (offer, { name }) => (tools[name] = offer),
    registerMemoryCapability() {},
  });
}

function take({ name, event, context }) {
  if (name === "register") return register(event);
  if (name in hooks) return hooks[name](event, context);
  return tools[name](context)?.execute("1", event).catch((error) => ({ error: error.message }));
}

register({});
for await (const line of createInterface({ input: process.stdin })) {
  const result = (await take(JSON.parse(line))) ?? null;
  console.log(JSON.stringify({ result, warnings: warnings.splice(0) }));
}
