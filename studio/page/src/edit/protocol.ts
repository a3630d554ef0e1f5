// What the editor and the server say to each other. `src/files.rs` has the other side.

export type Json = null | boolean | number | string | Json[] | Keys;
export type Keys = { [key: string]: Json | undefined };
/** The way from a file's outermost value to another, such as `["states", 0, "rules", 1]`. */
export type Path = (string | number)[];
export type Span = [from: number, to: number];

export interface Origin {
  file: string;
  path: Path;
  /** In the text, if it is in the chart's own file. */
  span: Span | null;
}

export interface PictureState extends Origin {
  name: string;
  parent: number | null;
  initial: number | null;
  history: "shallow" | "deep" | null;
  isFinal: boolean;
  isParallel: boolean;
  tags: string[];
}

export interface PictureRule extends Origin {
  state: number | null;
  choice: number | null;
  target: number | null;
  isInitial: boolean;
  effect: "to" | "push" | "pop" | "choose" | "random" | "stay" | "hold";
  label: string;
}

export interface Picture {
  initial: number | null;
  states: PictureState[];
  rules: PictureRule[];
}

export interface Problem {
  isError: boolean;
  message: string;
  file: string;
  line: number;
  column: number;
  span: Span | null;
  state: number | null;
  rule: number | null;
}

export interface Positions {
  boxes: Record<string, [x: number, y: number, width: number, height: number]>;
  arrows: Record<string, { points: [number, number][]; label: [number, number] | null }>;
}

export interface View {
  file: string;
  version: string;
  text: string;
  /** What the text says, unless its syntax is broken. */
  chart: Json;
  picture: Picture | null;
  /** Whether the picture is of an earlier text. */
  isStale: boolean;
  problems: Problem[];
  machine: string | null;
  disk: { is: "known" | "deleted" } | { is: "conflict"; text: string } | { is: "unreadable"; cause: string };
  canUndo: boolean;
  canRedo: boolean;
  positions: Positions | null;
  positionsProblem: string | null;
}

export type NameKind = "states" | "events" | "callbacks" | "guards" | "delays";
export type Names = { machine: string } & Record<NameKind, string[]>;

/** A key of the chart format. */
export interface Key {
  name: string;
  takes: string;
  help: string;
}

export interface Workspace {
  charts: string[];
  isComplete: boolean;
  folders: string[];
  unsaved: string[];
  names: Names[];
  keys: Record<"chart" | "state" | "rule", Key[]>;
  view: View | null;
  unopened: string | null;
}

/** The machine type of a simulation. */
export const SIMULATED = "Simulation";

export interface Simulation {
  file: string;
  /** The id of the source that its trace comes from. */
  source: number;
  guards: Record<string, boolean>;
  numbers: Record<string, number>;
  speed: number;
}

export type Edit =
  | { do: "set" | "append"; path: Path; key: string; value: Json }
  | { do: "remove" | "deleteState"; path: Path }
  | { do: "reorder"; path: Path; index: number }
  | { do: "addState"; parent: Path; name: string }
  | { do: "rename"; path: Path; name: string }
  | { do: "moveState"; path: Path; parent: Path };

export type Control =
  | { do: "start" | "restart" | "stop" }
  | { do: "guard"; name: string; isOn: boolean }
  | { do: "number"; name: string; value: number }
  | { do: "advance"; ms: number }
  | { do: "speed"; speed: number };

export type Action =
  | { do: "create" | "save" }
  | { do: "edit"; version: string; edits: Edit[] }
  | { do: "type"; before: string; after: string; continues: boolean }
  | { do: "step"; direction: "undo" | "redo" }
  | { do: "resolve"; keepsMine: boolean }
  | { do: "place"; positions: Positions }
  | { do: "simulate"; control: Control };

export interface Response {
  failure: string | null;
  placed: Path | null;
  stamp: string;
  workspace: Workspace | null;
  simulation: Simulation | null;
}

export function isKeys(value: Json | undefined): value is Keys {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

export function valueAt(chart: Json | undefined, path: Path): Json | undefined {
  return path.reduce<Json | undefined>(
    (value, step) => (Array.isArray(value) ? value[Number(step)] : isKeys(value) ? value[step] : undefined),
    chart,
  );
}

/** A list's items, or a value that stands for a list of one. */
export function listOf(value: Json | undefined): Json[] {
  return Array.isArray(value) ? value : value === undefined || value === null ? [] : [value];
}

export function startsWith(path: Path, start: Path): boolean {
  return start.every((step, index) => path[index] === step);
}

export function isSamePath(a: Path, b: Path): boolean {
  return a.length === b.length && startsWith(a, b);
}

export function kindOf(path: Path): "chart" | "state" | "rule" {
  return path.length === 0 ? "chart" : path.at(-2) === "states" ? "state" : "rule";
}
