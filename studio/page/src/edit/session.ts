// The editor's state, and its requests to the server, which go one at a time.

import { batch, computed, signal } from "@preact/signals";
import { connection } from "../store";
import type { Action, Control, Edit, Origin, Path, Response, Simulation, View, Workspace } from "./protocol";
import { isKeys, valueAt } from "./protocol";

const POLL_MS = 300;
/** The pause in typing after which the text is sent, and that after which it is a new step to undo. */
const TYPING_MS = 200;
const STEP_MS = 1500;

export const workspace = signal<Workspace | null>(null);
export const simulation = signal<Simulation | null>(null);
/** Whether the simulation is shown in the place of the editor. */
export const isSimulating = signal(false);
export const hasPaths = computed(() => {
  const { charts = [], folders = [] } = workspace.value ?? {};
  return charts.length + folders.length > 0 || !!workspace.value?.view;
});
/** Why the last thing that the user asked for was not done. */
export const failure = signal<string | null>(null);
/** The open chart. It outlasts a reload of the page. */
export const file = signal<string | null>(sessionStorage.getItem(location.pathname) || null);
/** The machine type to check against: "" for none, and null to have it guessed. */
export const machine = signal<string | null>(null);
export const view = computed((): View | null => {
  const shown = workspace.value?.view;
  return shown?.file === file.value ? shown : null;
});

export interface Selection {
  /** The chart's own, or a part that it includes. */
  file: string;
  path: Path;
  /** Where it was made. The other pane follows. `pointer` is a drag or a double click on the picture. */
  by: "text" | "picture" | "pointer" | "elsewhere";
  /** The key whose field is to get the focus. */
  focus?: string;
}
export const selection = signal<Selection | null>(null);

let stamp: string | null = null;
let queue: Promise<unknown> = Promise.resolve();
/** Counts the changes after which a path may lead to something else. */
let shape = 0;
/** What has been typed and not sent, and the text that it was typed into. */
export const typed = signal<{ before: string; after: string } | null>(null);
let typingTimer = 0;
let lastTyped = 0;

async function exchange(action: Action | null): Promise<Response | null> {
  let response: Response;
  try {
    const body = JSON.stringify({ file: file.value, machine: machine.value, stamp, action });
    const answer = await fetch("edit", { method: "POST", body });
    if (!answer.ok) {
      failure.value = `Studio refused that: ${await answer.text()}`;
      return null;
    }
    response = await answer.json();
  } catch {
    if (action) failure.value = "Studio has stopped: copy the text if it has edits that you want to keep";
    return null;
  }
  batch(() => {
    const isChanged = response.workspace && response.workspace.view?.version !== view.value?.version;
    const keepsPaths = action?.do === "edit" && action.edits.every((it) => ["set", "rename"].includes(it.do));
    shape += isChanged && !keepsPaths ? 1 : 0;
    stamp = response.stamp;
    workspace.value = response.workspace ?? workspace.value;
    if (JSON.stringify(response.simulation) !== JSON.stringify(simulation.value)) {
      simulation.value = response.simulation;
    }
    failure.value = action ? response.failure : failure.value;
    const selected = selection.value;
    if (
      selected?.file === file.value &&
      view.value?.chart &&
      !isKeys(valueAt(view.value.chart, selected.path))
    ) {
      selection.value = null;
    }
  });
  return response;
}

async function sendTyped(): Promise<void> {
  const sent = typed.value;
  if (!sent) return;
  const continues = performance.now() - lastTyped < STEP_MS;
  lastTyped = performance.now();
  const response = await exchange({ do: "type", ...sent, continues });
  if (response && !response.failure) {
    const after = typed.value?.after ?? sent.after;
    typed.value = after === sent.after ? null : { before: sent.after, after };
  }
}

/** Runs `work` after what was asked for before it, and after what has been typed. */
function enqueue<T>(work: () => Promise<T>): Promise<T> {
  const done = queue.then(sendTyped).then(work);
  queue = done.catch(reportError);
  return done;
}

/** Resolves to whether it was done. */
export function ask(action: Action): Promise<boolean> {
  return enqueue(async () => {
    lastTyped = 0;
    return (await exchange(action))?.failure === null;
  });
}

export function type(before: string, after: string): void {
  typed.value = { before: typed.value?.before ?? before, after };
  clearTimeout(typingTimer);
  typingTimer = window.setTimeout(() => enqueue(async () => {}), TYPING_MS);
}

/** Makes the edits as one step, and selects what they add or move, unless `then` is null. */
export function edit(edits: Edit[], then: Partial<Selection> | null = {}): Promise<boolean> {
  const asked = shape;
  return enqueue(async () => {
    if (asked !== shape || !view.value) {
      failure.value = "the file changed just then: look at it, and try again";
      return false;
    }
    lastTyped = 0;
    const response = await exchange({ do: "edit", version: view.value.version, edits });
    if (response?.placed && then) select(response.placed, then);
    return response?.failure === null;
  });
}

export function control(control: Control): Promise<boolean> {
  return ask({ do: "simulate", control });
}

export function select(path: Path, how: Partial<Selection> = {}): void {
  selection.value = file.value === null ? null : { file: file.value, path, by: "elsewhere", ...how };
}

export function selectOrigin({ file, path }: Origin, by: Selection["by"]): void {
  selection.value = { file, path, by };
}

/** Opens a chart, which is made first if it `isNew`. */
export function open(name: string, isNew = false): Promise<boolean> {
  return enqueue(async () => {
    // Text that the server has refused would be lost.
    if (typed.value) return false;
    const before = file.value;
    batch(() => {
      [file.value, selection.value, machine.value, failure.value] = [name, null, null, null];
      isSimulating.value = false;
    });
    const isOpen = (await exchange(isNew ? { do: "create" } : null))?.failure === null;
    file.value = isOpen ? name : before;
    sessionStorage.setItem(location.pathname, file.value ?? "");
    return isOpen;
  });
}

/** Keeps up with the server, if that has been given any charts or folders, until it stops. */
export async function follow(): Promise<void> {
  do {
    // It does not send what is being typed, which waits for a pause.
    queue = queue.then(() => exchange(null)).catch(reportError);
    await queue;
    const first = workspace.value?.charts[0];
    if (file.value === null && first) await open(first);
    await new Promise((wake) => setTimeout(wake, POLL_MS));
  } while (hasPaths.value && connection.value !== "lost");
}

addEventListener("beforeunload", (event) => {
  if (typed.value || workspace.value?.unsaved.length) event.preventDefault();
});
