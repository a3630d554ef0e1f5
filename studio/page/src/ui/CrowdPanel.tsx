// All the machines of one table: which deserve a look, and what they have never done.

import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { count, duration, fileName, number, rate, stateName, typeName } from "../format";
import type { Chart, CrowdView, Few, Row } from "../protocol";
import { command, isAttached, selected, setFocus } from "../store";
import { Meter, Section } from "./controls";
import { Breakpoints, PanelHead, Selection, SpotLink } from "./parts";
import { MachineRow } from "./Sidebar";

/** The most states, and rules, that are listed as never reached. The chart marks them all. */
const LISTED = 40;

interface Props {
  chart: Chart;
  crowd: CrowdView;
}

export function CrowdPanel({ chart, crowd }: Props): JSX.Element {
  const { odd } = crowd;
  return (
    <>
      <PanelHead title={count(crowd.machines, "machine")}>
        {typeName(chart.type)} · {fileName(chart.name)}
      </PanelHead>
      <Selection chart={chart}>
        <SelectedCount chart={chart} crowd={crowd} />
      </Selection>
      {odd && (
        <>
          <Section title="Stuck" count={number(odd.stuck.total)}>
            <p class="hint">
              No transition for{" "}
              <Limit
                label="Seconds until stuck"
                value={odd.stuckMs / 1000}
                max={9999}
                onChange={(seconds) =>
                  command({ do: "setLimits", stuckMs: seconds * 1000, flaps: odd.flaps })
                }
              />{" "}
              seconds or more.
            </p>
            <Machines
              type={chart.type}
              few={odd.stuck}
              detail={(row) => `${row.states} · ${duration(row.figure)}`}
            />
          </Section>
          <Section title="Flapping" count={number(odd.flapping.total)}>
            <p class="hint">
              <Limit
                label="Transitions until flapping"
                value={odd.flaps}
                max={255}
                onChange={(flaps) => command({ do: "setLimits", stuckMs: odd.stuckMs, flaps })}
              />{" "}
              or more transitions in a second.
            </p>
            <Machines type={chart.type} few={odd.flapping} detail={(row) => `${row.figure}/s`} />
          </Section>
        </>
      )}
      <Coverage chart={chart} crowd={crowd} />
      <Breakpoints />
    </>
  );
}

function SelectedCount({ chart, crowd }: Props): JSX.Element | null {
  const spot = selected.value;
  if (spot && "rule" in spot) {
    const fired = crowd.fired[spot.rule];
    return fired ? (
      <p>
        Fired {count(fired.total, "time")}, lately {rate(fired.perSecond)}.
      </p>
    ) : null;
  }
  const present = (spot && crowd.present[spot.state]) ?? 0;
  return (
    <p>
      {count(present, "machine")} here.{" "}
      {spot && present > 0 && (
        <button type="button" class="link" onClick={() => setFocus({ search: stateName(chart, spot.state) })}>
          List them
        </button>
      )}
    </p>
  );
}

interface LimitProps {
  label: string;
  value: number;
  max: number;
  onChange(value: number): void;
}

function Limit({ label, value, max, onChange }: LimitProps): JSX.Element {
  // The page is rendered many times a second, which must not undo typing.
  const [typed, setTyped] = useState<string | null>(null);
  if (!isAttached.value) return <>{value}</>;
  const onInput = (input: HTMLInputElement): void => {
    setTyped(input.value);
    if (input.checkValidity()) onChange(input.valueAsNumber);
  };
  return (
    <input
      type="number"
      required
      min={1}
      max={max}
      aria-label={label}
      value={typed ?? value}
      onInput={(event) => onInput(event.currentTarget)}
      onBlur={() => setTyped(null)}
    />
  );
}

function Machines({ type, few, detail }: { type: string; few: Few; detail(row: Row): string }): JSX.Element {
  return (
    <>
      <ul class="rows">
        {few.rows.map((row) => (
          <MachineRow key={row.entity} type={type} row={row} detail={detail(row)} />
        ))}
      </ul>
      {few.total > few.rows.length && <p class="hint">These are the worst {few.rows.length}.</p>}
    </>
  );
}

function Coverage({ chart, crowd }: Props): JSX.Element {
  const states = crowd.reached.flatMap((isReached, state) => (isReached ? [] : [{ state }]));
  const rules = crowd.fired.flatMap((fired, rule) => (fired?.total === 0 ? [{ rule }] : []));
  const [allStates, allRules] = [crowd.reached.length, crowd.fired.filter(Boolean).length];
  const [left, all] = [states.length + rules.length, allStates + allRules];
  return (
    <Section title="Never reached" count={number(left)}>
      <p class="hint">
        This play has reached {allStates - states.length} of {count(allStates, "state")}, and{" "}
        {allRules - rules.length} of {count(allRules, "rule")}.
        <Meter part={1 - left / all} />
      </p>
      <ul class="plain unreached">
        {states.slice(0, LISTED).map((spot) => (
          <li key={`s${spot.state}`}>
            <small>state</small> <SpotLink chart={chart} spot={spot} />
          </li>
        ))}
        {rules.slice(0, LISTED).map((spot) => (
          <li key={`r${spot.rule}`}>
            <small>{stateName(chart, chart.rules[spot.rule]?.state ?? null)}</small>{" "}
            <SpotLink chart={chart} spot={spot} />
          </li>
        ))}
      </ul>
      {Math.max(states.length, rules.length) > LISTED && <p class="hint">The chart marks the rest.</p>}
    </Section>
  );
}
