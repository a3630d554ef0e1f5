// A board on a pseudo-terminal.

import assert from "node:assert/strict";
import { rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import {
  button,
  download,
  inRepo,
  isIn,
  openFile,
  openPage,
  scratch,
  section,
  shot,
  shows,
  start,
  startStudio,
  status,
  until,
} from "./harness.mjs";

/** @import { TestContext } from "node:test" */
/** @import { Page } from "playwright-core" */

/** What is written to it reaches `port`. @param {TestContext} t @param {Page} page @param {string} port */
async function plugIn(t, page, port) {
  const terminal = start(t, "python3", [inRepo("studio/page/checks/terminal.py")]);
  rmSync(port, { force: true });
  symlinkSync(await until(() => terminal.lines[0].trim()), port);
  await shows(status(page), /Live/);
  return terminal;
}

/** What the kettle sends in its first seconds. @param {TestContext} t */
async function capture(t, seconds = 3) {
  const board = start(t, process.env.BOARD, [`${seconds}`], { isBinary: true });
  return Buffer.concat(await board.stdout.toArray());
}

test("a board is shown from its serial port, through noise, a reset and unplugging", async (t) => {
  const [port, bytes] = [join(scratch(), "ttyACM0"), await capture(t)];
  const page = await openPage(t, await startStudio(t, ["--serial", port]));
  await shows(page.locator(".message"), /Plug the board in/);
  const terminal = await plugIn(t, page, port);
  await shows(page.locator(".message"), /Listening to the board/);
  assert.equal(await page.getByRole("link", { name: "Save recording" }).count(), 0);

  // Studio has joined after the description, and the board repeats that at 8 seconds.
  terminal.stdin.write((await capture(t, 9)).subarray(bytes.length));
  await isIn(page, "On", "Heater", "Resting", "Lamp", "Lit");
  await shows(status(page), /Live/);
  await shows(section(page, "History"), /Lost \d+ frames of trace/);
  await shot(page, "attached");

  terminal.stdin.write(bytes);
  await isIn(page, "On", "Heater", "Resting", "Lamp", "Dark");
  await shows(section(page, "Why it has not left"), /Guard is_boiling said no to Idle/);
  await shows(section(page, "Events that nobody took"), /Nobody took Menu/);
  await shows(section(page, "Board's log"), /boot: kettle 1\.0/);
  await shows(section(page, "History"), /The board was reset/);
  assert.equal(await button(page, "Pause").count(), 0);
  terminal.stdin.write(Buffer.from([0, 255, 254, 1, 0]));
  await shows(page.locator(".banner"), /Skipped 3 bytes of damaged data/);
  await section(page, "History")
    .getByRole("button", { name: /Idle → / })
    .first()
    .click();
  await shows(section(page, "Why it has not left"), /after 2000 ms → Resting.* left of 2\.0 s/);
  await shot(page, "board");
  await page.keyboard.press("l");
  await page.keyboard.press("c");
  await shows(section(page, "Never reached"), /8 of 8 states/);
  await terminal.stop();
  await shows(status(page), /Disconnected/);
});

test("a board whose boot is missed and that ends with text is shown so, and so is its recording", async (t) => {
  const [port, bytes] = [join(scratch(), "ttyACM0"), await capture(t)];
  const page = await openPage(t, await startStudio(t, ["--serial", port]));
  const [log, history] = [section(page, "Board's log"), section(page, "History")];
  const first = await plugIn(t, page, port);
  first.stdin.write(await capture(t, 9));
  await isIn(page, "On", "Heater", "Resting", "Lamp", "Lit");
  await first.stop();
  await shows(status(page), /Disconnected/);
  await isIn(page);

  const second = await plugIn(t, page, port);
  second.stdin.write((await capture(t, 9)).subarray(bytes.length));
  second.stdin.write("\x1b[31mpanicked at main.rs:7\x1b[0m");
  await shows(log.locator("li"), /^0:\d\d\.\d{3}boot: kettle 1\.0\n0:\d\d\.\d{3}panicked at main\.rs:7$/);
  await shows(page.locator(".banner"), /^The board was reset while Studio was not listening/);
  const times = await history.locator("li", { hasText: "Lit → Dark" }).locator("time").allTextContents();
  assert.ok(times.length > 4 && new Set(times).size === times.length, `${times}`);
  await page.getByTitle("No data", { exact: true }).first().waitFor({ state: "attached" });
  await shows(page.locator(".remark"), /has sent no trace since .*, so this is only assumed/);
  await shot(page, "panic");

  const told = [await log.textContent(), await history.textContent()];
  await openFile(page, await download(page, page.getByRole("link", { name: "Save recording" })));
  await shows(status(page), /^File$/);
  await until(async () => assert.deepEqual([await log.textContent(), await history.textContent()], told));
  await log.getByRole("button", { name: /boot/ }).click();
  await shows(log, /boot: kettle 1\.01 line came after this moment/);
});
