// What the page and the server say to each other, as JSON over a WebSocket. The server's side is in
// src/server/{requests,socket}.rs, src/view/ and src/model/chart.rs.
// States are named by row, rules by index and events by kind: their places in a `Chart`.

export interface Chart {
  id: number;
  type: string;
  name: string;
  initial: number | null;
  states: State[];
  rules: Rule[];
  events: { name: string; hasData: boolean }[];
}

export interface State {
  name: string;
  parent: number | null;
  isFinal: boolean;
  isParallel: boolean;
  initial: number | null;
  history: "shallow" | "deep" | null;
  tags: string[];
  about: string;
}

export interface Rule {
  /** `null` for an any-state rule. */
  state: number | null;
  target: number | null;
  trigger: "event" | "poll" | "always" | "done" | "initial" | "branch";
  effect: "stay" | "go" | "push" | "pop" | "choose" | "random" | "hold";
  /** The choice that it is a branch of. */
  choice: number | null;
  label: string;
  events: number[];
}

export type Spot = { state: number } | { rule: number };

export interface MachineId {
  type: string;
  entity: string;
}

export type Subject = ({ of: "machine" } & MachineId) | { of: "crowd"; type: string; table: string };

/** A moment of the past: a time, and perhaps one of the records that have that time. */
export interface Cursor {
  timeMs: number;
  serial: number | null;
}

/** What the page wants to show. */
export interface Focus {
  serial: number;
  source: number | null;
  subject: Subject | null;
  /** `null` is now. */
  at: Cursor | null;
  spanMs: number;
  endMs: number | null;
  search: string;
}

export type Command =
  | { do: "pause" | "step" | "resume" | "close" }
  | { do: "send"; machine: MachineId; event: string }
  | { do: "force"; machine: MachineId; state: string }
  | { do: "toggleBreakpoint"; chart: number; spot: Spot; entity: string | null }
  | { do: "removeBreakpoint"; id: number }
  | { do: "setLimits"; stuckMs: number; flaps: number };

export type Request = ({ kind: "focus" } & Focus) | { kind: "command"; command: Command };

export type Reply =
  { kind: "chart"; chart: Chart } | { kind: "view"; view: View } | { kind: "refusal"; text: string };

export interface View {
  /** That of the focus which it answers. */
  serial: number;
  sources: Source[];
  shown: Shown | null;
}

export interface Source {
  id: number;
  kind: "game" | "board" | "file";
  name: string;
  status: "open" | "paused" | "silent" | "ended";
}

export interface Shown {
  id: number;
  problem: string | null;
  notices: string[];
  log: string[];
  nowMs: number;
  frame: number | null;
  hit: { serial: number; machine: MachineId; breakpoint: number; isCurrent: boolean } | null;
  groups: Group[];
  breakpoints: Breakpoint[];
  chart: number | null;
  machine: MachineView | null;
  crowd: CrowdView | null;
  timeline: Timeline | null;
}

export interface Group {
  type: string;
  table: string;
  states: number;
  machines: number;
  more: number;
  rows: Row[];
}

export interface Row {
  entity: string;
  name: string;
  states: string;
  isWatched: boolean;
  figure: number;
}

export interface Breakpoint {
  id: number;
  text: string;
  table: string;
  entity: string | null;
  /** Where it is in the chart that is shown. */
  spot: Spot | null;
}

export interface MachineView {
  name: string;
  remark: string | null;
  active: [row: number, clockMs: number][];
  moves: { serial: number; from: number | null; to: number | null; rule: number | null }[];
  asked: [from: number, to: number][];
  last: Line | null;
  rivals: Reason[];
  reasons: Reason[];
  untaken: Line[];
  log: Line[];
}

export interface Line {
  at: Cursor;
  text: string;
}

export type Verdict = "waits" | "counts" | "refused" | "lost" | "fired" | "skipped";

export interface Reason {
  rule: number;
  owner: string;
  line: string;
  verdict: Verdict;
  text: string;
  progress: number | null;
}

export interface Rate {
  total: number;
  perSecond: number;
}

export interface Few {
  total: number;
  rows: Row[];
}

export interface CrowdView {
  machines: number;
  present: number[];
  reached: boolean[];
  fired: (Rate | null)[];
  asked: ({ from: number; to: number } & Rate)[];
  odd: { stuck: Few; flapping: Few; stuckMs: number; flaps: number } | null;
}

export interface Timeline {
  firstMs: number;
  fromMs: number;
  toMs: number;
  previous: Cursor | null;
  next: Cursor | null;
  lanes: { label: string; spans: Span[] }[];
  marks: Mark[];
  bars: [fromMs: number, toMs: number, perSecond: number][];
}

export interface Span {
  fromMs: number;
  toMs: number;
  /** `null` for visits that are too short to tell apart. */
  name: string | null;
  row: number;
}

export interface Mark {
  at: Cursor;
  kind: "taken" | "untaken" | "held" | "breakpoint" | "notice";
  text: string;
}
