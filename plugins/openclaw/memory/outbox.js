// Writes wait on disk until the server has them, so they outlast an outage and a restart.

import { randomUUID } from "node:crypto";
import { existsSync, mkdirSync, readFileSync, readdirSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";

const BAD_INPUT = [413, 422]; // sending these again cannot help
const ONLY_THAT_WRITE = [403, 500]; // it is kept, and holds up no other
const RETRY_MS = 30_000;

// OpenClaw registers a plugin several times, so these are shared.
let sending = Promise.resolve();
let retry;
let last = 0;

export class Outbox {
  constructor(server, folder) {
    this.server = server;
    this.folder = join(folder, "unsent");
  }

  /** Each is `{ user, name, body }`. */
  async put(writes) {
    for (const write of writes) {
      try {
        this.#keep(write);
      } catch {
        await this.server.call(write.user, write.name, write.body); // the disk is full or read-only
      }
    }
    await this.send();
  }

  /** Oldest first, and one at a time. */
  send() {
    sending = sending.catch(() => {}).then(() => this.#sendAll());
    return sending;
  }

  #keep(write) {
    mkdirSync(this.folder, { recursive: true, mode: 0o700 });
    last = Math.max(last + 1, Date.now());
    const path = join(this.folder, `${last}-${randomUUID()}`);
    writeFileSync(path, JSON.stringify(write), { mode: 0o600, flush: true });
    renameSync(path, `${path}.json`);
  }

  async #sendAll() {
    clearTimeout(retry);
    const files = existsSync(this.folder) ? readdirSync(this.folder) : [];
    let fault;
    for (const file of files.filter((own) => own.endsWith(".json")).sort()) {
      const path = join(this.folder, file);
      try {
        const { user, name, body } = JSON.parse(readFileSync(path, "utf8"));
        await this.server.call(user, name, body);
        rmSync(path, { force: true });
      } catch (error) {
        if (error.code === "ENOENT") continue; // another process has sent it
        fault = error;
        if (error instanceof SyntaxError || BAD_INPUT.includes(error.status)) {
          rmSync(path, { force: true });
        } else if (!ONLY_THAT_WRITE.includes(error.status)) {
          retry = setTimeout(() => this.send().catch(() => {}), RETRY_MS).unref();
          break;
        }
      }
    }
    if (fault) throw fault;
  }
}
