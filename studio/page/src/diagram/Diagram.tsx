// A chart that can be panned, zoomed, folded and searched. It knows nothing of the store.

import type { ComponentChildren, JSX } from "preact";
import { useEffect, useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import { ruleLine, spotKey, stateName } from "../format";
import type { Chart, Spot } from "../protocol";
import { IconButton } from "../ui/controls";
import { drawnAs, foldsForOverview, outwards, parentsOf } from "./graph";
import type { Box } from "./layout";
import { addMark, type Marks } from "./marks";
import { type Picture, type Placer, usePicture } from "./picture";
import { Arrowheads, Shapes } from "./shapes";
import { useViewport, type Viewport } from "./viewport";

export interface DiagramProps {
  chart: Chart;
  marks: Marks;
  /** The transitions that code has asked for, by their leaves. */
  asked: [number, number][];
  selected: Spot | null;
  onSelect(spot: Spot | null): void;
  /** Whether the selection is where the user is pointing, so that the picture should not move to it. */
  isInSight?: boolean;
  /** In the place of the automatic layout. It must keep its identity between renders. */
  place?: Placer;
  /** More to draw, in the picture's coordinates. */
  overlay?(picture: Picture, viewport: Viewport): ComponentChildren;
}

/** By chart, the names of the states that the user has left folded. */
const foldedNames = new Map<string, string[]>();

const foldsKey = (chart: Chart): string => `${chart.type} ${chart.name}`;

export function foldsOf(chart: Chart): Set<number> {
  const names = foldedNames.get(foldsKey(chart));
  if (!names) return foldsForOverview(chart);
  return new Set([...parentsOf(chart)].filter((row) => names.includes(stateName(chart, row))));
}

function useFolds(chart: Chart): [ReadonlySet<number>, (folded: Set<number>) => void] {
  const key = foldsKey(chart);
  const [, setChanges] = useState(0);
  const folded = useMemo(() => foldsOf(chart), [chart, foldedNames.get(key)]);
  const set = (rows: Set<number>): void => {
    foldedNames.set(
      key,
      [...rows].map((row) => stateName(chart, row)),
    );
    setChanges((count) => count + 1);
  };
  return [folded, set];
}

function parseSpot(key: string | null | undefined): Spot | null {
  const index = Number(key?.slice(1));
  return key?.startsWith("s") ? { state: index } : key?.startsWith("r") ? { rule: index } : null;
}

function search(chart: Chart, text: string): Spot[] {
  const word = text.trim().toLowerCase();
  const has = (...texts: string[]): boolean =>
    word !== "" && texts.some((it) => it.toLowerCase().includes(word));
  const states = chart.states.flatMap((it, state) => (has(it.name, ...it.tags) ? [{ state }] : []));
  const isExact = ({ state }: { state: number }): number =>
    Number(stateName(chart, state).toLowerCase() === word);
  states.sort((a, b) => isExact(b) - isExact(a));
  return [...states, ...chart.rules.flatMap((it, rule) => (has(it.label) ? [{ rule }] : []))];
}

/** Where a spot is drawn. */
function boxOf({ chart, folded, graph, layout }: Picture, spot: Spot): Box | undefined {
  const edge = "rule" in spot ? graph.edges.find((it) => it.rules.includes(spot.rule)) : undefined;
  const label = edge && layout.routes.get(edge.id)?.label;
  if (edge && label)
    return {
      x: label.x - edge.width / 2,
      y: label.y - edge.height / 2,
      width: edge.width,
      height: edge.height,
    };
  const row = "state" in spot ? spot.state : (chart.rules[spot.rule]?.state ?? null);
  return layout.boxes.get(row === null ? "any" : `s${drawnAs(chart, folded, row)}`);
}

export function Diagram({
  chart,
  marks,
  asked,
  selected,
  onSelect,
  isInSight,
  place,
  overlay,
}: DiagramProps): JSX.Element {
  const svg = useRef<SVGSVGElement>(null);
  const viewport = useViewport(svg);
  const [folded, setFolded] = useFolds(chart);
  const [picture, askedArrows] = usePicture(chart, folded, asked, viewport.space.value, place);
  const [query, setQuery] = useState("");
  const found = useMemo(() => search(chart, query), [chart, query]);
  const isCurrent = picture?.chart === chart && picture.folded === folded;
  const identity = picture && `${picture.chart.type} ${picture.chart.name}`;

  useLayoutEffect(() => {
    if (identity) viewport.fit();
  }, [identity, viewport]);
  useLayoutEffect(() => {
    if (picture) viewport.setSize({ x: 0, y: 0, ...picture.layout });
  }, [picture, viewport]);

  // What is selected, here or elsewhere, is unfolded and then brought into sight.
  const [selectedKey, toReveal] = [spotKey(selected), useRef("")];
  const clicked = useRef("");
  useEffect(() => {
    if (!selected || isInSight || clicked.current === selectedKey) return;
    const row = "state" in selected ? selected.state : (chart.rules[selected.rule]?.state ?? null);
    const around = outwards(chart, row).slice(1);
    toReveal.current = selectedKey;
    if (around.some((it) => folded.has(it)))
      setFolded(new Set([...folded].filter((it) => !around.includes(it))));
    else reveal();
  }, [selectedKey]);
  const reveal = (): void => {
    const spot = parseSpot(toReveal.current);
    const box = picture && isCurrent && spot && boxOf(picture, spot);
    if (!box) return;
    toReveal.current = "";
    viewport.reveal(box);
  };
  useEffect(reveal, [picture]);

  const select = (spot: Spot | null, isClick: boolean = false): void => {
    clicked.current = isClick ? spotKey(spot) : "";
    onSelect(spot);
  };
  const setFold = (row: number, isFolded: boolean): void => {
    if (!parentsOf(chart).has(row) || folded.has(row) === isFolded) return;
    toReveal.current = viewport.camera.peek().scale >= 0.5 ? `s${row}` : "";
    setFolded(new Set(isFolded ? [...folded, row] : [...folded].filter((it) => it !== row)));
  };
  const onClick = ({ target }: MouseEvent): void => {
    if (!(target instanceof Element) || target === svg.current || !isCurrent) return;
    const row = target.closest("[data-fold]")?.getAttribute("data-fold");
    if (row) setFold(Number(row), !folded.has(Number(row)));
    else select(parseSpot(target.closest("[data-spot]")?.getAttribute("data-spot")), true);
  };
  const onKeyDown = (event: KeyboardEvent): void => {
    const rows = picture?.graph.nodes.flatMap((node) => node.row ?? []) ?? [];
    const row = selected && "state" in selected ? selected.state : -1;
    const move = (offset: number): void => {
      const state = rows[row < 0 ? 0 : rows.indexOf(row) + offset];
      if (state !== undefined) select({ state });
    };
    const keys: Record<string, () => void> = {
      ArrowDown: () => (event.shiftKey ? viewport.pan(0, -80) : move(1)),
      ArrowUp: () => (event.shiftKey ? viewport.pan(0, 80) : move(-1)),
      ArrowLeft: () => (event.shiftKey ? viewport.pan(80, 0) : setFold(row, true)),
      ArrowRight: () => (event.shiftKey ? viewport.pan(-80, 0) : setFold(row, false)),
      "+": () => viewport.zoom(1.25),
      "=": () => viewport.zoom(1.25),
      "-": () => viewport.zoom(0.8),
      "0": viewport.fit,
    };
    if (event.ctrlKey || event.metaKey || event.altKey || !Object.hasOwn(keys, event.key)) return;
    event.preventDefault();
    keys[event.key]?.();
  };
  const foundPlace = found.findIndex((spot) => spotKey(spot) === selectedKey);
  const onFindKey = ({ key, shiftKey }: KeyboardEvent): void => {
    const next = found.at(shiftKey ? Math.max(foundPlace, 0) - 1 : (foundPlace + 1) % found.length);
    if (key === "Enter" && next) select(next);
  };

  const allMarks: Marks = new Map(picture?.chart === chart ? marks : []);
  if (picture?.chart === chart) {
    for (const spot of found) addMark(allMarks, spotKey(spot), { classes: "found" });
    if (selected) addMark(allMarks, selectedKey, { classes: "selected" });
  }
  return (
    <div class="diagram" aria-busy={!isCurrent}>
      <svg
        ref={svg}
        id="diagram"
        role="application"
        aria-label="Chart. Up and down select a state, and left and right fold it."
        tabindex={0}
        onClick={onClick}
        onKeyDown={onKeyDown}
      >
        <Arrowheads />
        <rect class="backdrop" width="100%" height="100%" />
        <Moved viewport={viewport}>
          {picture && <Shapes picture={picture} asked={askedArrows} marks={allMarks} />}
          {picture && overlay?.(picture, viewport)}
        </Moved>
      </svg>
      <div class="tools">
        <input
          id="find"
          type="search"
          placeholder="Find a state or rule"
          aria-label="Find a state or rule"
          value={query}
          onInput={(event) => setQuery(event.currentTarget.value)}
          onKeyDown={onFindKey}
        />
        <output class="chip" hidden={query.trim() === ""}>
          {found.length === 0
            ? "No match"
            : foundPlace < 0
              ? `${found.length} found: press Enter`
              : `${foundPlace + 1} of ${found.length}`}
        </output>
        {!isCurrent && <span class="chip late">Laying out…</span>}
        {isCurrent && picture.layout.isPlain && (
          <span class="chip">Too dense to lay out well. Fold some states.</span>
        )}
        <div class="group">
          {parentsOf(chart).size > 0 && (
            <IconButton
              icon={folded.size > 0 ? "unfold" : "fold"}
              label={folded.size > 0 ? "Unfold all" : "Fold all"}
              onClick={() => setFolded(folded.size > 0 ? new Set() : parentsOf(chart))}
            />
          )}
          <IconButton icon="minus" label="Zoom out" onClick={() => viewport.zoom(0.8)} />
          <IconButton icon="plus" label="Zoom in" onClick={() => viewport.zoom(1.25)} />
          <IconButton icon="fit" label="Fit the chart" onClick={viewport.fit} />
        </div>
      </div>
      <output class="unseen" aria-live="polite">
        {selected &&
          ("state" in selected ? stateName(chart, selected.state) : ruleLine(chart, selected.rule))}
      </output>
    </div>
  );
}

/** Only this is rendered anew when the camera moves. */
function Moved({ viewport, children }: { viewport: Viewport; children: ComponentChildren }): JSX.Element {
  const { x, y, scale } = viewport.camera.value;
  return (
    <g class="picture" transform={`translate(${x} ${y}) scale(${scale})`}>
      {children}
    </g>
  );
}
