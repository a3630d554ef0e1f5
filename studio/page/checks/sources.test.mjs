// Recordings, whole and damaged.

import assert from "node:assert/strict";
import { readFileSync, truncateSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import {
  button,
  download,
  isIn,
  openFile,
  openPage,
  pick,
  play,
  scratch,
  section,
  shot,
  shows,
  start,
  startStudio,
  status,
} from "./harness.mjs";

test("Studio saves a recording, and opens it again", async (t) => {
  const { page } = await play(t);
  await pick(page, "North gate");
  await button(page, "Unlock").click();
  await isIn(page, "Open");
  const file = await download(page, page.getByRole("link", { name: "Save recording" }));
  await openFile(page, file);
  await shows(status(page), /^File$/);
  await shows(page.locator("option:checked"), /^Castle\.detent$/);
  await pick(page, "North gate");
  await shows(section(page, "Why it is here"), /Locked → Open: event Unlock/);
  await page.getByRole("slider", { name: "Time" }).press("Home");
  await isIn(page, "Shut", "Locked");
  await button(page, "Close this source").click();
  await shows(status(page), /Live/);
});

test("a headless game's recording opens, and so does what is left of a damaged one", async (t) => {
  const folder = scratch();
  const file = join(folder, "castle.detent");
  assert.equal((await start(t, process.env.GAME, ["--record", file]).ended)[0], 0);
  const page = await openPage(t, await startStudio(t, [file]));
  await shows(status(page), /^File$/);
  await pick(page, "Percival");
  await shows(page.locator(".transport time"), /^0:30\.000$/);
  await shows(page.locator(".lane"), /PatrolFightPatrol/);
  assert.equal(await page.locator(".banner").count(), 0);
  await shot(page, "file");
  await button(page, "Crowd of Gate").click();
  await shows(section(page, "Stuck"), /North gateLocked · (29\.\d|30\.0) s/);

  const bytes = readFileSync(file);
  const middle = bytes.length >> 1;
  /** @param {string} name @param {string | Buffer} content @param {string} locator @param {RegExp} pattern */
  const show = async (name, content, locator, pattern) => {
    writeFileSync(join(folder, name), content);
    if (name === "huge") truncateSync(join(folder, name), 2 ** 30 + 1);
    await openFile(page, join(folder, name));
    await shows(page.locator(locator), pattern);
  };
  await show("cut", bytes.subarray(0, bytes.indexOf(0, middle) - 1), ".banner", /cut short/);
  await show(
    "holed",
    Buffer.from(bytes).fill(0xee, middle, middle + 500),
    ".banner",
    /damaged data\. Lost \d+ frames/,
  );
  await pick(page, "Percival");
  await show(
    "notes.txt",
    "Buy milk.\n",
    ".message",
    /Cannot show notes\.txtIt has no frame of a Detent trace/,
  );
  await shot(page, "refused");
  await show("stub", bytes.subarray(0, 10), ".message", /It is cut short, before it tells of any machine/);
  await show("empty", "", ".message", /It is empty/);
  await show("huge", bytes, ".message", /larger than 1 GiB/);
});
