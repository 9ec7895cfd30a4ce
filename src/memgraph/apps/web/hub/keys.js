// Signing in, by a link or by the form that asks for a key. The key is kept until the tab closes.

import { read } from "./address.js";
import { alert, field, h, prose } from "./dom.js";

let wasAdmitted = false; // the server has answered this page before
let linkFailed = false;

/** Trades the code of a sign-in link for its key, and takes the code out of the address. */
export async function followLink() {
  const { code } = read();
  history.replaceState(null, "", location.pathname);
  const request = { method: "POST", headers: { "Content-Type": "application/json" } };
  const reply = await fetch("/sign-in", { ...request, body: JSON.stringify({ code }) }).catch(() => null);
  linkFailed = !reply?.ok;
  if (reply?.ok) sessionStorage.secret = (await reply.json()).secret;
}

export function noteAdmitted() {
  wasAdmitted = true;
}

/** Why the server has just refused a request. A first visit needs no reason. */
export function refusal() {
  if (sessionStorage.secret) return "That key is unknown, or was revoked.";
  if (linkFailed) return "That link has been used, or has lapsed.";
  return wasAdmitted ? "Keys were switched on while this page was open." : null;
}

/** @param onKey Is called once a key is kept. `onBlank` is called, with a reason, if none was typed. */
export function keyForm(reason, onKey, onBlank) {
  const secret = h("input.query", { type: "password", required: true, autocomplete: "off" });
  const onsubmit = (event) => {
    event.preventDefault();
    if (!secret.value.trim()) return onBlank("That is only spaces. Paste a key.");
    // A header can hold only ASCII, as does every real key.
    sessionStorage.secret = secret.value.trim().replace(/[^ -~]/g, "?");
    onKey();
  };
  return [
    h("h1", {}, "This server needs a key"),
    reason && alert(reason),
    h("form.bar.narrow", { onsubmit }, field("Key", secret), h("button.primary", {}, "Open")),
    prose(
      "`memgraph key link` prints a link that signs you in, or you can paste a key. " +
        "This tab keeps it until you sign out or close the tab.",
    ),
  ];
}
