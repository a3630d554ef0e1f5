// The Charts tab: a chart file as a form, a picture and its text.

import type { JSX } from "preact";
import { useEffect } from "preact/hooks";
import { KEYS } from "../keys";
import type { FileView, Problem, Workspace } from "../protocol";
import { Button, Icon, Words } from "../ui/controls";
import { Pane, panes } from "../ui/Pane";
import { addState, canShift, change, remove, save, shift, showRun, step } from "./actions";
import { Canvas } from "./Canvas";
import { Inspector } from "./Inspector";
import { Banners, Toasts } from "./Notices";
import { Simulator } from "./Simulator";
import {
  checkAgainst,
  isSimulating,
  open,
  select,
  selection,
  selectOrigin,
  simulation,
  view,
  workspace,
} from "./session";
import { goTo, TextPane } from "./TextPane";
import { isNaming, Toolbar } from "./Toolbar";

/** Those of the page's keys that mean something with no machine in sight. */
const SHARED_KEYS = ["f", "d", "w", "t", "?"];

function onKeyDown(event: KeyboardEvent): void {
  const field =
    event.target instanceof HTMLElement && event.target.matches("input, textarea, select")
      ? event.target
      : null;
  const path = selection.value?.file === view.value?.file ? selection.value?.path : undefined;
  const key = `${event.ctrlKey || event.metaKey ? "Ctrl " : event.altKey ? "Alt " : ""}${event.key.toLowerCase()}`;
  // A field that is being typed in has its own undo.
  if (
    event.defaultPrevented ||
    isNaming.value ||
    (field && key !== "Ctrl s" && (!key.startsWith("Ctrl") || field.matches("[data-typing], [type=search]")))
  )
    return;
  const keys: Record<string, () => unknown> = isSimulating.value
    ? { s: () => simulation.value?.playback && change({ do: "play", to: event.shiftKey ? "first" : "next" }) }
    : {
        "Ctrl z": () => step(event.shiftKey ? "redo" : "undo"),
        "Ctrl y": () => step("redo"),
        a: () => addState(event.shiftKey && path?.at(-2) === "states" ? path : []),
        f2: () => path && select(path, { focus: "name" }),
        delete: () => path && remove(path),
        backspace: () => path && remove(path),
        "Alt arrowup": () => path && canShift(path, -1) && shift(path, -1),
        "Alt arrowdown": () => path && canShift(path, 1) && shift(path, 1),
        escape: () => (selection.value = null),
      };
  keys["Ctrl s"] = () => save();
  const isForAMachine = !isSimulating.value && Object.hasOwn(KEYS, key) && !SHARED_KEYS.includes(key);
  if (Object.hasOwn(keys, key) || isForAMachine) event.preventDefault();
  if (Object.hasOwn(keys, key)) keys[key]?.();
}

export function Editor(): JSX.Element | null {
  useEffect(() => {
    document.addEventListener("keydown", onKeyDown);
    return () => document.removeEventListener("keydown", onKeyDown);
  }, []);
  const [all, shown] = [workspace.value, view.value];
  if (!all) return null;
  return (
    <>
      <Toolbar workspace={all} />
      {shown && <Banners shown={shown} workspace={all} />}
      {!shown ? (
        <NoChart workspace={all} />
      ) : isSimulating.value && simulation.value ? (
        <Simulator simulation={simulation.value} />
      ) : (
        <main class="workspace" key={shown.file}>
          <Pane of={panes.form}>
            <Inspector shown={shown} />
          </Pane>
          <div class="stage">
            {shown.picture ? (
              <Canvas shown={shown} picture={shown.picture} />
            ) : (
              <p class="empty hint">There is nothing to draw until the text has a state that can be read.</p>
            )}
            <Problems shown={shown} workspace={all} />
          </div>
          <Pane of={panes.text}>
            <aside class="edit-side" aria-label="Text">
              <TextPane first={shown} />
            </aside>
          </Pane>
        </main>
      )}
      {!isNaming.value && <Toasts />}
    </>
  );
}

function NoChart({ workspace: { unopened, charts } }: { workspace: Workspace }): JSX.Element | null {
  if (unopened === null && charts.length > 0) return null;
  return (
    <main class="empty">
      <div class="message">
        <Icon name={unopened === null ? "file" : "alert"} />
        <h2>{unopened === null ? "There are no charts here yet" : "This chart cannot be opened"}</h2>
        <p>
          <Words
            text={
              unopened ??
              "A chart is a `.fsm.ron` or `.fsm.json` file. Make one, and draw its states and rules."
            }
          />
        </p>
        {unopened === null && (
          <button type="button" class="button primary" onClick={() => (isNaming.value = true)}>
            Make a chart
          </button>
        )}
      </div>
    </main>
  );
}

/** Selects what it is about, and shows it in the text if that is in sight or the form cannot. */
async function showProblem(
  { file, span, path, states, rule }: Problem,
  { picture, isStale }: FileView,
): Promise<void> {
  const origin = isStale ? undefined : (picture?.rules[rule ?? -1] ?? picture?.states[states[0] ?? -1]);
  if (!span) {
    await open(file);
  } else if (path?.[0] === "claims" && panes.text.isFolded.value) {
    select(path.slice(0, 2));
  } else if (origin && panes.text.isFolded.value) {
    selectOrigin(origin, {});
  } else {
    panes.text.isFolded.value = false;
    queueMicrotask(() => goTo(span[0]));
  }
}

function Problems({ shown, workspace: { names } }: { shown: FileView; workspace: Workspace }): JSX.Element {
  const errors = shown.problems.filter((it) => it.isError).length;
  const count = (number: number, word: string): string[] =>
    number === 0 ? [] : [`${number} ${word}${number === 1 ? "" : "s"}`];
  const summary = [...count(errors, "error"), ...count(shown.problems.length - errors, "warning")].join(", ");
  return (
    <section class="edit-problems" aria-label="Problems">
      <h3>
        <Icon name={summary ? "alert" : shown.progress === "searching" ? "dots" : "check"} />
        <output>{summary || (shown.progress === "searching" ? "Checking…" : "No problems")}</output>
        {shown.progress === "tooLarge" && (
          <span class="hint">
            <Words text="It is too large to search here: run `detent check`." />
          </span>
        )}
        {names.length > 0 && (
          <select
            aria-label="Check the names against"
            value={shown.machine ?? ""}
            onChange={(event) => checkAgainst(event.currentTarget.value)}
          >
            <option value="">any names</option>
            {names.map((it) => (
              <option key={it.machine} value={it.machine}>
                names of {it.machine}
              </option>
            ))}
          </select>
        )}
      </h3>
      <ul class="scroll">
        {shown.problems.map((it, index) => (
          <li key={index}>
            <button
              type="button"
              class={it.isError ? "problem error" : "problem warning"}
              onClick={() => showProblem(it, shown)}
            >
              <small>
                {it.isError ? "Error" : "Warning"}
                {it.includer && ` for ${it.includer}, which includes this`}, {it.span ? "" : `${it.file} `}
                line {it.line}
              </small>
              <Words text={it.message} />
              {it.run && (
                <span class="run">
                  <Words text={it.run} />
                </span>
              )}
            </button>
            {it.run && <Button label="Play this run" onClick={() => showRun(it.message)} />}
          </li>
        ))}
      </ul>
    </section>
  );
}
