// Places a graph's nodes and labels in a box. The result is the same every time.
// All lengths are in pixels. The forces were tuned by eye, on graphs of up to 30 edges.

// The nodes start on a spiral, evenly spread.
const GOLDEN_ANGLE = 2.4;
const START_GAP = 40;

// They settle in a square, which is then stretched to the box.
const HALF_SQUARE = 260;
const MOST_STRETCH = 2.2;
const MARGIN = { x: 51, y: 34 }; // labels are wider than they are high

const GRAVITY = 0.3;
const SPRING = 5;
const repulsion = (distance) => 2000 / distance + 400_000 / distance ** 2;

// Heat is the furthest that a node may move in one step.
const HEAT = { first: 40, last: 0.2, cooling: 0.985 };
const MOVE_PER_FORCE = 0.1;

const LINK_LENGTH = 130;
const BUSY_DEGREE = 8;
const BUSY_LINK_LENGTHS = [165, 245]; // in turn, so that a busy node's neighbours have room

const LETTER_WIDTH = { node: 7.6, link: 6.4 }; // on average, in the fonts of hub.css
const LINE_HEIGHT = 16;
const PADDING = 4;
const MOST_COVERED = 0.12; // of a link's label, which is otherwise left to its tooltip and the list
const ALONG = [0.55, 0.65, 0.45, 0.72, 0.38, 0.3, 0.8]; // where on a link its label may go

const clamp = (value, low, high) => Math.min(Math.max(value, low), high);

/** Draws two nodes together by `strength(distance)`, or apart if that is negative. */
function attract(a, b, strength) {
  const distance = Math.hypot(b.x - a.x, b.y - a.y) || 1;
  for (const axis of ["x", "y"]) {
    const force = (strength(distance) * (b[axis] - a[axis])) / distance;
    a.force[axis] += force;
    b.force[axis] -= force;
  }
}

/** All nodes repel, links are springs, and the middle draws in. */
function gatherForces(nodes, links) {
  for (const node of nodes) node.force = { x: -node.x * GRAVITY, y: -node.y * GRAVITY };
  for (const [place, node] of nodes.entries()) {
    for (const other of nodes.slice(place + 1)) attract(node, other, (far) => -repulsion(far));
  }
  for (const [place, { from, to }] of links.entries()) {
    const isBusy = Math.max(from.degree, to.degree) >= BUSY_DEGREE;
    const length = isBusy ? BUSY_LINK_LENGTHS[place % BUSY_LINK_LENGTHS.length] : LINK_LENGTH;
    attract(from, to, (far) => SPRING * (far - length));
  }
}

function settle(nodes, links) {
  for (const [place, node] of nodes.entries()) {
    node.x = START_GAP * Math.sqrt(place) * Math.cos(place * GOLDEN_ANGLE);
    node.y = START_GAP * Math.sqrt(place) * Math.sin(place * GOLDEN_ANGLE);
  }
  for (let heat = HEAT.first; heat > HEAT.last; heat *= HEAT.cooling) {
    gatherForces(nodes, links);
    for (const node of nodes) {
      const share = Math.min(MOVE_PER_FORCE, heat / (Math.hypot(node.force.x, node.force.y) || 1));
      node.x = clamp(node.x + node.force.x * share, -HALF_SQUARE, HALF_SQUARE);
      node.y = clamp(node.y + node.force.y * share, -HALF_SQUARE, HALF_SQUARE);
    }
  }
}

/** Stretches and centres the nodes along one axis. */
function fit(nodes, axis, size) {
  const values = nodes.map((node) => node[axis]);
  const low = Math.min(...values);
  const high = Math.max(...values);
  const scale = Math.min(MOST_STRETCH, (size - 2 * MARGIN[axis]) / (high - low || 1));
  for (const node of nodes) node[axis] = size / 2 + (node[axis] - (low + high) / 2) * scale;
}

/** The area that two boxes share. Each is given by its centre and its size. */
function overlap(a, b) {
  const across = (a.width + b.width) / 2 - Math.abs(a.x - b.x);
  const down = (a.height + b.height) / 2 - Math.abs(a.y - b.y);
  return Math.max(0, across) * Math.max(0, down);
}

/** Above, below and beside a node. The side that has fewer of its links comes first. */
function placesAround(node, links, labelWidth) {
  const { x, y, radius } = node;
  const neighbours = links
    .filter(({ from, to }) => from === node || to === node)
    .map(({ from, to }) => (from === node ? to : from));
  const below = neighbours.filter((other) => other.y > y).length;
  const above = neighbours.filter((other) => other.y < y).length;
  const gap = radius + LINE_HEIGHT * 0.75;
  const heights = below > above ? [y - gap, y + gap] : [y + gap, y - gap];
  const aside = radius + labelWidth / 2 + 1.5 * PADDING;
  return [...heights.map((y) => ({ x, y })), { x: x + aside, y }, { x: x - aside, y }];
}

/** Points on a link's curve, counted from its busier end. */
function placesAlong({ from, to, bow }) {
  const dx = to.x - from.x;
  const dy = to.y - from.y;
  const length = Math.hypot(dx, dy) || 1;
  return ALONG.map((share) => {
    const t = from.radius >= to.radius ? share : 1 - share;
    const bulge = (4 * t * (1 - t) * bow) / length; // a parabola, which is `bow` high in the middle
    return { x: from.x + dx * t - dy * bulge, y: from.y + dy * t + dx * bulge };
  });
}

/** Gives each label, in turn, the first of its places that covers least of what is there. */
function placeLabels(nodes, links, boxWidth) {
  const taken = nodes.map(({ x, y, radius }) => {
    const side = 2 * radius + PADDING;
    return { x, y, width: side, height: side };
  });
  const covered = (box) => taken.reduce((sum, other) => sum + overlap(box, other), 0);

  function take(places, width, mostCovered = Infinity) {
    const inset = width / 2 + PADDING;
    const best = places
      .map(({ x, y }) => ({ x: clamp(x, inset, boxWidth - inset), y, width, height: LINE_HEIGHT }))
      .reduce((a, b) => (covered(b) < covered(a) ? b : a));
    if (covered(best) > mostCovered * width * LINE_HEIGHT) return null;
    taken.push(best);
    return { x: best.x, y: best.y };
  }

  for (const node of nodes) {
    const width = node.label.length * LETTER_WIDTH.node;
    node.labelAt = take(placesAround(node, links, width), width);
  }
  for (const link of links) {
    link.labelAt = take(placesAlong(link), link.label.length * LETTER_WIDTH.link, MOST_COVERED);
  }
}

/**
 * Gives each node its `x` and `y`, and each node and link its `labelAt`, which is `null` for a link
 * whose label has no room.
 *
 * @param nodes Each has a `label`, a `radius` and a `degree`.
 * @param links Each has a `label`, the nodes `from` and `to`, and how far it is to `bow`.
 */
export function layout(nodes, links, width, height) {
  settle(nodes, links);
  fit(nodes, "x", width);
  fit(nodes, "y", height);
  placeLabels(nodes, links, width);
}
