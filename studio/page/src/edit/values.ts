// What a chart file says, as JSON, and the ways into that.

import type { Json, PictureState, Step } from "../protocol";

export type Keys = { [key: string]: Json | undefined };
/** The way from a file's outermost value to another, such as `["states", 0, "rules", 1]`. */
export type Path = Step[];

/** Where a state or a rule is written. */
export type Origin = Pick<PictureState, "file" | "path" | "span">;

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

export function kindOf(path: Path): "chart" | "state" | "rule" | "claim" {
  if (path[0] === "claims") return "claim";
  return path.length === 0 ? "chart" : path.at(-2) === "states" ? "state" : "rule";
}
