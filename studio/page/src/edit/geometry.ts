// Boxes and points, in the chart's own units.

import type { Box, Point, Size } from "../diagram/layout";

export type { Box, Point, Size };

export function right(box: Box): number {
  return box.x + box.width;
}

export function bottom(box: Box): number {
  return box.y + box.height;
}

export function centre(box: Box): Point {
  return { x: box.x + box.width / 2, y: box.y + box.height / 2 };
}

export function around(middle: Point, { width, height }: Size): Box {
  return { x: middle.x - width / 2, y: middle.y - height / 2, width, height };
}

export function padded(box: Box, by: number): Box {
  return { x: box.x - by, y: box.y - by, width: box.width + 2 * by, height: box.height + 2 * by };
}

export function moved<P extends Point>(point: P, by: Point): P {
  return { ...point, x: point.x + by.x, y: point.y + by.y };
}

export function difference(to: Point, from: Point): Point {
  return { x: to.x - from.x, y: to.y - from.y };
}

/** Whether they are less than `gap` apart. Either may have no width or height. */
export function overlaps(a: Box, b: Box, gap = 0): boolean {
  return a.x < right(b) + gap && b.x < right(a) + gap && a.y < bottom(b) + gap && b.y < bottom(a) + gap;
}

export function contains(box: Box, point: Point, gap = 0): boolean {
  return overlaps(box, { ...point, width: 0, height: 0 }, gap);
}

/** The smallest box that holds them all. */
export function bounds(all: (Point & Partial<Size>)[]): Box {
  const [x, y] = [Math.min(...all.map((it) => it.x)), Math.min(...all.map((it) => it.y))];
  const width = Math.max(...all.map((it) => it.x + (it.width ?? 0))) - x;
  return { x, y, width, height: Math.max(...all.map((it) => it.y + (it.height ?? 0))) - y };
}

/** The stretches of a line, each as a box. */
export function stretches(points: Point[]): Box[] {
  return points.slice(1).map((to, index) => {
    const from = points[index] ?? to;
    return {
      x: Math.min(from.x, to.x),
      y: Math.min(from.y, to.y),
      width: Math.abs(to.x - from.x),
      height: Math.abs(to.y - from.y),
    };
  });
}

export function borders(box: Box): Box[] {
  const [flat, upright] = [
    { ...box, height: 0 },
    { ...box, width: 0 },
  ];
  return [flat, { ...flat, y: bottom(box) }, upright, { ...upright, x: right(box) }];
}
