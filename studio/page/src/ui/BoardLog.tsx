// The text that a board has sent between frames, up to the moment that is shown.

import type { JSX } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { goTo } from "../actions";
import { clock, count } from "../format";
import { shown } from "../store";
import { Section } from "./controls";

export function BoardLog(): JSX.Element | null {
  const { lines = [], earlier = 0, later = 0 } = shown.value?.log ?? {};
  const list = useRef<HTMLUListElement>(null);
  // It keeps to its last line, unless the user has scrolled away from that.
  const isAtEnd = useRef(true);
  useLayoutEffect(() => {
    if (isAtEnd.current) list.current?.scrollTo({ top: list.current.scrollHeight });
  }, [lines.at(-1)?.serial]);
  const onScroll = ({ scrollTop, clientHeight, scrollHeight }: HTMLElement): void => {
    isAtEnd.current = scrollTop + clientHeight > scrollHeight - 8;
  };
  return lines.length + later === 0 ? null : (
    <Section title="Board's log">
      <ul ref={list} class="plain log" onScroll={(event) => onScroll(event.currentTarget)}>
        {earlier > 0 && <li class="hint">Go back in time for {count(earlier, "earlier line")}.</li>}
        {lines.map(({ serial, timeMs, text }) => (
          <li key={serial}>
            <button type="button" class="past-line" onClick={() => goTo({ timeMs, serial: null })}>
              <time>{clock(timeMs)}</time>
              <code>{text}</code>
            </button>
          </li>
        ))}
      </ul>
      {later > 0 && <p class="hint">{count(later, "line")} came after this moment.</p>}
    </Section>
  );
}
