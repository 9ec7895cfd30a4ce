import { get } from "./api.js";
import { open } from "./cards.js";
import { count, empty, field, h, load, svg } from "./dom.js";
import { layout } from "./layout.js";

const [WIDTH, HEIGHT, MOST_EDGES] = [1100, 620, 60];

const short = (text) => (text.length > 24 ? `${text.slice(0, 23)}…` : text);

function control(label, act, style, ...shapes) {
  const onkeydown = (event) => ["Enter", " "].includes(event.key) && (event.preventDefault(), act());
  const attributes = { class: style, role: "button", tabindex: 0, "aria-label": label, onclick: act, onkeydown };
  return svg("g", attributes, svg("title", {}, label), shapes);
}

function picture(edges, focus) {
  const degrees = new Map();
  for (const name of edges.flatMap((edge) => [edge.subject, edge.object])) degrees.set(name, (degrees.get(name) ?? 0) + 1);
  const places = layout([...degrees.keys()], edges, WIDTH, HEIGHT);
  const radius = (name) => 5 + 3 * Math.sqrt(degrees.get(name));
  const drawn = new Map();

  const lines = edges.map(({ subject, predicate, object, fact_id }) => {
    const [a, b] = [places.get(subject), places.get(object)];
    const length = Math.hypot(b.x - a.x, b.y - a.y) || 1;
    const [ux, uy] = [(b.x - a.x) / length, (b.y - a.y) / length];
    // Edges between the same two entities bow apart.
    const pair = JSON.stringify([subject, object].sort());
    const bow = 28 * (drawn.get(pair) ?? 0);
    drawn.set(pair, (drawn.get(pair) ?? 0) + 1);
    const [x, y] = [(a.x + b.x) / 2 - uy * bow, (a.y + b.y) / 2 + ux * bow];
    const gap = radius(object) + 4;
    const d = `M${a.x} ${a.y}Q${x - uy * bow} ${y + ux * bow} ${b.x - ux * gap} ${b.y - uy * gap}`;
    const relation = predicate.replaceAll("_", " ");
    const shapes = [svg("path", { d, "marker-end": "url(#arrow)" }), svg("text", { x, y }, short(relation))];
    return control(`${subject} ${relation} ${object}`, () => open(fact_id), "edge", shapes);
  });
  const dots = [...places].map(([name, { x, y }]) => {
    // The name goes on the side that its edges leave free.
    const ends = edges.filter((e) => e.subject === name || e.object === name).flatMap((e) => [e.subject, e.object]);
    const below = ends.reduce((sum, end) => sum + Math.sign(places.get(end).y - y), 0) <= 0;
    const label = svg("text", { x, y: below ? y + radius(name) + 17 : y - radius(name) - 9 }, short(name));
    const shapes = [svg("circle", { cx: x, cy: y, r: radius(name) }), label];
    return control(`Centre on ${name}`, () => focus(name), "node", shapes);
  });
  const tip = { id: "arrow", viewBox: "0 0 8 8", refX: 7, refY: 4, markerWidth: 6, markerHeight: 6, orient: "auto" };
  const frame = { class: "graph", viewBox: `0 0 ${WIDTH} ${HEIGHT}`, role: "group", "aria-label": "Knowledge graph" };
  return svg("svg", frame, svg("marker", tip, svg("path", { d: "M0 0 8 4 0 8z" })), lines, dots);
}

/** Two steps out from an entity, the nearest edges first. */
function around(edges, name) {
  const touching = (names) => edges.filter((edge) => [edge.subject, edge.object].some((end) => names.has(end.toLowerCase())));
  const near = touching(new Set([name.toLowerCase()]));
  const reached = new Set(near.flatMap((edge) => [edge.subject.toLowerCase(), edge.object.toLowerCase()]));
  return [...new Set([...near, ...touching(reached)])];
}

export function graph() {
  const entity = h("input", { type: "search", placeholder: "any entity" });
  const asOf = h("input", { type: "date" });
  const output = h("div");
  const focus = (name) => {
    entity.value = name;
    entity.focus();
    refresh();
  };
  const refresh = () =>
    load(output, async () => {
      const all = (await get("graph", { as_of: asOf.value || null })).reverse();
      const edges = entity.value.trim() ? around(all, entity.value.trim()) : all;
      if (!edges.length) return empty("No edges to draw", "Facts with a subject, a predicate and an object make the graph. A date or an entity narrows it.");
      const shown = edges.length > MOST_EDGES ? `${MOST_EDGES} of ` : "";
      const advice = `${shown}${count(edges.length, "edge")}. Choose an entity to centre on it, or an edge to open its fact.`;
      return [picture(edges.slice(0, MOST_EDGES), focus), h("small", {}, advice)];
    });
  return { content: [h("div.bar", { onchange: refresh }, field("Around", entity), field("As of", asOf)), output], refresh };
}
