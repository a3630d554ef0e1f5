// The steps of a run that the checker has found, and the buttons that play them.

import type { JSX } from "preact";
import { useEffect, useRef } from "preact/hooks";
import type { Playback, PlayTo } from "../protocol";
import { Section, Words } from "../ui/controls";
import { change } from "./actions";

const BUTTONS: [to: PlayTo, label: string, key?: string][] = [
  ["next", "Next step", "S"],
  ["last", "To the end"],
  ["first", "Start again", "Shift S"],
];

export function PlaybackSection({ playback }: { playback: Playback }): JSX.Element {
  const { finding, lines, played, hasStrayed } = playback;
  const [buttons, list] = [useRef<HTMLDivElement>(null), useRef<HTMLOListElement>(null)];
  const isOver = hasStrayed || played === lines.length;
  useEffect(() => buttons.current?.querySelector("button")?.focus(), [finding]);
  useEffect(() => void list.current?.children[played - 1]?.scrollIntoView({ block: "nearest" }), [played]);
  return (
    <Section title="Counterexample" count={`${played} of ${lines.length}`}>
      <p class="finding">
        <Words text={finding} />
      </p>
      <div class="buttons" ref={buttons}>
        {BUTTONS.map(([to, label, key]) => (
          <button
            key={to}
            type="button"
            class="button"
            title={key && `${label} (${key})`}
            // One that is disabled would lose the focus.
            aria-disabled={isOver && to !== "first"}
            onClick={() => change({ do: "play", to })}
          >
            {label}
          </button>
        ))}
      </div>
      <ol class="steps scroll" ref={list}>
        {lines.map((line, index) => (
          <li
            key={index}
            class={index < played ? "played" : undefined}
            aria-current={index === played - 1 && !hasStrayed ? "step" : undefined}
          >
            <Words text={line} />
          </li>
        ))}
      </ol>
      <output class="hint">
        {hasStrayed
          ? "The machine has left this run. Start again to follow it."
          : isOver && "That was the last step. You can go on from here."}
      </output>
    </Section>
  );
}
