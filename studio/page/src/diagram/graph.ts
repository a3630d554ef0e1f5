// A chart as boxes and arrows, each with its size. Nothing has a place yet.

import type { Chart, Rule } from "../protocol";

const FAMILY = 'Inter, system-ui, "Segoe UI", sans-serif';
export const TITLE_FONT = `600 12px ${FAMILY}`;
export const LINE_FONT = `11px ${FAMILY}`;
export const HEADER = 22;
export const LINE = 13;
/** At each side of a line of text. */
export const INSET = 3;
/** The most rules that one arrow or one box lists. The panel has them all. */
const MOST_LINES = 6;
const MOST_CHARACTERS = 60;
/** A rule is broken into rows of about this width. */
const ROW_WIDTH = 84;

/** What is said of one rule in a box or on an arrow, or else a note. */
export interface TextLine {
  rows: string[];
  width: number;
  height: number;
  rule: number | null;
}

export interface Node {
  /** `s` and a row, `r` and the index of a choice, or `any`. */
  id: string;
  parent: string | null;
  kind: "state" | "any" | "choice";
  row: number | null;
  rule: number | null;
  title: string;
  titleWidth: number;
  /** Beside the title of an open state, which has room there. */
  note: string;
  lines: TextLine[];
  /** Whether it has children, and whether they are drawn. */
  fold: "leaf" | "open" | "folded";
  isInitial: boolean;
  isRegion: boolean;
  /** For an open state, the least that it needs, and the height above its children. */
  width: number;
  height: number;
}

export interface Edge {
  id: string;
  from: string;
  to: string;
  lines: TextLine[];
  /** All that it stands for, listed or not. */
  rules: number[];
  /** For transitions that code has asked for, their leaves. */
  asked: [number, number][];
  /** Those of its label. */
  width: number;
  height: number;
}

export interface Graph {
  /** Each parent is before its children. */
  nodes: Node[];
  edges: Edge[];
}

const ruler = document.createElement("canvas").getContext("2d");

export function measure(text: string, font: string): number {
  if (!ruler) return text.length * 8;
  ruler.font = font;
  return Math.ceil(ruler.measureText(text).width);
}

function clip(text: string): string {
  const characters = [...text];
  return characters.length > MOST_CHARACTERS ? `${characters.slice(0, MOST_CHARACTERS - 1).join("")}…` : text;
}

/** The spaces between the parts of a rule. A word with a range after it begins one, as `during` does. */
const BETWEEN_PARTS = / (?=(?:on|after|every|when|do|→|&&|\|\||·) |[a-z]+ [\d. ]*\.\.)|(?<=[:,]) /;

/** It breaks only between the parts of a rule, and never after a word such as `when`. */
function line(text: string, rule: number | null, isWhole: boolean = false): TextLine {
  const rows: string[] = [];
  for (const part of text.split(BETWEEN_PARTS)) {
    const joined = `${rows.at(-1)} ${part}`;
    if (rows.length > 0 && measure(joined, LINE_FONT) <= ROW_WIDTH) rows[rows.length - 1] = joined;
    else rows.push(isWhole ? part : clip(part));
  }
  const width = Math.max(...rows.map((it) => measure(it, LINE_FONT))) + 2 * INSET;
  return { rows, width, height: rows.length * LINE + 2, rule };
}

function limited(lines: TextLine[]): TextLine[] {
  const kept = lines.slice(0, MOST_LINES - 1);
  return lines.length > MOST_LINES ? [...kept, line(`and ${lines.length - kept.length} more`, null)] : lines;
}

export const heightOf = (lines: TextLine[]): number => lines.reduce((sum, it) => sum + it.height, 0);

const widest = (lines: TextLine[]): number => Math.max(0, ...lines.map((it) => it.width));

/** A state and those around it, innermost first. */
export function outwards(chart: Chart, row: number | null): number[] {
  return row === null ? [] : [row, ...outwards(chart, chart.states[row]?.parent ?? null)];
}

/** The state that is drawn for this one: itself, or the outermost around it that is folded. */
export const drawnAs = (chart: Chart, folded: ReadonlySet<number>, row: number): number =>
  outwards(chart, row).findLast((it) => folded.has(it)) ?? row;

export const parentsOf = (chart: Chart): Set<number> =>
  new Set(chart.states.flatMap((state) => state.parent ?? []));

/** The parents to fold so that a chart starts small enough to read. */
export function foldsForOverview(chart: Chart): Set<number> {
  const levels = chart.states.map((_, row) => outwards(chart, row).length);
  let shownLevels = 8;
  while (shownLevels > 1 && levels.filter((it) => it <= shownLevels).length > 60) shownLevels -= 1;
  return new Set([...parentsOf(chart)].filter((row) => (levels[row] ?? 0) >= shownLevels));
}

function box(id: string, parent: string | null, kind: Node["kind"], title: string): Node {
  const titleWidth = measure(clip(title), TITLE_FONT);
  const blank = {
    note: "",
    row: null,
    rule: null,
    lines: [],
    isInitial: false,
    isRegion: false,
    width: 0,
    height: 0,
  };
  return { id, parent, kind, title: clip(title), titleWidth, fold: "leaf", ...blank };
}

function stateNodes(chart: Chart, folded: ReadonlySet<number>, parent: number | null): Node[] {
  const around = parent === null ? null : chart.states[parent];
  const initial = around?.isParallel ? null : (around ?? chart).initial;
  const rows = chart.states.flatMap((state, row) => (state.parent === parent ? [{ state, row }] : []));
  // The layout starts from the first.
  rows.sort((a, b) => Number(b.row === initial) - Number(a.row === initial));
  const choosesInitial = chart.rules.some((rule) => rule.trigger === "initial" && rule.state === parent);
  return rows.flatMap(({ state, row }) => {
    const inside = chart.states.filter(
      (_, other) => other !== row && outwards(chart, other).includes(row),
    ).length;
    const fold = inside === 0 ? "leaf" : folded.has(row) ? "folded" : "open";
    const notes = [
      fold === "folded" && `${inside} state${inside === 1 ? "" : "s"}`,
      state.isParallel && "parallel",
      state.isFinal && "final",
      state.history && `${state.history} history`,
      ...state.tags.map((tag) => `#${tag}`),
    ].filter(Boolean);
    const node: Node = {
      ...box(`s${row}`, parent === null ? null : `s${parent}`, "state", state.name),
      row,
      fold,
      note: fold === "open" ? clip(notes.join(" · ")) : "",
      lines: fold !== "open" && notes.length > 0 ? [line(notes.join(" · "), null)] : [],
      isInitial: row === initial && !choosesInitial,
      isRegion: around?.isParallel ?? false,
    };
    return [node, ...(fold === "open" ? stateNodes(chart, folded, row) : [])];
  });
}

const isChoice = (rule: Rule): boolean => ["choose", "random", "best"].includes(rule.effect);

/** With `callbacks`, by row, it lists those too, and shortens nothing. */
export function graphOf(chart: Chart, folded: ReadonlySet<number>, callbacks?: string[][]): Graph {
  const isWhole = callbacks !== undefined;
  const nodes = new Map(stateNodes(chart, folded, null).map((node) => [node.id, node]));
  for (const { row, lines } of nodes.values()) {
    lines.push(...(callbacks?.[row ?? -1] ?? []).map((text) => line(text, null, true)));
  }
  const edges = new Map<string, Edge>();
  const nodeOf = (row: number | null): Node | undefined => {
    if (row === null && !nodes.has("any")) nodes.set("any", box("any", null, "any", "any state"));
    return nodes.get(row === null ? "any" : `s${drawnAs(chart, folded, row)}`);
  };
  const join = (from: Node, to: Node, index: number, label: string): void => {
    const id = `${from.id}>${to.id}`;
    const edge = edges.get(id) ?? {
      id,
      from: from.id,
      to: to.id,
      lines: [],
      rules: [],
      asked: [],
      width: 0,
      height: 0,
    };
    edges.set(id, edge);
    edge.rules.push(index);
    edge.lines.push(line(label || "always", index, isWhole));
  };

  chart.rules.forEach((rule, index) => {
    const isInitial = rule.trigger === "initial";
    if (rule.trigger === "branch" && rule.choice === null) return;
    const owner = isInitial && rule.state === null ? undefined : nodeOf(rule.state);
    const isHidden = rule.state !== null && owner?.row !== rule.state;
    // The branches of a choice that is not drawn come from the state around it.
    const choice = nodes.get(`r${rule.choice}`);
    const from = choice ?? owner;
    if (isChoice(rule)) {
      if (isHidden || (isInitial && owner?.fold === "folded") || (rule.choice !== null && !choice)) return;
      const parent = isInitial ? (owner?.id ?? null) : (from?.parent ?? null);
      const node = { ...box(`r${index}`, parent, "choice", rule.effect), rule: index, isInitial };
      nodes.set(node.id, node);
      if (from && !isInitial) join(from, node, index, rule.label);
      return;
    }
    const to = rule.target === null ? undefined : nodeOf(rule.target);
    if (!from) return;
    if (to && to !== from) {
      join(from, to, index, isHidden ? `${chart.states[rule.state ?? 0]?.name}: ${rule.label}` : rule.label);
    } else if (!isHidden && (choice || rule.choice === null)) {
      const goal = rule.effect === "pop" ? "pop" : chart.states[rule.target ?? -1]?.name;
      // A branch that leads nowhere is listed in its choice's state.
      (from.kind === "choice" ? owner : from)?.lines.push(
        line(goal ? `${rule.label} → ${goal}` : rule.label, index, isWhole),
      );
    }
  });

  for (const node of nodes.values()) {
    if (!isWhole) node.lines = limited(node.lines);
    const noteWidth = node.note ? measure(node.note, LINE_FONT) + 8 : 0;
    node.width = Math.max(
      node.titleWidth + noteWidth + (node.fold === "leaf" ? 18 : 32),
      widest(node.lines) + 10,
      48,
    );
    node.height = HEADER + (node.lines.length > 0 ? heightOf(node.lines) + 1 : 0);
    if (node.kind === "choice") [node.width, node.height] = [22, 22];
  }
  for (const edge of edges.values()) {
    if (!isWhole) edge.lines = limited(edge.lines);
    edge.width = widest(edge.lines);
    edge.height = heightOf(edge.lines);
  }
  return { nodes: [...nodes.values()], edges: [...edges.values()] };
}

/** The arrows for transitions that code has asked for. */
export function askedEdges(chart: Chart, folded: ReadonlySet<number>, asked: [number, number][]): Edge[] {
  const edges = new Map<string, Edge>();
  for (const leaves of asked) {
    const [from, to] = [`s${drawnAs(chart, folded, leaves[0])}`, `s${drawnAs(chart, folded, leaves[1])}`];
    if (from === to && from !== `s${leaves[0]}`) continue;
    const [id, label] = [`${from}~${to}`, line("code", null)];
    const size = { width: label.width, height: label.height };
    const edge = edges.get(id) ?? { id, from, to, lines: [label], rules: [], asked: [], ...size };
    edges.set(id, edge);
    edge.asked.push(leaves);
  }
  return [...edges.values()];
}
