// Why one machine is where it is, and why its rules have not fired.

import type { JSX } from "preact";
import { goTo, showCrowd } from "../actions";
import { clock, fileName, typeName } from "../format";
import type { Chart, Line, MachineView, Reason, Verdict } from "../protocol";
import { command, isAttached, select, shown, subject } from "../store";
import { BoardLog } from "./BoardLog";
import { Icon, type IconName, Meter, Section, Words } from "./controls";
import { Breakpoints, PanelHead, Selection } from "./parts";

const VERDICTS: Record<Verdict, IconName> = {
  waits: "dots",
  counts: "clock",
  refused: "close",
  lost: "lost",
  fired: "check",
  skipped: "minus",
};

export function MachinePanel({ chart, machine }: { chart: Chart; machine: MachineView }): JSX.Element {
  const { name, remark, last, rivals, reasons, untaken, log } = machine;
  // Only a game has frames, and entities.
  const entity = subject.value?.of === "machine" && shown.value?.frame !== null ? subject.value.entity : "";
  return (
    <>
      <PanelHead title={name || entity}>
        {[name && entity, typeName(chart.type), fileName(chart.name)].filter(Boolean).join(" · ")} ·{" "}
        <button type="button" class="link" onClick={showCrowd}>
          its crowd
        </button>
      </PanelHead>
      {remark && <p class="remark">{remark}</p>}
      <Selection chart={chart} />
      {!machine.isGone && <Events chart={chart} />}
      <BoardLog />
      <Section title="Why it is here">
        {last ? <Lines lines={[last]} /> : <p class="hint">Studio has not seen it move here.</p>}
        <Reasons reasons={rivals} />
      </Section>
      {!(remark && reasons.length === 0) && (
        <Section title="Why it has not left">
          <Reasons reasons={reasons} />
          {reasons.length === 0 && <p class="hint">No active state has a rule, so only code can move it.</p>}
        </Section>
      )}
      {untaken.length > 0 && (
        <Section title="Events that nobody took">
          <Lines lines={untaken} />
        </Section>
      )}
      <Breakpoints />
      {log.length > 0 && (
        <Section title="History">
          <Lines lines={log} />
        </Section>
      )}
    </>
  );
}

function Events({ chart }: { chart: Chart }): JSX.Element | null {
  const machine = subject.value;
  if (!isAttached.value || machine?.of !== "machine" || chart.events.length === 0) return null;
  const send = (event: string): void => {
    command({ do: "send", machine, event });
    goTo(null);
  };
  return (
    <Section title="Send an event">
      <div class="buttons">
        {chart.events.map(({ name, hasData }) => (
          <button
            key={name}
            type="button"
            class="button"
            disabled={hasData}
            title={hasData ? "It carries data, so only the game can send it" : undefined}
            onClick={() => send(name)}
          >
            {hasData ? `${name}(…)` : name}
          </button>
        ))}
      </div>
    </Section>
  );
}

function Reasons({ reasons }: { reasons: Reason[] }): JSX.Element {
  return (
    <ul class="plain">
      {reasons.map(({ rule, owner, line, verdict, text, progress }) => (
        <li key={rule}>
          <button type="button" class={`reason ${verdict}`} onClick={() => select({ rule })}>
            <Icon name={VERDICTS[verdict]} />
            <span class="rule">
              <small>{owner}</small> <code>{line}</code>
            </span>
            <span class="answer">
              <Words text={text} />
              {verdict === "counts" && progress !== null && <Meter part={progress} />}
            </span>
          </button>
        </li>
      ))}
    </ul>
  );
}

/** Each leads to its moment. */
function Lines({ lines }: { lines: Line[] }): JSX.Element {
  return (
    <ul class="plain">
      {lines.map(({ at, text }) => (
        <li key={at.serial}>
          <button type="button" class="past-line" onClick={() => goTo(at)}>
            <time>{clock(at.timeMs)}</time>
            <span>
              <Words text={text} />
            </span>
          </button>
        </li>
      ))}
    </ul>
  );
}
