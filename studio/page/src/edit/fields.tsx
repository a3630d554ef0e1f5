// The inputs for each kind of value that a key can take.

import type { JSX } from "preact";
import { useId, useRef, useState } from "preact/hooks";
import type { Json, Key, Problem } from "../protocol";
import { Words } from "../ui/controls";
import { Input } from "./Input";
import { matchItems } from "./identity";
import { isKeys, listOf } from "./values";

export function textOf(value: Json | undefined): string {
  return value === undefined || value === null
    ? ""
    : typeof value === "object"
      ? JSON.stringify(value)
      : String(value);
}

/** Digits are written as a number, and nothing leaves the key out. */
function parsed(text: string, takesNumber: boolean): Json {
  return text === "" ? null : takesNumber && /^\d{1,15}$/.test(text) ? Number(text) : text;
}

/** An item of `hold` as text: `latest Jump for 100`. */
function heldText(held: Json): string {
  if (!isKeys(held)) return textOf(held);
  return (held.latest ? "latest " : "") + [held.event, held.for].map(textOf).filter(Boolean).join(" for ");
}

function held(text: string): Json {
  const [, latest, event, limit] = /^(latest\s+)?(.+?)(?:\s+for\s+(\d.*))?$/.exec(text) ?? [];
  if (!(event && (latest || limit))) return text;
  return { event, ...(limit ? { for: parsed(limit, true) } : {}), ...(latest ? { latest: true } : {}) };
}

/** An item of `events` as text: `Jump was Hop, Leap`. */
function declaredText(event: Json): string {
  if (!isKeys(event)) return textOf(event);
  return [textOf(event.name), listOf(event.was).map(textOf).join(", ")].filter(Boolean).join(" was ");
}

function declared(text: string): Json {
  const [, name, was] = /^(.+?)\s+was\s+(.+)$/.exec(text) ?? [];
  return name && was ? { name, was: was.split(/\s*,\s*/).filter(Boolean) } : text;
}

/** How the items that may be records are shown, and read back. */
const SPELLINGS: Record<string, [(item: Json) => string, (text: string) => Json]> = {
  Holds: [heldText, held],
  Declarations: [declaredText, declared],
};

const PLACEHOLDERS: Record<string, string> = {
  Time: "500, 1.5 s, 1..3 s, 12 ticks",
  Range: "100..300 ms, 4..=9 ticks",
  Guard: "sees_player && !tired",
  Holds: "Job, or latest Jump for 6 ticks",
  Duration: "2 s, 12 ticks",
  Declarations: "Paid, or Paid was Bought",
  Path: "patrol.fsm.ron",
  Weight: "3",
};

interface FieldProps {
  field: Key;
  value: Json | undefined;
  options: string[];
  focus: object | false;
  /** The first that is about its value. */
  problem: Problem | undefined;
  set: (value: Json) => Promise<boolean>;
}

/** For each item, a key that stays with it as others come and go. */
function useKeys(items: Json[]): number[] {
  const last = useRef({ items: [] as Json[], keys: [] as number[] });
  const matches = matchItems(last.current.items, items);
  const keys = items.map((_, index) => last.current.keys[matches.indexOf(index)] ?? Math.random());
  last.current = { items, keys };
  return keys;
}

/** One input for each item, and an empty one for the next. */
function List({ field, value, options, focus, problem, set, id }: FieldProps & { id: string }): JSX.Element {
  const items = listOf(value);
  const keys = useKeys(items);
  const wrong = problem?.isError
    ? (problem.path?.findLast((_, at, path) => path[at - 1] === field.name) ?? 0)
    : null;
  const [show, read] = SPELLINGS[field.takes] ?? [textOf, String];
  const commit = (index: number, text: string): Promise<boolean> => {
    const next = items.toSpliced(index, 1, ...(text === "" ? [] : [read(text)]));
    const isBare =
      next.length === 1 && !Array.isArray(value) && ["Events", "Callbacks"].includes(field.takes);
    return set(next.length === 0 ? null : isBare ? (next[0] ?? null) : next);
  };
  return (
    <div class="edit-list">
      {[...items.map(show), ""].map((text, index) => (
        <Input
          key={keys[index] ?? "next"}
          isOfChart
          errorId={index === wrong ? `${id}-problem` : undefined}
          id={index === 0 ? id : undefined}
          label={index === 0 ? field.name : `${field.name} ${index + 1}`}
          value={text}
          options={options}
          placeholder={index === 0 ? PLACEHOLDERS[field.takes] : "add another"}
          focus={index === 0 && focus}
          commit={(text) => commit(index, text)}
        />
      ))}
    </div>
  );
}

/** It shows what was clicked until the server has answered. */
export function Checkbox({
  isOn,
  set,
}: {
  isOn: boolean;
  set: (isOn: boolean) => Promise<boolean>;
}): JSX.Element {
  const [wish, setWish] = useState<{ isOn: boolean } | null>(null);
  const change = async (own: { isOn: boolean }): Promise<void> => {
    setWish(own);
    await set(own.isOn);
    setWish((now) => (now === own ? null : now));
  };
  return (
    <input
      type="checkbox"
      checked={wish?.isOn ?? isOn}
      onChange={(event) => change({ isOn: event.currentTarget.checked })}
    />
  );
}

export function Flag({ field, value, set }: Pick<FieldProps, "field" | "value" | "set">): JSX.Element {
  return (
    <label class="edit-flag" title={field.help}>
      <Checkbox isOn={textOf(value).trim().toLowerCase() === "true"} set={(isOn) => set(isOn || null)} />
      {field.name}
    </label>
  );
}

export function Field(props: FieldProps): JSX.Element {
  const { field, value, options, focus, problem, set } = props;
  const id = useId();
  const text = textOf(value);
  let input: JSX.Element;
  if (
    ["Names", "Events", "Holds", "Declarations", "Guards", "Callbacks", "Components"].includes(field.takes)
  ) {
    input = <List {...props} id={id} />;
  } else if (field.takes === "History") {
    input = (
      <select
        id={id}
        value={text.trim().toLowerCase()}
        onChange={(event) => set(event.currentTarget.value || null)}
      >
        <option value="">none</option>
        <option value="shallow">shallow</option>
        <option value="deep">deep</option>
      </select>
    );
  } else {
    const takesNumber = ["Number", "Time", "Duration", "Weight"].includes(field.takes);
    const commit = (text: string): Promise<boolean> => set(parsed(text, takesNumber));
    input = (
      <Input
        id={id}
        isOfChart
        hasLines={field.name === "description"}
        errorId={problem?.isError ? `${id}-problem` : undefined}
        label={field.name}
        value={text}
        placeholder={PLACEHOLDERS[field.takes]}
        {...{ options, focus, commit }}
      />
    );
  }
  return (
    <div class="edit-field" title={field.help}>
      <label for={id}>{field.name}</label>
      {input}
      {problem && (
        <p id={`${id}-problem`} class={problem.isError ? "error" : "warning"}>
          <Words text={problem.message} />
        </p>
      )}
    </div>
  );
}
