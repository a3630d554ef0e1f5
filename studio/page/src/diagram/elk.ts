// A graph as ELK takes it, and its places as ELK gives them.

import type { ElkExtendedEdge, ElkNode, LayoutOptions } from "elkjs/lib/elk-api";
import type { Edge, Graph, Node } from "./graph";
import type { Box, Point } from "./layout";

/** Around the children of a state. The left has the mark of the initial one. */
export const PADDING = { top: 4, left: 17, bottom: 7, right: 7 };

/** The room that an arrow needs at the side of a state. */
const ARROWHEAD = 7;

export type Direction = "DOWN" | "RIGHT";

/** How one level is laid out. */
export interface Level {
  direction: Direction;
  placement: "BRANDES_KOEPF" | "NETWORK_SIMPLEX" | "SIMPLE";
  /** The place among its states of that from which the arrows are followed, or `null` to go as written. */
  start: number | null;
  /** Whether "any state" stands after the states that it leads to. */
  isAnyLast: boolean;
}

/** By the id of a parent, or `null` for the top level. */
export type Style = (parent: string | null) => Level;

const OPTIONS: LayoutOptions = {
  "elk.algorithm": "layered",
  "elk.json.edgeCoords": "ROOT",
  "elk.json.shapeCoords": "ROOT",
  "elk.layered.nodePlacement.bk.fixedAlignment": "BALANCED",
  "elk.layered.spacing.nodeNodeBetweenLayers": "9",
  "elk.layered.spacing.edgeNodeBetweenLayers": "8",
  "elk.layered.spacing.edgeEdgeBetweenLayers": "5",
  "elk.spacing.nodeNode": "18",
  "elk.spacing.edgeNode": "7",
  "elk.spacing.edgeEdge": "5",
  "elk.spacing.edgeLabel": "0",
  "elk.spacing.componentComponent": "18",
};

/** The sides at which arrows come into a state and leave it. */
const SIDES = { DOWN: ["NORTH", "SOUTH"], RIGHT: ["WEST", "EAST"] } as const;

/** An edge, and the states around each of its ends, outermost first, with that end. */
interface Way {
  edge: Edge;
  out: string[];
  into: string[];
  /** How many states have both ends. The edge stays inside the innermost of those. */
  shared: number;
}

function waysOf({ nodes, edges }: Graph): Way[] {
  const parents = new Map(nodes.map((node) => [node.id, node.parent]));
  const inwards = (id: string | null): string[] =>
    id === null ? [] : [...inwards(parents.get(id) ?? null), id];
  return edges.flatMap((edge) => {
    const [out, into] = [inwards(edge.from), inwards(edge.to)];
    const shared = out.filter((it, level) => it === into[level]).length;
    return edge.from === edge.to ? [] : { edge, out, into, shared };
  });
}

/** The children of `parent`, in the order in which they are to stand. */
function orderIn(
  { nodes }: Graph,
  ways: Way[],
  parent: string | null,
  { start, isAnyLast }: Level,
): string[] {
  const children = nodes.filter((it) => it.parent === parent).map((it) => it.id);
  if (start === null) return children;
  const [order, seen]: [string[], Set<string>] = [[], new Set()];
  const visit = (id: string | undefined): void => {
    if (id === undefined || seen.has(id)) return;
    seen.add(id);
    for (const { out, into, shared } of ways) if (out[shared] === id) visit(into[shared]);
    order.unshift(id);
  };
  for (const id of [children[start], ...children]) visit(id);
  return isAnyLast ? order.sort((a, b) => Number(a === "any") - Number(b === "any")) : order;
}

/** An edge that leads backwards is turned round, so that ELK meets no cycle. */
export function toElk(graph: Graph, style: Style): ElkNode {
  const all = new Map<string | null, ElkNode>();
  const ways = waysOf(graph);
  const order: string[] = [];

  const container = (id: string | null, top: number, more: LayoutOptions): ElkNode => {
    const { direction, placement } = style(id);
    order.push(...orderIn(graph, ways, id, style(id)));
    const padding = `[top=${top + PADDING.top},left=${PADDING.left},bottom=${PADDING.bottom},right=${PADDING.right}]`;
    const own = {
      "elk.direction": direction,
      "elk.padding": padding,
      "elk.layered.nodePlacement.strategy": placement,
      "elk.layered.thoroughness": graph.nodes.length > 24 ? "1" : "4",
      ...more,
    };
    const children = graph.nodes.filter((it) => it.parent === id).map(toNode);
    return { id: id ?? "root", children, edges: [], ports: [], layoutOptions: { ...OPTIONS, ...own } };
  };
  const toNode = ({ id, fold, width, height }: Node, place: number): ElkNode => {
    const least = {
      "elk.nodeSize.constraints": "MINIMUM_SIZE",
      // ELK reads the least size of a parent as if the direction were RIGHT.
      "elk.nodeSize.minimum":
        style(id).direction === "DOWN" ? `(${height},${width})` : `(${width},${height})`,
    };
    const node = fold === "open" ? container(id, height, least) : { id, width, height };
    // States that no arrow joins, such as regions, stand in the order that they are written.
    node.layoutOptions = { ...node.layoutOptions, "elk.priority": String(2 ** Math.max(0, 20 - place)) };
    all.set(id, node);
    return node;
  };
  const root = container(null, 0, {});
  all.set(null, root);

  const arrows = new Map<string, number>();
  const makeRoom = (leaf: ElkNode, way: number): void => {
    const count = (arrows.get(`${leaf.id} ${way}`) ?? 0) + 1;
    arrows.set(`${leaf.id} ${way}`, count);
    leaf.height = Math.max(leaf.height ?? 0, Math.min(count + 1, 6) * ARROWHEAD);
  };
  // ELK places the other arrows of a state that has a port only if they have ports too.
  const crossed = new Set(
    ways.flatMap(({ out, into, shared }) =>
      [out, into].flatMap((it) => (it.length > shared ? it.slice(shared, -1) : it.slice(-1))),
    ),
  );
  for (const { edge, out, into, shared } of ways) {
    const level = style(out[shared - 1] ?? null);
    const [from, to] = [out, into].map((it) => order.indexOf(it[shared] ?? ""));
    const isTurned = to !== undefined && from !== undefined && to >= 0 && to < from;
    const { id, width, height } = edge;
    const labels = [{ text: id, width, height, layoutOptions: { "elk.edgeLabels.inline": "true" } }];
    const add = (owner: string | undefined, part: number, source: string, target: string): void => {
      const it: ElkExtendedEdge = {
        id: `${id} ${part}${isTurned ? " turned" : ""}`,
        sources: [source],
        targets: [target],
      };
      all.get(owner ?? null)?.edges?.push(part === 0 ? { ...it, labels } : it);
    };
    // It has a part in each level, and passes each border at a port.
    const end = (chain: string[], depth: number, way: 1 | -1): string => {
      const own = chain[Math.min(depth, chain.length - 1)] ?? "";
      const node = all.get(own);
      if (node && !node.ports && own.startsWith("s") && style(chain.at(-2) ?? null).direction === "RIGHT")
        makeRoom(node, way);
      if (!node?.ports || !crossed.has(own)) return own;
      const [port, isAround] = [`${id} at ${own}`, depth === chain.length];
      const side = SIDES[level.direction][Number(way < 0 !== isAround)] ?? "WEST";
      node.ports.push({ id: port, width: 0, height: 0, layoutOptions: { "elk.port.side": side } });
      node.layoutOptions = { ...node.layoutOptions, "elk.portConstraints": "FIXED_SIDE" };
      if (depth < chain.length - 1) {
        const inner = end(chain, depth + 1, way);
        add(own, way * (depth - shared + 1), way < 0 ? inner : port, way < 0 ? port : inner);
      }
      return port;
    };
    add(out[shared - 1], 0, end(isTurned ? into : out, shared, -1), end(isTurned ? out : into, shared, 1));
  }
  return root;
}

export interface Placed {
  width: number;
  height: number;
  boxes: Map<string, Box>;
  /** By edge, its ends and corners, and the middle of its label. */
  lines: Map<string, { points: Point[]; label: Point }>;
}

export function fromElk(root: ElkNode): Placed {
  const boxes = new Map<string, Box>();
  const parts = new Map<string, [number, ElkExtendedEdge][]>();
  const visit = ({ id, x = 0, y = 0, width = 0, height = 0, children = [], edges = [] }: ElkNode): void => {
    if (id !== root.id) boxes.set(id, { x, y, width, height });
    for (const edge of edges) {
      const [whole = "", part] = edge.id.split(" ");
      parts.set(whole, [...(parts.get(whole) ?? []), [Number(part), edge]]);
    }
    children.forEach(visit);
  };
  visit(root);

  const lines: Placed["lines"] = new Map();
  for (const [id, all] of parts) {
    const edges = all.sort(([a], [b]) => a - b).map(([, edge]) => edge);
    const sections = edges.flatMap((edge) => edge.sections ?? []);
    const points = corners(sections.flatMap((it) => [it.startPoint, ...(it.bendPoints ?? []), it.endPoint]));
    const { x = 0, y = 0, width = 0, height = 0 } = edges.flatMap((edge) => edge.labels ?? [])[0] ?? {};
    if (edges[0]?.id.endsWith(" turned")) points.reverse();
    if (points.length > 1) lines.set(id, { points, label: { x: x + width / 2, y: y + height / 2 } });
  }
  return { width: root.width ?? 0, height: root.height ?? 0, boxes, lines };
}

/** Without the points at which a line only goes on. */
function corners(points: Point[]): Point[] {
  const kept: Point[] = [];
  for (const { x, y } of points) {
    const last = kept.slice(-2);
    const isOn = (axis: "x" | "y", at: number): boolean => last.every((it) => Math.abs(it[axis] - at) < 0.5);
    if (last.length === 2 && (isOn("x", x) || isOn("y", y))) kept.pop();
    kept.push({ x, y });
  }
  return kept;
}
