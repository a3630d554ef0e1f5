// A chart's graph and layout, kept up to date with its folds and with the transitions seen.

import { useEffect, useMemo, useState } from "preact/hooks";
import type { Chart } from "../protocol";
import { askedEdges, type Edge, type Graph, graphOf } from "./graph";
import { type Layout, layOut, type Size } from "./layout";

export interface Picture {
  chart: Chart;
  folded: ReadonlySet<number>;
  graph: Graph;
  layout: Layout;
}

export type Placer = (graph: Graph, chart: Chart, space: Size) => Promise<Layout>;

/** By all that decides a layout, so that going back to a chart is quick and gives the same picture. */
const layouts = new Map<string, Promise<Layout>>();

export const placeAutomatically: Placer = (graph, _chart, space) => {
  const key = JSON.stringify([graph, space]);
  const layout = layouts.get(key) ?? layOut(graph, space);
  if (layouts.size > 30) layouts.clear();
  layouts.set(key, layout);
  return layout;
};

/**
 * The last picture that is complete, which may still be of the chart before, and the arrows for `asked`.
 *
 * Those arrows shape the layout only of a chart that has too few rules to do so. Otherwise they are
 * drawn over it, so that nothing jumps when one is first seen.
 */
export function usePicture(
  chart: Chart,
  folded: ReadonlySet<number>,
  asked: [number, number][],
  space: Size | null,
  place: Placer = placeAutomatically,
): [Picture | null, Edge[]] {
  const [picture, setPicture] = useState<Picture | null>(null);
  const declared = useMemo(() => graphOf(chart, folded), [chart, folded]);
  const shaping = JSON.stringify(declared.edges.length < declared.nodes.length - 1 ? asked : []);

  useEffect(() => {
    if (!space) return;
    let isWanted = true;
    const edges = [...declared.edges, ...askedEdges(chart, folded, JSON.parse(shaping))];
    place({ ...declared, edges }, chart, space).then((layout) => {
      if (isWanted) setPicture({ chart, folded, graph: declared, layout });
    });
    return () => {
      isWanted = false;
    };
  }, [chart, folded, declared, shaping, space, place]);

  return [picture, picture?.chart === chart ? askedEdges(chart, picture.folded, asked) : []];
}
