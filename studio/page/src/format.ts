// Numbers and names as people read them.

import type { Chart, MachineId, Spot, Subject } from "./protocol";

const whole = new Intl.NumberFormat("en");
const compact = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 3 });

export const number = (value: number): string => whole.format(value);

/** At most five characters. */
export const short = (value: number): string => compact.format(value);

export const count = (value: number, noun: string): string =>
  `${number(value)} ${noun}${value === 1 ? "" : "s"}`;

export const rate = (perSecond: number): string =>
  `${perSecond > 0 && perSecond < 10 ? perSecond.toFixed(1) : short(Math.round(perSecond))}/s`;

export function duration(ms: number): string {
  if (ms < 100_000) return `${(Math.floor(ms / 100) / 10).toFixed(1)} s`;
  return ms < 6_000_000 ? `${Math.floor(ms / 60_000)} min` : `${Math.floor(ms / 3_600_000)} h`;
}

/** A time on the timeline: `1:05.250`, with this many decimals. */
export function clock(ms: number, decimals: number = 3): string {
  const seconds = String(Math.floor(ms / 1000) % 60).padStart(2, "0");
  const fraction = String(Math.floor(ms % 1000)).padStart(3, "0");
  return `${Math.floor(ms / 60_000)}:${seconds}${decimals > 0 ? `.${fraction.slice(0, decimals)}` : ""}`;
}

/** A chart file's table is named by its path. */
export const fileName = (table: string): string => table.slice(table.lastIndexOf("/") + 1);

export const typeName = (path: string): string => path.replaceAll(/\w+::/g, "");

export const stateName = (chart: Chart, row: number | null): string =>
  row === null ? "any state" : (chart.states[row]?.name ?? "?");

/** A rule much as `table!` has it: `on Hit → Stunned`. */
export function ruleLine(chart: Chart, index: number): string {
  const rule = chart.rules[index];
  if (!rule || rule.effect === "stay" || rule.effect === "hold") return rule?.label ?? "?";
  return `${rule.label} → ${rule.target === null ? rule.effect : stateName(chart, rule.target)}`.trimStart();
}

export const spotKey = (spot: Spot | null): string =>
  spot === null ? "" : "state" in spot ? `s${spot.state}` : `r${spot.rule}`;

/** For each state and rule, a name that is the same in another version of the chart. */
function spotNames(chart: Chart): [string, Spot][] {
  const seen = new Map<string, number>();
  const rules = chart.rules.map((it, rule): [string, Spot] => {
    const line = `${stateName(chart, it.state)}: ${ruleLine(chart, rule)}`;
    seen.set(line, (seen.get(line) ?? 0) + 1);
    return [`rule ${seen.get(line)} ${line}`, { rule }];
  });
  return [...chart.states.map(({ name }, state): [string, Spot] => [`state ${name}`, { state }]), ...rules];
}

export const spotName = (chart: Chart, spot: Spot): string | null =>
  spotNames(chart).find(([, it]) => spotKey(it) === spotKey(spot))?.[0] ?? null;

export const spotNamed = (chart: Chart, name: string | null): Spot | null =>
  spotNames(chart).find(([it]) => it === name)?.[1] ?? null;

export const isSameMachine = (subject: Subject | null, { type, entity }: MachineId): boolean =>
  subject?.of === "machine" && subject.type === type && subject.entity === entity;

/** The rule that this one is, or is a branch of. */
export function rootOf(chart: Chart, rule: number): number {
  const choice = chart.rules[rule]?.choice ?? null;
  return choice === null ? rule : rootOf(chart, choice);
}
