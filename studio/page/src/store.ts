// What the debugger has asked to see, and what it has been sent.

import { batch, computed, signal } from "@preact/signals";
import { spotName, spotNamed } from "./format";
import { connection, listen, send } from "./link";
import type { Chart, Command, Focus, Spot, View } from "./protocol";

/** A view that is older than this is not called live. */
const BEHIND_MS = 2000;

export const view = signal<View | null>(null);
/** That of the subject. */
export const chart = signal<Chart | null>(null);
/** What the page wants to show. Nothing is labelled by this, since the view may be of an earlier one. */
export const focus = signal<Focus>({
  serial: 0,
  source: null,
  subject: null,
  wanted: null,
  at: null,
  spanMs: 20_000,
  endMs: null,
  search: "",
});
/** The state or rule that the user has picked, by a name that outlasts edits of the chart. */
export const selectedName = signal<string | null>(null);
export const toast = signal<string | null>(null);
/** By how many seconds the view is behind, if it is. */
export const secondsBehind = signal<number | null>(null);

export const shown = computed(() => view.value?.shown ?? null);
export const source = computed(() => shown.value?.source ?? null);
export const subject = computed(() => shown.value?.subject ?? null);
export const selected = computed(() => chart.value && spotNamed(chart.value, selectedName.value));
/** Whether a game or a simulation is there to take commands. */
export const isAttached = computed(() => {
  const { kind, status } = source.value ?? {};
  return connection.value === "open" && (kind === "game" || kind === "simulation") && status !== "ended";
});
/** Whether the view is of what the page wants to show. */
export const isCurrent = computed(() => view.value?.serial === focus.value.serial);

let nextChart: Chart | null = null;
/** When the page last asked for a view, and when it had asked for the one that it shows, which is no older. */
let askedAtMs = performance.now();
let madeAfterMs = askedAtMs;
const waiting: { act(): void; isReady(): boolean }[] = [];

export function select(spot: Spot | null): void {
  selectedName.value = spot && chart.value && spotName(chart.value, spot);
}

/** It is for the source that is on the screen. */
export function command(command: Command, to: number | undefined = source.value?.id): void {
  if (to !== undefined) send({ kind: "command", source: to, command });
}

export function setFocus(change: Partial<Focus>): void {
  focus.value = { ...focus.peek(), ...change, serial: focus.peek().serial + 1 };
  send({ kind: "focus", ...focus.peek() });
}

/** Does what depends on the view, once that is of all that has been asked for before. */
export function whenCurrent(act: () => void, isReady: () => boolean = () => true): void {
  waiting.push({ act, isReady });
  runWaiting();
}

function runWaiting(): void {
  while (isCurrent.peek() && waiting[0]?.isReady()) waiting.shift()?.act();
}

function noteAge(): void {
  const ageMs = performance.now() - madeAfterMs;
  secondsBehind.value = ageMs > BEHIND_MS ? Math.round(ageMs / 1000) : null;
}

function askForView(): void {
  askedAtMs = performance.now();
  send({ kind: "drawn" });
}

setInterval(noteAge, 500);

listen((reply) => {
  if (reply.kind === "chart") nextChart = reply.chart;
  if (reply.kind === "refusal") toast.value = reply.text;
  if (reply.kind !== "view") return;
  madeAfterMs = askedAtMs;
  batch(() => {
    chart.value = reply.view.shown?.chart === nextChart?.id ? nextChart : null;
    view.value = reply.view;
    noteAge();
  });
  runWaiting();
  // A task that is begun in a frame's callback runs once that frame is painted.
  requestAnimationFrame(() => setTimeout(askForView));
});
