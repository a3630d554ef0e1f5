// The names that a field offers: those that the game has registered, and those that the chart uses.

import { computed } from "@preact/signals";
import type { Json, Key, Names } from "../protocol";
import { view, workspace } from "./session";
import { isKeys, listOf } from "./values";

type NameKind = Exclude<keyof Names, "machine">;

const KINDS: Record<string, NameKind> = {
  on: "events",
  events: "events",
  hold: "events",
  enter: "callbacks",
  update: "callbacks",
  exit: "callbacks",
  do: "callbacks",
  when: "guards",
  after: "delays",
  every: "delays",
  weight: "delays",
  score: "delays",
  components: "components",
};

const offered = computed((): Record<NameKind, Set<string>> => {
  const all = workspace.value?.names ?? [];
  const own = all.filter((names) => names.machine === view.value?.machine);
  const registered = (kind: NameKind): Set<string> =>
    new Set((own.length ? own : all).flatMap((names) => names[kind]));
  const sets = {
    states: registered("states"),
    events: registered("events"),
    callbacks: registered("callbacks"),
    guards: registered("guards"),
    delays: registered("delays"),
    components: registered("components"),
  };
  const gather = (record: Json): void => {
    for (const [key, value] of Object.entries(isKeys(record) ? record : {})) {
      for (const item of listOf(value)) {
        const kind = KINDS[key];
        // An event that is declared with its former names, or held for a time, is a record.
        const name = kind === "events" && isKeys(item) ? (item.name ?? item.event) : item;
        if (kind && typeof name === "string" && !/^[\d.]/.test(name)) sets[kind].add(name);
        gather(item);
      }
    }
  };
  gather(view.value?.chart ?? null);
  return sets;
});

/** `row` is that of the state that has the key, if a state does. */
export function optionsFor(key: Key, row: number | null): string[] {
  const states = view.value?.picture?.states ?? [];
  const names = states.map((state) => state.name);
  const kind = KINDS[key.name];
  if (kind) return [...offered.value[kind]];
  switch (key.name) {
    case "name":
      return [...offered.value.states].filter((name) => !names.includes(name));
    case "to":
    case "push":
    case "leaves":
    case "can_reach":
      return names;
    case "initial": {
      // A state names the children that it includes without its own name.
      const own = row === null ? "" : `${states[row]?.name}/`;
      const children = states.filter((state) => row === null || state.parent === row);
      return children.map(({ name }) => (name.startsWith(own) ? name.slice(own.length) : name));
    }
    case "tags":
      return [...new Set(states.flatMap((state) => state.tags))];
    case "include":
      return (workspace.value?.charts ?? []).filter((it) => it !== view.value?.file).map(relative);
    default:
      return [];
  }
}

/** The way to a chart from the open one. */
function relative(chart: string): string {
  const [from, to] = [view.value?.file.split("/").slice(0, -1) ?? [], chart.split("/")];
  while (from.length > 0 && from[0] === to[0]) for (const path of [from, to]) path.shift();
  return [...from.map(() => ".."), ...to].join("/");
}
