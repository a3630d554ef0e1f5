// Nothing that the user has typed or drawn goes without their choice.

import assert from "node:assert/strict";
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { drawn, drawRule, field, fill, form, holds, openEditor, problems, save } from "./editor.mjs";
import {
  button,
  openPage,
  rule,
  sample,
  scratch,
  section,
  shot,
  shows,
  startStudio,
  state,
  title,
  until,
  whileStopped,
} from "./harness.mjs";

const FILE = "door.fsm.ron";
const DOOR = `(states: [
    // Locked at night.
    (name: "Shut", rules: [(on: "Knock", to: "Open")]),

    (name: "Open", rules: [(after: 500, to: "Shut")]),
])
`;

test("edits, their undo and a half-typed field outlast a reload, Ctrl-C and a crash", async (t) => {
  const drafts = ["--drafts", scratch()];
  let { page, folder, studio } = await openEditor(t, { [FILE]: DOOR }, drafts);
  await title(page, "Open").click();
  await field(page, "enter").fill("creak");
  await button(page, "Save").waitFor();
  await page.reload();
  await holds(page, "enter", "creak");
  await page.keyboard.press("Enter");
  await rule(page, "after 500 ms").click();
  await fill(page, "after", "900");

  for (const signal of /** @type {const} */ (["SIGINT", "SIGKILL"])) {
    await rule(page, "on Knock").click();
    await field(page, "when").fill(signal);
    // A temporary file that is still being written does not count.
    const files = () => readdirSync(drafts[1]).filter((it) => it.endsWith(".json"));
    const stored = () => files().map((it) => readFileSync(join(drafts[1], it), "utf8"));
    await until(() => assert.ok(stored().join().includes(signal)));
    await studio.stop(signal);
    await shows(page.locator(".banner"), /Start it again, and your unsaved edits are still there/);
    studio = await startStudio(t, [folder, ...drafts]);
    page = await openPage(t, studio);
    await holds(page, "when", signal);
    await page.keyboard.press("Escape");
    await rule(page, "after 900 ms").waitFor();
  }
  assert.equal(readFileSync(join(folder, FILE), "utf8"), DOOR);
  await button(page, "Undo").click();
  await rule(page, "after 500 ms").waitFor();
  await save(page);
  assert.equal(
    readFileSync(join(folder, FILE), "utf8"),
    DOOR.replace('"Open", rules', '"Open", enter: "creak", rules'),
  );
});

test("an edit names what else it removes, and offers to undo it", async (t) => {
  const guard = sample("assets/stealth_guard.fsm.ron");
  const { page } = await openEditor(t, { "guard.fsm.ron": guard });
  const notes = section(page, "What else changed");
  await title(page, "Search").click();
  await page.keyboard.press("Delete");
  await shows(notes, /when at_lead → Search from Check.*Stunned has no rule left that leads out of it/);
  await shot(page, "edit-notes");
  await button(notes, "Undo that").click();
  await button(page, "Saved").waitFor();

  await title(page, "Patrol").click();
  await field(page, "parallel").check();
  await shows(notes, /Removed initial: "Walk" from Patrol.*Removed history: "shallow"/);
  await field(page, "parallel").uncheck();
  await button(page, "Saved").waitFor();
});

test("a choice that is made a draw and back keeps its guards", async (t) => {
  const { page } = await openEditor(t, { "knight.fsm.ron": sample("examples/studio/knight.fsm.ron") });
  await rule(page, "after 1200 ms").click();
  await field(page, "target").selectOption("random");
  await shows(section(page, "What else changed"), /Removed when: "sees_foe"/);
  await field(page, "target").selectOption("choose");
  await button(page, "Saved").waitFor();
});

test("an edit that breaks a chart which includes this one says so", async (t) => {
  const wolf = `(states: [(name: "Day", include: "${FILE}", rules: [(on: "Howl", to: "Day/Open")])])`;
  const { page } = await openEditor(t, { [FILE]: DOOR, "wolf.fsm.ron": wolf });
  await title(page, "Open").click();
  await page.keyboard.press("Delete");
  await shows(section(page, "What else changed"), /wolf\.fsm\.ron includes this, and no longer loads/);
  await shows(problems(page), /Error for wolf\.fsm\.ron, which includes this/);
});

test("a field stays with its state through another editor's change, which Undo leaves alone", async (t) => {
  const { page, folder } = await openEditor(t, { [FILE]: DOOR });
  const theirs = DOOR.replace("    // Locked", '    (name: "Ajar"),\n$&');
  await title(page, "Open").click();
  await field(page, "exit").pressSequentially("sl");
  writeFileSync(join(folder, FILE), theirs);
  await state(page, "Ajar").waitFor();
  await page.keyboard.type("am");
  await save(page);
  assert.equal(
    readFileSync(join(folder, FILE), "utf8"),
    theirs.replace('"Open", rules', '"Open", exit: "slam", rules'),
  );
  await button(page, "Undo").click();
  await button(page, "Save").waitFor();
  await save(page);
  assert.equal(readFileSync(join(folder, FILE), "utf8"), theirs);
});

test("a conflict is decided piece by piece", async (t) => {
  const { page, folder } = await openEditor(t, { [FILE]: DOOR });
  await rule(page, "on Knock").click();
  await fill(page, "on", "Ring");
  await rule(page, "after 500 ms").click();
  await fill(page, "after", "900");
  const theirs = DOOR.replace("Knock", "Kick").replace("500", "100").replace("(states", "// A door.\n$&");
  writeFileSync(join(folder, FILE), theirs);
  await button(section(page, "Conflict at line 3"), "Take the file's").click();
  await shot(page, "edit-conflict");
  await button(section(page, "Conflict at line 5"), "Keep mine").click();
  await save(page);
  assert.equal(readFileSync(join(folder, FILE), "utf8"), theirs.replace("100", "900"));
});

test("keys and clicks that come before the page has answered are not lost", async (t) => {
  const { page, folder, studio } = await openEditor(t, { [FILE]: DOOR });
  await whileStopped(studio, async () => {
    await drawRule(page, "Shut", "Open");
    await page.keyboard.type("0.3 s\n");
  });
  await rule(page, "after 0.3 s").waitFor();
  await drawn(page);

  await title(page, "Open").click();
  await field(page, "enter").fill("creak");
  await button(form(page), "Add rule").click({ delay: 300 });
  await shows(form(page).locator("h2"), /Rule of Open/);
  await save(page);
  assert.match(readFileSync(join(folder, FILE), "utf8"), /enter: "creak".*after: 500.*after: 1000/s);
});
