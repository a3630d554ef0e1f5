// What the page and the server say to each other, as JSON over a WebSocket.
// Generated from the server's types: `UPDATE_TYPES=1 cargo test typescript` writes it again.

export type Json = null | boolean | number | string | Json[] | { [key: string]: Json | undefined };

/**
 * A `version` is that of the text that the page had.
 */
export type Action = { "do": "create" } | { "do": "edit", version: string, edits: Array<Edit>, } | { "do": "type", before: string, after: string, continues: boolean, } | { "do": "keepField", field: Field | null, } | { "do": "step", direction: Direction, } | { "do": "save", despiteErrors: boolean, } | { "do": "resolve", file: string, version: string, sides: Array<Side>, } | { "do": "place", version: string, positions: Positions | null, continues: boolean, } | { "do": "simulate", control: Control, };

export type Arrow = { points: Array<[number, number]>,
/**
 * The middle of its label.
 */
label: [number, number] | null, };

export type Asked = { from: number, to: number, total: number, perSecond: number, };

export type Breakpoint = { id: number, text: string, table: string,
/**
 * The name of the one entity that it is for, or else its id.
 */
owner: string | null, entity: Entity | null,
/**
 * Why it cannot be met.
 */
trouble: string | null,
/**
 * Where it is in the chart that is shown.
 */
spot: Spot | null, };

/**
 * States are named by row, rules by index and events by kind.
 */
export type Chart = {
/**
 * No other chart has it.
 */
id: number,
/**
 * The path of the machine type, or the number of a board's source.
 */
type: string, name: string, initial: number | null, states: Array<State>, rules: Array<Rule>, events: Array<Event>, };

export type Clash = {
/**
 * Where it begins in the draft.
 */
line: number, mine: string, theirs: string, };

export type Command = { "do": "pause" } | { "do": "step" } | { "do": "resume" } | { "do": "send", machine: MachineId, event: string, } | { "do": "force", machine: MachineId, state: string, } | { "do": "toggleBreakpoint", chart: number, spot: Spot, entity: Entity | null, } | { "do": "removeBreakpoint", id: number, } | { "do": "setLimits", stuckMs: number, flaps: number, } | { "do": "close" };

/**
 * A file that has changed on disk, in lines that its draft changes too.
 */
export type Conflict = { file: string, version: string, clashes: Array<Clash>, };

export type Control = { "do": "start" } | { "do": "show", finding: string, } | { "do": "play", to: PlayTo, } | { "do": "restart" } | { "do": "guard", name: string, isOn: boolean, } | { "do": "number", name: string, value: number, } | { "do": "advance", ms: number, } | { "do": "speed", speed: number, };

export type CrowdView = { machines: number,
/**
 * By row: the machines in it, and whether any has ever been.
 */
present: Array<number>, reached: Array<boolean>,
/**
 * By index. `None` for a `hold` or an `initial` choice, of which a trace does not tell.
 */
fired: Array<Rate | null>, asked: Array<Asked>,
/**
 * `None` for a board, which has one machine.
 */
odd: Odd | null, };

/**
 * A moment of the past: a time, and perhaps one of the entries that have that time.
 */
export type Cursor = { timeMs: number, serial: number | null, };

export type Direction = "undo" | "redo";

/**
 * One change. An empty path is the chart itself.
 */
export type Edit = { "do": "set", path: Array<Step>, key: string, value: Json, } | { "do": "renameKey", path: Array<Step>, key: string, to: string, } | { "do": "append", path: Array<Step>, key: string, value: Json, } | { "do": "remove", path: Array<Step>, } | { "do": "reorder", path: Array<Step>, index: number, } | { "do": "addState", parent: Array<Step>, name: string, } | { "do": "rename", path: Array<Step>, name: string, } | { "do": "moveState", path: Array<Step>, parent: Array<Step>, } | { "do": "deleteState", path: Array<Step>, };

/**
 * What one page's editor shows.
 */
export type EditorFocus = {
/**
 * The chart that it has open.
 */
file: string | null,
/**
 * The machine type to check that against: "" for none. Without this, it is guessed.
 */
machine: string | null,
/**
 * The source that is its simulation.
 */
simulation: number | null, };

export type EditorResponse = { failure: Refused | null,
/**
 * What the edits added or moved.
 */
placed: Array<Step> | null,
/**
 * What the action did besides what was asked.
 */
notes: Array<string>,
/**
 * Left out if the page has it.
 */
workspace: Workspace | null, simulation: Simulation | null, };

export type EffectName = "stay" | "go" | "push" | "pop" | "choose" | "random" | "best" | "hold";

/**
 * It is written as Bevy does: `12v0`.
 */
export type Entity = string;

export type Event = { name: string,
/**
 * If so, Studio cannot send it.
 */
hasData: boolean, };

export type Evicted = { id: number, label: string, earlier: number, };

export type Few = { total: number, rows: Array<Row>, };

/**
 * What has been typed into a field of the form, and not entered yet.
 */
export type Field = {
/**
 * That of the record whose form it is.
 */
path: Array<Step>, label: string, text: string, };

export type FileView = { file: string, version: string, text: string,
/**
 * What the text says, unless its syntax is broken.
 */
chart: Json, picture: Picture | null,
/**
 * Whether the picture is of an earlier text.
 */
isStale: boolean, machine: string | null, isDeleted: boolean,
/**
 * Why the file can no longer be read.
 */
unreadable: string | null, canUndo: boolean, canRedo: boolean, positions: Positions | null, positionsProblem: string | null,
/**
 * What was left in a field, with the chart that its path leads into.
 */
field: [Field, Json] | null, problems: Array<Problem>, progress: Progress, };

/**
 * What a page wants to show.
 */
export type Focus = {
/**
 * The page's own count, by which it knows a view of an earlier focus.
 */
serial: number, source: number | null, subject: Subject | null,
/**
 * A machine to look for by name, as when its game has restarted.
 */
wanted: Wanted | null,
/**
 * `None` is now.
 */
at: Cursor | null,
/**
 * How much the timeline shows, and up to when. `None` is up to now.
 */
spanMs: number, endMs: number | null, search: string, };

/**
 * The keys of the format, from which the page makes its forms.
 */
export type FormatKeys = { chart: Array<Key>, state: Array<Key>, rule: Array<Key>, claim: Array<Key>, };

export type Group = { type: string, table: string,
/**
 * How many its chart has.
 */
states: number, machines: number,
/**
 * How many more match the search. Only a running game can search those that are not watched.
 */
more: number, rows: Array<Row>, };

export type Hit = { serial: number, machine: MachineId, name: string,
/**
 * What its breakpoint waits for, unless that has been removed.
 */
text: string | null,
/**
 * Whether the game still stands where it was met.
 */
isCurrent: boolean, };

export type Key = { name: string, takes: string, help: string, isClockCondition: boolean, };

export type Kind = "game" | "board" | "file" | "simulation";

export type Lane = { label: string, spans: Array<Span>, };

export type Line = { at: Cursor, text: string, };

export type Log = {
/**
 * Oldest first.
 */
lines: Array<LogLine>,
/**
 * How many more came before them, and after.
 */
earlier: number, later: number, };

export type LogLine = { serial: number, timeMs: number, text: string, };

/**
 * An entity has at most one machine of each type.
 */
export type MachineId = { type: string, entity: Entity, };

export type MachineView = { name: string,
/**
 * What is out of the ordinary, such as that it is gone.
 */
remark: string | null,
/**
 * Whether it is gone by now, whatever moment is shown.
 */
isGone: boolean,
/**
 * The rows of the active states, with their clocks if those are known.
 */
active: Array<[number, number | null]>,
/**
 * The transitions and the rules that fired last, which are several if they did so at once.
 */
moves: Array<Move>,
/**
 * The transitions that code has asked for, as far as they have been seen.
 */
asked: Array<[number, number]>,
/**
 * Why it is where it is, and why the other rules did not fire then.
 */
last: Line | null, rivals: Array<Reason>,
/**
 * For each rule of the active states.
 */
reasons: Array<Reason>,
/**
 * For each rule that has said no since it last fired, the last time that it did.
 */
refusals: Array<Refusal>,
/**
 * The events that have lately come in vain.
 */
untaken: Array<Line>,
/**
 * Newest first.
 */
log: Array<Line>, };

export type Mark = { at: Cursor, kind: MarkKind, text: string, };

export type MarkKind = "taken" | "untaken" | "held" | "breakpoint" | "notice" | "log";

export type Move = { serial: number, from: number | null, to: number | null, rule: number | null, };

/**
 * What a machine type lets a file name. Functions come with examples of their arguments.
 */
export type Names = { machine: string, states: Array<string>, events: Array<string>, callbacks: Array<string>, guards: Array<string>, delays: Array<string>, components: Array<string>, };

export type Odd = { stuck: Few, flapping: Few, stuckMs: number, flaps: number, };

export type Picture = { initial: number | null, states: Array<PictureState>,
/**
 * Each choice comes before its branches.
 */
rules: Array<PictureRule>, };

export type PictureRule = {
/**
 * None for an any-state rule.
 */
state: number | null,
/**
 * The choice that it is a branch of.
 */
choice: number | null, target: number | null, isInitial: boolean, effect: "to" | "push" | "pop" | "choose" | "random" | "best" | "stay" | "hold", label: string, file: string, path: Array<Step>,
/**
 * On the page, if it is in the chart's own file.
 */
span: [number, number] | null, };

export type PictureState = { name: string, parent: number | null, initial: number | null, history: "shallow" | "deep" | null, isFinal: boolean, isParallel: boolean, tags: Array<string>,
/**
 * Such as `enter shout`.
 */
callbacks: Array<string>, file: string, path: Array<Step>,
/**
 * On the page, if it is in the chart's own file.
 */
span: [number, number] | null, };

/**
 * Which step to play up to.
 */
export type PlayTo = "first" | "next" | "last";

export type Playback = {
/**
 * What the run shows.
 */
finding: string,
/**
 * Each step in words.
 */
lines: Array<string>, played: number,
/**
 * Whether the machine has since been made to do something else, so that the rest may not fit.
 */
hasStrayed: boolean, };

export type Positions = {
/**
 * The left, top, width and height of each state, and of each mark such as a choice.
 */
boxes: { [key in string]: [number, number, number, number] }, arrows: { [key in string]: Arrow }, };

export type Problem = { isError: boolean, message: string,
/**
 * The steps that show it, if the checker has found it.
 */
run: string | null,
/**
 * The other chart that has it, which includes this one.
 */
includer: string | null, file: string, line: number, column: number,
/**
 * On the page, and among the file's values, if it is in the chart's own file.
 */
span: [number, number] | null, path: Array<Step> | null,
/**
 * Those of the picture that it is about.
 */
states: Array<number>, rule: number | null, };

/**
 * How far the checker has come with a chart.
 */
export type Progress = "searching" | "tooLarge" | "done";

export type Rate = { total: number, perSecond: number, };

export type Reason = { rule: number,
/**
 * The state that declares it, and the rule itself.
 */
owner: string, line: string, verdict: Verdict, text: string,
/**
 * From 0 to 1, if it waits for time.
 */
progress: number | null, };

export type Refusal = { rule: number, at: Cursor, text: string,
/**
 * The part of its label that said no, such as `is_ready`.
 */
clause: string | null, };

/**
 * Why an action was refused.
 */
export type Refused = { text: string,
/**
 * It may be asked again, of the text as that now is.
 */
isStale: boolean,
/**
 * It is a save, which may be asked again despite errors.
 */
isForErrors: boolean, };

/**
 * What a page is sent.
 */
export type Reply = { "kind": "chart", chart: Chart, } | { "kind": "view", view: View, } | { "kind": "editor", id: number | null, response: EditorResponse, } | { "kind": "refusal", text: string, };

export type Request = { "kind": "focus" } & Focus | { "kind": "drawn" } | { "kind": "command", source: number, command: Command, } | { "kind": "edit", id: number, focus: EditorFocus, action: Action | null, };

export type Row = { entity: Entity, name: string,
/**
 * Its active leaves, or why it has none.
 */
states: string,
/**
 * Whether its past is known.
 */
isWatched: boolean,
/**
 * In a list of the stuck or the flapping, the time or the rate.
 */
figure: number, };

export type Rule = {
/**
 * `None` for an any-state rule.
 */
state: number | null, target: number | null, trigger: TriggerName, effect: EffectName,
/**
 * The choice that it is a branch of, which comes before it.
 */
choice: number | null, label: string, events: Array<number>, };

/**
 * The source that has the focus.
 */
export type Shown = { source: Source,
/**
 * What all the rest is of, which the page may since have moved on from.
 */
subject: Subject | null, at: Cursor | null,
/**
 * The machine that is wanted, once it has been found.
 */
wanted: MachineId | null, problem: string | null, notices: Array<string>, log: Log, nowMs: number, frame: number | null, hit: Hit | null, breakpoints: Array<Breakpoint>,
/**
 * The id of the subject's chart.
 */
chart: number | null, machine: MachineView | null, crowd: CrowdView | null, timeline: Timeline | null, groups: Array<Group>,
/**
 * The machine that matches the search best.
 */
best: MachineId | null,
/**
 * Whether the game is yet to answer the search.
 */
isSearching: boolean, };

/**
 * What is kept of a piece that both sides have changed.
 */
export type Side = "mine" | "theirs" | "both";

/**
 * What the page needs to show the controls.
 */
export type Simulation = { file: string,
/**
 * The id of its session.
 */
source: number, speed: number, playback: Playback | null, guards: { [key in string]: boolean }, numbers: { [key in string]: number }, };

export type Source = { id: number, kind: Kind, name: string,
/**
 * No other source has it.
 */
label: string, status: Status, hasRecording: boolean, };

export type Span = { fromMs: number, toMs: number,
/**
 * `None` for visits that are too short to tell apart.
 */
name: string | null, row: number, };

/**
 * A state or a rule of some chart, as the page names it.
 */
export type Spot = { "state": number } | { "rule": number };

export type State = { name: string, parent: number | null, isFinal: boolean, isParallel: boolean, initial: number | null, history: "shallow" | "deep" | null, tags: Array<string>, about: string, };

export type Status = "open" | "paused" | "silent" | "ended";

export type Step = number | string;

export type Subject = { "of": "machine" } & MachineId | { "of": "crowd", type: string, table: string, };

export type Timeline = {
/**
 * All that is known, and the part that is shown.
 */
firstMs: number, fromMs: number, toMs: number,
/**
 * Where a step back and a step on lead.
 */
previous: Cursor | null, next: Cursor | null, lanes: Array<Lane>, marks: Array<Mark>,
/**
 * From when to when the trace has no data.
 */
gaps: Array<[number, number]>,
/**
 * The time after which the lanes are only assumed.
 */
heardMs: number,
/**
 * For a crowd: from, to, and the transitions in a second.
 */
bars: Array<[number, number, number]>, };

export type TriggerName = "event" | "poll" | "always" | "done" | "initial" | "branch";

export type Verdict = "waits" | "counts" | "refused" | "lost" | "fired" | "skipped";

export type View = {
/**
 * That of the focus which it answers.
 */
serial: number, sources: Array<Source>,
/**
 * How many sources there can be, once there are so many.
 */
limit: number | null,
/**
 * The past run whose place the next game will take.
 */
nextEvicted: number | null, evicted: Evicted | null, shown: Shown | null, };

export type Wanted = { type: string, name: string, };

export type Workspace = { charts: Array<string>, isComplete: boolean, folders: Array<string>, unsaved: Array<string>, conflicts: Array<Conflict>,
/**
 * Why unsaved edits would not outlast Studio.
 */
backupProblem: string | null, names: Array<Names>, keys: FormatKeys, view: FileView | null,
/**
 * Why there is no view.
 */
unopened: string | null, };
