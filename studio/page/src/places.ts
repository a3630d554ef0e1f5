// Which source this tab shows, and its place in each: the subject, the moment, the search and the selection.

import { effect, signal, untracked } from "@preact/signals";
import type { Focus, Shown, Source, Subject, View } from "./protocol";
import { ofTab } from "./storage";
import { focus, isCurrent, selectedName, setFocus, view } from "./store";

interface Place extends Omit<Focus, "serial" | "source"> {
  selected: string | null;
  /** Those of the source, and of the machine if one is shown. */
  sourceName: string;
  machineName: string;
}

/** The machine type of a simulation, and its one machine, as `src/simulate/run.rs` calls them. */
export const SIMULATED = "Simulation";
const SIMULATED_MACHINE: Subject = { of: "machine", type: SIMULATED, entity: "0v0" };

/** The source of the Live tab, and that of a simulation while one is shown in its place. */
export const liveSource = ofTab<number | null>("source", null);
export const simulatedSource = signal<number | null>(null);

const places = ofTab<Record<number, Place>>("places", {});
/** The highest id that a source has had, and the last breakpoint that the page has turned to. */
const newestSource = ofTab("newest", 0);
const lastHit = ofTab("hit", "");
/** The live source, if it was a running game when last seen. */
let running: number | null = null;
/** The source that was last live, from which a new one takes its subject. */
let lastLive: number | null = null;
/** Whether the subject is only the page's guess, and the user has not touched the page since. */
let isGuess = false;
for (const type of ["pointerdown", "keydown", "wheel"]) addEventListener(type, () => (isGuess = false), true);

/** Where to begin in a source: at what was shown of the last, if this is another run of it, or a recording. */
function firstPlace(id: number): Partial<Place> {
  if (id === simulatedSource.value) return { subject: SIMULATED_MACHINE };
  const [last, next] = [places.value[lastLive ?? -1], view.value?.sources.find((it) => it.id === id)];
  const isRerun = next?.kind === "game" && next.name === last?.sourceName;
  if (!last || isGuess || (next && !isRerun && next.kind !== "file")) return {};
  const { subject, machineName: name, spanMs, selected } = last;
  if (subject?.of === "crowd") return isRerun ? { subject, spanMs, selected } : {};
  const wanted = subject && name ? { type: subject.type, name } : last.wanted;
  return { wanted, spanMs, selected };
}

function turnTo(id: number | null): void {
  const place: Partial<Place> = id === null ? {} : (places.value[id] ?? firstPlace(id));
  const { subject = null, wanted = null, at = null, endMs = null, spanMs = 20_000, search = "" } = place;
  setFocus({ source: id, subject, wanted, at, endMs, spanMs, search });
  selectedName.value = place.selected ?? null;
  isGuess = false;
  if (id === liveSource.value) lastLive = id;
}

function remember(): void {
  const { serial: _, source: id, ...place } = focus.value;
  const [selected, shown] = [selectedName.value, isCurrent.value ? view.value?.shown : null];
  if (id === null) return;
  const old = places.peek()[id];
  const sourceName = shown?.source.name ?? old?.sourceName ?? "";
  const now = { ...place, selected, sourceName, machineName: shown?.machine?.name ?? old?.machineName ?? "" };
  if (JSON.stringify(now) !== JSON.stringify(old)) places.value = { ...places.peek(), [id]: now };
}

/** The game to go on with, when the one that is shown has just ended, or another has just come. */
function successor(current: Source, sources: Source[]): Source | undefined {
  const isNews = (it: Source): boolean => it.id > newestSource.value || running === current.id;
  const games = sources.filter((it) => it.kind === "game" && it.status !== "ended" && it.id > current.id);
  if (current.kind !== "game" || current.status !== "ended") return undefined;
  return games.filter(isNews).findLast((it) => it.name === current.name) ?? games.findLast(isNews);
}

function followSources({ sources }: View): void {
  const current = sources.find((it) => it.id === liveSource.value);
  const next = current ? (successor(current, sources) ?? current) : sources.at(-1);
  newestSource.value = Math.max(newestSource.value, ...sources.map((it) => it.id));
  running = next?.kind === "game" && next.status !== "ended" ? next.id : null;
  liveSource.value = next?.id ?? null;
}

/** Turns to what the user would: a machine at a breakpoint, the one of the last run, or any machine. */
function followMachines(shown: Shown): void {
  const { subject, wanted } = focus.value;
  const hit = shown.hit?.isCurrent ? shown.hit : null;
  if (hit && lastHit.value !== `${shown.source.id} ${hit.serial}`) {
    lastHit.value = `${shown.source.id} ${hit.serial}`;
    isGuess = false;
    setFocus({ subject: { of: "machine", ...hit.machine }, wanted: null, at: null, endMs: null });
  } else if (shown.wanted) {
    setFocus({ subject: { of: "machine", ...shown.wanted }, wanted: null });
  } else if (wanted ? shown.source.status === "ended" : subject === null || isGuess) {
    const first = guess(shown);
    isGuess = true;
    if (first && JSON.stringify(first) !== JSON.stringify(subject))
      setFocus({ subject: first, wanted: null });
  }
}

/** The first machine of the largest chart. */
function guess({ groups }: Shown): Subject | null {
  for (const { type, rows } of groups.toSorted((a, b) => b.states - a.states)) {
    const row = rows.find((row) => row.isWatched);
    if (row) return { of: "machine", type, entity: row.entity };
  }
  return null;
}

export function keepPlaces(): void {
  effect(() => {
    const id = simulatedSource.value ?? liveSource.value;
    untracked(() => (id !== focus.value.source || focus.value.serial === 0) && turnTo(id));
  });
  effect(remember);
  effect(() => {
    const now = view.value;
    untracked(() => {
      if (!now || !isCurrent.value) return;
      followSources(now);
      if (now.shown?.source.id === (simulatedSource.value ?? liveSource.value)) followMachines(now.shown);
    });
  });
}
