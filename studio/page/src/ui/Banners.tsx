// What the user must know of a source, and of the room that Studio has for more.

import type { ComponentChildren, JSX } from "preact";
import { useState } from "preact/hooks";
import { show, togglePause } from "../actions";
import { count, isSameMachine, typeName } from "../format";
import { connection } from "../link";
import type { Hit, Shown } from "../protocol";
import { command, view } from "../store";
import { Banner, Button, Icon } from "./controls";

export function SaveLink({
  id,
  name,
  children,
}: {
  id: number;
  name: string;
  children: ComponentChildren;
}): JSX.Element {
  return (
    <a class="button" href={`recordings/${id}`} download={`${name.split("/").at(-1)}.detent`}>
      <Icon name="save" />
      <span>{children}</span>
    </a>
  );
}

/** Before a past run makes room for a new one, and after. */
export function LimitBanners(): JSX.Element | null {
  const [dismissed, dismiss] = useState(false);
  if (!view.value || connection.value === "lost") return null;
  const { limit, evicted, nextEvicted, sources } = view.value;
  const next = sources.find((it) => it.id === nextEvicted);
  const fate = next
    ? `The next game will take the place of ${next.label}.`
    : "Close one, or no game can attach.";
  const earlier = evicted?.earlier ? `, after ${count(evicted.earlier, "earlier run")}` : "";
  return (
    <>
      {evicted && (
        <Banner
          text={`${evicted.label} has made room for a new game${earlier}. It can be saved until the next does.`}
        >
          <SaveLink id={evicted.id} name={evicted.label}>
            Save {evicted.label}
          </SaveLink>
          <Button label="Discard it" onClick={() => command({ do: "close" }, evicted.id)} />
        </Banner>
      )}
      {limit !== null && !dismissed && !evicted && (
        <Banner text={`Studio has ${limit} sources open, which is its limit. ${fate}`}>
          {next && (
            <SaveLink id={next.id} name={next.label}>
              Save {next.label}
            </SaveLink>
          )}
          <Button label="Dismiss" onClick={() => dismiss(true)} />
        </Banner>
      )}
    </>
  );
}

function HitBanner({ hit, shown }: { hit: Hit; shown: Shown }): JSX.Element {
  const { machine, name, text } = hit;
  const who =
    shown.source.kind === "simulation" ? "" : `${name || typeName(machine.type)} (${machine.entity}): `;
  return (
    <Banner tone="break" icon="break" text={`Paused at a breakpoint. ${who}${text ?? "it has been removed"}`}>
      {!isSameMachine(shown.subject, machine) && (
        <Button
          label={`Show ${name || machine.entity}`}
          onClick={() => show({ of: "machine", ...machine })}
        />
      )}
      <Button label="Go on" onClick={togglePause} />
    </Banner>
  );
}

export function Banners({ shown, hasChart }: { shown: Shown; hasChart: boolean }): JSX.Element {
  const { id, kind, status } = shown.source;
  const notices = shown.notices.join(" ");
  // Once dismissed, they come back only with a new kind of trouble.
  const [dismissed, dismiss] = useState("");
  const noticeKinds = `${id} ${notices.replaceAll(/\d+ \w+/g, "")}`;
  if (connection.value === "lost") {
    return (
      <Banner text="Studio has stopped, and this is the last that it sent. Start detent-studio, and open its new address." />
    );
  }
  return (
    <>
      {shown.hit?.isCurrent && <HitBanner hit={shown.hit} shown={shown} />}
      {kind === "game" && status === "ended" && (
        <Banner
          tone="info"
          icon="game"
          text="The game has gone. Its past is still here. Start it again, and Studio will follow."
        />
      )}
      {status === "silent" && (
        <Banner text="The game has sent nothing for some seconds. It may be loading, or stopped in a debugger." />
      )}
      {hasChart && shown.problem && <Banner text={shown.problem} />}
      {notices && dismissed !== noticeKinds && (
        <Banner text={notices}>
          <Button label="Dismiss" onClick={() => dismiss(noticeKinds)} />
        </Banner>
      )}
    </>
  );
}
