// The Charts tab: a chart file as a form, a picture and its text.

import type { ComponentChildren, JSX } from "preact";
import { useEffect } from "preact/hooks";
import { KEYS } from "../keys";
import { connection } from "../store";
import { Icon, IconButton, Words } from "../ui/controls";
import { addState, canShift, remove, save, shift } from "./actions";
import { Canvas } from "./Canvas";
import { Inspector } from "./Inspector";
import type { Problem, View, Workspace } from "./protocol";
import { Simulator } from "./Simulator";
import {
  ask,
  failure,
  isSimulating,
  machine,
  open,
  select,
  selection,
  simulation,
  view,
  workspace,
} from "./session";
import { goTo, TextPane } from "./TextPane";
import { isNaming, showsText, Toolbar } from "./Toolbar";

/** Those of the page's keys that mean something with no machine in sight. */
const SHARED_KEYS = ["f", "d", "t", "?"];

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
    (field &&
      key !== "Ctrl s" &&
      (!key.startsWith("Ctrl") || field.matches("[data-typing], textarea, [type=search]")))
  )
    return;
  const keys: Record<string, () => unknown> = isSimulating.value
    ? {}
    : {
        "Ctrl z": () => ask({ do: "step", direction: event.shiftKey ? "redo" : "undo" }),
        "Ctrl y": () => ask({ do: "step", direction: "redo" }),
        a: () => addState(event.shiftKey && path?.at(-2) === "states" ? path : []),
        f2: () => path && select(path, { focus: "name" }),
        delete: () => path && remove(path),
        backspace: () => path && remove(path),
        "Alt arrowup": () => path && canShift(path, -1) && shift(path, -1),
        "Alt arrowdown": () => path && canShift(path, 1) && shift(path, 1),
        escape: () => (selection.value = null),
      };
  keys["Ctrl s"] = () => {
    // Leaving a field sends what is in it.
    field?.blur();
    return save();
  };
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
      {shown && <Banners shown={shown} />}
      {!shown ? (
        <NoChart workspace={all} />
      ) : isSimulating.value && simulation.value ? (
        <Simulator simulation={simulation.value} />
      ) : (
        <main class="workspace" key={shown.file}>
          <Inspector shown={shown} />
          {shown.picture ? (
            <Canvas shown={shown} picture={shown.picture} />
          ) : (
            <p class="empty hint">There is nothing to draw until the text has a state that can be read.</p>
          )}
          <aside class="edit-side" aria-label="Text" hidden={!showsText.value}>
            <TextPane first={shown} />
            <Problems shown={shown} workspace={all} />
          </aside>
        </main>
      )}
      {failure.value !== null && !isNaming.value && (
        <div class="toast edit-failure" role="alert">
          <span>
            Not done: <Words text={failure.value} />.
          </span>
          <IconButton icon="close" label="Dismiss" onClick={() => (failure.value = null)} />
        </div>
      )}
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

function Banner({ text, children }: { text: string; children?: ComponentChildren }): JSX.Element {
  return (
    <div class="banner warning" role="status">
      <Icon name="alert" />
      <span>{text}</span>
      {children}
    </div>
  );
}

/** The lines of `theirs` from the first to the last that differs from `mine`. */
function differing(theirs: string, mine: string): string {
  const [a, b] = [theirs.split("\n"), mine.split("\n")];
  while (a.length > 0 && a[0] === b[0]) for (const lines of [a, b]) lines.shift();
  while (a.length > 0 && a.at(-1) === b.at(-1)) for (const lines of [a, b]) lines.pop();
  return a.join("\n");
}

function Banners({ shown: { file, text, disk, positionsProblem } }: { shown: View }): JSX.Element {
  const resolve = (keepsMine: boolean, label: string): JSX.Element => (
    <button type="button" class="button" onClick={() => ask({ do: "resolve", keepsMine })}>
      {label}
    </button>
  );
  return (
    <>
      {connection.value === "lost" && !isSimulating.value && (
        <Banner text="Studio has stopped, so nothing can be saved. If there are edits that you want to keep, copy the text." />
      )}
      {disk.is === "conflict" && (
        <>
          <Banner
            text={`${file} has changed on disk, in lines that you have changed too. Whichever you keep, Undo brings back the other.`}
          >
            {resolve(true, "Keep mine")}
            {resolve(false, "Take the file's")}
          </Banner>
          <div class="edit-conflict">
            <pre data-side="Mine">{differing(text, disk.text)}</pre>
            <pre data-side="The file's">{differing(disk.text, text)}</pre>
          </div>
        </>
      )}
      {disk.is === "deleted" && <Banner text={`${file} has been deleted or moved. Saving makes it again.`} />}
      {disk.is === "unreadable" && <Banner text={`${file} can no longer be read: ${disk.cause}.`} />}
      {positionsProblem !== null && <Banner text={`Positions are not kept, since ${positionsProblem}.`} />}
    </>
  );
}

async function showProblem({ file, span }: Problem): Promise<void> {
  if (span) goTo(span[0]);
  else await open(file);
}

function Problems({ shown, workspace: { names } }: { shown: View; workspace: Workspace }): JSX.Element {
  const errors = shown.problems.filter((it) => it.isError).length;
  const count = (number: number, word: string): string[] =>
    number === 0 ? [] : [`${number} ${word}${number === 1 ? "" : "s"}`];
  const summary = [...count(errors, "error"), ...count(shown.problems.length - errors, "warning")].join(", ");
  return (
    <section class="edit-problems" aria-label="Problems">
      <h3>
        <Icon name={summary ? "alert" : "check"} />
        <output>{summary || "No problems"}</output>
        {names.length > 0 && (
          <select
            aria-label="Check the names against"
            value={shown.machine ?? ""}
            onChange={(event) => (machine.value = event.currentTarget.value)}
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
            <button type="button" class={it.isError ? "error" : "warning"} onClick={() => showProblem(it)}>
              <small>
                {it.isError ? "Error" : "Warning"}, {it.span ? "" : `${it.file} `}line {it.line}
              </small>
              <Words text={it.message} />
            </button>
          </li>
        ))}
      </ul>
    </section>
  );
}
