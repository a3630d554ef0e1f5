// A panel at one side of the picture, which can be folded and resized.

import type { Signal } from "@preact/signals";
import type { ComponentChildren, JSX } from "preact";
import { useRef } from "preact/hooks";
import { ofUser } from "../storage";
import { Icon } from "./controls";

const LEAST = 90;
const KEY_STEP = 24;

export interface PaneState {
  /** Such as `the list`. */
  name: string;
  side: "left" | "right" | "bottom";
  /** In pixels. Until the user sets it, the style sheet does. */
  size: Signal<number | null>;
  isFolded: Signal<boolean>;
}

function pane(name: string, side: PaneState["side"], isFolded: boolean = false): PaneState {
  return { name, side, size: ofUser(`size of ${name}`, null), isFolded: ofUser(`fold of ${name}`, isFolded) };
}

export const panes = {
  list: pane("the list", "left"),
  details: pane("the details", "right"),
  timeline: pane("the lanes", "bottom"),
  controls: pane("the controls", "left"),
  form: pane("the form", "left"),
  // A narrow window has no room for both the text and a picture that can be read.
  text: pane("the text", "right", innerWidth < 1400),
};

export function Pane({ of, children }: { of: PaneState; children: ComponentChildren }): JSX.Element {
  const { name, side, size, isFolded } = of;
  const element = useRef<HTMLDivElement>(null);
  const [length, axis] =
    side === "bottom" ? (["height", "clientY"] as const) : (["width", "clientX"] as const);
  const most = Math.round((side === "bottom" ? innerHeight : innerWidth) * 0.6);
  const sign = side === "left" ? 1 : -1;
  const measured = (): number => element.current?.getBoundingClientRect()[length] ?? 0;
  const resize = (to: number): void => {
    isFolded.value = to < LEAST / 2;
    if (!isFolded.value) size.value = Math.round(Math.min(Math.max(to, LEAST), most));
  };
  const onPointerDown = (down: PointerEvent): void => {
    const [from, listening] = [measured(), new AbortController()];
    const { signal } = listening;
    down.preventDefault();
    addEventListener("pointermove", (move) => resize(from + sign * (move[axis] - down[axis])), { signal });
    for (const type of ["pointerup", "pointercancel"])
      addEventListener(type, () => listening.abort(), { signal });
  };
  const onKeyDown = (event: KeyboardEvent): void => {
    const way = { ArrowLeft: -1, ArrowUp: -1, ArrowRight: 1, ArrowDown: 1 }[event.key];
    if (way === undefined) return;
    event.preventDefault();
    if (!isFolded.value) resize(measured() + sign * way * KEY_STEP);
    else if (sign * way > 0) isFolded.value = false;
  };
  const label = `${isFolded.value ? "Unfold" : "Fold"} ${name}`;
  return (
    <div
      ref={element}
      class={`pane ${side} pane-${name.split(" ").at(-1)} ${isFolded.value ? "folded" : ""}`}
      style={isFolded.value || size.value === null ? {} : { [length]: `${Math.min(size.value, most)}px` }}
    >
      <div class="pane-body">{children}</div>
      <hr
        class="splitter"
        tabIndex={0}
        aria-label={`Size of ${name}`}
        aria-orientation={side === "bottom" ? "horizontal" : "vertical"}
        aria-valuenow={isFolded.value ? 0 : (size.value ?? Math.round(measured()))}
        aria-valuemax={most}
        onPointerDown={onPointerDown}
        onDblClick={() => (size.value = null)}
        onKeyDown={onKeyDown}
      />
      <button
        type="button"
        class="pane-fold"
        title={label}
        aria-label={label}
        onClick={() => (isFolded.value = !isFolded.value)}
      >
        <Icon name="previous" />
      </button>
    </div>
  );
}
