// The controls above a view, which mirror the address.

import { go, href, read } from "./address.js";
import { changed, frame } from "./api.js";
import { empty, field, h, load, option, spaced } from "./dom.js";

const MEMORIES = "*memories"; // no kind can have this name

/** A choice among the kinds that the user has, the application's own included. */
export function kindField() {
  const hasMemories = frame.kinds.some((name) => name !== "message");
  const options = [
    option("", "any"),
    hasMemories && option(MEMORIES, "all but messages"),
    frame.kinds.map((name) => option(name, spaced(name))),
  ];
  return field("Kind", h("select", { name: "kind" }, options));
}

/** The `kinds` to ask the server for, given what `kindField` put in the address. */
export function kindsFor(choice) {
  if (!choice) return undefined;
  if (choice !== MEMORIES) return [choice];
  const memories = frame.kinds.filter((name) => name !== "message");
  return memories.length > 0 ? memories : undefined;
}

/** Only dates and numbers can be invalid. */
function fault(control) {
  const name = control.labels[0]?.textContent ?? control.ariaLabel;
  if (control.type === "date") return `Finish the date in “${name}”, or clear it.`;
  return `“${name}” takes a whole number from ${control.min} to ${control.max}.`;
}

/** As the address has it. */
function valueOf(control) {
  if (control.type === "checkbox") return control.checked ? "1" : "";
  return control.value.trim();
}

function setValue(control, value) {
  if (control.type === "checkbox") {
    control.checked = Boolean(value);
  } else if (control.value !== value || control.validity.badInput) {
    control.value = value; // only if it differs, since this moves the caret
  }
}

/**
 * Makes a view in which what is on show always answers what the controls say.
 *
 * @param parts.controls Each that has a `name` is kept in the address under that name.
 * @param parts.resets The names in the address that lose their sense when any control changes.
 * @param parts.resetBy The one control whose change does that, if the others' do not.
 * @param parts.between What stands between the controls and the results, and is never redrawn.
 * @param parts.build Gives the results for an address.
 */
export function view({ controls = [], resets = [], resetBy, between, build }) {
  const output = h("div");
  const bar = h("form.bar", { novalidate: true, onsubmit, onchange }, controls);
  const named = () => [...bar.elements].filter((control) => control.name);
  let showsFault = false;

  /** Whether every control is valid. If one is not, its fault takes the place of the results. */
  function validate() {
    const invalid = named().find((control) => !control.validity.valid);
    if (!invalid) return true;
    showsFault = true;
    load(output, () => empty("Not searched yet", fault(invalid)));
    return false;
  }

  const chosen = () => Object.fromEntries(named().map((own) => [own.name, valueOf(own)]));

  function apply({ replace }) {
    const keeps = resetBy && chosen()[resetBy] === (read()[resetBy] ?? "");
    const cleared = keeps ? {} : Object.fromEntries(resets.map((name) => [name, null]));
    const next = href({ ...cleared, ...chosen() });
    // To the same question again, memory may by now have another answer.
    if (next === href({})) changed();
    else go(next, { replace });
  }

  function onsubmit(event) {
    event.preventDefault();
    if (validate()) apply({ replace: false });
  }

  function onchange({ target }) {
    const waitsForEnter = target.type === "search" && !target.list;
    if (waitsForEnter || !validate()) return;
    const isOnShow = href(chosen()) === href({}) && !showsFault;
    // A date changes with each digit that is typed, and Back should not go through them.
    if (!isOnShow) apply({ replace: target.type === "date" });
  }

  async function update(address) {
    showsFault = false;
    for (const control of named()) setValue(control, address[control.name] ?? "");
    if (validate()) await load(output, () => build(address));
  }

  return { content: [controls.length > 0 && bar, between, output], update };
}
