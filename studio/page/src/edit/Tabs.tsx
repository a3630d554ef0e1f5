// The choice between the editor and the live view, if Studio has been given charts.

import { computed, signal } from "@preact/signals";
import type { JSX } from "preact";
import { view as live } from "../store";
import { control, hasPaths, isSimulating, simulation } from "./session";

const showsCharts = signal(true);
export const isEditing = computed(() => hasPaths.value && showsCharts.value);

async function showLive(): Promise<void> {
  // It would be taken for the game.
  if (simulation.value) await control({ do: "stop" });
  [showsCharts.value, isSimulating.value] = [false, false];
}

export function Tabs(): JSX.Element | null {
  const isOpen = (it: { id: number; status: string }): boolean =>
    it.id !== simulation.value?.source && it.status !== "ended";
  const attached = live.value?.sources.findLast(isOpen)?.name;
  if (!hasPaths.value) return null;
  return (
    <nav class="tabs">
      <button type="button" aria-current={showsCharts.value} onClick={() => (showsCharts.value = true)}>
        Charts
      </button>
      <button type="button" aria-current={!showsCharts.value} onClick={showLive}>
        {attached && showsCharts.value ? `Live: ${attached}` : "Live"}
      </button>
    </nav>
  );
}
