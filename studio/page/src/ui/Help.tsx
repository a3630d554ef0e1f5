import type { JSX } from "preact";
import { useEffect, useRef } from "preact/hooks";
import { isHelpOpen } from "../actions";
import { KEYS } from "../keys";
import { IconButton } from "./controls";

type Entry = [sign: string, about: string];

const GROUPS: [title: string, entries: Entry[]][] = [
  ["Anywhere", Object.values(KEYS).map(([shown, about]) => [shown, about])],
  [
    "On the chart",
    [
      ["↑ ↓", "Select a state"],
      ["← →", "Fold or unfold it"],
      ["Shift ← ↑ ↓ →", "Pan"],
      ["+ −", "Zoom"],
      ["0", "Fit"],
      ["Esc", "Select nothing"],
    ],
  ],
  [
    "In the editor",
    [
      ["A", "Add a state"],
      ["Shift A", "Add one inside the selection"],
      ["F2", "Rename"],
      ["Delete", "Delete"],
      ["Alt ↑ ↓", "Move earlier or later"],
      ["Ctrl Z", "Undo, or with Shift redo"],
      ["Ctrl S", "Save"],
      ["S", "Next step of a counterexample"],
      ["Shift S", "Start it again"],
    ],
  ],
  [
    "On the timeline",
    [
      ["← →", "To the last or next change"],
      ["Shift ← →", "A little earlier or later"],
      ["Home End", "To the start, or to now"],
    ],
  ],
  [
    "Marks on the timeline",
    [
      ["◆", "An event that a rule took"],
      ["✕", "An event that nobody took"],
      ["◇", "An event that is held"],
      ["■", "A breakpoint"],
      ["▲", "A reload, a reset, a refusal or a gap"],
      ["¶", "A line of a board's log"],
    ],
  ],
];

export function Help(): JSX.Element {
  const dialog = useRef<HTMLDialogElement>(null);
  const isOpen = isHelpOpen.value;
  useEffect(() => (isOpen ? dialog.current?.showModal() : dialog.current?.close()), [isOpen]);
  const close = (): void => {
    isHelpOpen.value = false;
  };
  return (
    <dialog ref={dialog} class="help" aria-label="Keys" onClose={close}>
      <header>
        <h2>Keys</h2>
        <IconButton icon="close" label="Close" onClick={close} />
      </header>
      <div class="columns">
        {GROUPS.map(([title, entries]) => (
          <section key={title}>
            <h3>{title}</h3>
            {entries.map(([sign, about]) => (
              <p key={sign}>
                {about} <kbd>{sign}</kbd>
              </p>
            ))}
          </section>
        ))}
      </div>
      <footer>
        The page uses Preact, CodeMirror and ELK.{" "}
        <a href="licences.txt" target="_blank" rel="noopener">
          Their licences
        </a>
      </footer>
    </dialog>
  );
}
