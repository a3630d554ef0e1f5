// The keys that work anywhere on the page. The chart and the timeline have more of their own.

import * as actions from "./actions";
import { select, selected } from "./store";
import { panes } from "./ui/Pane";

const focusOn = (id: string) => (): void => document.getElementById(id)?.focus();

function search(): void {
  panes.list.isFolded.value = false;
  // The list is rendered before the next key can be pressed.
  queueMicrotask(focusOn("search"));
}

/** Folds the panels that are in sight, or if they all are folded, unfolds them. */
function togglePanes(): void {
  const inSight = Object.values(panes).filter((it) =>
    document.querySelector(`[aria-label="Size of ${it.name}"]`),
  );
  const folds = inSight.some((it) => !it.isFolded.value);
  for (const it of inSight) it.isFolded.value = folds;
}

function breakOn(entity: string | null): void {
  if (selected.value) actions.toggleBreakpoint(selected.value, entity);
}

/** By `KeyboardEvent.key`: how the help writes it, what it says of it, and what it does. */
export const KEYS: Record<string, [shown: string, about: string, act: () => void]> = {
  "/": ["/", "Search the machines", search],
  j: ["J", "Next machine", () => actions.showNeighbour(1)],
  k: ["K", "Previous machine", () => actions.showNeighbour(-1)],
  c: ["C", "The crowd of this chart", actions.showCrowd],
  f: ["F", "Find a state or rule", focusOn("find")],
  d: ["D", "Go to the chart", focusOn("diagram")],
  p: ["P", "Pause the game, or go on", actions.togglePause],
  n: ["N", "Step one frame", actions.step],
  b: ["B", "Break on the selection", () => breakOn(actions.ownEntity())],
  B: ["Shift B", "The same for any entity", () => breakOn(null)],
  ",": [",", "Back to the last change", () => actions.stepInTime("previous")],
  ".": [".", "On to the next change", () => actions.stepInTime("next")],
  r: ["R", "Replay from here", actions.toggleReplay],
  l: ["L", "Back to now", () => actions.goTo(null)],
  w: ["W", "Fold the panels, or unfold them", togglePanes],
  o: ["O", "Open a recording", actions.chooseRecording],
  t: ["T", "Light or dark", actions.toggleTheme],
  "?": ["?", "These keys", () => (actions.isHelpOpen.value = true)],
};

export function listenForKeys(): void {
  addEventListener("keydown", (event: KeyboardEvent) => {
    const target = event.target instanceof HTMLElement ? event.target : null;
    const isTyping = target?.matches("input:not([type=range]), textarea, select, [contenteditable]");
    if (
      event.defaultPrevented ||
      event.ctrlKey ||
      event.metaKey ||
      event.altKey ||
      actions.isHelpOpen.value
    ) {
      return;
    }
    if (event.key === "Escape") {
      if (isTyping) target?.blur();
      else select(null);
    } else if (!isTyping && Object.hasOwn(KEYS, event.key)) {
      event.preventDefault();
      KEYS[event.key]?.[2]();
    }
  });
}
