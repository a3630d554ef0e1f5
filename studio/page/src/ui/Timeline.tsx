// The past of the subject. Scrubbing it takes the chart and the panel back to that moment.

import type { JSX } from "preact";
import { goTo, goToTime, isReplaying, stepInTime, toggleReplay, zoomTimeline } from "../actions";
import { clock, rate } from "../format";
import type { Mark, Timeline as Past, Shown } from "../protocol";
import { focus } from "../store";
import { IconButton } from "./controls";
import { Pane, panes } from "./Pane";

const SIGNS: Record<Mark["kind"], string> = {
  taken: "◆",
  untaken: "✕",
  held: "◇",
  breakpoint: "■",
  notice: "▲",
  log: "¶",
};
const STEPS_MS = [20, 50, 100, 200, 500, 1e3, 2e3, 5e3, 1e4, 3e4, 6e4, 12e4, 3e5, 6e5, 18e5];

export function Timeline({ timeline, shown }: { timeline: Past; shown: Shown }): JSX.Element {
  const { firstMs, fromMs, toMs, lanes, marks, gaps, heardMs, bars } = timeline;
  const { at, nowMs, source } = shown;
  const timeMs = at?.timeMs ?? nowMs;
  // Only the controls go by where the user has asked to be.
  const askedMs = focus.value.at?.timeMs ?? nowMs;
  const isLive = source.kind !== "file" && source.status !== "ended";
  const isCrowd = Boolean(shown.crowd);
  const part = (ms: number): number => Math.min(1, Math.max(0, (ms - fromMs) / (toMs - fromMs)));
  const left = (ms: number): string => `${part(ms) * 100}%`;
  const between = (from: number, to: number): { left: string; width: string } => ({
    left: left(from),
    width: `${(part(to) - part(from)) * 100}%`,
  });

  const scrub = (event: PointerEvent): void => {
    const track = event.currentTarget;
    if (!(track instanceof HTMLElement)) return;
    const sign = event.target instanceof HTMLElement ? event.target.dataset.mark : undefined;
    const mark = event.type === "pointerdown" ? marks[Number(sign)] : undefined;
    if (event.type === "pointerdown" && !mark) track.setPointerCapture(event.pointerId);
    const { left, width } = track.getBoundingClientRect();
    if (mark) goTo(mark.at);
    else if (track.hasPointerCapture(event.pointerId)) {
      isReplaying.value = false;
      goToTime(fromMs + Math.min(1, Math.max(0, (event.clientX - left) / width)) * (toMs - fromMs));
    }
  };
  const onKeyDown = (event: KeyboardEvent): void => {
    const stride = (toMs - fromMs) / 100;
    const keys: Record<string, () => void> = {
      ArrowLeft: () => (event.shiftKey ? goToTime(askedMs - stride) : stepInTime("previous")),
      ArrowRight: () => (event.shiftKey ? goToTime(askedMs + stride) : stepInTime("next")),
      Home: () => goToTime(firstMs),
      End: () => goTo(null),
    };
    if (event.altKey || !Object.hasOwn(keys, event.key)) return;
    event.preventDefault();
    keys[event.key]?.();
  };
  const onWheel = (event: WheelEvent): void => {
    if (!event.ctrlKey) return;
    event.preventDefault();
    zoomTimeline(event.deltaY > 0 ? 1.2 : 1 / 1.2);
  };

  const stepMs = STEPS_MS.find((it) => (toMs - fromMs) / it <= 12) ?? 36e5;
  const ticks = Array.from({ length: 13 }, (_, place) => (Math.ceil(fromMs / stepMs) + place) * stepMs);
  const peak = Math.max(...bars.map((bar) => bar[2]), 0);
  return (
    <section class="timeline" aria-label="Timeline">
      <div class="transport">
        <div class="group">
          <IconButton
            icon="previous"
            label="Back to the last change"
            shortcut=","
            disabled={!timeline.previous}
            onClick={() => stepInTime("previous")}
          />
          <IconButton
            icon={isReplaying.value ? "pause" : "play"}
            label={isReplaying.value ? "Stop the replay" : "Replay"}
            shortcut="R"
            onClick={toggleReplay}
          />
          <IconButton
            icon="next"
            label="On to the next change"
            shortcut="."
            disabled={at === null}
            onClick={() => stepInTime("next")}
          />
        </div>
        <time>{clock(timeMs)}</time>
        <input
          type="range"
          aria-label="All of the past"
          min={firstMs}
          max={nowMs}
          value={askedMs}
          onInput={(event) => goToTime(event.currentTarget.valueAsNumber)}
        />
        <button
          type="button"
          class={`button ${at ? "primary" : ""}`}
          title="L"
          disabled={at === null}
          onClick={() => goTo(null)}
        >
          {isLive ? "Back to now" : "To the end"}
        </button>
        <div class="group">
          <IconButton icon="minus" label="Show more time" onClick={() => zoomTimeline(2)} />
          <IconButton icon="plus" label="Show less time" onClick={() => zoomTimeline(0.5)} />
        </div>
      </div>
      <Pane of={panes.timeline}>
        <div class="lanes scroll">
          <ul class="lane-names">
            {lanes.map(({ label }) => (
              <li key={label}>{label}</li>
            ))}
            {isCrowd ? (
              <li class="tall">
                Transitions <small>peak {rate(peak)}</small>
              </li>
            ) : (
              <li>Events</li>
            )}
          </ul>
          <div
            class="track"
            role="slider"
            tabIndex={0}
            aria-label="Time"
            aria-valuemin={firstMs}
            aria-valuemax={nowMs}
            aria-valuenow={timeMs}
            aria-valuetext={clock(timeMs)}
            onPointerDown={scrub}
            onPointerMove={scrub}
            onKeyDown={onKeyDown}
            onWheel={onWheel}
          >
            <div class="ruler">
              {ticks.map(
                (ms) =>
                  ms < toMs && (
                    <span key={ms} style={{ left: left(ms) }}>
                      {clock(ms, stepMs < 100 ? 2 : stepMs < 1000 ? 1 : 0)}
                    </span>
                  ),
              )}
            </div>
            {lanes.map(({ label, spans }) => (
              <div key={label} class="lane">
                {spans.map(({ fromMs, toMs, name, row }, place) => (
                  <span
                    key={place}
                    class={name === null ? "span many" : `span hue-${row % 6}`}
                    style={between(fromMs, toMs)}
                    title={name ?? "Many short visits"}
                  >
                    {name ?? "many short visits"}
                  </span>
                ))}
              </div>
            ))}
            {!isCrowd && heardMs < nowMs && heardMs < toMs && (
              <span
                class="gap assumed"
                style={between(heardMs, nowMs)}
                title="Only assumed, since the board has sent no trace"
              />
            )}
            {gaps.map(([from, to]) => (
              <span key={from} class="gap" style={between(from, to)} title="No data">
                no data
              </span>
            ))}
            <div class={isCrowd ? "lane tall" : "lane"}>
              {marks.map(({ at, kind, text }, place) => (
                <span
                  key={`${kind} ${at.timeMs} ${at.serial}`}
                  class={`mark ${kind}`}
                  style={{ left: left(at.timeMs) }}
                  title={`${clock(at.timeMs)}  ${text}`}
                  data-mark={place}
                >
                  {SIGNS[kind]}
                </span>
              ))}
              {bars.map(([from, to, perSecond]) => (
                <span
                  key={from}
                  class="bar"
                  style={{ ...between(from, to), height: `${(perSecond / (peak || 1)) * 100}%` }}
                  title={rate(perSecond)}
                />
              ))}
            </div>
            <div class="playhead" style={{ left: left(timeMs) }} />
          </div>
        </div>
      </Pane>
    </section>
  );
}
