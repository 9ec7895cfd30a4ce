// Draws edges at the size of the screen, so that their labels are never scaled down.

import { count, focusKeeper, h, put, spaced, svg } from "./dom.js";
import { layout } from "./layout.js";

// In pixels.
const AREA_PER_EDGE = 17_000; // which leaves its two labels room
const HEIGHT = { least: 480, most: 640, aboveIt: 230 };
const BOW = 30; // between edges that join the same two entities
const ARROW_GAP = 4;
const radiusFor = (degree) => 4 + 2 * Math.sqrt(degree);

const LONGEST_LABEL = 20;

function shortened(text) {
  const letters = [...text];
  if (letters.length <= LONGEST_LABEL) return text;
  return `${letters.slice(0, LONGEST_LABEL - 1).join("")}…`;
}

const withCount = (name, undrawn) => (undrawn > 0 ? `${name} +${undrawn}` : name);

/** By name. `totalDegree(name)` counts an entity's edges, whether they are drawn or not. */
function nodesOf(edges, totalDegree) {
  const degrees = new Map();
  for (const name of edges.flatMap((edge) => [edge.subject, edge.object])) {
    degrees.set(name, (degrees.get(name) ?? 0) + 1);
  }
  const nodes = new Map();
  for (const [name, degree] of degrees) {
    const undrawn = totalDegree(name) - degree;
    const label = withCount(shortened(name), undrawn);
    nodes.set(name, { name, label, degree, undrawn, radius: radiusFor(degree) });
  }
  return nodes;
}

function linksOf(edges, nodes) {
  const drawnBetween = new Map();
  return edges.map((edge) => {
    const pair = JSON.stringify([edge.subject, edge.object].sort());
    const earlier = drawnBetween.get(pair) ?? 0;
    drawnBetween.set(pair, earlier + 1);
    return {
      edge,
      from: nodes.get(edge.subject),
      to: nodes.get(edge.object),
      label: shortened(spaced(edge.predicate)),
      bow: BOW * earlier,
    };
  });
}

/** An SVG path that stops short of its target, to leave room for the arrow. */
function curve({ from, to, bow }) {
  const length = Math.hypot(to.x - from.x, to.y - from.y) || 1;
  const along = { x: (to.x - from.x) / length, y: (to.y - from.y) / length };
  const gap = to.radius + ARROW_GAP;
  // A quadratic curve goes half as far as its control point.
  const control = [
    (from.x + to.x) / 2 - along.y * 2 * bow,
    (from.y + to.y) / 2 + along.x * 2 * bow,
  ];
  const end = [to.x - along.x * gap, to.y - along.y * gap];
  return `M${from.x} ${from.y}Q${control.join(" ")} ${end.join(" ")}`;
}

function arrowhead() {
  const size = { viewBox: "0 0 8 8", refX: 7, refY: 4, markerWidth: 6, markerHeight: 6 };
  const triangle = svg("path", { d: "M0 0 8 4 0 8z" });
  return svg("marker", { id: "arrow", orient: "auto", ...size }, triangle);
}

function drawLink(link, { openFact }) {
  const { edge, label, labelAt } = link;
  const attributes = {
    class: edge.ended ? "edge past" : "edge",
    // The list beside the picture has the same links, for the keyboard and for screen readers.
    "aria-hidden": "true",
    onclick: () => openFact(edge.fact_id),
  };
  return svg(
    "g",
    attributes,
    svg("title", {}, `${edge.subject} ${spaced(edge.predicate)} ${edge.object}`),
    svg("path", { d: curve(link), "marker-end": "url(#arrow)" }),
    labelAt && svg("text", labelAt, label),
  );
}

function drawNode(node, { action, open }) {
  const { label, act } = action(node.name, withCount(node.name, node.undrawn));
  function onkeydown(event) {
    if (event.key !== "Enter" && event.key !== " ") return;
    event.preventDefault();
    act();
  }
  const attributes = {
    class: open.includes(node.name) ? "node open" : "node",
    role: "button",
    tabindex: 0,
    "aria-label": label,
    "data-key": `node ${node.name}`,
    onclick: act,
    onkeydown,
  };
  return svg(
    "g",
    attributes,
    svg("title", {}, label),
    svg("circle", { cx: node.x, cy: node.y, r: node.radius }),
    svg("text", node.labelAt, node.label),
  );
}

/** Draws as many of the edges as have room, from the first on. */
function draw(all, options, width) {
  const height = Math.min(HEIGHT.most, Math.max(HEIGHT.least, innerHeight - HEIGHT.aboveIt));
  const edges = all.slice(0, Math.floor((width * height) / AREA_PER_EDGE));
  const byName = nodesOf(edges, options.degree);
  const nodes = [...byName.values()];
  const links = linksOf(edges, byName);
  layout(nodes, links, width, height);

  const drawing = svg(
    "svg",
    { class: "graph", width, height, role: "group", "aria-label": "Knowledge graph" },
    arrowhead(),
    links.map((link) => drawLink(link, options)),
    nodes.map((node) => drawNode(node, options)),
  );
  const caption = [
    edges.length < all.length &&
      `The first ${edges.length} of ${count(all.length, "edge")} are drawn. `,
    options.advice,
    edges.some((edge) => edge.ended) && " A dashed edge has ended.",
    nodes.some((node) => node.undrawn > 0) && " “+” counts the edges that are not drawn.",
  ];
  return [drawing, h("small", {}, caption)];
}

let lastWidth = 600; // a guess, until a picture has been measured

/**
 * A picture that is drawn at once, so that the focus can stay on a node, and again whenever its
 * width changes.
 *
 * @param edges What matters most is first.
 * @param options.action Given an entity's name and its caption, gives its `label` and its `act`.
 * @param options.open The names of the entities whose edges are on show.
 * @param options.degree Counts an entity's edges.
 * @param options.openFact Is given the id of the fact behind an edge that was clicked.
 * @param options.advice What to say under the picture.
 */
export function picture(edges, options) {
  let width = lastWidth;
  const figure = h("div.picture", {}, draw(edges, options, width));

  function redraw() {
    const refocus = focusKeeper(figure);
    put(figure, draw(edges, options, width));
    refocus();
  }

  const observer = new ResizeObserver(() => {
    if (!figure.isConnected) return observer.disconnect();
    if (figure.clientWidth === width) return;
    width = lastWidth = figure.clientWidth;
    requestAnimationFrame(redraw);
  });
  observer.observe(figure);
  return figure;
}
