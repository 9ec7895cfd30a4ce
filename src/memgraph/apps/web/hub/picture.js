// The graph's picture, which Cytoscape draws. All that it offers is in the links around it too.

import { button, h, spaced } from "./dom.js";

const LONGEST_LABEL = 22;
const FONT = { node: 13, edge: 12, family: "Inter, system-ui, sans-serif" };
const ZOOM = { legible: 0.8, step: 1.4, most: 2.5 };
const MARGIN = 16;

function shortened(text) {
  const letters = [...text];
  if (letters.length <= LONGEST_LABEL) return text;
  return `${letters.slice(0, LONGEST_LABEL - 1).join("")}…`;
}

const ruler = document.createElement("canvas").getContext("2d");

function labelled(label, font) {
  ruler.font = `${font}px ${FONT.family}`;
  return { label, width: Math.ceil(ruler.measureText(label).width) + 4 };
}

/** Ids are numbered, since dagre keeps them as an object's keys, and a name may be "__proto__". */
function elements(entities, edges) {
  const ids = new Map(entities.map(({ name }, place) => [name, `n${place}`]));
  const node = ({ name, undrawn, open, title, act }) => {
    const label = shortened(name) + (undrawn > 0 ? ` +${undrawn}` : "");
    const data = { id: ids.get(name), name, title, act, ...labelled(label, `600 ${FONT.node}`) };
    return { data, classes: open ? "open" : "" };
  };
  const link = ({ subject, predicate, object, ended, disputed, act }, place) => {
    const mark = [ended && " (ended)", disputed && " (disputed)"].find(Boolean) ?? "";
    const data = {
      id: `e${place}`,
      place,
      source: ids.get(subject),
      target: ids.get(object),
      title: `${subject} ${spaced(predicate)} ${object}${mark}`,
      act,
      ...labelled(shortened(spaced(predicate)) + mark, FONT.edge),
    };
    return { data, classes: [ended && "ended", disputed && "disputed"].filter(Boolean) };
  };
  return [...entities.map(node), ...edges.map(link)];
}

/** A canvas cannot read the stylesheet's colours, so an element works them out. */
function palette(frame) {
  const probe = frame.appendChild(h("span"));
  const resolved = (name) => {
    probe.style.color = `var(--${name})`;
    return [name, getComputedStyle(probe).color];
  };
  const names = ["page", "surface", "ink", "faint", "accent", "danger"];
  const colours = Object.fromEntries(names.map(resolved));
  probe.remove();
  return colours;
}

function styles({ page, surface, ink, faint, accent, danger }) {
  const text = { label: "data(label)", "font-family": FONT.family };
  const line = (colour) => ({ "line-color": colour, "target-arrow-color": colour, color: colour });
  const rules = {
    node: {
      ...text,
      shape: "round-rectangle",
      width: "data(width)",
      height: 12,
      padding: 6,
      "background-color": page,
      "border-color": accent,
      "border-width": 1,
      color: ink,
      "font-size": FONT.node,
      "font-weight": 600,
      "text-valign": "center",
    },
    "node.open": { "background-color": accent, color: surface },
    edge: {
      ...text,
      ...line(faint),
      width: 1.2,
      "curve-style": "bezier",
      "loop-direction": "0deg",
      "control-point-step-size": 40,
      "target-arrow-shape": "triangle",
      "font-size": FONT.edge,
      "text-background-color": surface,
      "text-background-opacity": 1,
      "text-background-padding": 2,
      "text-events": "yes",
    },
    "edge[along]": {
      "curve-style": "segments",
      "edge-distances": "node-position",
      "segment-weights": "data(along)",
      "segment-distances": "data(beside)",
    },
    "edge.ended": { "line-style": "dashed" },
    "edge.disputed": { ...line(danger), width: 2 },
    "edge.pointed": { ...line(accent), width: 2.5, "z-index": 1 },
  };
  return Object.entries(rules).map(([selector, style]) => ({ selector, style }));
}

/** Shows it all if that can be read, and otherwise the part around the first entity. */
function frameTheStart(cy) {
  cy.fit(MARGIN);
  cy.minZoom(Math.min(cy.zoom(), ZOOM.legible));
  cy.zoom(Math.min(1, Math.max(cy.zoom(), ZOOM.legible)));
  const [all, first, zoom] = [cy.elements().boundingBox(), cy.nodes()[0].position(), cy.zoom()];
  function offset(room, start, length, wanted) {
    const spare = room - length * zoom;
    if (spare >= 2 * MARGIN) return spare / 2 - start * zoom;
    const centred = room / 2 - (wanted - start) * zoom;
    return Math.min(MARGIN, Math.max(spare - MARGIN, centred)) - start * zoom;
  }
  cy.pan({
    x: offset(cy.width(), all.x1, all.w, first.x),
    y: offset(cy.height(), all.y1, all.h, first.y),
  });
}

function answerThePointer(cy, frame) {
  cy.on("tap", "node, edge", ({ target }) => target.data("act")());
  cy.on("mouseover mouseout", "node, edge", ({ target, type }) => {
    const isOver = type === "mouseover";
    (target.isNode() ? target.connectedEdges() : target).toggleClass("pointed", isOver);
    frame.title = isOver ? target.data("title") : "";
    frame.classList.toggle("pointing", isOver);
  });
}

/** Gives a function that stops it. */
function followTheTheme(restyle) {
  const system = matchMedia("(prefers-color-scheme: dark)");
  const chosen = new MutationObserver(restyle);
  system.addEventListener("change", restyle);
  chosen.observe(document.documentElement, { attributeFilter: ["style"] });
  return () => {
    system.removeEventListener("change", restyle);
    chosen.disconnect();
  };
}

/**
 * @param entities Each has a `name`, a `title`, an `act` for a click, a count of its `undrawn`
 *   edges, and whether it is `open`. The picture starts at the first.
 * @param edges As the server gives them, each with an `act`.
 */
export async function picture(entities, edges) {
  // Half a megabyte, which no other view needs.
  const [{ default: cytoscape }, { place }] = await Promise.all([
    import("./vendor/cytoscape.js"),
    import("./placing.js"),
  ]).catch(() => {
    throw new Error("The picture could not be loaded. Reload this page.");
  });
  const frame = h("div.graph", { role: "img", "aria-label": "Knowledge graph" });
  let cy, stopFollowing, width;

  function draw() {
    cy = cytoscape({
      container: frame,
      elements: elements(entities, edges),
      style: styles(palette(frame)),
      layout: { name: "preset" },
      maxZoom: ZOOM.most,
      autoungrabify: true, // a moved entity would drag its edges through others
      autounselectify: true,
      boxSelectionEnabled: false,
    });
    cy.batch(() => place(cy));
    answerThePointer(cy, frame);
    stopFollowing = followTheTheme(() => frame.isConnected && cy.style(styles(palette(frame))));
  }

  // It is told when the frame has joined the page, and so has a size, and when it has left.
  const observer = new ResizeObserver(() => {
    if (!frame.isConnected) {
      if (!cy) return;
      observer.disconnect();
      stopFollowing();
      return cy.destroy();
    }
    if (frame.clientWidth === width) return;
    width = frame.clientWidth;
    if (!cy) draw();
    cy.resize().minZoom(0.01);
    frameTheStart(cy);
  });
  observer.observe(frame);

  function zoomButton(sign, label, factor) {
    const middle = () => ({ x: cy.width() / 2, y: cy.height() / 2 });
    const zoom = () => cy.zoom({ level: cy.zoom() * factor, renderedPosition: middle() });
    return h("button", { type: "button", "aria-label": label, onclick: zoom }, sign);
  }
  const zooming = h(
    "div.zooming",
    {},
    zoomButton("−", "Zoom out", 1 / ZOOM.step),
    zoomButton("+", "Zoom in", ZOOM.step),
    button("Fit all", () => cy.fit(MARGIN)),
  );
  return [frame, zooming];
}
