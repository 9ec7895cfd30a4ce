// What the empty pages suggest, as commands that reach this very store.

import { frame } from "./api.js";
import { h, prose } from "./dom.js";

/** As one word of a shell's command. */
function quoted(word) {
  if (/^[\w@.:/-]+$/.test(word)) return word;
  return `'${word.replaceAll("'", "'\\''")}'`;
}

/** A line to copy. An empty `user` leaves out `--user`. */
export function command(words, user = frame.user ?? "NAME") {
  const whose = user ? ` --user ${quoted(user)}` : "";
  return h("p", {}, h("code", {}, `memgraph ${words}${whose} ${frame.flags}`));
}

/** Nothing, if the server has a chat model. */
export const needsModel = () =>
  !frame.has_model && [
    prose(
      "This server has no chat model. Messages are stored and can be searched, but " +
        "facts and plans are drawn from them only once it is started with `--model`:",
    ),
    command("serve --model PROVIDER:NAME", ""),
  ];
