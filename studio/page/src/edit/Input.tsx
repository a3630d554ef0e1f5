// Text that is sent on Enter or on leaving it. Escape puts the old text back.

import type { JSX } from "preact";
import { useId, useLayoutEffect, useRef, useState } from "preact/hooks";
import { failure } from "./session";
import { takeKeys } from "./typeahead";
import { recovered, setUnentered, unentered } from "./unentered";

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
  /** Whether it is a part of the chart, so that what is typed into it is unsaved work. */
  isOfChart?: boolean;
  /** If so, Enter begins a line. */
  hasLines?: boolean;
  /** The id of what says that its value is wrong. */
  errorId?: string;
}

let isPressingForm = false;
addEventListener(
  "pointerdown",
  ({ target }) =>
    (isPressingForm = target instanceof Element && !!target.closest(".edit-inspector :is(button, label)")),
  true,
);
for (const type of ["pointerup", "pointercancel"])
  addEventListener(type, () => (isPressingForm = false), true);

/** An entered value may move the form's buttons, which must wait until the click on one is complete. */
function afterPress(act: () => void): void {
  if (isPressingForm) addEventListener("pointerup", act, { capture: true, once: true });
  else act();
}

export function Input(props: InputProps): JSX.Element {
  const { label, value, options, placeholder, focus, id, isOfChart, hasLines, errorId } = props;
  const [draft, showDraft] = useState<string | null>(null);
  const [isRefused, setRefused] = useState(false);
  const [input, list] = [useRef<HTMLInputElement & HTMLTextAreaElement>(null), useId()];
  // What handlers that outlast a render need.
  const own = useRef({ props, draft, sent: null as string | null }).current;
  own.props = props;

  const enter = useRef(async (): Promise<void> => {
    const text = own.draft;
    if (text === null || own.sent === text) return;
    own.sent = text;
    const isTaken = text.trim() === own.props.value || (await own.props.commit(text.trim()));
    if (!isTaken && failure.value && !failure.value.text.includes(`\`${text}\``)) {
      failure.value = { ...failure.value, text: `${failure.value.text}. You had typed \`${text}\`` };
    }
    if (own.draft !== text) return;
    if (isTaken || !input.current?.isConnected) setDraft(null);
    else setRefused(true);
  }).current;

  function setDraft(text: string | null): void {
    own.draft = text;
    own.sent = null;
    showDraft(text);
    setRefused(false);
    if (isOfChart && text !== null) setUnentered({ label, text, enter });
    else if (unentered.peek()?.enter === enter) setUnentered(null);
  }

  /** As if it had been typed. */
  function put(text: string): void {
    setDraft(text);
    if (input.current) input.current.value = text;
    input.current?.focus();
  }

  useLayoutEffect(() => {
    if (!focus) return;
    input.current?.focus();
    input.current?.select();
    const typed = takeKeys();
    if (typed) put(typed.text);
    if (typed?.isEntered) void enter();
  }, [focus]);
  const left = isOfChart && recovered.value?.label === label ? recovered.value : null;
  useLayoutEffect(() => {
    if (!left) return;
    recovered.value = null;
    put(left.text);
  }, [left]);
  // The form may go while it has the focus, as when what it is for is deleted.
  useLayoutEffect(() => () => void (own.sent === null ? enter() : setDraft(null)), []);

  const onKeyDown = (event: KeyboardEvent): void => {
    if (event.key === "Enter" && !hasLines) {
      if (isRefused) own.sent = null;
      void enter();
    } else if (event.key === "Escape") {
      setDraft(null);
      input.current?.blur();
    }
  };
  const shared = {
    ref: input,
    id,
    value: draft ?? value,
    "aria-label": label,
    "aria-invalid": isRefused || errorId !== undefined,
    "aria-describedby": errorId,
    "data-typing": draft === null ? undefined : "",
    onInput: () => setDraft(input.current?.value ?? ""),
    // Going to another window is not leaving the field.
    onBlur: () => document.activeElement !== input.current && afterPress(enter),
    onKeyDown,
  };
  if (hasLines) return <textarea {...shared} rows={Math.min(shared.value.split("\n").length, 5)} />;
  return (
    <>
      <input
        {...shared}
        type="text"
        list={options?.length ? list : undefined}
        placeholder={placeholder}
        spellcheck={false}
        autocomplete="off"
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
