// Calls to the server.

import { inWords } from "./errors.js";

/** What the server last said of the store and the chosen user: see `Frame` in views.py. */
export const frame = {};

/** The server has no such record. */
export class Missing extends Error {}

/** Every call is for the chosen user, unless `query` names another, or with `null` all users. */
async function request(path, query, options) {
  const parameters = new URLSearchParams();
  for (const [name, values] of Object.entries({ user_id: frame.user, ...query })) {
    for (const value of [values].flat()) if (value) parameters.append(name, value);
  }
  const secret = sessionStorage.secret;
  const headers = { "Content-Type": "application/json" };
  if (secret) headers.Authorization = `Bearer ${secret}`;
  const reply = await fetch(`${path}?${parameters}`, { headers, ...options }).catch(() => {
    throw new Error("The server does not answer. Is it still running?");
  });
  if (reply.status === 401) {
    // An answer to an earlier key says nothing about the one that has been given since.
    if (secret === sessionStorage.secret) dispatchEvent(new Event("key-refused"));
    throw new Error("This server needs a key.");
  }
  const body = await reply.json().catch(() => null);
  if (reply.ok && body !== null) return body;
  throw new (reply.status === 404 ? Missing : Error)(inWords(reply.status, body));
}

export const get = (path, query = {}) => request(path, query, {});
export const post = (path, body = {}, query = {}) =>
  request(path, query, { method: "POST", body: JSON.stringify(body) });

/** Has every part of the page read memory again. */
export const changed = () => dispatchEvent(new Event("memory-changed"));
