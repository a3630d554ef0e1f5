// What both a control and a key can do.

import { effect, signal } from "@preact/signals";
import { isSameMachine, spotKey } from "./format";
import { liveSource } from "./places";
import type { Cursor, Spot, Subject } from "./protocol";
import {
  chart,
  command,
  focus,
  isAttached,
  setFocus,
  shown,
  source,
  subject,
  toast,
  whenCurrent,
} from "./store";

/** The server refuses a larger recording by its size alone. */
const MAX_FILE_BYTES = 2 ** 30;

export const isHelpOpen = signal(false);
/** Whether the past is being played back. */
export const isReplaying = signal(false);

const systemTheme = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
export const theme = signal(localStorage.getItem("theme") ?? systemTheme);
effect(() => {
  document.documentElement.dataset.theme = theme.value;
});

export function toggleTheme(): void {
  theme.value = theme.value === "dark" ? "light" : "dark";
  localStorage.setItem("theme", theme.value);
}

export function togglePause(): void {
  if (!isAttached.value) return;
  command({ do: source.value?.status === "paused" ? "resume" : "pause" });
  goTo(null);
}

export function step(): void {
  if (!isAttached.value) return;
  command({ do: "step" });
  goTo(null);
}

/** Shows a moment of the past, or now. The timeline stands still, and moves only to keep it in sight. */
export function goTo(at: Cursor | null): void {
  const timeline = shown.value?.timeline;
  if (at === null || !timeline) {
    isReplaying.value = false;
    setFocus({ at: null, endMs: null });
    return;
  }
  const isInSight = at.timeMs >= timeline.fromMs && at.timeMs <= timeline.toMs;
  setFocus({ at, endMs: isInSight ? timeline.toMs : Math.round(at.timeMs + focus.value.spanMs / 2) });
}

export function goToTime(timeMs: number): void {
  const [first, now] = [shown.value?.timeline?.firstMs ?? 0, shown.value?.nowMs ?? 0];
  goTo({ timeMs: Math.round(Math.min(Math.max(timeMs, first), now)), serial: null });
}

export function stepInTime(way: "previous" | "next"): void {
  isReplaying.value = false;
  whenCurrent(() => {
    const to = shown.value?.timeline?.[way] ?? null;
    if (to || way === "next") goTo(to);
  });
}

export function toggleReplay(): void {
  if (focus.value.at === null) goToTime(shown.value?.timeline?.fromMs ?? 0);
  isReplaying.value = !isReplaying.value;
}

effect(() => {
  if (!isReplaying.value) return;
  let before = performance.now();
  const timer = setInterval(() => {
    const [at, now] = [focus.value.at, performance.now()];
    const timeMs = at === null ? Number.POSITIVE_INFINITY : at.timeMs + now - before;
    before = now;
    if (timeMs < (shown.value?.nowMs ?? 0)) goToTime(timeMs);
    else goTo(null);
  }, 40);
  return () => clearInterval(timer);
});

export function zoomTimeline(factor: number): void {
  const { spanMs, at } = focus.value;
  const newSpan = Math.round(Math.min(Math.max(spanMs * factor, 200), 7_200_000));
  setFocus({ spanMs: newSpan, endMs: at && Math.round(at.timeMs + newSpan / 2) });
}

/** A record's serial means nothing to another machine, but its time does. */
export function show(subject: Subject): void {
  const { at } = focus.value;
  setFocus({ subject, wanted: null, at: at && { timeMs: at.timeMs, serial: null } });
}

export function showCrowd(): void {
  if (chart.value) show({ of: "crowd", type: chart.value.type, table: chart.value.name });
}

/** Shows the machine above or below in the list. */
export function showNeighbour(offset: 1 | -1): void {
  const groups = shown.value?.groups ?? [];
  const all = groups.flatMap(({ type, rows }) => rows.map(({ entity }) => ({ type, entity })));
  const place = all.findIndex((it) => isSameMachine(focus.value.subject, it));
  const next = all[place < 0 ? 0 : place + offset];
  if (next) show({ of: "machine", ...next });
}

/** The entity that a new breakpoint is for, unless it is for any. */
export const ownEntity = (): string | null => (subject.value?.of === "machine" ? subject.value.entity : null);

export const hasBreakpoint = (spot: Spot, entity: string | null): boolean =>
  shown.value?.breakpoints.some((it) => spotKey(it.spot) === spotKey(spot) && it.entity === entity) ?? false;

export function toggleBreakpoint(spot: Spot, entity: string | null): void {
  if (chart.value) command({ do: "toggleBreakpoint", chart: chart.value.id, spot, entity });
}

export async function openRecording(file: File): Promise<void> {
  const query = new URLSearchParams({ name: file.name, size: String(file.size) });
  try {
    const body = file.size > MAX_FILE_BYTES ? null : file;
    const response = await fetch(`recordings?${query}`, { method: "POST", body });
    const text = await response.text();
    if (response.ok) liveSource.value = Number(text);
    else toast.value = text;
  } catch {
    toast.value = `${file.name} could not be read, or Studio has stopped.`;
  }
}

export function chooseRecording(): void {
  const input = Object.assign(document.createElement("input"), { type: "file" });
  input.onchange = () => input.files?.[0] && openRecording(input.files[0]);
  input.click();
}
