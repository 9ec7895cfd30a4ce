// The knowledge graph: a picture of the edges that matter most, beside a list of them all.

import { go, href } from "./address.js";
import { needsModel } from "./advice.js";
import { get } from "./api.js";
import { day, folded, opening } from "./cards.js";
import {
  check,
  count,
  dateInput,
  empty,
  field,
  h,
  hint,
  offer,
  option,
  put,
  spaced,
} from "./dom.js";
import { view } from "./filters.js";
import { picture } from "./picture.js";

const LISTED = 100; // edges, until all are asked for
const BEST_CONNECTED = 5; // entities to suggest, when none is like the name
const SEPARATOR = "\n"; // of the expanded entities in the address

const touches = (edge, name) => edge.subject === name || edge.object === name;
const centring = (name) => href({ around: name, expand: null, predicate: null });
const entityLink = (name) => h("a", { href: centring(name), dir: "auto" }, name);

/**
 * The edges of the open entities, or all if none is open. Those that join two of them come first.
 * Then they take turns, the last opened first, so that a busy entity cannot crowd out the others.
 */
function reach(edges, open) {
  if (!open.length) return edges;
  const joining = edges.filter((edge) => open.includes(edge.subject) && open.includes(edge.object));
  const groups = open.map((name) => edges.filter((edge) => touches(edge, name))).reverse();
  const longest = Math.max(...groups.map((group) => group.length));
  const inTurn = Array.from({ length: longest }, (_, place) => groups.map((group) => group[place]));
  return [...new Set([...joining, ...inTurn.flat().filter(Boolean)])];
}

function predicates(edges, chosen) {
  const counts = new Map(chosen ? [[chosen, 0]] : []);
  for (const { predicate } of edges) counts.set(predicate, (counts.get(predicate) ?? 0) + 1);
  const names = [...counts.keys()].sort();
  return [
    option("", "any"),
    ...names.map((name) => option(name, `${spaced(name)} (${counts.get(name)})`)),
  ];
}

function edgeRow(edge) {
  const fact = { href: opening(edge.fact_id), "data-key": edge.fact_id, title: "Open the fact" };
  const relation = h("a.relation", fact, spaced(edge.predicate));
  const words = [entityLink(edge.subject), " ", relation, " ", entityLink(edge.object)];
  const where = edge.scope && `, in ${edge.scope}`;
  const dates = edge.ended
    ? h("small.flag", {}, `${day(edge.since)} to ${day(edge.until)}`, where)
    : h("small", {}, `since ${day(edge.since)}`, where);
  return h("li", {}, words, dates);
}

/** @param leftOut How many more edges there would be with those that have ended. */
function edgeList(edges, centre, leftOut) {
  const around = centre && ` around ${centre}`;
  const more = h(
    "a",
    { href: href({ ended: "1" }) },
    `Also show ${count(leftOut, "edge")} that ended`,
  );
  return h(
    "section.panel.edges",
    {},
    h("h2", {}, count(edges.length, "edge"), around),
    hint("What lasts is first."),
    leftOut > 0 && h("p", {}, more),
    folded(h("ul", { "aria-label": "Edges" }), edges, edgeRow, LISTED),
  );
}

function suggesting(lead, names) {
  return names.length > 0 && h("p.suggestions", {}, lead, names.map(entityLink));
}

/** Draws `edges`, and counts at each entity how many more of `all` it has. */
function drawing(edges, all, { centre, expanded }) {
  if (edges.length === 0) return empty("No edges to draw", "The filters leave none.");
  const expanding = (names) => href({ expand: names.join(SEPARATOR) });
  const leadingTo = (address, label) => ({ label, act: () => go(address) });

  function action(name, caption) {
    if (!centre) return leadingTo(centring(name), `Centre on ${caption}`);
    if (name === centre) return leadingTo(centring(null), `${caption}: show the whole graph`);
    const others = expanded.filter((other) => other !== name);
    if (expanded.includes(name)) return leadingTo(expanding(others), `Collapse ${caption}`);
    return leadingTo(expanding([...others, name]), `Expand ${caption}`);
  }

  return picture(edges, {
    action,
    open: [centre, ...expanded],
    degree: (name) => all.filter((edge) => touches(edge, name)).length,
    openFact: (id) => go(opening(id)),
    advice: `Choose an entity to ${centre ? "expand" : "centre on"} it, or an edge to open its fact.`,
  });
}

function noEdges(as_of) {
  if (as_of) return empty("No edges to draw", "No fact had begun by that day.");
  const about = "Facts with a subject, a predicate and an object make the graph.";
  return empty("No edges to draw", about, needsModel());
}

function noSuchEntity({ entities, suggestions }) {
  const bestConnected = entities.slice(0, BEST_CONNECTED).map((entity) => entity.name);
  const others =
    suggesting("Did you mean:", suggestions) ||
    suggesting("The best connected are:", bestConnected);
  return empty("No entity has that name", others);
}

export function graph() {
  const names = h("datalist", { id: "entities" });
  const around = h("input", {
    type: "search",
    name: "around",
    list: names.id,
    placeholder: "a name, or “me”",
    autocomplete: "off",
  });
  const predicate = h("select", { name: "predicate" });

  async function build(address) {
    const { as_of, scope } = address;
    const found = await get("/views/graph", { around: address.around, as_of, scope });
    const { edges, entities, centre, suggestions } = found;
    const expanded = centre && address.expand ? address.expand.split(SEPARATOR) : [];
    const open = centre ? [centre, ...expanded] : [];

    const nameOptions = entities.map(({ name, aliases }) => option(name, aliases.join(", ")));
    put(names, nameOptions);
    offer(predicate, predicates(reach(edges, open), address.predicate), address.predicate ?? "");
    if (edges.length === 0) return noEdges(as_of);
    if (address.around && !centre) return noSuchEntity(found);

    const ofAnyTime = edges.filter(
      (edge) => !address.predicate || edge.predicate === address.predicate,
    );
    const wanted = ofAnyTime.filter((edge) => address.ended || !edge.ended);
    const shown = reach(wanted, open);
    const leftOut = reach(ofAnyTime, open).length - shown.length;
    const drawn = drawing(shown, wanted, { centre, expanded });
    return [
      suggesting("Or did you mean:", suggestions),
      h("div.split.wide", {}, drawn, edgeList(shown, centre, leftOut)),
    ];
  }

  const controls = [
    field("Around", around),
    field("Predicate", predicate),
    field("As of", dateInput("as_of")),
    check("Include ended", "ended"),
    h("button", {}, "Show"),
    names,
  ];
  return view({ controls, build });
}
