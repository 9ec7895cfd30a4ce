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
  notice,
  offer,
  option,
  put,
  spaced,
} from "./dom.js";
import { view } from "./filters.js";
import { picture } from "./picture.js";

const LISTED = 100; // edges, until all are asked for
// Edges. More of one entity's would not fit the frame, and more in one group make a thicket.
const DRAWN = { inAll: 400, ofOneEntity: 18, inOneGroup: 60 };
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

/** Of the expanded entities, those that the edges still join to the centre. */
function stillJoined(edges, centre, expanded) {
  const open = new Set([centre]);
  for (const name of open) {
    const own = edges.filter((edge) => touches(edge, name));
    for (const other of expanded) if (own.some((edge) => touches(edge, other))) open.add(other);
  }
  return expanded.filter((name) => name !== centre && open.has(name));
}

const endsOf = (edge) => new Set([edge.subject, edge.object]);

function countEnds(degrees, edge) {
  for (const name of endsOf(edge)) degrees.set(name, (degrees.get(name) ?? 0) + 1);
  return degrees;
}

/** The edges that have room in the picture, from the first on, and how many each entity has. */
function withRoom(edges) {
  const [drawn, degrees] = [[], new Map()];
  const groups = new Map(); // by entity: the drawn edges that are joined to it
  const isFull = (name) => degrees.get(name) >= DRAWN.ofOneEntity;
  for (const edge of edges) {
    if (drawn.length === DRAWN.inAll) break;
    const ends = [...endsOf(edge)];
    const group = new Set([edge, ...ends.flatMap((name) => [...(groups.get(name) ?? [])])]);
    if (ends.some(isFull) || group.size > DRAWN.inOneGroup) continue;
    for (const { subject, object } of group) groups.set(subject, group).set(object, group);
    drawn.push(edge);
    countEnds(degrees, edge);
  }
  return { drawn, degrees };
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
  return h("li", {}, words, dates, edge.disputed && h("small.flag", {}, "disputed"));
}

/** @param leftOut How many more edges there would be with those that have ended. */
function edgeList(edges, open, leftOut) {
  const around = open.length > 0 && ` around ${new Intl.ListFormat("en").format(open)}`;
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

/** What a click on an entity does, in words and as an address. */
function choice(name, { centre, expanded }) {
  if (!centre) return [`Centre on ${name}`, centring(name)];
  if (name === centre) return ["Show the whole graph", centring(null)];
  const others = expanded.filter((other) => other !== name);
  const expanding = (names) => href({ expand: names.join(SEPARATOR) });
  if (expanded.includes(name)) return [`Collapse ${name}`, expanding(others)];
  return [`Expand ${name}`, expanding([...others, name])];
}

/** The picture's clicks, for the keyboard. The list of edges has those that centre. */
function choices(entities, { centre }) {
  const useful = entities.filter(({ open, undrawn }) => open || undrawn > 0);
  const link = ({ name, title, address }) =>
    h("a", { href: address, "data-key": `entity ${name}`, dir: "auto" }, title);
  return centre && h("p.choices", {}, useful.map(link));
}

/** Draws `edges`, and counts at each entity how many more of `all` it has. */
async function drawing(edges, all, opened) {
  if (edges.length === 0) return empty("No edges to draw", "The filters leave none.");
  const { drawn, degrees } = withRoom(edges);
  const totals = all.reduce(countEnds, new Map());
  const open = [opened.centre, ...opened.expanded].filter((name) => degrees.has(name)).reverse();
  const entities = [...new Set([...open, ...degrees.keys()])].map((name) => {
    const [title, address] = choice(name, opened);
    const undrawn = totals.get(name) - degrees.get(name);
    return { name, title, address, act: () => go(address), undrawn, open: open.includes(name) };
  });
  const links = drawn.map((edge) => ({ ...edge, act: () => go(opening(edge.fact_id)) }));
  const caption = [
    drawn.length < edges.length && `${drawn.length} of ${count(edges.length, "edge")} are drawn. `,
    entities.some(({ undrawn }) => undrawn > 0) && "“+” counts an entity's other edges. ",
    `Choose an entity to ${opened.centre ? "expand" : "centre on"} it, `,
    "or an edge to open its fact. Drag to move the picture.",
  ];
  const parts = [await picture(entities, links), h("small", {}, caption)];
  return h("div.picture", {}, parts, choices(entities, opened));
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
    const ofAnyTime = edges.filter(
      (edge) => !address.predicate || edge.predicate === address.predicate,
    );
    const wanted = ofAnyTime.filter((edge) => address.ended || !edge.ended);
    const expanded = stillJoined(wanted, centre, address.expand?.split(SEPARATOR) ?? []);
    const open = centre ? [centre, ...expanded] : [];

    const nameOptions = entities.map(({ name, aliases }) => option(name, aliases.join(", ")));
    put(names, nameOptions);
    offer(predicate, predicates(reach(edges, open), address.predicate), address.predicate ?? "");
    if (edges.length === 0) return noEdges(as_of);
    if (address.around && !centre) return noSuchEntity(found);

    const shown = reach(wanted, open);
    const leftOut = reach(ofAnyTime, open).length - shown.length;
    const drawn = await drawing(shown, wanted, { centre, expanded });
    return [
      found.guessed && notice("Memory has no name for the user. Most facts are about this entity."),
      suggesting("Or did you mean:", suggestions),
      h("div.split.wide", {}, drawn, edgeList(shown, open, leftOut)),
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
  return view({ controls, resets: ["expand"], resetBy: "around", build });
}
