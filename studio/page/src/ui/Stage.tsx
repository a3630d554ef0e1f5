// The subject: its chart, the panel beside it, and the timeline below.

import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { ownEntity, togglePause } from "../actions";
import { Diagram } from "../diagram/Diagram";
import { addBreakpoints, crowdMarks, machineMarks } from "../diagram/marks";
import type { Placer } from "../diagram/picture";
import type { Chart, Shown } from "../protocol";
import { chart, connection, selected, shown, source } from "../store";
import { CrowdPanel } from "./CrowdPanel";
import { Icon, type IconName } from "./controls";
import { Nothing } from "./empty";
import { MachinePanel } from "./MachinePanel";
import { Timeline } from "./Timeline";

/** `placerOf` gives the layout of a table whose file is open in the editor. */
export function Stage({ placerOf }: { placerOf(table: string): Placer | undefined }): JSX.Element | null {
  const [now, drawn] = [shown.value, chart.value];
  if (!now) return null;
  const hasChart = drawn !== null && drawn.states.length > 0;
  return (
    <main class="stage">
      <Banners shown={now} hasChart={hasChart} />
      {hasChart ? (
        <>
          <div class="middle">
            <LiveDiagram chart={drawn} shown={now} place={placerOf(drawn.name)} />
            <aside class="panel scroll" aria-label="Details">
              {now.machine && <MachinePanel chart={drawn} machine={now.machine} />}
              {now.crowd && <CrowdPanel chart={drawn} crowd={now.crowd} />}
            </aside>
          </div>
          {now.timeline && <Timeline timeline={now.timeline} nowMs={now.nowMs} />}
        </>
      ) : (
        <Nothing shown={now} />
      )}
    </main>
  );
}

function LiveDiagram({ chart, shown, place }: { chart: Chart; shown: Shown; place?: Placer }): JSX.Element {
  const { machine, crowd, breakpoints } = shown;
  const marks = machine ? machineMarks(chart, machine) : crowd ? crowdMarks(crowd) : new Map();
  addBreakpoints(marks, breakpoints, ownEntity());
  const asked = machine?.asked ?? crowd?.asked.map(({ from, to }): [number, number] => [from, to]) ?? [];
  const onSelect = (spot: typeof selected.value): void => {
    selected.value = spot;
  };
  return <Diagram {...{ chart, marks, asked, onSelect, place }} selected={selected.value} />;
}

interface BannerProps {
  tone: "info" | "warning" | "break";
  icon: IconName;
  text: string;
  action?: [label: string, act: () => void];
}

function Banner({ tone, icon, text, action }: BannerProps): JSX.Element {
  return (
    <div class={`banner ${tone}`} role="status">
      <Icon name={icon} />
      <span>{text}</span>
      {action && (
        <button type="button" class="button" onClick={action[1]}>
          {action[0]}
        </button>
      )}
    </div>
  );
}

function Banners({ shown, hasChart }: { shown: Shown; hasChart: boolean }): JSX.Element {
  const { kind, status } = source.value ?? {};
  const hit = shown.hit?.isCurrent
    ? shown.breakpoints.find((it) => it.id === shown.hit?.breakpoint)
    : undefined;
  const notices = shown.notices.join(" ");
  // Once dismissed, they come back only with a new kind of trouble.
  const [dismissed, dismiss] = useState("");
  const noticeKinds = `${shown.id} ${notices.replaceAll(/\d+ \w+/g, "")}`;
  if (connection.value === "lost") {
    const text =
      "Studio has stopped, and this is the last that it sent. Start detent-studio, and open its new address.";
    return <Banner tone="warning" icon="alert" text={text} />;
  }
  return (
    <>
      {hit && (
        <Banner
          tone="break"
          icon="break"
          text={`Paused at a breakpoint. ${hit.text}`}
          action={["Go on", togglePause]}
        />
      )}
      {kind === "game" && status === "ended" && (
        <Banner
          tone="info"
          icon="game"
          text="The game has gone. Its past is still here. Start it again, and Studio will follow."
        />
      )}
      {status === "silent" && (
        <Banner
          tone="warning"
          icon="alert"
          text="The game has sent nothing for some seconds. It may be loading, or stopped in a debugger."
        />
      )}
      {hasChart && shown.problem && <Banner tone="warning" icon="alert" text={shown.problem} />}
      {notices && dismissed !== noticeKinds && (
        <Banner tone="warning" icon="alert" text={notices} action={["Dismiss", () => dismiss(noticeKinds)]} />
      )}
    </>
  );
}
