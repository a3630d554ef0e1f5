// Breakpoints, stepping, and either side going away.

import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import {
  activeStates,
  button,
  goesOn,
  heading,
  isIn,
  openPage,
  pause,
  pick,
  play,
  rule,
  sample,
  scratch,
  section,
  shot,
  shows,
  startGame,
  startStudio,
  state,
  status,
  title,
  until,
} from "./harness.mjs";

/** @import { Page } from "playwright-core" */

/** @param {Page} page */
const frame = async (page) => Number(await page.locator(".game-clock").getAttribute("data-frame"));

test("a breakpoint for any entity pauses the game and selects the entity, and a step is one frame", async (t) => {
  const { page, game } = await play(t);
  await button(page, "Crowd of Knight").click();
  await title(page, "Swing").click();
  await button(page, "Break for any").click();
  await shows(page.locator(".banner"), /Paused at a breakpoint\. \w+ \(\d+v0\): Enter Swing/);
  await shows(heading(page), /^(Gawain|Percival|Bors|Kay)$/);
  await shows(page.locator(".banner"), new RegExp(`${await heading(page).textContent()} \\(`));
  await shows(state(page, "Swing").locator("> .figure"), /^0\.0 s$/);
  await shows(section(page, "Why it is here"), /Block → Swing: timeout nerve/);
  await shot(page, "breakpoint");

  const [before, seconds] = [await frame(page), game.lines.length];
  await sleep(1200);
  assert.deepEqual([await frame(page), game.lines.length], [before, seconds]);
  await button(page, "Remove the breakpoint Enter Swing").click();
  await button(page, "Step").click();
  await until(async () => assert.equal(await frame(page), before + 1));
  await page.keyboard.press("n");
  await until(async () => assert.equal(await frame(page), before + 2));
  await shows(status(page), /Paused/);
  await page.keyboard.press("p");
  await goesOn(game);
});

test("a breakpoint on a rule can be for one entity, and a state can be forced", async (t) => {
  const { page } = await play(t);
  await page.getByLabel("Search the machines").fill("moth 150");
  await pick(page, "Moth 150");
  await rule(page, "after 300 ms").click();
  await page.keyboard.press("b");
  await shows(
    page.locator(".banner"),
    /Paused at a breakpoint\. Moth 150 \(\d+v0\): Dive: after 300 ms → Rest/,
  );
  await shows(heading(page), /^Moth 150$/);
  await isIn(page, "Rest");

  await title(page, "Circle").click();
  await button(page, "Force this state").click();
  await isIn(page, "Circle");
  await shows(section(page, "Why it is here"), /Rest → Circle: request/);
});

test("the live view follows a reload, and so do its breakpoints", async (t) => {
  const file = join(scratch(), "knight.fsm.ron");
  const text = sample("examples/studio/knight.fsm.ron");
  writeFileSync(file, text);
  const { page } = await play(t, ["--charts", join(file, "..")]);
  await pick(page, "Bors");
  await title(page, "Toad").click();
  await button(page, "Break for this one").click();
  writeFileSync(
    file,
    text.replace("states: [", 'initial: "Patrol", states: [(name: "Nap", rules: [(after: 5, to: "Toad")]),'),
  );
  await state(page, "Nap").waitFor();
  await shows(section(page, "History"), /Its chart changed/);
  await button(page, "Curse").click();
  await shows(page.locator(".banner"), /Enter Toad/);
  await isIn(page, "Toad");

  await page.getByRole("slider", { name: "Time" }).press("Home");
  await state(page, "Nap").waitFor({ state: "detached" });
});

test("a game that restarts is followed, and keeps its breakpoints", async (t) => {
  const { studio, page, game } = await play(t);
  await pick(page, "Kay");
  await title(page, "Toad").click();
  await button(page, "Break for any").click();
  await shows(section(page, "Breakpoints"), /Enter Toad/);
  await game.stop();
  await shows(status(page), /Disconnected/);
  await shows(page.locator(".banner"), /The game has gone/);
  assert.notDeepEqual(await activeStates(page), []);
  await shot(page, "disconnected");

  startGame(t, studio);
  await shows(status(page), /Live/);
  await shows(heading(page), /^Kay$/);
  await button(page, "Curse").click();
  await shows(status(page), /Paused/);
});

test("a paused game goes on when Studio ends, and attaches to the next", async (t) => {
  const { studio, page, game } = await play(t);
  await pause(page);
  await studio.stop();
  await shows(page.locator(".banner"), /Studio has stopped/);
  await goesOn(game);

  const next = await openPage(t, await startStudio(t, [], studio.port));
  await pick(next, "North gate");
  await isIn(next, "Shut", "Locked");
});

test("a paused game goes on when Studio hangs, and when its page is closed", async (t) => {
  const { studio, page, game } = await play(t);
  await pause(page);
  studio.kill("SIGSTOP");
  await goesOn(game);
  studio.kill("SIGCONT");
  await shows(status(page), /Live/);

  await pause(page);
  await page.close();
  await goesOn(game);
});
