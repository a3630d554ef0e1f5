import { computed } from "@preact/signals";
import type { JSX } from "preact";
import { useEffect } from "preact/hooks";
import { openRecording } from "../actions";
import { Editor } from "../edit/Editor";
import { placerOf } from "../edit/placement";
import { isEditing, Tabs } from "../edit/Tabs";
import { connection } from "../link";
import { source, toast, view } from "../store";
import { LimitBanners } from "./Banners";
import { IconButton } from "./controls";
import { Stopped, Welcome } from "./empty";
import { Header } from "./Header";
import { Help } from "./Help";
import { Sidebar } from "./Sidebar";
import { Stage } from "./Stage";

const screen = computed(() => {
  if (isEditing.value) return "charts";
  if (source.value && source.value.kind !== "simulation") return "source";
  return connection.value === "lost" ? "stopped" : view.value?.sources.length === 0 ? "welcome" : "blank";
});

function onDrop(event: DragEvent): void {
  event.preventDefault();
  for (const file of event.dataTransfer?.files ?? []) openRecording(file);
}

export function App(): JSX.Element {
  return (
    // biome-ignore lint/a11y/noStaticElementInteractions: a button opens a file too
    <div class="app" onDragOver={(event) => event.preventDefault()} onDrop={onDrop}>
      <Header tabs={<Tabs />} showsSource={!isEditing.value} />
      <LimitBanners />
      {screen.value === "charts" && <Editor />}
      {screen.value === "source" && (
        <div class="workspace">
          <Sidebar />
          <Stage placerOf={placerOf} />
        </div>
      )}
      {screen.value === "welcome" && <Welcome />}
      {screen.value === "stopped" && <Stopped />}
      <Toast />
      <Help />
    </div>
  );
}

function Toast(): JSX.Element | null {
  const text = toast.value;
  useEffect(() => {
    const timer = text === null ? undefined : setTimeout(() => (toast.value = null), 8000);
    return () => clearTimeout(timer);
  }, [text]);
  return text === null ? null : (
    <div class="toast" role="alert">
      {text}
      <IconButton icon="close" label="Dismiss" onClick={() => (toast.value = null)} />
    </div>
  );
}
