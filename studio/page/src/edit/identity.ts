// Finding a state, a rule or an item again after the chart has changed around it.

import type { Json } from "../protocol";
import { isKeys, listOf, type Path, valueAt } from "./values";

const text = (value: Json | undefined): string => JSON.stringify(value ?? null);

/** How many keys two records agree in. Any two words are alike, since one may be the other edited. */
function likeness(a: Json | undefined, b: Json | undefined): number {
  if (!isKeys(a) || !isKeys(b)) return Number(typeof a === typeof b);
  // A record of one key is as a word is.
  if (Object.keys(a).length === 1 && text(Object.keys(a)) === text(Object.keys(b))) return 1;
  return Object.keys(a).filter((key) => key in b && text(a[key]) === text(b[key])).length;
}

/** For each item of `before`, its index in `after` if it is still there, as it was or edited. */
export function matchItems(before: Json[], after: Json[]): (number | undefined)[] {
  const [old, now] = [before.map(text), after.map(text)];
  const matches = old.map((it, index) => (it === now[index] ? index : undefined));
  const free = (): number[] => now.flatMap((_, index) => (matches.includes(index) ? [] : index));
  old.forEach((it, index) => {
    matches[index] ??= free().find((other) => now[other] === it);
  });
  const pairs = old.flatMap((_, index) =>
    matches[index] === undefined
      ? free().map((other) => ({ index, other, score: likeness(before[index], after[other]) }))
      : [],
  );
  for (const { index, other, score } of pairs.sort((a, b) => b.score - a.score)) {
    if (score > 0 && !matches.includes(other)) matches[index] ??= other;
  }
  return matches;
}

function statesOf(record: Json | undefined, path: Path = []): { path: Path; name: Json | undefined }[] {
  return listOf(valueAt(record, ["states"])).flatMap((state, index) => {
    const own = [...path, "states", index];
    return [{ path: own, name: valueAt(state, ["name"]) }, ...statesOf(state, own)];
  });
}

/** A state is the one of its name, or else one that is new and differs from it only by its name. */
function findState(path: Path, before: Json, after: Json): Path | undefined {
  const name = valueAt(before, [...path, "name"]);
  if (path.length === 0 || valueAt(after, [...path, "name"]) === name) return path;
  const [old, now] = [statesOf(before), statesOf(after)];
  const isRenamed = (it: (typeof now)[number]): boolean => {
    const [from, to] = [valueAt(before, path), valueAt(after, it.path)];
    const without = (state: Json | undefined): string =>
      [String(name), String(it.name)]
        .sort((a, b) => b.length - a.length)
        .reduce((all, word) => all.replaceAll(text(word).slice(1, -1), ""), text(state));
    return !old.some((other) => other.name === it.name) && without(from) === without(to);
  };
  const renamed = old.length === now.length ? now[old.findIndex((it) => it.name === name)] : undefined;
  return (now.find((it) => it.name === name) ?? [renamed].find((it) => it && isRenamed(it)))?.path;
}

/** Where what `path` led to in `before` is in `after`. `null` if it is gone. */
export function follow(path: Path, before: Json, after: Json): Path | null {
  if (before === after) return path;
  let length = 0;
  while (path[length] === "states" && length + 1 < path.length) length += 2;
  let found = findState(path.slice(0, length), before, after);
  for (const [place, step] of path.entries()) {
    if (place < length || !found) continue;
    const list = valueAt(before, path.slice(0, place));
    // An edit may name what an earlier one is about to make.
    const isItem = typeof step === "number" && Array.isArray(list) && step < list.length;
    const next = isItem ? matchItems(list, listOf(valueAt(after, found)))[step] : step;
    found = next === undefined ? undefined : [...found, next];
  }
  return found ?? null;
}
