// The inputs for each kind of value that a key can take.

import type { JSX } from "preact";
import { useEffect, useId, useRef, useState } from "preact/hooks";
import { isKeys, type Json, type Key, listOf } from "./protocol";

export function textOf(value: Json | undefined): string {
  return value === undefined || value === null
    ? ""
    : typeof value === "object"
      ? JSON.stringify(value)
      : String(value);
}

interface InputProps {
  label: string;
  value: string;
  options?: string[];
  placeholder?: string;
  /** Takes the focus when this becomes another object. */
  focus?: object | false;
  /** Resolves to whether the value was taken. */
  commit: (text: string) => Promise<boolean>;
  id?: string;
}

/** Text that is sent on Enter or on leaving it. Escape puts the old text back. */
export function Input({ label, value, options, placeholder, focus, commit, id }: InputProps): JSX.Element {
  const [draft, setDraft] = useState<string | null>(null);
  const [input, list] = [useRef<HTMLInputElement>(null), useId()];
  const sent = useRef<string | null>(null);
  useEffect(() => {
    if (focus) input.current?.select();
  }, [focus]);
  const send = async (text: string): Promise<void> => {
    if (sent.current === text) return;
    sent.current = text;
    if (text.trim() !== value) await commit(text.trim());
    sent.current = null;
    setDraft((now) => (now === text ? null : now));
  };
  return (
    <>
      <input
        ref={input}
        id={id}
        type="text"
        aria-label={label}
        value={draft ?? value}
        data-typing={draft === null ? undefined : ""}
        list={options?.length ? list : undefined}
        placeholder={placeholder}
        spellcheck={false}
        autocomplete="off"
        onInput={(event) => setDraft(event.currentTarget.value)}
        onBlur={(event) => draft !== null && send(event.currentTarget.value)}
        onKeyDown={(event) => {
          if (event.key === "Enter") void send(event.currentTarget.value);
          if (event.key === "Escape") {
            event.currentTarget.value = value;
            setDraft(null);
            event.currentTarget.blur();
          }
        }}
      />
      {options?.length ? (
        <datalist id={list}>
          {options.map((option) => (
            <option key={option} value={option} />
          ))}
        </datalist>
      ) : null}
    </>
  );
}

/** Digits are written as a number, and nothing leaves the key out. */
function parsed(text: string, takesNumber: boolean): Json {
  return text === "" ? null : takesNumber && /^\d{1,15}$/.test(text) ? Number(text) : text;
}

/** An item of `hold` as text: `Jump for 100`. */
function heldText(held: Json): string {
  return isKeys(held) ? [held.event, held.for].map(textOf).filter(Boolean).join(" for ") : textOf(held);
}

function held(text: string): Json {
  const [, event, limit] = /^(.+?)\s+for\s+(\d.*)$/.exec(text) ?? [];
  return event && limit ? { event, for: parsed(limit, true) } : text;
}

const PLACEHOLDERS: Record<string, string> = {
  Time: "500, 1.5 s, 1..3 s, 12 ticks",
  Range: "100..300 ms, 4..=9 ticks",
  Guard: "sees_player && !tired",
  Holds: "Jump for 100",
  Path: "patrol.fsm.ron",
  Weight: "3",
};

interface FieldProps {
  field: Key;
  value: Json | undefined;
  options: string[];
  focus: object | false;
  set: (value: Json) => Promise<boolean>;
}

/** One input for each item, and an empty one for the next. */
function List({ field, value, options, focus, set, id }: FieldProps & { id: string }): JSX.Element {
  const items = listOf(value);
  const [show, read] = field.takes === "Holds" ? [heldText, held] : [textOf, String];
  const commit = (index: number, text: string): Promise<boolean> => {
    const next = items.toSpliced(index, 1, ...(text === "" ? [] : [read(text)]));
    const isBare = next.length === 1 && !Array.isArray(value) && !["Names", "Holds"].includes(field.takes);
    return set(next.length === 0 ? null : isBare ? (next[0] ?? null) : next);
  };
  return (
    <div class="edit-list">
      {[...items.map(show), ""].map((text, index) => (
        <Input
          key={index}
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
  const { field, value, options, focus, set } = props;
  const id = useId();
  const text = textOf(value);
  let input: JSX.Element;
  if (["Names", "Events", "Holds", "Callbacks"].includes(field.takes)) {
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
  } else if (field.name === "description") {
    // The key keeps what is being typed from being overwritten as the page renders.
    input = (
      <textarea
        key={text}
        id={id}
        rows={Math.min(text.split("\n").length, 5)}
        defaultValue={text}
        onChange={(event) => set(event.currentTarget.value || null)}
      />
    );
  } else {
    const takesNumber = ["Number", "Time", "Weight"].includes(field.takes);
    const commit = (text: string): Promise<boolean> => set(parsed(text, takesNumber));
    input = (
      <Input
        id={id}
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
    </div>
  );
}
