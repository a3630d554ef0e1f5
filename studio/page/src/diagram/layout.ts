// Giving a graph's boxes and arrows their places: by ELK in a worker, or on a grid if it is too dense.

import type { ELK as Engine } from "elkjs/lib/elk-api";
import { type Direction, fromElk, type Level, PADDING, type Placed, toElk } from "./elk";
import type { Graph } from "./graph";

/** From elk-api.js, which the page loads by itself. */
declare const ELK: new (options: { workerUrl: string }) => Engine;

/** A graph of more boxes and arrows gets only one try, which may take this long. */
const LARGE = 60;
const TIME_LIMIT_MS = 20_000;
/** ELK would only use up its time on more arrows than this. */
const MOST_EDGES = 1200;
/** What all the tries for one graph may cost. Each costs the square of its boxes and arrows. */
const EFFORT = 30_000;

/** A picture that fits at this scale still does at its full size when a banner takes some of its room. */
export const ROOMY = 1.1;
/** The tries after which one that only just fits will do. */
const FEW_TRIES = 4;

const FIRST: Level = { direction: "DOWN", placement: "NETWORK_SIMPLEX", start: 0, isAnyLast: false };
/** What is tried for each level, in this order. */
const VARIANTS: Partial<Level>[] = [
  { isAnyLast: true },
  { start: null },
  { start: 1 },
  { direction: "RIGHT" },
  { direction: "DOWN" },
  { start: 2 },
  { placement: "BRANDES_KOEPF" },
  { start: 3 },
  { placement: "SIMPLE" },
];

export interface Point {
  x: number;
  y: number;
}

export interface Size {
  width: number;
  height: number;
}

export interface Box extends Point, Size {}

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

const newEngine = (): Engine => new ELK({ workerUrl: "elk-worker.min.js" });
let engine: Engine | null = null;

/** By how much a picture is scaled to fill a space. */
export const scaleIn = (space: Size, { width, height }: Size): number =>
  Math.min(space.width / width, space.height / height);

/** It never fails. */
export async function layOut(graph: Graph, space: Size): Promise<Layout> {
  const size = graph.nodes.length + graph.edges.length;
  if (graph.edges.length > MOST_EDGES) return onGrid(graph);
  const placing = size > LARGE ? placeOnce(graph) : placeToFit(graph, space, EFFORT / size ** 2);
  const placed = await placing.catch(() => null);
  if (!placed) return onGrid(graph);
  const routes = [...placed.lines].map(([id, line]): [string, Route] => [
    id,
    { ...line, path: rounded(line.points) },
  ]);
  return {
    width: placed.width,
    height: placed.height,
    boxes: placed.boxes,
    routes: new Map(routes),
    isPlain: false,
  };
}

/** In a worker of its own, which holds up no other graph. */
async function placeOnce(graph: Graph): Promise<Placed | null> {
  const own = newEngine();
  const late = new Promise<null>((resolve) => setTimeout(resolve, TIME_LIMIT_MS, null));
  const placing = own.layout(toElk(graph, () => ({ ...FIRST, placement: "BRANDES_KOEPF" }))).then(fromElk);
  return Promise.race([placing, late]).finally(() => own.terminateWorker());
}

interface Attempt {
  levels: Level[];
  placed: Placed;
  /** The side that is too long counts most, but room that is won on the other can be used later. */
  excess: number;
}

/** Varies one level at a time, and keeps what helps, until the picture has room. */
async function placeToFit(graph: Graph, space: Size, tries: number): Promise<Placed> {
  const parents = [null, ...graph.nodes.filter((it) => it.fold === "open").map((it) => it.id)];
  const made = new Map<string, Attempt>();
  const attempt = async (levels: Level[]): Promise<Attempt> => {
    const input = toElk(graph, (id) => levels[parents.indexOf(id)] ?? FIRST);
    const key = JSON.stringify(input);
    const known = made.get(key);
    if (known) return known;
    engine ??= newEngine();
    const placed = fromElk(await engine.layout(input));
    const excess = (placed.width / space.width) ** 6 + (placed.height / space.height) ** 6;
    made.set(key, { levels, placed, excess });
    return { levels, placed, excess };
  };
  const largest = (): Placed =>
    [...made.values()]
      .map((it) => it.placed)
      .reduce((a, b) => (scaleIn(space, b) > scaleIn(space, a) ? b : a));

  // A row of columns, and a column of rows.
  const crosswise = (outer: Direction, inner: Direction): Promise<Attempt> =>
    attempt(parents.map((id) => ({ ...FIRST, direction: id === null ? outer : inner })));
  const starts = [await crosswise("RIGHT", "DOWN"), await crosswise("DOWN", "RIGHT")];
  for (let best of starts.sort((a, b) => a.excess - b.excess)) {
    for (const variant of VARIANTS) {
      for (const index of parents.keys()) {
        const goal = made.size < FEW_TRIES ? ROOMY : 1;
        if (scaleIn(space, largest()) >= goal || made.size >= tries) return largest();
        const other = await attempt(
          best.levels.with(index, { ...(best.levels[index] ?? FIRST), ...variant }),
        );
        if (other.excess < best.excess) best = other;
      }
    }
  }
  return largest();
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
    const [x, y] = [from.x + from.width, from.y + 11];
    return { path: `M${x} ${y - 8}c34 -14 34 30 0 16`, label: { x: x + 44, y } };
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
