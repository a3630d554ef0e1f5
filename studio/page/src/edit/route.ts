// Finds a way for one arrow among things that stay where they are. It tries the lines of up to two
// corners between the two boxes, and takes the one that is least in the way.

import {
  around,
  type Box,
  bottom,
  bounds,
  centre,
  contains,
  overlaps,
  type Point,
  right,
  type Size,
  stretches,
} from "./geometry";

export interface Route {
  points: Point[];
  /** The middle of its label. */
  label: Point | null;
}

export interface Obstacles {
  /** The states and marks that the arrow has no business in, and the titles of those that it has. */
  boxes: Box[];
  labels: Box[];
  lines: Box[];
}

/** A place on a box's border, and the direction that leads away from the box. */
interface Port extends Point {
  axis: "x" | "y";
  sign: number;
}

/** The shortest stretch next to a box. */
const STUB = 18;
/** How far a line may stand off to go round. */
const DETOURS = [28, 60, 110, 180];

/** `other` adds the place that is straight across from it. */
function ports(box: Box, other: Box): Port[] {
  const along = (axis: "x" | "y", length: "width" | "height"): number[] => {
    const [middle, room] = [centre(box)[axis], box[length] / 2 - 9];
    const shared =
      (Math.max(box[axis], other[axis]) + Math.min(box[axis] + box[length], other[axis] + other[length])) / 2;
    const step = Math.min(Math.max(room * 0.7, 1), 40);
    const places = [
      middle,
      middle - step,
      middle + step,
      shared,
      shared - 12,
      shared + 12,
      centre(other)[axis],
    ];
    return [...new Set(places.filter((at) => Math.abs(at - middle) <= Math.max(room, 0)).map(Math.round))];
  };
  return [
    ...along("x", "width").flatMap((x): Port[] => [
      { x, y: bottom(box), axis: "y", sign: 1 },
      { x, y: box.y, axis: "y", sign: -1 },
    ]),
    ...along("y", "height").flatMap((y): Port[] => [
      { x: right(box), y, axis: "x", sign: 1 },
      { x: box.x, y, axis: "x", sign: -1 },
    ]),
  ];
}

function lines(from: Port, to: Port): Point[][] {
  const [a, b, axis] = [{ x: from.x, y: from.y }, { x: to.x, y: to.y }, from.axis];
  const leaves = (port: Port, at: Point): boolean => (at[port.axis] - port[port.axis]) * port.sign >= STUB;
  if (to.axis !== axis) {
    const corner = { ...a, [axis]: b[axis] };
    return leaves(from, corner) && leaves(to, corner) ? [[a, corner, b]] : [];
  }
  const across = Math.abs(axis === "x" ? a.y - b.y : a.x - b.x);
  const via = (at: number): Point[] => [a, { ...a, [axis]: at }, { ...b, [axis]: at }, b];
  if (from.sign === to.sign) {
    const furthest = from.sign * Math.max(from.sign * a[axis], from.sign * b[axis]);
    return across < 12 ? [] : DETOURS.map((detour) => via(furthest + from.sign * detour));
  }
  if (!leaves(from, b)) return [];
  if (across === 0) return [[a, b]];
  const turns = [(a[axis] + b[axis]) / 2, a[axis] + from.sign * STUB, b[axis] + to.sign * STUB];
  return across < 12 ? [] : turns.map(via);
}

function candidates(from: Box, to: Box): Point[][] {
  const isInside = (inner: Box, outer: Box): boolean =>
    inner !== outer && inner.width < outer.width && contains(outer, inner);
  // Between a parent and what is inside it, the arrow ends on the inside of the parent's border.
  const facing = (box: Box, other: Box): Port[] =>
    ports(box, other).map((port) => (isInside(other, box) ? { ...port, sign: -port.sign } : port));
  const ends = facing(to, from);
  return facing(from, to).flatMap((start) => ends.flatMap((end) => lines(start, end)));
}

function count(boxes: Box[], box: Box, gap: number): number {
  return boxes.reduce((sum, other) => sum + (overlaps(box, other, gap) ? 1 : 0), 0);
}

function placeLabel(parts: Box[], size: Size, obstacles: Obstacles): [cost: number, at: Point] {
  const places = parts.flatMap((part, index) =>
    [0.5, 0.3, 0.7].map((share): [number, Point] => {
      const at = { x: part.x + part.width * share, y: part.y + part.height * share };
      const box = around(at, size);
      const hidden =
        400 * count(obstacles.boxes, box, 5) +
        400 * count(obstacles.labels, box, 2) +
        60 * count(obstacles.lines, box, 0);
      return [hidden + Math.abs(share - 0.5) * 20 + Math.abs(index - (parts.length - 1) / 2) * 6, at];
    }),
  );
  return places.reduce((best, place) => (place[0] < best[0] ? place : best));
}

export function route(from: Box, to: Box, label: Size | null, all: Obstacles): Route {
  const isNear = (box: Box): boolean => overlaps(box, bounds([from, to]), 260);
  const near = {
    boxes: all.boxes.filter(isNear),
    labels: all.labels.filter(isNear),
    lines: all.lines.filter(isNear),
  };
  const offCentre = (point: Point | undefined, box: Box): number =>
    point ? Math.min(Math.abs(point.x - centre(box).x), Math.abs(point.y - centre(box).y), 40) : 0;
  const plain = candidates(from, to).map((points) => {
    const parts = stretches(points);
    const length = parts.reduce((sum, part) => sum + part.width + part.height, 0);
    return {
      points,
      parts,
      cost: length / 2 + 35 * parts.length + offCentre(points[0], from) + offCentre(points.at(-1), to),
    };
  });

  let best = {
    cost: Infinity,
    route: { points: [centre(from), centre(to)], label: label && centre(bounds([from, to])) },
  };
  for (const { points, parts, cost: least } of plain.sort((a, b) => a.cost - b.cost).slice(0, 400)) {
    if (least >= best.cost) break;
    let cost = least;
    for (const part of parts) {
      const alongside = near.lines.filter((line) => line.width < 1 === part.width < 1);
      cost += 600 * count(near.boxes, part, -1) + 120 * count(near.labels, part, 2);
      cost += 250 * count(alongside, part, 5) + 20 * count(near.lines, part, 1);
    }
    const [labelCost, at] = label && cost < best.cost ? placeLabel(parts, label, near) : [0, null];
    if (cost + labelCost < best.cost) best = { cost: cost + labelCost, route: { points, label: at } };
  }
  return best.route;
}
