/** Places a graph's nodes: all repel, edges pull, and the middle draws in. The same every time. */
export function layout(names, edges, width, height) {
  const place = (i) => ({ x: 40 * Math.sqrt(i) * Math.cos(i * 2.4), y: 40 * Math.sqrt(i) * Math.sin(i * 2.4) });
  const nodes = new Map(names.map((name, i) => [name, place(i)]));
  const all = [...nodes.values()];
  const pull = (a, b, force) => {
    const [dx, dy] = [b.x - a.x, b.y - a.y];
    const distance = Math.hypot(dx, dy) || 1;
    const step = force(distance) / distance;
    [a.dx, a.dy, b.dx, b.dy] = [a.dx + dx * step, a.dy + dy * step, b.dx - dx * step, b.dy - dy * step];
  };
  for (let heat = 40; heat > 0.2; heat *= 0.985) {
    for (const node of all) Object.assign(node, { dx: -node.x * 0.25, dy: -node.y * 0.45 });
    all.forEach((a, i) => all.slice(i + 1).forEach((b) => pull(a, b, (d) => -9000 / d)));
    for (const edge of edges) pull(nodes.get(edge.subject), nodes.get(edge.object), (d) => d * 0.9);
    for (const node of all) {
      const step = Math.min(0.1, heat / (Math.hypot(node.dx, node.dy) || 1));
      [node.x, node.y] = [node.x + node.dx * step, node.y + node.dy * step];
    }
  }
  for (const [axis, size, margin] of [["x", width, 90], ["y", height, 45]]) {
    const values = all.map((node) => node[axis]);
    const [low, high] = [Math.min(...values), Math.max(...values)];
    const scale = Math.min(2.2, (size - 2 * margin) / (high - low || 1));
    for (const node of all) node[axis] = size / 2 + (node[axis] - (low + high) / 2) * scale;
  }
  return nodes;
}
