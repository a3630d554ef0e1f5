// The link to the server, and all that the page knows.

import { batch, computed, signal } from "@preact/signals";
import type { Chart, Command, Focus, Reply, Request, Shown, Spot, Subject, View } from "./protocol";

/** How long a restarted game has to spawn the machine that was shown. */
const PATIENCE_MS = 1500;

export const connection = signal<"connecting" | "open" | "lost">("connecting");
export const view = signal<View | null>(null);
/** That of the subject. */
export const chart = signal<Chart | null>(null);
export const focus = signal<Focus>({
  serial: 0,
  source: null,
  subject: null,
  at: null,
  spanMs: 20_000,
  endMs: null,
  search: "",
});
/** The state or rule that the user has picked. */
export const selected = signal<Spot | null>(null);
export const toast = signal<string | null>(null);

export const shown = computed(() => view.value?.shown ?? null);
export const source = computed(() => view.value?.sources.find((it) => it.id === shown.value?.id) ?? null);
export const subject = computed(() => focus.value.subject);
/** Whether a game is there to take commands. */
export const isAttached = computed(
  () => connection.value === "open" && source.value?.kind === "game" && source.value.status !== "ended",
);

let socket: WebSocket | null = null;
let nextChart: Chart | null = null;
let newestSource = 0;
let lastHit = "";
/** What was shown of the source before this one. */
let wanted: { subject: Subject; name: string; until: number } | null = null;
/** Whether the subject is only the page's guess, and the user has not touched the page since. */
let isGuess = false;
for (const type of ["pointerdown", "keydown", "wheel"]) addEventListener(type, () => (isGuess = false), true);

export function send(request: Request): void {
  if (socket?.readyState === WebSocket.OPEN) socket.send(JSON.stringify(request));
}

export function command(command: Command): void {
  send({ kind: "command", command });
}

export function setFocus(change: Partial<Focus>): void {
  focus.value = { ...focus.value, ...change, serial: focus.value.serial + 1 };
  send({ kind: "focus", ...focus.value });
}

export function showSource(id: number | null): void {
  const [before, name] = [focus.value.subject, shown.value?.machine?.name ?? ""];
  wanted = before && { subject: before, name, until: performance.now() + PATIENCE_MS };
  setFocus({ source: id, subject: null, at: null, endMs: null });
}

export function connect(): void {
  socket = new WebSocket(new URL("socket", location.href.replace(/^http/, "ws")));
  socket.onopen = () => {
    connection.value = "open";
    setFocus({});
  };
  socket.onmessage = (message: MessageEvent<string>) => receive(JSON.parse(message.data));
  // Studio's next run has another token, so there is nothing to try again.
  socket.onclose = () => {
    connection.value = "lost";
  };
}

function receive(reply: Reply): void {
  switch (reply.kind) {
    case "chart":
      nextChart = reply.chart;
      break;
    case "refusal":
      toast.value = reply.text;
      break;
    case "view":
      batch(() => {
        const now = reply.view.shown?.chart === nextChart?.id ? nextChart : null;
        if (now && now !== chart.value) selected.value = null;
        chart.value = now;
        view.value = reply.view;
        if (reply.view.serial === focus.value.serial) steer(reply.view);
      });
  }
}

/** Turns to what the user would: a game that has come, a machine at a breakpoint, or any machine. */
function steer({ sources, shown }: View): void {
  const [current, newest] = [sources.find((it) => it.id === shown?.id), sources.at(-1)];
  const isNew = newest !== undefined && newest.id > newestSource;
  newestSource = Math.max(newestSource, newest?.id ?? 0);
  if (newest && (!current || (isNew && current.kind === "game" && current.status === "ended"))) {
    showSource(newest.id);
  } else if (shown?.hit?.isCurrent && lastHit !== `${shown.id} ${shown.hit.serial}`) {
    lastHit = `${shown.id} ${shown.hit.serial}`;
    isGuess = false;
    setFocus({ subject: { of: "machine", ...shown.hit.machine }, at: null, endMs: null });
  } else if (shown && (focus.value.subject === null || isGuess)) {
    const same = focus.value.subject === null ? asBefore(shown) : null;
    if (!same && wanted && current?.kind === "game" && performance.now() < wanted.until) return;
    const subject = same ?? guess(shown);
    isGuess = !same;
    if (JSON.stringify(subject ?? focus.value.subject) !== JSON.stringify(focus.value.subject))
      setFocus({ subject });
  }
}

/** What this source has in the place of the last one's subject. */
function asBefore({ groups }: Shown): Subject | null {
  if (!wanted) return null;
  const { subject, name } = wanted;
  const ofType = groups.filter((group) => group.type === subject.type);
  if (subject.of === "crowd") return ofType.some((group) => group.table === subject.table) ? subject : null;
  const row = ofType.flatMap((group) => group.rows).find((row) => row.name === name);
  return row ? { ...subject, entity: row.entity } : null;
}

/** The first machine of the largest chart. */
function guess({ groups }: Shown): Subject | null {
  for (const { type, rows } of groups.toSorted((a, b) => b.states - a.states)) {
    const row = rows.find((row) => row.isWatched);
    if (row) return { of: "machine", type, entity: row.entity };
  }
  return null;
}
