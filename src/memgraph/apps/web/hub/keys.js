// The form that asks for a key. The key is kept until the tab closes.

import { alert, field, h, prose } from "./dom.js";

let wasAdmitted = false; // the server has answered this page before

export function noteAdmitted() {
  wasAdmitted = true;
}

/** Why the server has just refused a request. A first visit needs no reason. */
export function refusal() {
  if (sessionStorage.secret) return "That key is unknown, or was revoked.";
  return wasAdmitted ? "Keys were switched on while this page was open." : null;
}

export function keyForm(reason, onKey) {
  const secret = h("input.query", { type: "password", required: true, autocomplete: "off" });
  const onsubmit = (event) => {
    event.preventDefault();
    // A header can hold only ASCII, as does every real key.
    sessionStorage.secret = secret.value.trim().replace(/[^ -~]/g, "?");
    onKey();
  };
  return [
    h("h1", {}, "This server needs a key"),
    reason && alert(reason),
    h("form.bar.narrow", { onsubmit }, field("Key", secret), h("button.primary", {}, "Open")),
    prose(
      "`memgraph key create --store STORE` makes one. " +
        "This tab keeps it until you sign out or close the tab.",
    ),
  ];
}
