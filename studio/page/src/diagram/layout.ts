// Giving a graph's boxes and arrows their places: by ELK in a worker, or on a grid if that is too slow.

import type { ElkExtendedEdge, ElkNode, ELK as Engine } from "elkjs/lib/elk-api";
import type { Edge, Graph, Node } from "./graph";

/** From elk-api.js, which the page loads by itself. */
declare const ELK: new (options: { workerUrl: string }) => Engine;

const TIME_LIMIT_MS = 8000;
/** ELK would only use up its time on more arrows than this. */
const MOST_EDGES = 1200;
/** A graph of more boxes gets only one quick try. */
const LARGE = 60;
/** Around the children of a state. The left has the mark of the initial one. */
const PADDING = { top: 10, left: 32, bottom: 16, right: 18 };

type Direction = "DOWN" | "RIGHT";

export interface Point {
  x: number;
  y: number;
}

export interface Box extends Point {
  width: number;
  height: number;
}

export interface Route {
  /** That of an SVG path. */
  path: string;
  /** Its ends and corners, unless it is an arc. */
  points?: Point[];
  /** The middle of the label. */
  label: Point;
}

/** All places are from the picture's corner. An edge that has no route is drawn as an arc. */
export interface Layout {
  /** The top left of all that is drawn, if that is not the corner. */
  x?: number;
  y?: number;
  width: number;
  height: number;
  boxes: Map<string, Box>;
  routes: Map<string, Route>;
  /** Whether ELK gave up. */
  isPlain: boolean;
}

let engine: Engine | null = null;
/** Ends the layout that is under way. */
let abandon: (() => void) | null = null;

/** It never fails. One that is overtaken by the next gives the grid. */
export async function layOut(graph: Graph): Promise<Layout> {
  abandon?.();
  if (graph.edges.length > MOST_EDGES) return onGrid(graph);
  const own = engine ?? new ELK({ workerUrl: "elk-worker.min.js" });
  engine = own;
  const { promise: abandoned, stop } = stopper();
  const timer = setTimeout(stop, TIME_LIMIT_MS);
  abandon = stop;
  const directions: Direction[] = graph.nodes.length > LARGE ? ["DOWN"] : ["DOWN", "RIGHT"];
  const tries = Promise.all(directions.map((direction) => own.layout(toElk(graph, direction))));
  const laidOut = await Promise.race([tries.catch(() => null), abandoned]);
  clearTimeout(timer);
  if (abandon === stop) abandon = null;
  return (
    laidOut?.map(fromElk).reduce((best, it) => (scaleOf(it) > scaleOf(best) ? it : best)) ?? onGrid(graph)
  );
}

/** How large it would be drawn in a usual window. The real one would make pictures differ between users. */
const scaleOf = ({ width, height }: Layout): number => Math.min(1, 900 / width, 620 / height);

function stopper(): { promise: Promise<null>; stop: () => void } {
  let resolve: (value: null) => void;
  const promise = new Promise<null>((it) => (resolve = it));
  const stop = (): void => {
    engine?.terminateWorker();
    engine = null;
    resolve(null);
  };
  return { promise, stop };
}

function toElk({ nodes, edges }: Graph, direction: Direction): ElkNode {
  const options = {
    "elk.algorithm": "layered",
    "elk.direction": direction,
    "elk.hierarchyHandling": "INCLUDE_CHILDREN",
    "elk.json.edgeCoords": "ROOT",
    "elk.json.shapeCoords": "ROOT",
    "elk.layered.cycleBreaking.strategy": "DEPTH_FIRST",
    "elk.layered.thoroughness": nodes.length > LARGE ? "1" : "10",
    "elk.layered.nodePlacement.bk.fixedAlignment": "BALANCED",
    "elk.layered.spacing.nodeNodeBetweenLayers": "12",
    "elk.layered.spacing.edgeNodeBetweenLayers": "11",
    "elk.layered.spacing.edgeEdgeBetweenLayers": "8",
    "elk.spacing.nodeNode": "32",
    "elk.spacing.edgeNode": "14",
    "elk.spacing.edgeEdge": "10",
  };
  const padding = (top: number): string =>
    `[top=${top + PADDING.top},left=${PADDING.left},bottom=${PADDING.bottom},right=${PADDING.right}]`;
  const inside = (parent: string | null): ElkNode[] => nodes.filter((it) => it.parent === parent).map(toNode);
  const toNode = ({ id, fold, width, height }: Node): ElkNode => {
    if (fold !== "open") return { id, width, height };
    // ELK reads the least size of a parent as if the direction were RIGHT.
    const size = {
      "elk.nodeSize.constraints": "MINIMUM_SIZE",
      "elk.nodeSize.minimum": direction === "DOWN" ? `(${height},${width})` : `(${width},${height})`,
    };
    return {
      id,
      children: inside(id),
      layoutOptions: { ...options, ...size, "elk.padding": padding(height) },
    };
  };
  const toEdge = ({ id, from, to, width, height }: Edge): ElkExtendedEdge => ({
    id,
    sources: [from],
    targets: [to],
    labels: [{ text: id, width, height, layoutOptions: { "elk.edgeLabels.inline": "true" } }],
  });
  return {
    id: "root",
    layoutOptions: { ...options, "elk.padding": padding(0) },
    children: inside(null),
    edges: edges.filter((edge) => edge.from !== edge.to).map(toEdge),
  };
}

function fromElk(root: ElkNode): Layout {
  const [boxes, routes] = [new Map<string, Box>(), new Map<string, Route>()];
  const visit = ({ id, x = 0, y = 0, width = 0, height = 0, children = [] }: ElkNode): void => {
    boxes.set(id, { x, y, width, height });
    children.forEach(visit);
  };
  root.children?.forEach(visit);
  for (const { id, sections = [], labels = [] } of root.edges ?? []) {
    const points = sections.flatMap((it) => [it.startPoint, ...(it.bendPoints ?? []), it.endPoint]);
    const { x = 0, y = 0, width = 0, height = 0 } = labels[0] ?? {};
    if (points.length > 1)
      routes.set(id, { path: rounded(points), points, label: { x: x + width / 2, y: y + height / 2 } });
  }
  return { width: root.width ?? 0, height: root.height ?? 0, boxes, routes, isPlain: false };
}

/** A line through `points`, with its corners rounded. */
export function rounded(points: Point[]): string {
  const towards = (from: Point, to: Point): string => {
    const length = Math.hypot(to.x - from.x, to.y - from.y) || 1;
    const part = Math.min(7, length / 2) / length;
    return `${from.x + (to.x - from.x) * part} ${from.y + (to.y - from.y) * part}`;
  };
  const steps = points.map((point, place) => {
    const [before, after] = [points[place - 1], points[place + 1]];
    if (!before || !after) return `${before ? "L" : "M"}${point.x} ${point.y}`;
    return `L${towards(point, before)}Q${point.x} ${point.y} ${towards(point, after)}`;
  });
  return steps.join("");
}

/** The children of each state in rows, with no regard for the arrows. */
export function onGrid({ nodes }: Graph): Layout {
  const GAP = 70;
  const boxes = new Map<string, Box>();
  const place = (parent: string | null, left: number, top: number): Point => {
    const children = nodes.filter((node) => node.parent === parent);
    const columns = Math.ceil(Math.sqrt(children.length));
    const [at, end] = [
      { x: left + PADDING.left, y: top + PADDING.top },
      { x: left, y: top },
    ];
    children.forEach((node, index) => {
      if (index > 0 && index % columns === 0) [at.x, at.y] = [left + PADDING.left, end.y + GAP];
      const corner = node.fold === "open" ? place(node.id, at.x, at.y + node.height) : at;
      const [width, height] = [Math.max(node.width, corner.x - at.x), Math.max(node.height, corner.y - at.y)];
      boxes.set(node.id, { ...at, width, height });
      [end.x, end.y] = [Math.max(end.x, at.x + width), Math.max(end.y, at.y + height)];
      at.x += width + GAP;
    });
    return { x: end.x + PADDING.right, y: end.y + PADDING.bottom };
  };
  const { x: width, y: height } = place(null, 0, 0);
  return { width, height, boxes, routes: new Map(), isPlain: true };
}

/** A route for an edge that the layout knows nothing of. It bends to its left, so that two can pass. */
export function arc(from: Box, to: Box): Route {
  if (from === to) {
    const [x, y] = [from.x + from.width, from.y + 16];
    return { path: `M${x} ${y - 8}c34 -14 34 30 0 16`, label: { x: x + 62, y } };
  }
  const middle = (box: Box): Point => ({ x: box.x + box.width / 2, y: box.y + box.height / 2 });
  const [a, b] = [middle(from), middle(to)];
  const length = Math.hypot(b.x - a.x, b.y - a.y) || 1;
  const bend = Math.min(130, 50 + length / 5) / length;
  const control = { x: (a.x + b.x) / 2 + (b.y - a.y) * bend, y: (a.y + b.y) / 2 - (b.x - a.x) * bend };
  const rim = (box: Box, { x, y }: Point): Point => {
    const [dx, dy] = [control.x - x, control.y - y];
    const part = Math.min(1, box.width / 2 / Math.abs(dx), box.height / 2 / Math.abs(dy));
    return { x: x + dx * part, y: y + dy * part };
  };
  const [start, end] = [rim(from, a), rim(to, b)];
  return {
    path: `M${start.x} ${start.y}Q${control.x} ${control.y} ${end.x} ${end.y}`,
    label: { x: (start.x + 2 * control.x + end.x) / 4, y: (start.y + 2 * control.y + end.y) / 4 },
  };
}
