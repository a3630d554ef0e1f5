// What the user can do to a chart, whether by the picture, a form or a key.

import { goTo } from "../actions";
import type { Control, Direction, Edit, Json } from "../protocol";
import type { Box } from "./geometry";
import { placementOf } from "./placement";
import {
  ask,
  control,
  edit,
  file,
  isSimulating,
  type Selection,
  selection,
  simulation,
  view,
} from "./session";
import { unentered } from "./unentered";
import { isKeys, isSamePath, type Keys, kindOf, listOf, type Path, valueAt } from "./values";

/** The keys of which a rule has one at most. */
export const TRIGGERS = ["on", "after", "every", "always", "done"];
export const CHOICES = ["choose", "random", "best"];
export const TARGETS = ["to", "push", "pop", ...CHOICES];
/** The key that decides between the branches of each choice. */
export const DECIDED_BY: Record<string, string> = { choose: "when", random: "weight", best: "score" };

export function recordAt(path: Path): Keys {
  const value = valueAt(view.value?.chart, path);
  return isKeys(value) ? value : {};
}

export function has(record: Keys, key: string): boolean {
  return (record[key] ?? false) !== false;
}

/** The key that has the rules or the branches of the record at `path`. */
export function rulesKey(path: Path): string {
  if (kindOf(path) === "rule") return CHOICES.find((key) => has(recordAt(path), key)) ?? "choose";
  return kindOf(path) === "chart" ? "any" : "rules";
}

export function setEdits(path: Path, values: Keys): Edit[] {
  const edits = Object.entries(values).map(
    ([key, value]): Edit => ({ do: "set", path, key, value: value ?? null }),
  );
  // A `push` or a `pop` needs a stack.
  if ((values.push || values.pop) && !recordAt([]).stack)
    edits.push({ do: "set", path: [], key: "stack", value: 1 });
  return edits;
}

export function set(path: Path, values: Keys): Promise<boolean> {
  return edit(setEdits(path, values));
}

export function step(direction: Direction): Promise<boolean> {
  return ask({ do: "step", direction });
}

/** The last switch that was made, from what, and the version of the text that it gave. */
let lastSwitch: { from: string; version: string | undefined } | null = null;

/**
 * Turns a setting of the record at `path` from one value to another, by `make`. That may take other
 * keys away, so turning it straight back is an undo, which brings them back.
 */
export async function flip(
  path: Path,
  from: string,
  to: string,
  make: () => Promise<boolean>,
): Promise<void> {
  const named = (value: string): string => JSON.stringify([file.value, path, value]);
  const isBack = lastSwitch?.from === named(to) && lastSwitch.version === view.value?.version;
  lastSwitch = null;
  if (isBack) await step("undo");
  else if (await make()) lastSwitch = { from: named(from), version: view.value?.version };
}

function freshName(): string {
  const taken = new Set(view.value?.picture?.states.map((state) => state.name.toLowerCase()));
  let number = 1;
  while (taken.has(`state${number}`)) number += 1;
  return `State${number}`;
}

/** `box` is where the user has put it, if anywhere. */
export async function addState(parent: Path, box?: Box): Promise<boolean> {
  const [name, placement] = [freshName(), placementOf(file.value ?? "")];
  if (box) placement.expect(name, box);
  else placement.forget(name);
  const isAdded = await edit([{ do: "addState", parent, name }], {
    focus: "name",
    by: box ? "pointer" : "elsewhere",
  });
  if (!isAdded) placement.cancel();
  return isAdded;
}

/** Adds a rule to a state or to the chart, or a branch to a choice. */
export function addRule(path: Path, to: Json, by: Selection["by"] = "elsewhere"): Promise<boolean> {
  const key = rulesKey(path);
  const first: Keys =
    {
      any: { on: "Event" },
      rules: { after: 1000 },
      random: { weight: 1 },
      best: { score: 1 },
      choose: { when: "guard" },
    }[key] ?? {};
  const edits: Edit[] = [{ do: "append", path, key, value: { ...first, to } }];
  // Nothing after an `else` would be tried.
  const branches = listOf(recordAt(path)[key]);
  const last = branches.at(-1);
  if (key === "choose" && isKeys(last) && !has(last, "when")) {
    edits.push({ do: "reorder", path: [...path, key, branches.length], index: branches.length - 1 });
  }
  return edit(edits, { focus: Object.keys(first)[0], by });
}

export function retarget(path: Path, name: string): Promise<boolean> {
  return has(recordAt(path), "push") ? set(path, { push: name }) : set(path, { to: name, pop: null });
}

export function remove(path: Path): void {
  if (kindOf(path) === "chart") return;
  const [parent, last] = [path.slice(0, -1), path.at(-1)];
  // An `initial` choice gives way to the first child, which a state cannot do without.
  const first = parent.length > 0 ? valueAt(recordAt(parent), ["states", 0, "name"]) : null;
  if (last === "initial") void set(parent, { initial: first });
  else void edit([{ do: kindOf(path) === "state" ? "deleteState" : "remove", path }]);
}

/** Whether the item at `path` can move so many places in its list. */
export function canShift(path: Path, by: number): boolean {
  const index = Number(path.at(-1)) + by;
  return index >= 0 && index < listOf(valueAt(view.value?.chart, path.slice(0, -1))).length;
}

export function shift(path: Path, by: number): Promise<boolean> {
  const isSelected = isSamePath(selection.value?.path ?? [], path);
  return edit([{ do: "reorder", path, index: Number(path.at(-1)) + by }], isSelected ? {} : null);
}

export async function save(despiteErrors: boolean = false): Promise<void> {
  await unentered.value?.enter();
  // What an edit has pushed aside stays where it is seen.
  if (file.value !== null) await placementOf(file.value).amend();
  await ask({ do: "save", despiteErrors });
}

/** A change to a simulation is to the present, so the timeline goes there. */
export function change(what: Control): Promise<boolean> {
  goTo(null);
  return control(what);
}

/** Starts a simulation that plays the run of a finding. */
export async function showRun(finding: string): Promise<void> {
  isSimulating.value = await control({ do: "show", finding });
}

/** Goes on with this chart's simulation, or starts one. */
export async function simulate(): Promise<void> {
  const canGoOn = simulation.value?.file === file.value && !view.value?.problems.some((it) => it.isError);
  isSimulating.value = canGoOn || (await control({ do: "start" }));
}
