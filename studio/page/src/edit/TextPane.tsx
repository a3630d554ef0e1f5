// The file's text, beside the picture.

import { indentWithTab, standardKeymap } from "@codemirror/commands";
import {
  bracketMatching,
  HighlightStyle,
  indentUnit,
  StreamLanguage,
  syntaxHighlighting,
} from "@codemirror/language";
import { type Diagnostic, lintGutter, setDiagnostics } from "@codemirror/lint";
import { Annotation, EditorState, type Extension, StateEffect, StateField } from "@codemirror/state";
import {
  Decoration,
  type DecorationSet,
  EditorView,
  keymap,
  lineNumbers,
  type ViewUpdate,
} from "@codemirror/view";
import { tags } from "@lezer/highlight";
import { effect } from "@preact/signals";
import type { JSX } from "preact";
import { useEffect, useRef } from "preact/hooks";
import type { FileView } from "../protocol";
import { selection, selectOrigin, type, typed, view } from "./session";
import { isSamePath, type Origin } from "./values";

/** Marks a change that came from the server. */
const received = Annotation.define<boolean>();
const markSelected = StateEffect.define<Origin["span"]>();

const selected = StateField.define<DecorationSet>({
  create: () => Decoration.none,
  update(marks, transaction) {
    const set = transaction.effects.find((it) => it.is(markSelected));
    if (!set) return marks.map(transaction.changes);
    const mark = Decoration.mark({ class: "text-selected" });
    return set.value ? Decoration.set(mark.range(...set.value)) : Decoration.none;
  },
  provide: (field) => EditorView.decorations.from(field),
});

/** Enough of RON and JSON to colour them. Its state is the depth of block comments. */
const language = StreamLanguage.define<{ depth: number }>({
  startState: () => ({ depth: 0 }),
  token(stream, state) {
    if (state.depth > 0 || stream.match("/*", false)) {
      if (stream.match("/*")) state.depth += 1;
      else if (stream.match("*/")) state.depth -= 1;
      else stream.next();
      return "comment";
    }
    if (stream.match(/^\/\/.*/)) return "comment";
    if (stream.match(/^("[^"]*"|\w+)(?=\s*:)/)) return "propertyName";
    if (stream.match(/^-?\d[\w.]*|^(true|false|null|None)\b/)) return "number";
    if (stream.match(/^"([^"\\]|\\.)*"?|^\w+/)) return "string";
    stream.next();
    return null;
  },
});

const colours = HighlightStyle.define([
  { tag: tags.comment, color: "var(--muted)", fontStyle: "italic" },
  { tag: tags.propertyName, color: "var(--accent)" },
  { tag: tags.number, color: "var(--warm)" },
  { tag: tags.string, color: "var(--good)" },
]);

const theme = EditorView.theme({
  "&": { height: "100%", fontSize: "12px" },
  "&.cm-focused": { outline: "none" },
  ".cm-scroller": { fontFamily: "var(--mono)", lineHeight: "1.55", scrollbarWidth: "thin" },
  ".cm-content": { caretColor: "var(--text)" },
  ".cm-gutters": { background: "var(--surface)", border: "none", color: "var(--muted)" },
  ".cm-tooltip": { background: "var(--raised)", border: "1px solid var(--outline)" },
  ".text-selected": { background: "color-mix(in srgb, var(--accent) 15%, transparent)", padding: "2px 0" },
});

/** The rest of a line that is wrapped stands further in than its start. */
function hangingIndents({ state: { doc }, viewport }: EditorView): DecorationSet {
  const [first, last] = [doc.lineAt(viewport.from).number, doc.lineAt(viewport.to).number];
  const lines = Array.from({ length: last - first + 1 }, (_, index) => doc.line(first + index));
  return Decoration.set(
    lines.map(({ from, text }) => {
      const indent = Math.min(Math.max(text.search(/[^ ]/), 0), 28) + 2;
      return Decoration.line({
        attributes: { style: `padding-left: ${indent}ch; text-indent: -${indent}ch` },
      }).range(from);
    }),
  );
}

function origins(shown: FileView): Origin[] {
  const picture = shown.isStale ? null : shown.picture;
  return picture ? [...picture.states, ...picture.rules] : [];
}

function onUpdate(update: ViewUpdate): void {
  if (update.transactions.some((it) => it.annotation(received))) return;
  if (update.docChanged) {
    type(update.startState.doc.toString(), update.state.doc.toString());
  } else if (update.selectionSet && view.value && !typed.value) {
    const at = update.state.selection.main.head;
    const around = origins(view.value).filter(({ span }) => span && span[0] <= at && at <= span[1]);
    const innermost = around.sort((a, b) => b.path.length - a.path.length)[0];
    selectOrigin(innermost ?? { file: view.value.file, path: [] }, { by: "text" });
  }
}

/** Brings the text to `text` by its smallest one change, so that the cursor stays where it is. */
function receive(editor: EditorView, text: string): void {
  const old = editor.state.doc.toString();
  if (old === text) return;
  let [head, tail] = [0, 0];
  const most = Math.min(old.length, text.length);
  while (head < most && old[head] === text[head]) head += 1;
  while (head + tail < most && old.at(-1 - tail) === text.at(-1 - tail)) tail += 1;
  const changes = { from: head, to: old.length - tail, insert: text.slice(head, text.length - tail) };
  editor.dispatch({ changes, annotations: received.of(true) });
}

function diagnostics(shown: FileView): Diagnostic[] {
  return shown.problems.flatMap(({ span, isError, message }): Diagnostic[] =>
    span ? [{ from: span[0], to: span[1], severity: isError ? "error" : "warning", message }] : [],
  );
}

function extensions(shown: FileView): Extension {
  return [
    lineNumbers(),
    EditorView.lineWrapping,
    EditorView.decorations.of(hangingIndents),
    lintGutter(),
    bracketMatching(),
    language,
    syntaxHighlighting(colours),
    selected,
    theme,
    indentUnit.of(/\n(\t| +)/.exec(shown.text)?.[1] ?? "    "),
    keymap.of([...standardKeymap, indentWithTab]),
    EditorView.contentAttributes.of({ "aria-label": `The text of ${shown.file}` }),
    EditorView.updateListener.of(onUpdate),
  ];
}

/** One is made for each file. */
export function TextPane({ first }: { first: FileView }): JSX.Element {
  const parent = useRef<HTMLDivElement>(null);
  useEffect(() => {
    const state = EditorState.create({
      doc: typed.value?.after ?? first.text,
      extensions: extensions(first),
    });
    // In a shadow root its styles need no `<style>`, which the page's security policy forbids.
    const root = parent.current?.attachShadow({ mode: "open" });
    const editor = new EditorView({ state, root, parent: root });
    let followed: unknown = null;
    const stop = effect(() => {
      const [shown, chosen] = [view.value, selection.value];
      if (shown?.file !== first.file || typed.value) return;
      // A selection may be made in the middle of the editor's own update.
      queueMicrotask(() => {
        if (typed.value || shown !== view.value) return;
        receive(editor, shown.text);
        const isChosen = (it: Origin): boolean =>
          it.file === chosen?.file && isSamePath(it.path, chosen.path);
        const span = origins(shown).find(isChosen)?.span ?? null;
        const scrolls = span && chosen !== followed && chosen?.by !== "text";
        followed = chosen;
        editor.dispatch(setDiagnostics(editor.state, diagnostics(shown)), {
          effects: [
            markSelected.of(span),
            ...(scrolls ? [EditorView.scrollIntoView(span[0], { yMargin: 60 })] : []),
          ],
          annotations: received.of(true),
        });
      });
    });
    goTo = (at: number): void => {
      editor.dispatch({ selection: { anchor: Math.min(at, editor.state.doc.length) }, scrollIntoView: true });
      editor.focus();
    };
    return () => {
      stop();
      editor.destroy();
    };
  }, []);
  // The page's single keys are not for what is typed here.
  const keepKey = (event: KeyboardEvent): void => {
    if (!(event.ctrlKey || event.metaKey)) event.stopPropagation();
  };
  // biome-ignore lint/a11y/noStaticElementInteractions: the editor inside it has the role
  return <div class="edit-text" ref={parent} onKeyDown={keepKey} />;
}

/** Puts the cursor at a place in the text. */
export let goTo = (_at: number): void => {};
