// Has dagre lay out each group of joined entities, and sets the groups side by side.
// Its layers keep a lane free for every edge. A layout by forces does not, and an edge that passes
// through an unrelated entity reads as a fact about it.

import { Graph, layout } from "./vendor/dagre.js";

// In pixels.
const SPACING = { rankdir: "LR", nodesep: 6, edgesep: 8, ranksep: 44 };
const BETWEEN_GROUPS = { x: 56, y: 18 };
const LABEL_HEIGHT = 16;
const BACKWARDS_ABOVE = 10; // or its arrowhead would seem to be on the edges that leave there
const LOOP_ROOM = 40; // above and below an entity that has an edge to itself

/** Dagre's graph of one group, laid out from the origin. */
function laidOut(group) {
  const graph = new Graph({ multigraph: true }).setGraph({ ...SPACING });
  for (const node of group.nodes()) {
    const room = node.edgesWith(node).nonempty() ? 2 * LOOP_ROOM : 0;
    graph.setNode(node.id(), { width: node.outerWidth(), height: node.outerHeight() + room });
  }
  // Dagre puts the last edge on top.
  for (const edge of group.edges(":simple").sort((a, b) => b.data("place") - a.data("place"))) {
    const label = { width: edge.data("width"), height: LABEL_HEIGHT, labelpos: "c" };
    graph.setEdge(edge.source().id(), edge.target().id(), label, edge.id());
  }
  layout(graph);
  return graph;
}

/** Each edge's corners. It crosses a layer on the level, and slopes only in the gaps between. */
function routes(graph) {
  const boxes = [
    ...graph.nodes().map((id) => graph.node(id)),
    ...graph.edges().map((id) => graph.edge(id)),
  ];
  const widths = new Map();
  for (const { x, width } of boxes) widths.set(x, Math.max(width, widths.get(x) ?? 0));

  return graph.edges().map((id) => {
    const [from, to] = [graph.node(id.v), graph.node(id.w)];
    const forwards = Math.sign(to.x - from.x);
    const port = ({ x, y }) => ({ x, y: forwards > 0 ? y : y - BACKWARDS_ABOVE });
    const between = graph.edge(id).points.slice(1, -1);
    const corners = [port(from), ...between, port(to)].flatMap(({ x, y }) => {
      const half = forwards * ((widths.get(x) ?? 0) / 2 + 2);
      return [x - half, x + half].map((side) => ({ x: side, y }));
    });
    return { id: id.name, from, to, corners: corners.slice(1, -1) };
  });
}

/** Cytoscape takes a corner as how far along the straight line it is, and how far beside it. */
function asSegments({ from, to, corners }) {
  const [dx, dy] = [to.x - from.x, to.y - from.y];
  const length = Math.hypot(dx, dy);
  const relative = corners.map(({ x, y }) => [x - from.x, y - from.y]);
  return {
    along: relative.map(([x, y]) => (x * dx + y * dy) / length ** 2),
    beside: relative.map(([x, y]) => (y * dx - x * dy) / length),
  };
}

const firstPlace = (group) => group.edges().min((edge) => edge.data("place")).value;

/** Fills columns with the groups, in their order, to about the shape of the frame. */
export function place(cy) {
  const groups = cy.elements().components().sort((a, b) => firstPlace(a) - firstPlace(b));
  const graphs = groups.map(laidOut);
  const sizes = graphs.map((graph) => graph.graph());
  const widest = Math.max(...sizes.map(({ width }) => width));
  const area = sizes.reduce((sum, { height }) => sum + widest * (height + BETWEEN_GROUPS.y), 0);
  const tallest = Math.max(cy.height(), Math.sqrt((area * cy.height()) / cy.width()));

  let [left, top, right] = [0, 0, 0];
  for (const graph of graphs) {
    const { width, height } = graph.graph();
    if (top > 0 && top + height > tallest) [left, top] = [right + BETWEEN_GROUPS.x, 0];
    for (const id of graph.nodes()) {
      const { x, y } = graph.node(id);
      cy.$id(id).position({ x: left + x, y: top + y });
    }
    for (const route of routes(graph)) cy.$id(route.id).data(asSegments(route));
    right = Math.max(right, left + width);
    top += height + BETWEEN_GROUPS.y;
  }
}
