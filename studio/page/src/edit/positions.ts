// A picture's places as the position file has them.

import type { Graph as Drawn } from "../diagram/graph";
import type { Chart, Positions } from "../protocol";
import type { Point } from "./geometry";
import type { Places } from "./pin";

/** By the id of each node and edge, a key that outlasts edits. */
export function keysOf({ nodes, edges }: Drawn, chart: Chart): Map<string, string> {
  const [keys, choices] = [new Map<string, string>(), new Map<string, number>()];
  for (const { id, row, rule } of nodes) {
    const owner = chart.states[row ?? chart.rules[rule ?? -1]?.state ?? -1]?.name;
    if (rule !== null) choices.set(owner ?? "", (choices.get(owner ?? "") ?? 0) + 1);
    keys.set(
      id,
      rule === null ? (owner ?? " any") : ` choice ${choices.get(owner ?? "")} of ${owner ?? "the chart"}`,
    );
  }
  for (const { id, from, to, rules } of edges) {
    if (rules.length > 0) keys.set(id, `${keys.get(from)} -> ${keys.get(to)}`);
  }
  return keys;
}

/** Only those whose keys are `wanted`. */
export function toPositions({ boxes, routes }: Places, wanted: Set<string>): Positions {
  const pair = (point: Point): [number, number] => [Math.round(point.x), Math.round(point.y)];
  const kept = <T, U>(all: Map<string, T>, stored: (it: T) => U): Record<string, U> =>
    Object.fromEntries([...all].filter(([key]) => wanted.has(key)).map(([key, it]) => [key, stored(it)]));
  return {
    boxes: kept(boxes, (it) => [...pair(it), Math.ceil(it.width), Math.ceil(it.height)]),
    arrows: kept(routes, (it) => ({ points: it.points.map(pair), label: it.label && pair(it.label) })),
  };
}

export function fromPositions({ boxes, arrows }: Positions): Places {
  const point = ([x, y]: [number, number]): Point => ({ x, y });
  return {
    boxes: new Map(
      Object.entries(boxes).map(([key, [x, y, width, height]]) => [key, { x, y, width, height }]),
    ),
    routes: new Map(
      Object.entries(arrows).map(([key, it]) => [
        key,
        { points: it.points.map(point), label: it.label && point(it.label) },
      ]),
    ),
  };
}
