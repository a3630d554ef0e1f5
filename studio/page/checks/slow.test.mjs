// A page that is slow, or is sent nothing, never passes the past off as now.

import assert from "node:assert/strict";
import { test } from "node:test";
import { pick, play, shows, status, until, whileStopped } from "./harness.mjs";

/** @import { Page } from "playwright-core" */

/** @param {Page} page @param {number} rate */
async function throttle(page, rate) {
  const devtools = await page.context().newCDPSession(page);
  await devtools.send("Emulation.setCPUThrottlingRate", { rate });
}

test("a throttled page is sent one view at a time, and each has its own moment's time", async (t) => {
  const { page } = await play(t);
  // The first moth moves in every frame, so each moment has a cause of its own.
  await pick(page, "Moth 0");
  let [views, undrawn, mostUndrawn] = [0, 0, 0];
  page.on("websocket", (socket) => {
    socket.on(
      "framesent",
      ({ payload }) => (undrawn -= Number(JSON.parse(String(payload)).kind === "drawn")),
    );
    socket.on("framereceived", ({ payload }) => {
      if (JSON.parse(String(payload)).kind !== "view") return;
      views += 1;
      undrawn += 1;
      mostUndrawn = Math.max(mostUndrawn, undrawn);
    });
  });
  await page.reload();
  await page.getByRole("slider", { name: "Time" }).press("Home");
  await page.locator(".chip.past").waitFor();
  await page.keyboard.press(".");
  await page.keyboard.press(".");
  await page.getByRole("region", { name: "Why it is here" }).locator("time").waitFor();

  const drawn = await page.evaluateHandle(() => {
    /** @type {string[][]} */
    const all = [];
    const places = ['[aria-label="Why it is here"] time', ".transport time"];
    const look = () => all.push(places.map((it) => document.querySelector(it)?.textContent ?? ""));
    new MutationObserver(look).observe(document.body, {
      subtree: true,
      characterData: true,
      childList: true,
    });
    return all;
  });
  await throttle(page, 8);
  await page.keyboard.press("End");
  const before = views;
  await until(() => assert.ok(views > before + 5));
  for (let step = 0; step < 4; step += 1) await page.keyboard.press("Shift+ArrowLeft");
  await page.locator(".chip.past").waitFor();
  await throttle(page, 1);

  const moments = await drawn.jsonValue();
  assert.ok(new Set(moments.map(String)).size > 5);
  assert.deepEqual(
    moments.filter(([cause, time]) => cause > time),
    [],
  );
  assert.equal(mostUndrawn, 1);
});

test("a page that gets no view says how far behind it is", async (t) => {
  const { page, studio } = await play(t);
  await shows(status(page), /^Live$/);
  await whileStopped(studio, () => shows(status(page), /^Behind by \d+ s$/));
  await shows(status(page), /^Live$/);
});
