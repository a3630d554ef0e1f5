// Where each chart file's picture has things. The first layout is automatic, and is then kept by
// the names of the states, through edits, simulation and a game's live view.

import { effect, signal } from "@preact/signals";
import { type Graph as Drawn, FIGURE, type Node, outwards } from "../diagram/graph";
import { type Layout, layOut, rounded } from "../diagram/layout";
import type { Picture, Placer } from "../diagram/picture";
import type { Chart } from "../protocol";
import { type Box, bounds, moved, type Point } from "./geometry";
import { connect, dragged, type Graph, type Places, settle } from "./pin";
import type { Positions } from "./protocol";
import { ask, view } from "./session";

/** Where a part is laid out before it moves into its parent. */
const AWAY = { x: 1e6, y: 1e6 };

const noPlaces = (): Places => ({ boxes: new Map(), routes: new Map() });
const whole = ({ x, y }: Point): Point => ({ x: Math.round(x), y: Math.round(y) });

/** By the id of each node and edge, a key that outlasts edits. */
function keysOf({ nodes, edges }: Drawn, chart: Chart): Map<string, string> {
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

function graphOf({ nodes, edges }: Drawn, keys: Map<string, string>): Graph {
  const key = (id: string): string => keys.get(id) ?? id;
  return {
    things: nodes.map(({ id, parent, fold, width, height, isInitial }) => {
      return {
        key: key(id),
        isInitial,
        parent: parent && key(parent),
        top: fold === "open" ? height + 10 : null,
        width,
        height,
      };
    }),
    links: edges.flatMap(({ id, from, to, width, height }) =>
      keys.has(id)
        ? { key: key(id), from: key(from), to: key(to), label: { width: width - FIGURE / 2, height } }
        : [],
    ),
  };
}

class Board {
  /** It is another function whenever the picture is to be placed again. */
  readonly placer = signal<Placer>((drawn, chart) => this.place(drawn, chart));
  /** What the user has arranged, which is in the position file. */
  private arranged: Places | null = null;
  /** Until then, each way of folding has its own automatic layout. */
  private readonly automatic = new Map<string, Places>();
  private last: { keys: Map<string, string>; graph: Graph; chart: Chart; known: Places } | null = null;
  private dropped: string | null = null;
  private startsAfresh = false;
  private queue: Promise<unknown> = Promise.resolve();
  /** The position file as it was last seen, and how many writes to it are under way. */
  private stored = "null";
  private writes = 0;

  private again(): void {
    this.placer.value = (drawn, chart) => this.place(drawn, chart);
  }

  /** One at a time, since each builds on the last. */
  private place(drawn: Drawn, chart: Chart): Promise<Layout> {
    const layout = this.queue.then(() => this.placeNow(drawn, chart));
    this.queue = layout.catch(reportError);
    return layout;
  }

  private async placeNow(drawn: Drawn, chart: Chart): Promise<Layout> {
    const keys = keysOf(drawn, chart);
    const graph = graphOf(drawn, keys);
    const folds = JSON.stringify(
      drawn.nodes.filter((it) => it.fold === "folded").map((it) => keys.get(it.id)),
    );
    const known = this.arranged ?? this.automatic.get(folds) ?? noPlaces();
    this.automatic.set(folds, known);
    this.followRenames(known, keys, chart);
    const isPlain = await this.layOutWhatIsNew(known, drawn, keys);

    const dropped = graph.things.some((it) => it.key === this.dropped) ? this.dropped : null;
    const boxes = settle(graph, known, dropped);
    const routes = isPlain ? noPlaces().routes : connect(graph, boxes, known);
    for (const { id, fold } of drawn.nodes) {
      const [key, box] = [keys.get(id) ?? id, boxes.get(keys.get(id) ?? id)];
      // A folded state is remembered at the size that it unfolds to.
      if (box)
        known.boxes.set(
          key,
          fold === "folded" ? { ...box, ...known.boxes.get(key), x: box.x, y: box.y } : box,
        );
    }
    for (const [key, route] of routes) known.routes.set(key, route);
    this.last = { keys, graph, chart, known };
    if (dropped !== null || this.startsAfresh) {
      [this.dropped, this.startsAfresh] = [null, false];
      void this.store();
    }

    const labels = graph.links.flatMap(({ key, label }) => {
      const at = routes.get(key)?.label;
      return at && label ? { x: at.x - label.width / 2, y: at.y, width: label.width } : [];
    });
    const all = bounds([
      ...boxes.values(),
      ...labels,
      ...[...routes.values()].map((it) => bounds(it.points)),
    ]);
    const layout: Layout = {
      x: all.x - 32,
      y: all.y - 10,
      width: all.width + 50,
      height: all.height + 26,
      boxes: new Map(),
      routes: new Map(),
      isPlain,
    };
    for (const [id, key] of keys) {
      const [box, route] = [boxes.get(key), id.includes(">") ? routes.get(key) : undefined];
      if (route?.label)
        layout.routes.set(id, { path: rounded(route.points), points: route.points, label: route.label });
      else if (box) layout.boxes.set(id, box);
    }
    return layout;
  }

  /** What has taken the place of something that is gone, as after a rename, stands where that did. */
  private followRenames(known: Places, keys: Map<string, string>, chart: Chart): void {
    if (this.last?.chart.states.length !== chart.states.length) return;
    const [before, now] = [new Set(this.last.keys.values()), new Set(keys.values())];
    const names = new Set([...chart.states.map((it) => it.name)]);
    if (this.last.chart.states.every((it) => names.has(it.name))) return;
    for (const [id, key] of keys) {
      const old = this.last.keys.get(id);
      if (old === undefined || now.has(old) || before.has(key)) continue;
      const [box, route] = [known.boxes.get(old), known.routes.get(old)];
      if (box) known.boxes.set(key, box);
      if (route) known.routes.set(key, route);
      known.boxes.delete(old);
      known.routes.delete(old);
    }
  }

  /** Lays out the children of the chart, or of a state, if none has had a place. Returns whether ELK gave up. */
  private async layOutWhatIsNew(known: Places, drawn: Drawn, keys: Map<string, string>): Promise<boolean> {
    const inside = (id: string | null): Node[] =>
      drawn.nodes.filter((it) => it.parent === id).flatMap((it) => [it, ...inside(it.id)]);
    let isPlain = false;
    for (const parent of [null, ...drawn.nodes.filter((it) => it.fold === "open").map((it) => it.id)]) {
      const nodes = inside(parent);
      if (nodes.length < 2 || nodes.some((it) => known.boxes.has(keys.get(it.id) ?? ""))) continue;
      const ids = new Set(nodes.map((it) => it.id));
      const layout = await layOut({
        nodes: nodes.map((it) => (it.parent === parent ? { ...it, parent: null } : it)),
        edges: drawn.edges.filter((it) => keys.has(it.id) && ids.has(it.from) && ids.has(it.to)),
      });
      const put = (point: Point): Point => whole(parent === null ? point : moved(point, AWAY));
      for (const [id, box] of layout.boxes) {
        known.boxes.set(keys.get(id) ?? id, {
          ...put(box),
          width: Math.ceil(box.width),
          height: Math.ceil(box.height),
        });
      }
      for (const [id, { points = [], label }] of layout.routes) {
        known.routes.set(keys.get(id) ?? id, { points: points.map(put), label: put(label) });
      }
      isPlain ||= layout.isPlain;
    }
    return isPlain;
  }

  /** From now on the picture is the user's, and is kept in the position file. */
  private takeOver(): Places {
    this.arranged ??= this.last?.known ?? noPlaces();
    return this.arranged;
  }

  /** Moves a node with all that is inside it. Unless it `waits` for an edit, it is drawn there at once. */
  move({ chart }: Picture, node: Node, by: Point, waits: boolean): void {
    const [known, key] = [this.takeOver(), this.last?.keys.get(node.id)];
    if (!this.last || key === undefined) return;
    const hidden =
      node.fold === "open"
        ? []
        : chart.states.filter((_, row) =>
            outwards(chart, row)
              .slice(1)
              .includes(node.row ?? -1),
          );
    const things = [
      ...this.last.graph.things,
      ...hidden.map(({ name }) => ({ key: name, parent: key, top: null, width: 0, height: 0 })),
    ];
    const before = known.boxes;
    known.boxes = dragged({ things, links: [] }, before, key, whole(by));
    // The arrows inside it go with it.
    const hasMoved = (key: string): boolean => before.get(key) !== known.boxes.get(key);
    for (const link of this.last.graph.links.filter((it) => hasMoved(it.from) || hasMoved(it.to))) {
      const route = known.routes.get(link.key);
      known.routes.delete(link.key);
      if (!(route && hasMoved(link.from) && hasMoved(link.to))) continue;
      known.routes.set(link.key, {
        points: route.points.map((it) => moved(it, whole(by))),
        label: route.label && moved(route.label, whole(by)),
      });
    }
    this.dropped = key;
    if (!waits) this.again();
  }

  /** Says where a state that is about to be added goes. */
  expect(name: string, box: Box): void {
    this.takeOver().boxes.set(name, { ...box, ...whole(box) });
    this.dropped = name;
  }

  /** Keeps a new state from taking the place of a deleted one that had its name. */
  forget(name: string): void {
    for (const places of [this.arranged, ...this.automatic.values()]) places?.boxes.delete(name);
  }

  layOutAfresh(): void {
    this.automatic.clear();
    this.arranged &&= noPlaces();
    this.startsAfresh = true;
    this.again();
  }

  /** Writes the position file, if the user has arranged anything. */
  async store(): Promise<void> {
    if (!this.arranged || !this.last || boards.get(view.value?.file ?? "") !== this) return;
    const { keys, chart } = this.last;
    const wanted = new Set([...keys.values(), ...chart.states.map((it) => it.name)]);
    const pair = (point: Point): [number, number] => [Math.round(point.x), Math.round(point.y)];
    const kept = <T>(all: Map<string, T>): [string, T][] => [...all].filter(([key]) => wanted.has(key));
    const positions: Positions = {
      boxes: Object.fromEntries(
        kept(this.arranged.boxes).map(([key, it]) => [
          key,
          [...pair(it), Math.ceil(it.width), Math.ceil(it.height)],
        ]),
      ),
      arrows: Object.fromEntries(
        kept(this.arranged.routes).map(([key, it]) => [
          key,
          { points: it.points.map(pair), label: it.label && pair(it.label) },
        ]),
      ),
    };
    this.writes += 1;
    await ask({ do: "place", positions });
    this.writes -= 1;
  }

  /** Takes in the position file, if somebody else has changed it. */
  adopt(positions: Positions | null): void {
    const before = this.stored;
    this.stored = JSON.stringify(positions);
    if (this.stored === before || this.writes > 0) return;
    const point = ([x, y]: [number, number]): Point => ({ x, y });
    this.automatic.clear();
    this.arranged = positions && {
      boxes: new Map(
        Object.entries(positions.boxes).map(([key, [x, y, width, height]]) => [key, { x, y, width, height }]),
      ),
      routes: new Map(
        Object.entries(positions.arrows).map(([key, it]) => [
          key,
          { points: it.points.map(point), label: it.label && point(it.label) },
        ]),
      ),
    };
    this.again();
  }
}

const boards = new Map<string, Board>();

export function boardOf(file: string): Board {
  const board = boards.get(file) ?? new Board();
  boards.set(file, board);
  return board;
}

/** That of the file which a game knows by this path, if it has been open in the editor. */
export function placerOf(table: string): Placer | undefined {
  return [...boards].find(([file]) => file === table || file.endsWith(`/${table}`))?.[1].placer.value;
}

effect(() => {
  const shown = view.value;
  if (shown && shown.positionsProblem === null) boardOf(shown.file).adopt(shown.positions);
});
