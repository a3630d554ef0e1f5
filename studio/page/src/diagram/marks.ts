// What is drawn on a chart besides its shape.

import { clock, duration, rate, short, spotKey } from "../format";
import type { Breakpoint, Chart, CrowdView, MachineView } from "../protocol";

/** How one state, rule or arrow is shown. Each class has a sign that is not a colour, too. */
export interface Mark {
  /** Of `active`, `armed`, `refused`, `taken`, `unreached`, `busy` and `break`. */
  classes?: string;
  /** A clock, a count or a rate. */
  figure?: string;
  /** From 0 to 1: how far a timeout has come, or a state's share of the crowd. */
  fill?: number;
  /** The part of a rule that has said no. */
  clause?: string;
  /** When this changes, it flashes. */
  flash?: number;
  /** For its tooltip. */
  about?: string;
}

/** By `spotKey`, or by `askedKey`. */
export type Marks = Map<string, Mark>;

export const askedKey = ([from, to]: [number, number]): string => `${from}~${to}`;

export function addMark(marks: Marks, key: string, mark: Mark): void {
  const before = marks.get(key);
  marks.set(key, { ...before, ...mark, classes: `${before?.classes ?? ""} ${mark.classes ?? ""}`.trim() });
}

export function machineMarks(chart: Chart, machine: MachineView): Marks {
  const marks: Marks = new Map();
  for (const [row, clockMs] of machine.active) {
    addMark(marks, `s${row}`, { classes: "active", figure: clockMs === null ? "?" : duration(clockMs) });
  }
  for (const { rule, at, clause, text } of machine.refusals) {
    addMark(marks, `r${rule}`, {
      classes: "refused",
      figure: "✕",
      clause: clause ?? undefined,
      about: `${text} (at ${clock(at.timeMs)})`,
    });
  }
  for (const { rule, verdict, text, progress } of machine.reasons) {
    addMark(marks, `r${rule}`, { classes: "armed", ...(verdict !== "refused" && { about: text }) });
    if (progress === null) continue;
    addMark(marks, `r${rule}`, { fill: progress });
    // A state fills with the timeout that is nearest.
    const key = `s${chart.rules[rule]?.state}`;
    if (progress < 1 && progress > (marks.get(key)?.fill ?? -1)) addMark(marks, key, { fill: progress });
  }
  for (const { serial, from, to, rule } of machine.moves) {
    const mark = { classes: "taken", flash: serial };
    if (rule === null && from !== null && to !== null) addMark(marks, askedKey([from, to]), mark);
    for (let index = rule; index !== null; index = chart.rules[index]?.choice ?? null) {
      addMark(marks, `r${index}`, mark);
    }
  }
  return marks;
}

export function crowdMarks(crowd: CrowdView): Marks {
  const marks: Marks = new Map();
  crowd.present.forEach((count, row) => {
    const fill = count / Math.max(1, crowd.machines);
    const mark = { classes: count > 0 ? "active" : "", figure: short(count), fill, about: `${count} here` };
    marks.set(`s${row}`, crowd.reached[row] ? mark : { classes: "unreached", figure: "never" });
  });
  const ofRate = ({ total, perSecond }: { total: number; perSecond: number }): Mark =>
    total === 0
      ? { classes: "unreached", figure: "never" }
      : perSecond > 0
        ? { classes: "busy", figure: rate(perSecond), about: `${total} in all` }
        : { figure: `${short(total)}×`, about: `${total} in all, and none lately` };
  crowd.fired.forEach((fired, index) => {
    if (fired) marks.set(`r${index}`, ofRate(fired));
  });
  for (const asked of crowd.asked) marks.set(askedKey([asked.from, asked.to]), ofRate(asked));
  return marks;
}

/** `entity` is that of the machine that is shown, if one is. */
export function addBreakpoints(marks: Marks, breakpoints: Breakpoint[], entity: string | null): void {
  for (const it of breakpoints) {
    if (it.spot && (entity === null || (it.entity ?? entity) === entity)) {
      addMark(marks, spotKey(it.spot), { classes: "break" });
    }
  }
}
