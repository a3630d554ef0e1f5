// What is in a field of the form and has not been entered. The server keeps it with the draft.

import { effect, signal, untracked } from "@preact/signals";
import { follow } from "./identity";
import { enqueue, exchange, fail, file, select, selection, view } from "./session";

interface Unentered {
  label: string;
  text: string;
  enter(): Promise<unknown>;
}

export const unentered = signal<Unentered | null>(null);
/** What an earlier page left in the field of this label, until that field has taken it. */
export const recovered = signal<{ label: string; text: string } | null>(null);

let isQueued = false;

export function setUnentered(now: Unentered | null): void {
  unentered.value = now;
  if (isQueued) return;
  isQueued = true;
  void enqueue(() => {
    isQueued = false;
    const [it, path] = [unentered.value, selection.value?.path ?? []];
    return exchange({ do: "keepField", field: it && { path, label: it.label, text: it.text } });
  });
}

effect(() => {
  const shown = view.value;
  untracked(() => {
    if (!shown?.field || !shown.chart || unentered.value || isQueued || shown.file !== file.value) return;
    const [{ path, label, text }, chart] = shown.field;
    const now = follow(path, chart, shown.chart);
    if (now) {
      select(now);
      recovered.value = { label, text };
    } else {
      fail(`\`${text}\` was left in the field \`${label}\` of something that is no longer in the file`);
      setUnentered(null);
    }
  });
});
