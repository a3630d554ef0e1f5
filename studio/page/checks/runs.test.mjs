// Games that end, restart and despawn: their past is kept, and so is the user's place.

import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import {
  button,
  download,
  goesOn,
  heading,
  inRepo,
  isIn,
  openFile,
  pick,
  play,
  sample,
  scratch,
  section,
  shot,
  shows,
  sources,
  startGame,
  status,
  title,
  until,
  whileStopped,
} from "./harness.mjs";

test("each run is kept under a name of its own, with the place that it was left at", async (t) => {
  const { studio, page, game } = await play(t);
  await page.getByLabel("Search the machines").fill("moth 150");
  await pick(page, "Moth 150");
  await whileStopped(game, () => sleep(300));
  await goesOn(game);
  await shows(sources(page), /^Castle$/);

  // The next run begins before this one ends.
  const second = startGame(t, studio);
  await shows(sources(page), /^Castle, run 1\nCastle, run 2$/);
  await game.stop();
  await shows(page.locator("option:checked"), /^Castle, run 2$/);
  await shows(heading(page), /^Moth 150$/);
  await pick(page, "North gate");
  await button(page, "Unlock").click();
  await isIn(page, "Open");
  await section(page, "History")
    .getByRole("button", { name: /Locked → Open/ })
    .click();
  const moment = await page.locator(".chip.past").textContent();
  await second.stop();
  await shows(status(page), /Disconnected/);
  startGame(t, studio);
  await shows(page.locator("option:checked"), /^Castle, run 3$/);

  await page.getByLabel("Source", { exact: true }).selectOption("Castle, run 1 (ended)");
  await shows(heading(page), /^Moth 150$/);
  assert.equal(await page.getByLabel("Search the machines").inputValue(), "moth 150");
  await page.getByLabel("Source", { exact: true }).selectOption("Castle, run 2 (ended)");
  await shows(heading(page), /^North gate$/);
  await page.reload();
  await shows(heading(page), /^North gate$/);
  await isIn(page, "Open");
  assert.equal(await page.locator(".chip.past").textContent(), moment);
});

test("at the limit a file is refused, and a run that makes room for a game can be saved", async (t) => {
  const golden = inRepo("tests/golden/recording-v1.detent");
  const { studio, page, game } = await play(t, [], Array(15).fill(golden));
  await shows(sources(page), /^recording-v1\.detent \(1\)\nrecording-v1\.detent \(2\)\n.*\nCastle$/s);
  await page.getByLabel("Source", { exact: true }).selectOption("Castle");
  await pick(page, "North gate");
  await game.stop();
  await shows(page.locator(".banner"), /16 sources open.*The next game will take the place of Castle/);
  await openFile(page, golden);
  await shows(page.getByRole("alert"), /which is its limit: close one/);

  startGame(t, studio);
  await shows(page.locator(".banner"), /Castle, run 1 has made room for a new game/);
  await shot(page, "evicted");
  const file = await download(page, page.getByRole("link", { name: "Save Castle, run 1" }));
  await page.getByLabel("Source", { exact: true }).selectOption({ index: 0 });
  await shows(heading(page), /^Porch$/);
  await button(page, "Close this source").click();
  await until(async () => assert.equal(await sources(page).count(), 15));
  await openFile(page, file);
  await shows(page.locator("option:checked"), /^Castle, run 1\.detent$/);
  await pick(page, "North gate");
});

test("a breakpoint that outlasts a restart catches the states entered at start-up", async (t) => {
  const { studio, page, game } = await play(t);
  await pick(page, "North gate");
  await title(page, "Locked").click();
  await button(page, "Break for any").click();
  await shows(section(page, "Breakpoints"), /Enter Locked/);
  await pick(page, "Kay");
  await game.stop();
  await shows(status(page), /Disconnected/);
  startGame(t, studio);
  await shows(page.locator(".banner"), /Paused at a breakpoint\. North gate \(\d+v0\): Enter Locked/);
  await shows(heading(page), /^North gate$/);
  await pick(page, "Moth 1");
  await button(page, "Show North gate").waitFor();
});

test("a machine that is despawned keeps its past, and a breakpoint that cannot be met says why", async (t) => {
  const folder = scratch();
  const knight = sample("examples/studio/knight.fsm.ron");
  writeFileSync(join(folder, "knight.fsm.ron"), knight);
  const { page } = await play(t, ["--charts", folder]);
  const breakpoints = section(page, "Breakpoints");
  await pick(page, "Kay");
  await title(page, "Toad").click();
  await button(page, "Break for any").click();
  await shows(breakpoints, /Enter Toadany entity of knight\.fsm\.ron$/);
  writeFileSync(join(folder, "knight.fsm.ron"), knight.replaceAll("Toad", "Newt"));
  await shows(breakpoints, /Enter Toad.*That is no longer in the chart/);

  await pick(page, "North gate");
  await title(page, "Open").click();
  await button(page, "Break for this one").click();
  await title(page, "Broken").click();
  await button(page, "Force this state").click();
  await shows(page.locator(".remark"), /It is gone/);
  await isIn(page);
  await shows(breakpoints, /Enter OpenNorth gate of GATEThat entity is gone/);
  await shows(section(page, "Gate"), /0North gategone$/);
  assert.equal(await button(page, "Knock").count(), 0);
  await shot(page, "gone");
  await section(page, "History")
    .getByRole("button", { name: /Locked → Broken/ })
    .click();
  await isIn(page, "Broken");
});
