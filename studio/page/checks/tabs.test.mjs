// Each tab has its own search and its own simulation.

import assert from "node:assert/strict";
import { test } from "node:test";
import { openEditor } from "./editor.mjs";
import { button, heading, isIn, openPage, pick, play, shows } from "./harness.mjs";

test("Enter opens the best match of this very search, whatever another tab looks for", async (t) => {
  const { studio, page } = await play(t, ["--moths", "2000"]);
  const [search, names] = [page.getByLabel("Search the machines"), page.locator(".sidebar .row .name")];
  await pick(page, "Gawain");
  await search.pressSequentially("Moth 1500\n");
  await shows(heading(page), /^Moth 1500$/);
  await shows(names, /^Moth 1500$/);
  await search.fill("moth 177");

  const other = await openPage(t, studio);
  await other.getByLabel("Search the machines").fill("knight");
  await shows(other.locator(".sidebar .row .name"), /^Gawain\nPercival\nBors\nKay$/);
  await pick(other, "Bors");
  await shows(names, /^Moth 177\nMoth 1177\nMoth 1770\n/);
  await shows(heading(page), /^Moth 1500$/);
  await search.press("Escape");
  await shows(names, /^North gate\nGawain/);
});

test("each tab has a simulation of its own, which outlasts a reload and a look at Live", async (t) => {
  const { page, studio } = await openEditor(t, {
    "door.fsm.ron": '(states: [(name: "Shut", rules: [(on: "Knock", to: "Open")]), (name: "Open")])',
    "lamp.fsm.ron": '(states: [(name: "Dark")])',
  });
  await button(page, "Simulate").click();
  await button(page, "Knock").click();
  await isIn(page, "Open");

  const other = await openPage(t, studio);
  await other.getByLabel("Chart", { exact: true }).selectOption("lamp.fsm.ron");
  await button(other, "Simulate").click();
  await isIn(other, "Dark");

  await button(page, "Live").click();
  await shows(page.locator(".welcome"), /Waiting for a game/);
  await button(page, "Charts").click();
  await isIn(page, "Open");
  await page.reload();
  await isIn(page, "Open");
  assert.equal(await other.locator(".node.state").count(), 1);
});
