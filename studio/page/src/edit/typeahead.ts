// Keys that are pressed for a field which is not there yet, as just after a rule is drawn.

export interface Typed {
  text: string;
  isEntered: boolean;
}

let held: Typed | null = null;
/** How many edits that will give a field the focus are under way. */
let holders = 0;

export function holdKeys(): void {
  holders += 1;
  held ??= { text: "", isEntered: false };
}

export function releaseKeys(): void {
  holders -= 1;
  if (holders === 0) held = null;
}

/** What has been typed since `holdKeys`, if anything has. */
export function takeKeys(): Typed | null {
  const typed = held;
  held = null;
  return typed?.text ? typed : null;
}

addEventListener(
  "keydown",
  (event) => {
    if (!held || held.isEntered || event.ctrlKey || event.metaKey) return;
    const characters = [...held.text];
    if (event.key === "Enter") held.isEntered = true;
    else if (event.key === "Backspace") held.text = characters.slice(0, -1).join("");
    else if ([...event.key].length === 1) held.text += event.key;
    else return;
    event.preventDefault();
    event.stopImmediatePropagation();
  },
  true,
);
