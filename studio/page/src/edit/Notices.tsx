// What the editor has to tell: trouble with the files, conflicts, and what came of the last action.

import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { count } from "../format";
import { connection } from "../link";
import type { Conflict, FileView, Side, Workspace } from "../protocol";
import { Banner, Button, IconButton, Words } from "../ui/controls";
import { save, step } from "./actions";
import { ask, failure, isSimulating, notes } from "./session";

const SIDES: [Side, string][] = [
  ["mine", "Keep mine"],
  ["theirs", "Take the file's"],
  ["both", "Keep both"],
];

function Clashes({ conflict: { file, version, clashes } }: { conflict: Conflict }): JSX.Element {
  const [sides, setSides] = useState<(Side | null)[]>(clashes.map(() => null));
  const choose = (index: number, side: Side): void => {
    const chosen = sides.with(index, side);
    setSides(chosen);
    if (chosen.every((it) => it !== null)) void ask({ do: "resolve", file, version, sides: chosen });
  };
  const places = count(clashes.length, "place");
  return (
    <>
      <Banner
        text={`${file} has changed on disk, in ${places} that you have changed too. Choose for each. All other changes are kept.`}
      />
      <div class="edit-conflicts scroll">
        {clashes.map(({ line, mine, theirs }, index) => (
          <section key={index} class="edit-conflict" aria-label={`Conflict at line ${line}`}>
            <pre data-side={`Mine, at line ${line}`}>{mine}</pre>
            <pre data-side="The file's">{theirs}</pre>
            <div class="group">
              {SIDES.map(([side, label]) => (
                <Button
                  key={side}
                  label={label}
                  isChosen={sides[index] === side}
                  onClick={() => choose(index, side)}
                />
              ))}
            </div>
          </section>
        ))}
      </div>
    </>
  );
}

export function Banners({ shown, workspace }: { shown: FileView; workspace: Workspace }): JSX.Element {
  const { file, isDeleted, unreadable, positionsProblem } = shown;
  const [{ backupProblem }, conflict] = [workspace, workspace.conflicts[0]];
  const fate =
    backupProblem === null
      ? "Start it again, and your unsaved edits are still there."
      : "Copy the text to keep it.";
  return (
    <>
      {connection.value === "lost" && !isSimulating.value && <Banner text={`Studio has stopped. ${fate}`} />}
      {backupProblem !== null && (
        <Banner
          text={`Unsaved edits will be lost if Studio ends, since it cannot store them: ${backupProblem}. Save often, or start it with --drafts FOLDER.`}
        />
      )}
      {conflict && <Clashes key={conflict.version} conflict={conflict} />}
      {isDeleted && <Banner text={`${file} has been deleted or moved. Saving makes it again.`} />}
      {unreadable !== null && <Banner text={`${file} can no longer be read: ${unreadable}.`} />}
      {positionsProblem !== null && <Banner text={`Positions are not kept, since ${positionsProblem}.`} />}
    </>
  );
}

/** They lie over the picture, so that nothing moves as they come and go. */
export function Toasts(): JSX.Element {
  const [refused, told] = [failure.value, notes.value];
  return (
    <div class="toasts">
      {told && (
        <section class="toast" aria-label="What else changed" aria-live="polite">
          <ul class="scroll">
            {told.texts.map((text, index) => (
              <li key={index}>
                <Words text={text} />
              </li>
            ))}
          </ul>
          {told.isOfEdit && <Button label="Undo that" onClick={() => step("undo")} />}
          <IconButton icon="close" label="Dismiss" onClick={() => (notes.value = null)} />
        </section>
      )}
      {refused && (
        <div class="toast" role="alert">
          <span>
            {refused.isForErrors ? "Not saved" : "Not done"}:{" "}
            <Words text={refused.text.replace(/[^?]$/, "$&.")} />
          </span>
          {refused.isForErrors && <Button label="Save anyway" onClick={() => save(true)} />}
          <IconButton icon="close" label="Dismiss" onClick={() => (failure.value = null)} />
        </div>
      )}
    </div>
  );
}
