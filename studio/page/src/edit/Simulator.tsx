// The controls of a simulation. The rest is what a game gets: the lit chart, the reasons, the timeline.

import type { JSX } from "preact";
import { step, togglePause } from "../actions";
import { clock } from "../format";
import type { Simulation } from "../protocol";
import { shown, source } from "../store";
import { IconButton, Section } from "../ui/controls";
import { Pane, panes } from "../ui/Pane";
import { Stage } from "../ui/Stage";
import { change } from "./actions";
import { Checkbox } from "./fields";
import { Input } from "./Input";
import { PlaybackSection } from "./Playback";
import { placerOf } from "./placement";
import { control, fail } from "./session";

const SPEEDS = [0.1, 0.25, 1, 4, 20];

async function setNumber(name: string, text: string): Promise<boolean> {
  if (/^\d{1,9}$/.test(text)) return change({ do: "number", name, value: Number(text) });
  fail(`\`${name}\` gives a whole number, such as 500`);
  return false;
}

export function Simulator({ simulation }: { simulation: Simulation }): JSX.Element {
  const isShown = source.value?.id === simulation.source;
  const isPaused = source.value?.status === "paused";
  const [guards, numbers] = [Object.entries(simulation.guards), Object.entries(simulation.numbers)];
  return (
    <div class="workspace">
      <Pane of={panes.controls}>
        <aside class="sidebar simulator scroll" aria-label="Simulation">
          {simulation.playback && <PlaybackSection playback={simulation.playback} />}
          <Section title="Time" count={clock(isShown ? (shown.value?.nowMs ?? 0) : 0)}>
            <div class="buttons">
              <IconButton
                icon={isPaused ? "play" : "pause"}
                label={isPaused ? "Run" : "Pause"}
                shortcut="P"
                onClick={togglePause}
                showsLabel
              />
              <select
                aria-label="Speed"
                value={simulation.speed}
                onChange={(event) => control({ do: "speed", speed: Number(event.currentTarget.value) })}
              >
                {SPEEDS.map((speed) => (
                  <option key={speed} value={speed}>
                    {speed}×
                  </option>
                ))}
              </select>
            </div>
            <div class="buttons">
              <button type="button" class="button" title="One update of 10 ms (N)" onClick={step}>
                +1 tick
              </button>
              {[100, 1000].map((ms) => (
                <button key={ms} type="button" class="button" onClick={() => change({ do: "advance", ms })}>
                  +{ms / 1000} s
                </button>
              ))}
            </div>
            <div class="buttons">
              <button type="button" class="button" onClick={() => change({ do: "restart" })}>
                Restart
              </button>
            </div>
          </Section>
          <Section title="Guards">
            {guards.map(([name, isOn]) => (
              <label key={name} class="switch">
                <Checkbox isOn={isOn} set={(isOn) => change({ do: "guard", name, isOn })} />
                <code>{name}</code>
              </label>
            ))}
            <p class="hint">
              {guards.length === 0
                ? "The chart has none."
                : isPaused && "A rule with no event looks at its guard as time passes."}
            </p>
          </Section>
          {numbers.length > 0 && (
            <Section title="Delays, weights and scores">
              {numbers.map(([name, value]) => (
                <div key={name} class="number">
                  <code>{name}</code>
                  <Input label={name} value={String(value)} commit={(text) => setNumber(name, text)} />
                </div>
              ))}
            </Section>
          )}
        </aside>
      </Pane>
      {isShown && <Stage placerOf={placerOf} />}
    </div>
  );
}
