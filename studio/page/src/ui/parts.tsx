// The parts that the panel of a machine and that of a crowd share.

import type { ComponentChildren, JSX } from "preact";
import { goTo, hasBreakpoint, ownEntity, toggleBreakpoint } from "../actions";
import { clock, rootOf, ruleLine, stateName } from "../format";
import type { Chart, Spot } from "../protocol";
import { command, isAttached, select, selected, shown, subject } from "../store";
import { Icon, IconButton, Section } from "./controls";

export function PanelHead({ title, children }: { title: string; children: ComponentChildren }): JSX.Element {
  return (
    <div class="panel-head">
      <h2>{title}</h2>
      <PastNote />
      <p>{children}</p>
    </div>
  );
}

/** Says that what is shown is not now. */
function PastNote(): JSX.Element | null {
  const at = shown.value?.at ?? null;
  return at === null ? null : (
    <button type="button" class="chip past" title="Back to now (L)" onClick={() => goTo(null)}>
      <Icon name="clock" /> at {clock(at.timeMs)}
    </button>
  );
}

/** A state's name or a rule's line, which selects it. */
export function SpotLink({ chart, spot }: { chart: Chart; spot: Spot }): JSX.Element {
  return (
    <button type="button" class="link" onClick={() => select(spot)}>
      {"state" in spot ? stateName(chart, spot.state) : <code>{ruleLine(chart, spot.rule)}</code>}
    </button>
  );
}

/** What has been picked on the chart, and what can be done with it. */
export function Selection({
  chart,
  children,
}: {
  chart: Chart;
  children?: ComponentChildren;
}): JSX.Element | null {
  const spot = selected.value;
  if (spot === null) return null;
  const [state, rule] =
    "state" in spot ? [chart.states[spot.state], undefined] : [undefined, chart.rules[spot.rule]];
  const isInside = (index: number): boolean => {
    const it = chart.rules[index];
    return "state" in spot ? it?.state === spot.state && it.choice === null : it?.choice === spot.rule;
  };
  const [entity, machine] = [ownEntity(), subject.value];
  // A trace does not tell when these fire.
  const root = "rule" in spot ? chart.rules[rootOf(chart, spot.rule)] : undefined;
  const canBreak = isAttached.value && root?.effect !== "hold" && root?.trigger !== "initial";
  const breakButton = (label: string, shortcut: string, entity: string | null): JSX.Element => (
    <IconButton
      icon="break"
      {...{ label, shortcut }}
      pressed={hasBreakpoint(spot, entity)}
      onClick={() => toggleBreakpoint(spot, entity)}
      showsLabel
    />
  );
  return (
    <section class="selection" aria-label="Selection">
      <div class="selection-head">
        <h3>{"state" in spot ? state?.name : <code>{ruleLine(chart, spot.rule)}</code>}</h3>
        <IconButton icon="close" label="Select nothing" shortcut="Esc" onClick={() => select(null)} />
      </div>
      {rule && <p class="hint">A rule of {stateName(chart, rule.state)}</p>}
      {state?.about && <p class="hint">{state.about}</p>}
      {children}
      <ul class="plain">
        {chart.rules.map(
          (_, index) =>
            isInside(index) && (
              <li key={index}>
                <SpotLink chart={chart} spot={{ rule: index }} />
              </li>
            ),
        )}
      </ul>
      {canBreak && (
        <div class="buttons">
          {entity !== null && breakButton("Break for this one", "B", entity)}
          {breakButton("Break for any", "Shift B", null)}
          {state && machine?.of === "machine" && !shown.value?.machine?.isGone && (
            <IconButton
              icon="lost"
              label="Force this state"
              onClick={() => {
                command({ do: "force", machine, state: state.name });
                goTo(null);
              }}
              showsLabel
            />
          )}
        </div>
      )}
    </section>
  );
}

export function Breakpoints(): JSX.Element | null {
  const breakpoints = shown.value?.breakpoints ?? [];
  return !isAttached.value && breakpoints.length === 0 ? null : (
    <Section title="Breakpoints">
      {breakpoints.length === 0 && <p class="hint">Select a state or a rule on the chart to set one.</p>}
      <ul class="plain">
        {breakpoints.map(({ id, text, table, owner, trouble }) => (
          <li key={id} class={trouble ? "breakpoint idle" : "breakpoint"}>
            <Icon name="break" />
            <span>
              {text}
              <small>
                {owner ?? "any entity"} of {table}
              </small>
              {trouble && <small class="trouble">{trouble}</small>}
            </span>
            <IconButton
              icon="close"
              label={`Remove the breakpoint ${text}`}
              onClick={() => command({ do: "removeBreakpoint", id })}
            />
          </li>
        ))}
      </ul>
    </Section>
  );
}
