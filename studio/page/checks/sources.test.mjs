// A board on a pseudo-terminal, and recordings.

import assert from "node:assert/strict";
import { readFileSync, symlinkSync, truncateSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { fileURLToPath } from "node:url";
import {
  button,
  isIn,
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
  until,
} from "./harness.mjs";

async function open(page, file) {
  const chooser = page.waitForEvent("filechooser");
  await button(page.locator(".header"), "Open").click();
  await (await chooser).setFiles(file);
}

test("a board is shown from its serial port, through noise, a reset and unplugging", async (t) => {
  const port = join(scratch(), "ttyACM0");
  const page = await openPage(t, await startStudio(t, ["--serial", port]));
  await shows(page.locator(".message"), /Plug the board in/);
  const terminal = start(t, "python3", [fileURLToPath(new URL("terminal.py", import.meta.url))]);
  symlinkSync(await until(() => terminal.lines[0].trim()), port);
  await shows(page.locator(".message"), /Listening to the board/);

  // Studio has joined after the description.
  const boot = (skipped) => {
    const board = start(t, process.env.BOARD, [], { isBinary: true });
    board.stdout.on("data", (bytes) => Date.now() > skipped && terminal.stdin.write(bytes));
    return board;
  };
  const first = boot(Date.now() + 1500);
  await shows(page.locator(".message"), /has not described its table/);
  await shot(page, "undescribed");
  await first.stop();

  const second = boot(0);
  await isIn(page, "On", "Heater", "Heating", "Lamp", "Lit");
  await shows(section(page, "Why it has not left"), /after 2000 ms → Resting.* left of 2\.0 s/);
  await shows(section(page, "Why it has not left"), /Guard is_boiling said no to Idle/);
  await shows(section(page, "Events that nobody took"), /Nobody took Menu/);
  await shows(section(page, "Board's log"), /boot: kettle 1\.0/);
  await shows(section(page, "History"), /The board was reset/);
  assert.equal(await button(page, "Pause").count(), 0);
  terminal.stdin.write(Buffer.from([0, 255, 254, 1, 0]));
  await shows(page.locator(".banner"), /Skipped 3 bytes of damaged data/);
  await isIn(page, "On", "Heater", "Resting", "Lamp", "Lit");
  await shot(page, "board");
  await page.keyboard.press("c");
  await shows(section(page, "Never reached"), /8 of 8 states/);

  // The board goes first, or it would write to a closed pipe.
  await second.stop();
  await terminal.stop();
  await shows(status(page), /Disconnected/);
});

test("Studio saves a recording, and opens it again", async (t) => {
  const { page } = await play(t);
  await pick(page, "North gate");
  await button(page, "Unlock").click();
  await isIn(page, "Open");
  const download = page.waitForEvent("download");
  await page.getByRole("link", { name: "Save recording" }).click();
  const file = join(scratch(), (await download).suggestedFilename());
  await (await download).saveAs(file);

  await open(page, file);
  await shows(status(page), /^File$/);
  await shows(page.locator("option:checked"), /^Castle\.detent$/);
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
  const show = async (name, content, locator, pattern) => {
    writeFileSync(join(folder, name), content);
    if (name === "huge") truncateSync(join(folder, name), 2 ** 30 + 1);
    await open(page, join(folder, name));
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
  await show("empty", "", ".message", /It is empty/);
  await show("huge", bytes, ".message", /larger than 1 GiB/);
});
