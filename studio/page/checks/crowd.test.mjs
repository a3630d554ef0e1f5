// The crowd, and large numbers of machines and states.

import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import {
  button,
  heading,
  isIn,
  pick,
  play,
  rule,
  scratch,
  section,
  shot,
  shows,
  state,
  until,
} from "./harness.mjs";

/** @import { Page } from "playwright-core" */

/**
 * The longest time for which the page ran no timer while `work` was done, in milliseconds.
 * @param {Page} page @param {() => Promise<void>} work
 */
async function longestStall(page, work) {
  const stall = await page.evaluateHandle(() => {
    const stall = { ms: 0, last: performance.now() };
    setInterval(() => {
      stall.ms = Math.max(stall.ms, performance.now() - stall.last);
      stall.last = performance.now();
    }, 10);
    return stall;
  });
  await work();
  return Math.round((await stall.jsonValue()).ms);
}

test("the crowd's chart has counts and rates, and names the stuck, the flapping and the unreached", async (t) => {
  const { page } = await play(t);
  await button(page, "Crowd of Moth").click();
  await shows(heading(page), /^200 machines$/);
  await until(async () => {
    const counts = (await page.locator(".node > .figure").allTextContents()).map(Number);
    assert.ok(counts.every((count) => count > 0));
    assert.equal(counts[0] + counts[1] + counts[2], 200);
  });
  await shows(rule(page, "after 300 ms"), /\d\d\/s/);
  await shows(page.locator(".label .note text"), /^code\n\d+\/s\ncode\n\d+\/s$/);
  await shows(section(page, "Flapping"), /^Flapping 1.*Moth 0\d+\/s$/);
  await shot(page, "crowd");
  await section(page, "Flapping").getByRole("button").click();
  await shows(heading(page), /^Moth 0$/);

  await button(page, "Crowd of Gate").click();
  await page.getByLabel("Seconds until stuck").fill("2");
  await shows(section(page, "Stuck"), /North gateLocked · \d+\.\d s/);
  await shows(section(page, "Never reached"), /2 of 5 states, and 0 of 7 rules.*Rattling.*Open.*Broken/);
  await shows(state(page, "Open"), /never/);
  await pick(page, "North gate");
  await button(page, "Unlock").click();
  await isIn(page, "Open");
  await page.keyboard.press("c");
  await shows(section(page, "Never reached"), /3 of 5 states, and 1 of 7 rules/);
  await shot(page, "coverage");

  await page.getByRole("slider", { name: "Time" }).press("Home");
  await shows(section(page, "Never reached"), /2 of 5 states/);
});

test("a machine in a parallel state is counted once", async (t) => {
  const { page } = await play(t);
  for (const name of ["Gawain", "Percival", "Bors", "Kay"]) {
    await pick(page, name);
    await button(page, "Horn").click();
  }
  await button(page, "Pause").click();
  await page.keyboard.press("c");
  await until(async () => {
    /** @param {string} name */
    const count = async (name) => Number(await state(page, name).locator("> .figure").textContent());
    const [fight, patrol, legs, arms] = await Promise.all(["Fight", "Patrol", "Legs", "Arms"].map(count));
    assert.ok(fight > 0);
    assert.deepEqual([fight + patrol, legs, arms], [4, fight, fight]);
  });
});

test("with 100,000 machines the page has no more to draw, and goes on answering", async (t) => {
  const { page } = await play(t, ["--moths", "100000"]);
  await button(page, "Crowd of Moth").click();
  await shows(heading(page), /^100,000 machines$/);
  const stall = await longestStall(page, async () => {
    await shows(rule(page, "after 300 ms"), /K\/s/);
    assert.ok((await page.locator("body *").count()) < 1000);
    await page.getByLabel("Search the machines").fill("moth 99999");
    await pick(page, "Moth 99999");
  });
  t.diagnostic(`longest stall of the page: ${stall} ms`);
});

test("a chart of 255 states starts folded, and a search unfolds it", async (t) => {
  /** @param {number} group @param {number} at */
  const leaf = (group, at) =>
    `(name: "S${group}_${at}", rules: [(after: 900, to: "S${group}_${(at + 1) % 16}"), (on: "Horn", to: "G${(group + 1) % 15}")])`;
  /** @param {number} length */
  const range = (length) => Array.from({ length }, (_, at) => at);
  /** @param {number} at */
  const group = (at) =>
    `(name: "G${at}", initial: "S${at}_0", states: [${range(16).map((it) => leaf(at, it))}])`;
  const folder = scratch();
  writeFileSync(
    join(folder, "knight.fsm.ron"),
    `(version: 2, events: ["Horn"], states: [${range(15).map(group)}])`,
  );
  const { page } = await play(t, ["--charts", folder]);
  await pick(page, "Gawain");
  assert.equal(await page.locator(".node.folded").count(), 15);
  await page.getByLabel("Find a state or rule").fill("s12_7");
  await page.keyboard.press("Enter");
  await page.locator('.node.selected[data-name="S12_7"]').waitFor();
  await until(async () => {
    const [node, frame] = [
      await state(page, "S12_7").boundingBox(),
      await page.locator("#diagram").boundingBox(),
    ];
    assert.ok(node.height > 25 && node.y > frame.y && node.y < frame.y + frame.height);
  });
  await shot(page, "large");
  const stall = await longestStall(page, async () => {
    await button(page, "Unfold all").click();
    await until(async () => assert.equal(await page.locator(".node").count(), 255));
  });
  t.diagnostic(`longest stall of the page: ${stall} ms`);
});
