// Where each chart file's picture has things. The first layout is automatic, and is then kept by
// the names of the states, through edits, simulation and a game's live view.

import { effect, signal } from "@preact/signals";
import { PADDING } from "../diagram/elk";
import { type Graph as Drawn, type Node, outwards } from "../diagram/graph";
import { type Layout, layOut, ROOMY, rounded, scaleIn } from "../diagram/layout";
import { type Picture, type Placer, placeAutomatically } from "../diagram/picture";
import type { Chart } from "../protocol";
import { around, type Box, bounds, moved, type Point, type Size } from "./geometry";
import { connect, dragged, type Graph, type Places, settle } from "./pin";
import { fromPositions, keysOf, toPositions } from "./positions";
import { enqueue, exchange, report, view, workspace } from "./session";

/** Where a part is laid out before it moves into its parent. */
const AWAY = { x: 1e6, y: 1e6 };

const noPlaces = (): Places => ({ boxes: new Map(), routes: new Map() });
const copyOf = ({ boxes, routes }: Places): Places => ({ boxes: new Map(boxes), routes: new Map(routes) });
const whole = ({ x, y }: Point): Point => ({ x: Math.round(x), y: Math.round(y) });

function graphOf({ nodes, edges }: Drawn, keys: Map<string, string>): Graph {
  const key = (id: string): string => keys.get(id) ?? id;
  return {
    things: nodes.map(({ id, parent, fold, width, height, isInitial }) => {
      return {
        key: key(id),
        isInitial,
        parent: parent && key(parent),
        top: fold === "open" ? height + 6 : null,
        width,
        height,
      };
    }),
    links: edges.flatMap(({ id, from, to, width, height }) =>
      keys.has(id) ? { key: key(id), from: key(from), to: key(to), label: { width, height } } : [],
    ),
  };
}

/** Lays out the children of the chart, or of a state, if none has had a place. Returns whether ELK gave up. */
async function layOutWhatIsNew(
  known: Places,
  drawn: Drawn,
  keys: Map<string, string>,
  space: Size,
): Promise<boolean> {
  const inside = (id: string | null): Node[] =>
    drawn.nodes.filter((it) => it.parent === id).flatMap((it) => [it, ...inside(it.id)]);
  let isPlain = false;
  for (const parent of [null, ...drawn.nodes.filter((it) => it.fold === "open").map((it) => it.id)]) {
    const nodes = inside(parent);
    if (nodes.length < 2 || nodes.some((it) => known.boxes.has(keys.get(it.id) ?? ""))) continue;
    const ids = new Set(nodes.map((it) => it.id));
    const part = {
      nodes: nodes.map((it) => (it.parent === parent ? { ...it, parent: null } : it)),
      edges: drawn.edges.filter((it) => keys.has(it.id) && ids.has(it.from) && ids.has(it.to)),
    };
    const layout = await layOut(part, space);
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

/** One picture of a chart, with the places that it goes by. */
interface Scene {
  chart: Chart;
  drawn: Drawn;
  keys: Map<string, string>;
  graph: Graph;
  known: Places;
  isPlain: boolean;
}

async function sceneOf(drawn: Drawn, chart: Chart, known: Places, space: Size): Promise<Scene> {
  const keys = keysOf(drawn, chart);
  const isPlain = await layOutWhatIsNew(known, drawn, keys, space);
  return { chart, drawn, keys, graph: graphOf(drawn, keys), known, isPlain };
}

/** Gives everything a place, and adds those to what is known. */
function layoutOf({ drawn, keys, graph, known, isPlain }: Scene, dropped: string | null = null): Layout {
  const boxes = settle(graph, known, dropped);
  const routes = isPlain ? noPlaces().routes : connect(graph, boxes, known);
  for (const { id, fold } of drawn.nodes) {
    const [key, box] = [keys.get(id) ?? id, boxes.get(keys.get(id) ?? id)];
    // A folded state is remembered at the size that it unfolds to.
    if (box)
      known.boxes.set(key, fold === "folded" ? { ...box, ...known.boxes.get(key), x: box.x, y: box.y } : box);
  }
  for (const [key, route] of routes) known.routes.set(key, route);

  const labels = graph.links.flatMap(({ key, label }) => {
    const at = routes.get(key)?.label;
    return at && label ? around(at, label) : [];
  });
  const all = bounds([...boxes.values(), ...labels, ...[...routes.values()].map((it) => bounds(it.points))]);
  const frame = { x: all.x - PADDING.left, y: all.y - PADDING.top };
  const size = {
    width: all.width + PADDING.left + PADDING.right,
    height: all.height + PADDING.top + PADDING.bottom,
  };
  const layout: Layout = { ...frame, ...size, boxes: new Map(), routes: new Map(), isPlain };
  for (const [id, key] of keys) {
    const [box, route] = [boxes.get(key), id.includes(">") ? routes.get(key) : undefined];
    if (route?.label)
      layout.routes.set(id, { path: rounded(route.points), points: route.points, label: route.label });
    else if (box) layout.boxes.set(id, box);
  }
  return layout;
}

/** What has taken the place of something that is gone stands where that did. Returns whether anything has. */
function followRenames(known: Places, last: Scene | null, drawn: Drawn, chart: Chart): boolean {
  const names = new Set(chart.states.map((it) => it.name));
  if (last?.chart.states.length !== chart.states.length) return false;
  if (last.chart.states.every((it) => names.has(it.name))) return false;
  const keys = keysOf(drawn, chart);
  const [before, now] = [new Set(last.keys.values()), new Set(keys.values())];
  let hasFollowed = false;
  for (const [id, key] of keys) {
    const old = last.keys.get(id);
    if (old === undefined || now.has(old) || before.has(key)) continue;
    const [box, route] = [known.boxes.get(old), known.routes.get(old)];
    if (box) known.boxes.set(key, box);
    if (route) known.routes.set(key, route);
    hasFollowed = known.boxes.delete(old) || hasFollowed;
    known.routes.delete(old);
  }
  return hasFollowed;
}

class Placement {
  /** The editor's, and that of a game or a simulation. They are others whenever the picture is to be placed again. */
  readonly placers = signal(this.newPlacers());
  /** What the user has arranged, which is in the draft of the position file. */
  private arranged: Places | null = null;
  /** Until then, each way of folding has its own automatic layout. */
  private readonly automatic = new Map<string, Places>();
  private last: Scene | null = null;
  /** What has been put somewhere, and waits for the edit that goes with that. */
  private dropped: string | null = null;
  private queue: Promise<unknown> = Promise.resolve();
  /** The positions as the server last told them, and how many changes to them are under way. */
  private stored = "null";
  private writes = 0;

  constructor(private readonly file: string) {}

  private newPlacers(): { editing: Placer; watching: Placer } {
    // One at a time, since each builds on the last.
    const editing: Placer = (drawn, chart, space) => {
      const layout = this.queue.then(() => this.place(drawn, chart, space));
      this.queue = layout.catch(reportError);
      return layout;
    };
    const watching: Placer = async (drawn, chart, space) => {
      const own = await editing(drawn, chart, space);
      if (this.arranged || scaleIn(space, own) >= ROOMY) return own;
      const fresh = await placeAutomatically(drawn, chart, space);
      return scaleIn(space, fresh) > scaleIn(space, own) ? fresh : own;
    };
    return { editing, watching };
  }

  private again(): void {
    this.placers.value = this.newPlacers();
  }

  private async place(drawn: Drawn, chart: Chart, space: Size): Promise<Layout> {
    const folds = JSON.stringify(drawn.nodes.filter((it) => it.fold === "folded").map((it) => it.title));
    if (!this.automatic.has(folds)) this.automatic.set(folds, noPlaces());
    const known = this.arranged ?? this.automatic.get(folds) ?? noPlaces();
    const isRenamed = followRenames(known, this.last, drawn, chart);
    const before = this.last;
    this.last = await sceneOf(drawn, chart, known, space);
    const dropped = chart !== before?.chart && known.boxes.has(this.dropped ?? "") ? this.dropped : null;
    const layout = layoutOf(this.last, dropped);
    if (dropped !== null) this.dropped = null;
    if (dropped !== null || isRenamed) void this.amend();
    return layout;
  }

  /** For a picture whose boxes are of other sizes. It changes nothing. */
  async preview(drawn: Drawn, chart: Chart, space: Size): Promise<Layout> {
    return layoutOf(await sceneOf(drawn, chart, copyOf(this.arranged ?? noPlaces()), space));
  }

  /** From now on the picture is the user's. */
  private takeOver(): Places {
    this.arranged ??= copyOf(this.last?.known ?? noPlaces());
    return this.arranged;
  }

  /** Moves a node with all that is inside it. Unless it `waits` for an edit, that is a step of its own. */
  move({ chart }: Picture, node: Node, by: Point, waits: boolean): void {
    const key = this.last?.keys.get(node.id);
    if (!this.last || key === undefined) return;
    const known = this.takeOver();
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
    if (waits) {
      this.dropped = key;
    } else {
      layoutOf({ ...this.last, known }, key);
      void this.store(false);
      this.again();
    }
  }

  /** Says where a state that is about to be added goes. */
  expect(name: string, box: Box): void {
    this.takeOver().boxes.set(name, { ...box, ...whole(box) });
    this.dropped = name;
  }

  /** Goes back to the positions that the server has, since a change was not made. */
  cancel(): void {
    [this.dropped, this.stored] = [null, ""];
    this.adopt();
  }

  /** Keeps a new state from taking the place of a deleted one that had its name. */
  forget(name: string): void {
    for (const places of [this.arranged, ...this.automatic.values()]) places?.boxes.delete(name);
  }

  layOutAfresh(): void {
    this.automatic.clear();
    this.arranged = null;
    void this.store(false);
    this.again();
  }

  /** Makes what has moved aside for the last unsaved edit a part of that. */
  async amend(): Promise<void> {
    if (this.arranged && workspace.value?.unsaved.includes(this.file)) await this.store(true);
  }

  private async store(continues: boolean): Promise<void> {
    const [shown, last] = [view.value, this.last];
    if (shown?.file !== this.file || !last || (continues && shown.positionsProblem !== null)) return;
    const wanted = new Set([...last.keys.values(), ...last.chart.states.map((it) => it.name)]);
    const positions = this.arranged && toPositions(this.arranged, wanted);
    this.writes += 1;
    await enqueue(async () => {
      // A drag holds whatever else has changed. The rest is of one text.
      const version = (continues ? shown : (view.value ?? shown)).version;
      const action = { do: "place", version, positions, continues } as const;
      const response = view.value?.file === this.file ? await exchange(action) : null;
      this.writes -= 1;
      if (!continues) report(action, response);
      if (response?.failure !== null) this.cancel();
    });
  }

  /** Takes in the server's positions if they are others, as after an undo. */
  adopt(): void {
    const shown = view.value;
    if (shown?.file !== this.file || shown.positionsProblem !== null) return;
    const [now, before] = [JSON.stringify(shown.positions), this.stored];
    this.stored = now;
    if (now === before || this.writes > 0) return;
    this.arranged = shown.positions && fromPositions(shown.positions);
    this.again();
  }
}

const placements = new Map<string, Placement>();

export function placementOf(file: string): Placement {
  const placement = placements.get(file) ?? new Placement(file);
  placements.set(file, placement);
  return placement;
}

/** That of the file which a game knows by this path, if it has been open in the editor. */
export function placerOf(table: string): Placer | undefined {
  return [...placements].find(([file]) => file === table || file.endsWith(`/${table}`))?.[1].placers.value
    .watching;
}

effect(() => {
  if (view.value) placementOf(view.value.file).adopt();
});
