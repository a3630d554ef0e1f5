// The chart as it is edited: the diagram, with what can be dragged on it.

import { type Signal, useSignal } from "@preact/signals";
import type { JSX } from "preact";
import { useLayoutEffect, useMemo, useRef } from "preact/hooks";
import { Diagram } from "../diagram/Diagram";
import { HEADER, type Node } from "../diagram/graph";
import { addMark, type Marks } from "../diagram/marks";
import type { Picture as Drawn } from "../diagram/picture";
import type { Viewport } from "../diagram/viewport";
import { SIMULATED } from "../places";
import type { Chart, FileView, Picture, Rule, Spot } from "../protocol";
import { addRule, addState, retarget } from "./actions";
import { type Box, centre, contains, difference, moved, type Point, right } from "./geometry";
import { placementOf } from "./placement";
import { edit, fail, select, selection, selectOrigin } from "./session";
import { isSamePath, type Origin, type Path, startsWith } from "./values";

interface Drag {
  /** A node moves, a new rule leaves it, or the selected rule gets another target. */
  kind: "move" | "connect" | "retarget";
  node: Node;
  from: Point;
  to: Point;
  /** The state under the pointer, if that can take what is dragged. */
  over: Node | undefined;
}

export function chartOf(file: string, { initial, states, rules }: Picture): Chart {
  const rule = ({ state, target, choice, label, effect, isInitial }: Picture["rules"][number]): Rule => {
    const trigger = isInitial ? "initial" : choice === null ? "poll" : "branch";
    return { state, target, choice, label, trigger, effect: effect === "to" ? "go" : effect, events: [] };
  };
  // A chart may start deep inside a state. The mark stands at that state.
  const outermost = (row: number | null): number | null => {
    const parent = states[row ?? -1]?.parent ?? null;
    return parent === null ? row : outermost(parent);
  };
  return {
    id: 0,
    // So it is folded as its simulation is.
    type: SIMULATED,
    name: file,
    initial: outermost(initial),
    states: states.map((it) => ({ ...it, about: "" })),
    rules: rules.map(rule),
    events: [],
  };
}

function problemMarks({ problems }: FileView): Marks {
  const marks: Marks = new Map();
  // Errors come last, and so are the ones that show.
  for (const { isError, message, states, rule } of problems.toSorted(
    (a, b) => Number(a.isError) - Number(b.isError),
  )) {
    const mark = {
      classes: isError ? "error" : "warning",
      figure: isError ? "error" : "warn",
      about: message,
    };
    for (const spot of rule === null ? states.map((row) => `s${row}`) : [`r${rule}`])
      addMark(marks, spot, mark);
  }
  return marks;
}

function spotOf(picture: Picture): Spot | null {
  const chosen = selection.value;
  const isChosen = (it: Origin): boolean => it.file === chosen?.file && isSamePath(it.path, chosen.path);
  const [state, rule] = [
    picture.states.findIndex(isChosen),
    picture.rules.findIndex((it) => it.effect !== "hold" && isChosen(it)),
  ];
  return state >= 0 ? { state } : rule >= 0 ? { rule } : null;
}

export function Canvas({ shown, picture }: { shown: FileView; picture: Picture }): JSX.Element {
  // A picture that differs only in its spans is the same chart.
  const shape = JSON.stringify(picture, (key, value) => (key === "span" ? undefined : value));
  const chart = useMemo(() => chartOf(shown.file, picture), [shape]);
  const placement = placementOf(shown.file);
  const [drag, hovered] = [useSignal<Drag | null>(null), useSignal<string | null>(null)];
  const latest = useRef<{ drawn: Drawn; viewport: Viewport } | null>(null);
  const hasDragged = useRef(false);
  // A part that is included twice has one path for two states.
  const clicked = useRef<{ by: unknown; chart: Chart; spot: Spot | null } | null>(null);
  const selected =
    clicked.current?.by === selection.value && clicked.current.chart === chart
      ? clicked.current.spot
      : spotOf(picture);

  const originOf = (node: Node): Origin | undefined =>
    node.kind === "any"
      ? { file: shown.file, path: [], span: null }
      : (picture.states[node.row ?? -1] ?? picture.rules[node.rule ?? -1]);
  /** The path of a node, if it is written in this file. Otherwise it says why not. */
  const ownPath = (node: Node): Path | null => {
    const origin = originOf(node);
    if (origin?.file === shown.file) return origin.path;
    fail(`${node.title} is written in ${origin?.file}: open that to change it`);
    return null;
  };
  const nodeAt = (target: EventTarget | null): Node | undefined => {
    const id =
      target instanceof Element &&
      target
        .closest("[data-handle], .node")
        ?.getAttribute(target.closest("[data-handle]") ? "data-handle" : "data-spot");
    return latest.current?.drawn.chart === chart
      ? latest.current.drawn.graph.nodes.find((it) => it.id === id)
      : undefined;
  };

  const onSelect = (spot: Spot | null): void => {
    const origin = spot && ("state" in spot ? picture.states[spot.state] : picture.rules[spot.rule]);
    if (origin) selectOrigin(origin, { by: "picture" });
    else selection.value = null;
    clicked.current = origin ? { by: selection.value, chart, spot } : null;
  };

  async function drop({ kind, node, from, to, over }: Drag, drawn: Drawn): Promise<void> {
    const name = picture.states[over?.row ?? -1]?.name;
    if (kind === "move") {
      const isNewHome =
        node.kind === "state" && (over?.id ?? null) !== node.parent && originOf(node)?.file === shown.file;
      const [path, parent] = isNewHome ? [ownPath(node), over ? ownPath(over) : []] : [];
      if (isNewHome && !parent) return;
      placement.move(drawn, node, difference(to, from), isNewHome);
      if (path && parent && !(await edit([{ do: "moveState", path, parent }], { by: "pointer" })))
        placement.cancel();
    } else if (name !== undefined && kind === "connect") {
      const path = ownPath(node);
      if (path) await addRule(path, name, "pointer");
    } else if (name !== undefined && selection.value) {
      await retarget(selection.value.path, name);
    }
  }

  function onPointerDown(event: PointerEvent): void {
    const [node, now] = [nodeAt(event.target), latest.current];
    hasDragged.current = false;
    if (!node || !now || event.button !== 0 || shown.isStale || !(event.target instanceof Element)) return;
    const { drawn, viewport } = now;
    const [from, handle] = [viewport.toPicture(event), event.target.closest("[data-handle]")];
    const kind = handle?.matches(".retarget") ? "retarget" : handle || event.shiftKey ? "connect" : "move";
    // Only its title moves an open parent, so that the rest of it can pan the picture.
    if (
      kind === "move" &&
      node.fold === "open" &&
      from.y > (drawn.layout.boxes.get(node.id)?.y ?? 0) + node.height
    )
      return;
    // This stops the panning, but also the focus from leaving a field or the text.
    event.preventDefault();
    document.getElementById("diagram")?.focus({ focusVisible: false });

    const own = originOf(node);
    const isCarried = (it: Node): boolean => {
      const origin = originOf(it);
      return kind === "move" && !!own && origin?.file === own.file && startsWith(origin.path, own.path);
    };
    const listening = new AbortController();
    const { signal } = listening;
    const end = (): void => {
      listening.abort();
      drag.value = null;
    };
    addEventListener(
      "pointermove",
      (move) => {
        hasDragged.current ||= Math.hypot(move.clientX - event.clientX, move.clientY - event.clientY) > 4;
        const to = viewport.toPicture(move);
        const over = drawn.graph.nodes.findLast((it) => {
          const box = drawn.layout.boxes.get(it.id);
          return it.kind === "state" && box && contains(box, to) && !isCarried(it);
        });
        if (hasDragged.current) drag.value = { kind, node, from, to, over };
      },
      { signal },
    );
    addEventListener(
      "pointerup",
      () => {
        const last = drag.value;
        end();
        // The file may have changed in the meantime.
        if (last && latest.current?.drawn.chart === drawn.chart) void drop(last, drawn);
      },
      { signal },
    );
    addEventListener("pointercancel", end, { signal });
    addEventListener("keydown", ({ key }) => key === "Escape" && end(), { signal });
  }

  function onDblClick(event: MouseEvent): void {
    const [now, node] = [latest.current, nodeAt(event.target)];
    const isOnPicture =
      event.target instanceof Element &&
      event.target.matches("#diagram, .backdrop, .node > :is(.body, .title)");
    if (now?.drawn.chart !== chart || !isOnPicture || shown.isStale) return;
    const [at, path] = [now.viewport.toPicture(event), node ? ownPath(node) : []];
    if (!path) return;
    if (
      node &&
      (node.fold !== "open" || at.y < (now.drawn.layout.boxes.get(node.id)?.y ?? 0) + node.height)
    ) {
      select(path, { focus: "name", by: "pointer" });
    } else {
      void addState(path, { x: at.x - 30, y: at.y - HEADER / 2, width: 0, height: 0 });
    }
  }

  const canRetarget =
    selected && "rule" in selected && selection.value?.file === shown.file ? selected.rule : null;
  const overlay = (drawn: Drawn, viewport: Viewport): JSX.Element => {
    latest.current = { drawn, viewport };
    const withHandle = selected && ("state" in selected ? `s${selected.state}` : `r${selected.rule}`);
    return (
      <Overlay
        {...{ drawn, viewport, drag, hovered }}
        selected={withHandle}
        rule={canRetarget}
        isOff={shown.isStale || drawn.chart !== chart}
      />
    );
  };
  return (
    // biome-ignore lint/a11y/noStaticElementInteractions: the forms do all of this by keys
    <div
      class={`edit-canvas ${shown.isStale ? "stale" : ""}`}
      onPointerDownCapture={onPointerDown}
      onClickCapture={(event) => hasDragged.current && event.stopPropagation()}
      onDblClick={onDblClick}
      onPointerOver={(event) => {
        const node = nodeAt(event.target);
        hovered.value = node && originOf(node)?.file === shown.file ? node.id : null;
      }}
    >
      <Diagram
        {...{ chart, selected, onSelect, overlay }}
        marks={problemMarks(shown)}
        asked={[]}
        isInSight={selection.value?.by === "pointer"}
        place={placement.placers.value.editing}
      />
      <p class="edit-hint hint">
        {shown.isStale
          ? "The text is broken. This is its last good picture."
          : "Double-click to add a state. Drag its ⊕ to another to add a rule."}
      </p>
    </div>
  );
}

interface OverlayProps {
  drawn: Drawn;
  viewport: Viewport;
  drag: Signal<Drag | null>;
  hovered: Signal<string | null>;
  /** The id of the selected node, and the index of the selected rule. */
  selected: string | null;
  rule: number | null;
  isOff: boolean;
}

function Overlay({
  drawn,
  viewport,
  drag,
  hovered,
  selected,
  rule,
  isOff,
}: OverlayProps): JSX.Element | null {
  // The camera would fit itself to each new size, and everything would move on the screen.
  const before = useRef(drawn);
  useLayoutEffect(() => {
    const isEdited = drawn.chart !== before.current.chart || drawn.folded === before.current.folded;
    if (drawn !== before.current && isEdited) viewport.hold();
    before.current = drawn;
  }, [drawn, viewport]);
  if (isOff) return null;

  const { boxes, routes } = drawn.layout;
  const outline = (box: Box | undefined, name: string): JSX.Element | undefined =>
    box && <rect class={name} {...box} rx={8} />;
  if (drag.value) {
    const { kind, node, from, to, over } = drag.value;
    const box = boxes.get(node.id);
    const isNews = kind !== "move" || (node.kind === "state" && over?.id !== node.parent);
    const start = kind === "retarget" && box ? centre(box) : from;
    return (
      <g class="edit-overlay dragging">
        {isNews && outline(boxes.get(over?.id ?? ""), "target")}
        {kind === "move" ? (
          outline(box && moved(box, difference(to, from)), "ghost")
        ) : (
          <path d={`M${start.x} ${start.y}L${to.x} ${to.y}`} marker-end="url(#selected)" />
        )}
      </g>
    );
  }
  const edge = drawn.graph.edges.find((it) => it.rules.includes(rule ?? -1) && it.to.startsWith("s"));
  const end = routes.get(edge?.id ?? "")?.points?.at(-1);
  return (
    <g class="edit-overlay">
      {[...new Set([selected, hovered.value])].map((id) => {
        const box = boxes.get(id ?? "");
        return (
          box && (
            <g key={id} class="handle" data-handle={id} transform={`translate(${right(box)} ${box.y + 2})`}>
              <title>Drag to a state to add a rule</title>
              <circle r={8} />
              <path d="M-4 0h8M0-4v8" />
            </g>
          )
        );
      })}
      {edge && end && (
        <g class="handle retarget" data-handle={edge.from} transform={`translate(${end.x} ${end.y})`}>
          <title>Drag to another state</title>
          <circle r={7} />
        </g>
      )}
    </g>
  );
}
