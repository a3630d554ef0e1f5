// Lays a chart out so that all which was there before stays where it was. What is new takes a free
// place. A parent grows to the right and downwards, and pushes aside only what it would cover.

import {
  around,
  type Box,
  borders,
  bottom,
  bounds,
  centre,
  contains,
  difference,
  moved,
  overlaps,
  type Point,
  padded,
  right,
  type Size,
  stretches,
} from "./geometry";
import { type Route, route } from "./route";

/** A state, or a mark such as a choice. Its size is the least that it needs. */
export interface Thing extends Size {
  key: string;
  parent: string | null;
  /** The room for its title, if things are drawn inside it. */
  top: number | null;
  /** Whether the mark of an initial state stands at its left. */
  isInitial?: boolean;
}

export interface Link {
  key: string;
  from: string;
  to: string;
  label: Size | null;
}

export interface Graph {
  things: Thing[];
  links: Link[];
}

export interface Places {
  boxes: Map<string, Box>;
  routes: Map<string, Route>;
}

/** Between a parent's border and its children. The left has room for the mark of the initial one. */
const [LEFT, PADDING] = [20, 12];
/** Between new neighbours. */
const GAP = 44;

/** Steps on a grid, the shortest first. */
const OFFSETS: Point[] = Array.from({ length: 41 * 41 }, (_, index) => ({
  x: ((index % 41) - 20) * 24,
  y: (Math.floor(index / 41) - 20) * 24,
})).sort((a, b) => Math.hypot(a.x, a.y) - Math.hypot(b.x, b.y));

function childrenOf(graph: Graph): (key: string | null) => Thing[] {
  const children = new Map<string | null, Thing[]>();
  for (const thing of graph.things)
    children.set(thing.parent, [...(children.get(thing.parent) ?? []), thing]);
  return (key) => children.get(key) ?? [];
}

/** `boxes`, with this thing and all inside it moved. */
export function dragged(graph: Graph, boxes: Map<string, Box>, key: string, by: Point): Map<string, Box> {
  const result = new Map(boxes);
  shift(result, childrenOf(graph), key, by);
  return result;
}

function shift(boxes: Map<string, Box>, children: (key: string) => Thing[], key: string, by: Point): void {
  const box = boxes.get(key);
  if (box) boxes.set(key, moved(box, by));
  for (const child of children(key)) shift(boxes, children, child.key, by);
}

/**
 * A box for each thing, from the `known` ones. The parents around the thing that has just been
 * `dropped` shrink to fit.
 */
export function settle(graph: Graph, known: Places, dropped: string | null = null): Map<string, Box> {
  const [children, boxes] = [childrenOf(graph), new Map<string, Box>()];
  const move = (key: string, by: Point): void => shift(boxes, children, key, by);
  const arrows = graph.links.flatMap(({ key, label }) => {
    const { points = [], label: at } = known.routes.get(key) ?? {};
    return [...stretches(points), ...(at && label ? [around(at, label)] : [])];
  });

  /** Sizes a thing where it was, or else at the origin. Returns whether it holds the dropped one. */
  function fit(thing: Thing): boolean {
    const old = known.boxes.get(thing.key);
    const box = old ?? { x: 0, y: 0, width: 0, height: 0 };
    if (thing.top === null) {
      const keeps = box.width >= thing.width && box.height >= thing.height && box.height < thing.height + GAP;
      boxes.set(thing.key, keeps ? box : { ...box, width: thing.width, height: thing.height });
      return thing.key === dropped;
    }
    const holdsDropped = arrange(thing.key, old ?? null, { x: box.x + LEFT, y: box.y + thing.top });
    const inner = bounds(children(thing.key).flatMap((child) => boxes.get(child.key) ?? []));
    const least = (size: number): number => (holdsDropped ? 0 : size);
    const grown = (needed: number, had: number): number => (needed <= least(had) ? had : needed + PADDING);
    const width = Math.max(thing.width, grown(right(inner) - box.x + 4, box.width));
    boxes.set(thing.key, { ...box, width, height: grown(bottom(inner) - box.y + 4, box.height) });
    return holdsDropped || thing.key === dropped;
  }

  /** Places the children of `parent`, whose box was `area`, to the right of and below `corner`. */
  function arrange(parent: string | null, area: Box | null, corner: Point | null): boolean {
    const all = children(parent);
    const holdsDropped = all.map(fit).includes(true);
    const boxOf = (thing: Thing): Box => boxes.get(thing.key) ?? around({ x: 0, y: 0 }, thing);
    const wasDrawn = all.filter((it) => known.boxes.has(it.key));
    let placed = wasDrawn.filter(
      (it) => parent === null || (area && overlaps(area, known.boxes.get(it.key) ?? area)),
    );
    if (corner && placed.length === 0 && wasDrawn.length > 0) {
      // They were hidden while their parent moved, or have moved here together.
      const by = difference(corner, bounds(wasDrawn.map(boxOf)));
      for (const it of wasDrawn) move(it.key, by);
      placed = wasDrawn;
    }
    const isChanged = (it: Thing): boolean =>
      it.key === dropped || JSON.stringify(boxOf(it)) !== JSON.stringify(known.boxes.get(it.key));
    for (const it of corner ? placed : []) {
      const by = difference(corner ?? boxOf(it), boxOf(it));
      // What the first layout put nearer to the border may stay there.
      if (by.x > PADDING / 2 || by.y > PADDING / 2)
        move(it.key, { x: Math.max(by.x, 0), y: Math.max(by.y, 0) });
    }
    // What is dropped on a neighbour steps aside, and the neighbour stays.
    const others = placed.filter((it) => it.key !== dropped);
    const last = placed.find((it) => it.key === dropped);
    if (last && others.some((it) => overlaps(boxOf(it), boxOf(last), 8))) {
      move(
        last.key,
        difference(
          nearestFree(
            boxOf(last),
            others.map((it) => padded(boxOf(it), PADDING)),
            corner,
          ),
          boxOf(last),
        ),
      );
    }
    pushApart(placed, boxOf, isChanged);

    // A mark goes next to its state, so states come first.
    for (const it of all
      .filter((it) => !placed.includes(it))
      .sort((a, b) => Number(isMark(a)) - Number(isMark(b)))) {
      move(it.key, difference(freePlace(it, boxOf(it), placed, corner), boxOf(it)));
      placed.push(it);
    }
    return holdsDropped;
  }

  function pushApart(things: Thing[], boxOf: (it: Thing) => Box, isChanged: (it: Thing) => boolean): void {
    const pushers = things.filter(isChanged);
    // A thing that has moved here from elsewhere may lie on another though it has not changed.
    pushers.push(
      ...things.filter((it) => things.some((other) => other !== it && overlaps(boxOf(it), boxOf(other), -1))),
    );
    for (let pushes = 0; pushes < 20 * things.length; pushes += 1) {
      const pusher = pushers.shift();
      if (!pusher) return;
      for (const other of things.filter((it) => it !== pusher && overlaps(boxOf(it), boxOf(pusher), 2))) {
        const [x, y] = [right(boxOf(pusher)) - boxOf(other).x, bottom(boxOf(pusher)) - boxOf(other).y];
        move(other.key, x < y ? { x: x + GAP, y: 0 } : { x: 0, y: y + GAP });
        pushers.push(other);
      }
    }
  }

  function freePlace(thing: Thing, size: Size, placed: Thing[], corner: Point | null): Point {
    const taken = placed.flatMap((it) => boxes.get(it.key) ?? []);
    const isPlaced = (key: string): boolean => placed.some((it) => it.key === key);
    const [before, after] = [
      graph.links.find((link) => link.to === thing.key && isPlaced(link.from))?.from,
      graph.links.find((link) => link.from === thing.key && isPlaced(link.to))?.to,
    ];
    const next = boxes.get(before ?? after ?? placed.findLast((it) => !isMark(it))?.key ?? "");
    const gap = isMark(thing) ? GAP / 2 : GAP;
    const y = next && (!before && after ? next.y - size.height - GAP - 24 : bottom(next) + GAP + 24);
    const wish = next
      ? { x: Math.round(centre(next).x - size.width / 2), y: y ?? 0 }
      : (corner ?? { x: 0, y: 0 });
    const obstacles = [...taken.map((it) => padded(it, gap)), ...arrows.map((it) => padded(it, 4))];
    return nearestFree({ ...size, x: wish.x, y: wish.y }, obstacles, corner);
  }

  arrange(null, null, null);
  return boxes;
}

/** The place nearest to `wish` that is clear of all that is `taken`, and not before `corner`. */
function nearestFree(wish: Box, taken: Box[], corner: Point | null): Point {
  const isFree = (box: Box): boolean =>
    (!corner || (box.x >= corner.x && box.y >= corner.y)) && !taken.some((it) => overlaps(it, box));
  const offset = OFFSETS.find((offset) => isFree(moved(wish, offset)));
  return offset
    ? moved(wish, offset)
    : { x: Math.max(wish.x, corner?.x ?? wish.x), y: bottom(bounds([wish, ...taken])) + GAP };
}

/** The keys of marks begin with a space, which no name does. */
function isMark(thing: Thing): boolean {
  return thing.key.startsWith(" ");
}

/** A route for each link. One that is `known` is kept if it still joins its boxes and is not covered. */
export function connect(graph: Graph, boxes: Map<string, Box>, known: Places): Map<string, Route> {
  const things = new Map(graph.things.map((thing) => [thing.key, thing]));
  const outwards = (key: string | null | undefined): string[] =>
    key ? [key, ...outwards(things.get(key)?.parent)] : [];
  const shiftOf = (key: string): Point =>
    difference(boxes.get(key) ?? { x: 0, y: 0 }, known.boxes.get(key) ?? { x: NaN, y: NaN });
  const isOnBorder = (key: string, point: Point | undefined): boolean => {
    const box = boxes.get(key);
    return !!box && !!point && contains(box, point, 3) && !contains(box, point, -3);
  };
  const changed = [...boxes].filter(
    ([key, box]) => JSON.stringify(box) !== JSON.stringify(known.boxes.get(key)),
  );

  function kept(link: Link): Route | undefined {
    const old = known.routes.get(link.key);
    if (!old || (link.label && !old.label)) return undefined;
    for (const by of [{ x: 0, y: 0 }, shiftOf(link.from)]) {
      const points = old.points.map((point) => moved(point, by));
      if (!isOnBorder(link.from, points[0]) || !isOnBorder(link.to, points.at(-1))) continue;
      const label = old.label && link.label && moved(old.label, by);
      const parts = [...stretches(points), ...(label && link.label ? [around(label, link.label)] : [])];
      const own = [...outwards(link.from), ...outwards(link.to)];
      const isInTheWay = ([key, box]: [string, Box]): boolean =>
        !own.includes(key) &&
        parts.some((part) => overlaps(part, box, 2)) &&
        JSON.stringify(shiftOf(key)) !== JSON.stringify(by.x || by.y ? by : null);
      return changed.some(isInTheWay) ? undefined : { points, label };
    }
    return undefined;
  }

  const routes = new Map<string, Route>();
  const having = (has: (thing: Thing) => unknown): Box[] =>
    graph.things.filter(has).flatMap((it) => boxes.get(it.key) ?? []);
  // An arrow keeps off the marks of initial states as it does off labels, and off borders as off lines.
  const labels = having((it) => it.isInitial).map(({ x, y }) => ({
    x: x - 16,
    y: y + 7,
    width: 14,
    height: 8,
  }));
  const lines = having((it) => it.top !== null).flatMap(borders);
  const add = (link: Link, found: Route): void => {
    routes.set(link.key, found);
    lines.push(...stretches(found.points));
    if (found.label && link.label) labels.push(around(found.label, link.label));
  };
  for (const link of graph.links) {
    const found = kept(link);
    if (found) add(link, found);
  }
  for (const link of graph.links.filter((link) => !routes.has(link.key))) {
    const [from, to] = [boxes.get(link.from), boxes.get(link.to)];
    const parents = [...outwards(link.from).slice(1), ...outwards(link.to).slice(1)];
    const obstacles = [...boxes].map(([key, box]) =>
      parents.includes(key) ? { ...box, height: (things.get(key)?.top ?? 0) - 6 } : box,
    );
    if (from && to) add(link, route(from, to, link.label, { boxes: obstacles, labels, lines }));
  }
  return routes;
}
