import type { JSX } from "preact";
import { chooseRecording, isHelpOpen, step, theme, togglePause, toggleTheme } from "../actions";
import { clock, number } from "../format";
import { connection } from "../link";
import { liveSource } from "../places";
import type { Source } from "../protocol";
import { command, isAttached, secondsBehind, shown, source, view } from "../store";
import { SaveLink } from "./Banners";
import { Icon, IconButton } from "./controls";

const isBehind = (status: Source["status"]): boolean => status !== "ended" && secondsBehind.value !== null;

function statusOf({ kind, status }: Source): string {
  if (kind === "file") return status === "open" ? "Reading" : "File";
  if (isBehind(status)) return `Behind by ${secondsBehind.value} s`;
  return { open: "Live", paused: "Paused", silent: "Not responding", ended: "Disconnected" }[status];
}

export function Header({ tabs, showsSource }: { tabs: JSX.Element; showsSource: boolean }): JSX.Element {
  const isLost = connection.value === "lost";
  const current = showsSource && source.value?.kind !== "simulation" ? source.value : null;
  return (
    <header class="header">
      <h1>
        <img src="icon.svg" alt="" /> Detent <span>Studio</span>
      </h1>
      {tabs}
      {current && <SourcePicker current={current} />}
      {current && (
        <output
          class={`status ${isLost ? "ended" : current.kind === "file" ? "file" : isBehind(current.status) ? "silent" : current.status}`}
          aria-label="Status"
        >
          {isLost ? "Studio has stopped" : statusOf(current)}
        </output>
      )}
      {current && isAttached.value && (
        <div class="group">
          <IconButton
            icon={current?.status === "paused" ? "play" : "pause"}
            label={current?.status === "paused" ? "Go on" : "Pause"}
            shortcut="P"
            onClick={togglePause}
            showsLabel
          />
          <IconButton icon="step" label="Step" shortcut="N" onClick={step} showsLabel />
        </div>
      )}
      {current && <GameClock />}
      <div class="group end">
        {current?.hasRecording && !isLost && (
          <SaveLink id={current.id} name={current.label}>
            Save recording
          </SaveLink>
        )}
        {showsSource && (
          <IconButton
            icon="open"
            label="Open"
            shortcut="O"
            onClick={chooseRecording}
            disabled={isLost}
            showsLabel
          />
        )}
        <IconButton
          icon={theme.value === "dark" ? "sun" : "moon"}
          label={theme.value === "dark" ? "Light theme" : "Dark theme"}
          shortcut="T"
          onClick={toggleTheme}
        />
        <IconButton icon="keys" label="Keys" shortcut="?" onClick={() => (isHelpOpen.value = true)} />
      </div>
    </header>
  );
}

function SourcePicker({ current }: { current: Source }): JSX.Element {
  return (
    <div class="source">
      <Icon name={current.kind === "simulation" ? "game" : current.kind} />
      <select
        aria-label="Source"
        value={liveSource.value ?? current.id}
        onChange={(event) => (liveSource.value = Number(event.currentTarget.value))}
      >
        {view.value?.sources.map((it) => (
          <option key={it.id} value={it.id}>
            {it.kind === "game" && it.status === "ended" ? `${it.label} (ended)` : it.label}
          </option>
        ))}
      </select>
      {(current.kind === "file" || (current.kind === "game" && current.status === "ended")) && (
        <IconButton icon="close" label="Close this source" onClick={() => command({ do: "close" })} />
      )}
    </div>
  );
}

function GameClock(): JSX.Element | null {
  const { nowMs = 0, frame = null } = shown.value ?? {};
  return frame === null ? null : (
    <span class="game-clock" data-frame={frame}>
      {clock(nowMs, 1)} · frame {number(frame)}
    </span>
  );
}
