// Which chart is open, and what can be done to it as a whole.

import { signal } from "@preact/signals";
import type { JSX } from "preact";
import { useEffect, useRef } from "preact/hooks";
import type { Workspace } from "../protocol";
import { IconButton, Words } from "../ui/controls";
import { panes } from "../ui/Pane";
import { addState, save, simulate, step } from "./actions";
import { exportPicture } from "./export";
import { placementOf } from "./placement";
import { failure, file, isSimulating, open, typed, view } from "./session";
import { unentered } from "./unentered";

export const isNaming = signal(false);

export function Toolbar({ workspace }: { workspace: Workspace }): JSX.Element {
  const { charts, unsaved, folders, isComplete } = workspace;
  const shown = view.value;
  const names = [...new Set([...charts, ...unsaved, ...(file.value === null ? [] : [file.value])])].sort();
  const isUnsaved = unsaved.length > 0 || !!(typed.value || unentered.value || shown?.isDeleted);
  const isTextFolded = panes.text.isFolded;
  const canDraw = !!shown && !shown.isStale;
  return (
    <div class="edit-toolbar">
      {names.length > 0 && (
        <select
          aria-label="Chart"
          value={file.value ?? ""}
          onChange={(event) => open(event.currentTarget.value)}
        >
          {names.map((name) => (
            <option key={name} value={name}>
              {unsaved.includes(name) ? `${name} •` : name}
            </option>
          ))}
          {!isComplete && <option disabled>There may be more: start Studio with a smaller folder</option>}
        </select>
      )}
      {folders.length > 0 && (
        <IconButton icon="file" label="New chart" onClick={() => (isNaming.value = true)} showsLabel />
      )}
      {shown && (
        <>
          <div class="tabs">
            <button
              type="button"
              aria-current={!isSimulating.value}
              onClick={() => (isSimulating.value = false)}
            >
              Edit
            </button>
            <button type="button" aria-current={isSimulating.value} onClick={simulate}>
              Simulate
            </button>
          </div>
          {!isSimulating.value && (
            <div class="group">
              <IconButton
                icon="undo"
                label="Undo"
                shortcut="Ctrl Z"
                disabled={!(shown.canUndo || typed.value)}
                onClick={() => step("undo")}
              />
              <IconButton
                icon="redo"
                label="Redo"
                shortcut="Ctrl Shift Z"
                disabled={!shown.canRedo}
                onClick={() => step("redo")}
              />
              <IconButton
                icon="plus"
                label="Add state"
                shortcut="A"
                disabled={!canDraw}
                onClick={() => addState([])}
                showsLabel
              />
              <IconButton
                icon="tidy"
                label="Lay out afresh"
                disabled={!canDraw}
                onClick={() => placementOf(shown.file).layOutAfresh()}
              />
              <IconButton
                icon="text"
                label={isTextFolded.value ? "Show the text" : "Hide the text"}
                onClick={() => (isTextFolded.value = !isTextFolded.value)}
                showsLabel
              />
            </div>
          )}
          <div class="group end">
            <IconButton
              icon="save"
              label="Export SVG"
              disabled={!shown.picture}
              onClick={() => exportPicture(shown)}
              showsLabel
            />
            <button
              type="button"
              class={`button ${isUnsaved ? "primary" : ""}`}
              title={`${["Save", ...unsaved].join(" ")} (Ctrl S)`}
              disabled={!isUnsaved}
              onClick={() => save()}
            >
              {!isUnsaved ? "Saved" : unsaved.length > 1 ? `Save ${unsaved.length} files` : "Save"}
            </button>
          </div>
        </>
      )}
      {isNaming.value && <NewChart folders={folders} />}
    </div>
  );
}

function NewChart({ folders }: { folders: string[] }): JSX.Element {
  const dialog = useRef<HTMLDialogElement>(null);
  useEffect(() => dialog.current?.showModal(), []);
  const close = (): void => {
    [isNaming.value, failure.value] = [false, null];
  };
  const create = async (event: SubmitEvent): Promise<void> => {
    event.preventDefault();
    const form = new FormData(event.target as HTMLFormElement);
    const name = String(form.get("name")).trim().replaceAll("\\", "/");
    const path = [
      form.get("folder") ?? folders[0],
      /\.fsm\.(ron|json)$/i.test(name) ? name : `${name}${form.get("format")}`,
    ];
    if (await open(path.filter(Boolean).join("/"), true)) close();
  };
  return (
    <dialog ref={dialog} class="help edit-new" aria-label="New chart" onClose={close}>
      <form onSubmit={create}>
        <h2>New chart</h2>
        <div class="group">
          {folders.length > 1 && (
            <select name="folder" aria-label="Folder">
              {folders.map((folder) => (
                <option key={folder} value={folder}>
                  {folder}/
                </option>
              ))}
            </select>
          )}
          <input
            name="name"
            aria-label="File name"
            placeholder="guard, or enemies/wolf"
            required
            pattern=".*\S.*"
            autofocus
            autocomplete="off"
          />
          <select name="format" aria-label="Format">
            <option>.fsm.ron</option>
            <option>.fsm.json</option>
          </select>
        </div>
        <div role="alert">
          <Words text={failure.value?.text ?? ""} />
        </div>
        <div class="buttons">
          <button type="submit" class="button primary">
            Create
          </button>
          <button type="button" class="button" onClick={close}>
            Cancel
          </button>
        </div>
      </form>
    </dialog>
  );
}
