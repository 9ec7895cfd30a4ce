// Whose memory a run uses. Each sender has their own, and the owner's is that of `--user`.

import { existsSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";

const OWN_SCREEN = "webchat"; // the control UI and the terminal, which need the gateway's key
const DIRECT = /^agent:[^:]+:(?:([^:]+):)?(?:[^:]+:)?(?:direct|dm):(.+?)(?::thread:.*)?$/;
const FOR_SOMEONE = /:(subagent|cron):/; // nothing says for whom

const sessions = new Map(); // who last wrote in each direct session

export class Senders {
  constructor(api, folder) {
    this.api = api;
    this.config = api.pluginConfig ?? {};
    this.path = join(folder, "senders.json");
  }

  /** From the context of a hook or of a tool. It is `null` if the run may be anyone's. */
  userOf(context) {
    const sender = senderOf(context);
    const known = existsSync(this.path) ? JSON.parse(readFileSync(this.path, "utf8")) : {};
    if (!sender) {
      const isShared = Object.values(known).includes("guest");
      return isShared && FOR_SOMEONE.test(context.sessionKey ?? "") ? null : this.config.user;
    }
    const name = named(sender.channel, sender.id);
    const role = this.#isOwner(name, sender.channel, known) ? "owner" : "guest";
    if (known[name] !== role) this.#note(known, name, role);
    return role === "owner" ? this.config.user : `${this.config.user}/${name}`;
  }

  /** One who was found to be the owner stays so when others are let in. */
  #isOwner(name, channel, known) {
    const { owners } = this.config;
    if (owners?.length) return owners.some((owner) => named(...owner.split(/:(.*)/s)) === name);
    const { commands, channels } = this.api.config ?? {};
    const listed = commands?.ownerAllowFrom?.length ? commands.ownerAllowFrom : channels?.[channel]?.allowFrom;
    const here = (listed ?? []).map((entry) => withChannel(String(entry), channel));
    const candidates = new Set(here.filter((entry) => entry.startsWith(`${channel}:`)));
    return known[name] === "owner" || (candidates.size === 1 && candidates.has(name));
  }

  #note(known, name, role) {
    const draft = `${this.path}.${process.pid}`;
    writeFileSync(draft, JSON.stringify({ ...known, [name]: role }), { mode: 0o600 });
    renameSync(draft, this.path);
    if (role === "owner") return;
    const command = `memgraph openclaw --user ${this.config.user} --owner ${name}`;
    this.api.logger.info?.(`memgraph keeps a separate memory for ${name}. If that is you, run: ${command}`);
  }
}

/** A heartbeat in someone's session has no sender, and answers that person all the same. */
function senderOf(context) {
  const channel = context.channel ?? context.messageProvider ?? context.messageChannel;
  const id = context.senderId ?? context.requesterSenderId;
  const direct = DIRECT.exec(context.sessionKey ?? "");
  if (channel === OWN_SCREEN && !direct) return null;
  if (id && channel !== OWN_SCREEN) {
    const sender = { channel: channel ?? direct?.[1] ?? "unknown", id };
    if (direct) sessions.set(context.sessionKey, sender);
    return sender;
  }
  return direct && (sessions.get(context.sessionKey) ?? { channel: direct[1] ?? channel ?? "unknown", id: direct[2] });
}

/** In lower case, as in a session's key. */
function named(channel, id) {
  return `${channel}:${String(id).replace(/^user:/, "")}`.toLowerCase();
}

/** An entry of OpenClaw's lists is "telegram:123", "tg:123", "user:123" or only the id. */
function withChannel(entry, channel) {
  const [, prefix, id] = /^(?:(?!user:)([a-z][\w-]*):)?(.*)$/is.exec(entry);
  return named(prefix === "tg" ? "telegram" : (prefix ?? channel), id);
}
