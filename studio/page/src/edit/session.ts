// The editor's state, and its requests to the server, which go one at a time.

import { batch, computed, effect, signal } from "@preact/signals";
import { connection, listen, send } from "../link";
import type {
  Action,
  Control,
  Edit,
  EditorResponse,
  FileView,
  Json,
  Refused,
  Simulation,
  Workspace,
} from "../protocol";
import { ofTab } from "../storage";
import { follow } from "./identity";
import { holdKeys, releaseKeys } from "./typeahead";
import { isKeys, isSamePath, type Origin, type Path, valueAt } from "./values";

/** How long typed text waits to be sent, and the pause after which it is a new step to undo. */
const TYPING_MS = 200;
const STEP_MS = 1500;
const GONE = "that is no longer in the file";

export const workspace = signal<Workspace | null>(null);
export const simulation = signal<Simulation | null>(null);
/** Whether the simulation is shown in the place of the editor. */
export const isSimulating = ofTab("is simulating", false);
export const hasPaths = computed(() => {
  const { charts = [], folders = [] } = workspace.value ?? {};
  return charts.length + folders.length > 0 || !!workspace.value?.view;
});
/** Why the last thing that the user asked for was not done. */
export const failure = signal<Refused | null>(null);
/** What the last step did besides what was asked. */
export const notes = signal<{ texts: string[]; isOfEdit: boolean } | null>(null);
/** The open chart. */
export const file = ofTab<string | null>("chart", null);
/** The machine type to check against: "" for none, and null to have it guessed. */
export const machine = ofTab<string | null>("machine type", null);
export const view = computed((): FileView | null => {
  const shown = workspace.value?.view;
  return shown?.file === file.value ? shown : null;
});

export interface Selection {
  /** The same for as long as the same thing is selected, wherever edits move that. */
  id: number;
  /** The chart's own, or a part that it includes. */
  file: string;
  path: Path;
  /** Where it was made. The other pane follows. `pointer` is a drag or a double click on the picture. */
  by: "text" | "picture" | "pointer" | "elsewhere";
  /** The key whose field is to get the focus. */
  focus?: string;
}
export const selection = signal<Selection | null>(null);
/** What has been typed and not sent, and the text that it was typed into. */
export const typed = signal<{ before: string; after: string } | null>(null);

const ownSimulation = ofTab<number | null>("simulation", null);
// A tab that is a copy of another has that one's storage.
const [arrival] = performance.getEntriesByType("navigation") as PerformanceNavigationTiming[];
if (arrival?.type !== "reload") ownSimulation.value = null;

/** The selection, with the last chart that could be read, into which its path leads. */
const place = ofTab<{ selection: Selection | null; chart: Json }>("selection", {
  selection: null,
  chart: null,
});
selection.value = place.value.selection;
let lastChart = place.value.chart;
effect(() => {
  const now = selection.value && { ...selection.value, focus: undefined };
  place.value = { selection: now, chart: view.value?.chart ?? lastChart };
});

let queue: Promise<unknown> = Promise.resolve();
let lastId = 0;
let answer: ((response: EditorResponse | null) => void) | null = null;
let typingTimer: number | null = null;
let lastTyped = 0;

export function fail(text: string): void {
  failure.value = { text, isStale: false, isForErrors: false };
}

function receive({ workspace: news, simulation: panel }: EditorResponse): void {
  batch(() => {
    workspace.value = news ?? workspace.value;
    if (JSON.stringify(panel) !== JSON.stringify(simulation.value)) simulation.value = panel;
    ownSimulation.value = panel?.source ?? null;
    isSimulating.value &&= panel !== null;

    const [chart, selected] = [view.value?.chart, selection.value];
    if (!chart) return;
    if (selected?.file === file.value) {
      const path = follow(selected.path, lastChart ?? chart, chart);
      if (!path || !isKeys(valueAt(chart, path))) selection.value = null;
      else if (!isSamePath(path, selected.path)) selection.value = { ...selected, path, focus: undefined };
    }
    lastChart = chart;
  });
}

listen((reply) => {
  if (reply.kind !== "editor") return;
  receive(reply.response);
  if (reply.id === lastId) answer?.(reply.response);
});
effect(() => {
  if (connection.value === "lost") answer?.(null);
});

function post(action: Action | null): void {
  lastId += 1;
  const focus = { file: file.value, machine: machine.value, simulation: ownSimulation.value };
  send({ kind: "edit", id: lastId, focus, action });
}

/** Only for work that has been enqueued. It resolves to null if Studio has stopped. */
export async function exchange(action: Action | null): Promise<EditorResponse | null> {
  if (connection.value === "lost") return null;
  post(action);
  return new Promise((resolve) => (answer = resolve));
}

/** Shows what came of an action, and gives whether it was done. */
export function report(action: Action, response: EditorResponse | null): boolean {
  batch(() => {
    if (response) failure.value = response.failure;
    else fail("Studio has stopped. Start it again, and the edits that it had are still there");
    if (response?.failure !== null || !["edit", "step", "type", "place"].includes(action.do)) return;
    notes.value =
      response.notes.length > 0 ? { texts: response.notes, isOfEdit: action.do === "edit" } : null;
  });
  return response?.failure === null;
}

async function sendTyped(): Promise<void> {
  const sent = typed.value;
  if (!sent) return;
  const action: Action = { do: "type", ...sent, continues: performance.now() - lastTyped < STEP_MS };
  lastTyped = performance.now();
  if (report(action, await exchange(action))) {
    const after = typed.value?.after ?? sent.after;
    typed.value = after === sent.after ? null : { before: sent.after, after };
  }
}

/** Runs `work` after what was asked for before it, and after what has been typed. */
export function enqueue<T>(work: () => Promise<T>): Promise<T> {
  const done = queue.then(sendTyped).then(work);
  queue = done.catch(reportError);
  return done;
}

/** Resolves to whether it was done. */
export function ask(action: Action): Promise<boolean> {
  return enqueue(async () => {
    lastTyped = 0;
    return report(action, await exchange(action));
  });
}

export function type(before: string, after: string): void {
  typed.value = { before: typed.value?.before ?? before, after };
  if (typingTimer !== null) return;
  typingTimer = window.setTimeout(() => {
    typingTimer = null;
    void enqueue(async () => {});
  }, TYPING_MS);
}

/** The edits, for the chart as it now is. `null` if something that they are about is gone. */
function updated(edits: Edit[], before: Json): Edit[] | null {
  const now = edits.map((edit) => {
    const move = (path: Path): Path | null => follow(path, before, view.value?.chart ?? before);
    const paths = {
      ...("path" in edit && { path: move(edit.path) }),
      ...("parent" in edit && { parent: move(edit.parent) }),
    };
    return Object.values(paths).includes(null) ? null : ({ ...edit, ...paths } as Edit);
  });
  return now.every((it) => it !== null) ? now : null;
}

/**
 * Makes the edits as one step, and selects what they add or move, unless `then` is null. Their paths
 * lead into `chart`. Keys that are pressed meanwhile go to the field that then gets the focus.
 */
export function edit(
  edits: Edit[],
  then: Partial<Selection> | null = {},
  chart: Json = view.value?.chart ?? null,
): Promise<boolean> {
  const asked = file.value;
  if (then?.focus) holdKeys();
  const work = async (tries: number = 3): Promise<boolean> => {
    const now = asked === file.value ? updated(edits, chart) : null;
    if (!now || !view.value) {
      fail(GONE);
      return false;
    }
    lastTyped = 0;
    const action: Action = { do: "edit", version: view.value.version, edits: now };
    const selected = selection.value?.path;
    const response = await exchange(action);
    if (response?.failure?.isStale && tries > 1) return work(tries - 1);
    const first = now[0] && "path" in now[0] ? now[0].path : null;
    // A record that has lost all its old keys would not be found again.
    const isOfSelected =
      first !== null &&
      selected !== undefined &&
      isSamePath(first, selected) &&
      now[0]?.do === "set" &&
      !selection.value;
    const path = response?.placed ?? (then?.focus || isOfSelected ? first : null);
    if (response?.failure === null && path && then) select(path, then);
    return report(action, response);
  };
  // The field takes them as it is rendered, which is before any timer.
  return enqueue(work).finally(() => then?.focus && setTimeout(releaseKeys));
}

export function control(control: Control): Promise<boolean> {
  return ask({ do: "simulate", control });
}

export function selectOrigin({ file, path }: Pick<Origin, "file" | "path">, how: Partial<Selection>): void {
  const old = selection.value;
  const id = old?.file === file && isSamePath(old.path, path) ? old.id : Math.random();
  selection.value = { id, file, path, by: "elsewhere", ...how };
}

export function select(path: Path, how: Partial<Selection> = {}): void {
  if (file.value !== null) selectOrigin({ file: file.value, path }, how);
}

/** Opens a chart, which is made first if it `isNew`. */
export function open(name: string, isNew = false): Promise<boolean> {
  return enqueue(async () => {
    // Text that the server has refused would be lost.
    if (typed.value) return false;
    const before = file.value;
    batch(() => {
      file.value = name;
      for (const it of [selection, machine, failure, notes]) it.value = null;
      isSimulating.value = false;
    });
    const response = await exchange(isNew ? { do: "create" } : null);
    failure.value = response?.failure ?? null;
    if (response?.failure === null) return true;
    file.value = before;
    await exchange(null);
    return false;
  });
}

export function checkAgainst(type: string): void {
  machine.value = type;
  void enqueue(() => exchange(null));
}

/** Asks for the workspace, and opens a chart as soon as there is one: first one that has unsaved edits. */
export function startEditor(): void {
  void enqueue(() => exchange(null));
  let hasAsked = false;
  effect(() => {
    const first = workspace.value?.unsaved[0] ?? workspace.value?.charts[0];
    if (hasAsked || file.value !== null || !first) return;
    hasAsked = true;
    void enqueue(async () => {}).then(() => file.value === null && open(first));
  });
}

// All else that is unsaved is with the server.
addEventListener("beforeunload", (event) => {
  if (!typed.value) return;
  void enqueue(async () => {});
  event.preventDefault();
});
