// The choice between the editor and the live view, if Studio has been given charts.

import { computed, effect } from "@preact/signals";
import type { JSX } from "preact";
import { simulatedSource } from "../places";
import { ofTab } from "../storage";
import { view as live } from "../store";
import { hasPaths, isSimulating, simulation } from "./session";

const showsCharts = ofTab("shows charts", true);
export const isEditing = computed(() => hasPaths.value && showsCharts.value);

effect(() => {
  simulatedSource.value = isEditing.value && isSimulating.value ? (simulation.value?.source ?? null) : null;
});

export function Tabs(): JSX.Element | null {
  const attached = live.value?.sources.findLast((it) => it.status !== "ended")?.name;
  if (!hasPaths.value) return null;
  return (
    <nav class="tabs">
      <button type="button" aria-current={showsCharts.value} onClick={() => (showsCharts.value = true)}>
        Charts
      </button>
      <button type="button" aria-current={!showsCharts.value} onClick={() => (showsCharts.value = false)}>
        {attached && showsCharts.value ? `Live: ${attached}` : "Live"}
      </button>
    </nav>
  );
}
