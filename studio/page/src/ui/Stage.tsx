// The subject: its chart, the panel beside it, and the timeline below.

import type { JSX } from "preact";
import { ownEntity } from "../actions";
import { Diagram } from "../diagram/Diagram";
import { addBreakpoints, crowdMarks, machineMarks } from "../diagram/marks";
import type { Placer } from "../diagram/picture";
import type { Chart, Shown } from "../protocol";
import { chart, select, selected, shown } from "../store";
import { Banners } from "./Banners";
import { CrowdPanel } from "./CrowdPanel";
import { Nothing } from "./empty";
import { MachinePanel } from "./MachinePanel";
import { Pane, panes } from "./Pane";
import { Timeline } from "./Timeline";

/** `placerOf` gives the layout of a table whose file has been arranged in the editor. */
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
            <Pane of={panes.details}>
              <aside class="panel scroll" aria-label="Details">
                {now.machine && <MachinePanel chart={drawn} machine={now.machine} />}
                {now.crowd && <CrowdPanel chart={drawn} crowd={now.crowd} />}
              </aside>
            </Pane>
          </div>
          {now.timeline && <Timeline timeline={now.timeline} shown={now} />}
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
  return <Diagram {...{ chart, marks, asked, place }} onSelect={select} selected={selected.value} />;
}
