// Starts Studio, games and a browser for the checks, and ends them. `studio/check` names the programs.

import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { after } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { chromium } from "playwright-core";

/** @import { TestContext } from "node:test" */
/** @import { Locator, Page } from "playwright-core" */

/** @typedef {ReturnType<typeof start>} Process */
/** @typedef {Process & { address: string, port: string }} Studio */

const PATIENCE_MS = Number(process.env.PATIENCE_MS ?? 60_000);
const QUIET = ["--disable-quic", "--disable-background-networking", "--disable-component-update"];

const browser = await chromium.launch({ executablePath: process.env.CHROMIUM, args: QUIET });
/** @type {string[]} They go last, when nothing writes to them any more. */
const scratches = [];
/** @type {(() => unknown)[]} A test's own hooks are skipped once one of them has failed. */
const stops = [];
after(async () => {
  await Promise.all(stops.map((stop) => stop()));
  await browser.close();
  for (const folder of scratches) rmSync(folder, { recursive: true });
});

/**
 * A process that ends with the test. `lines` has what it has printed.
 * @param {TestContext} t @param {string} program @param {string[]} args
 */
export function start(t, program, args, { env = {}, isBinary = false } = {}) {
  const spawned = spawn(program, args, { env: { ...process.env, ...env } });
  const ended = once(spawned, "close");
  /** @param {NodeJS.Signals} signal */
  const stop = (signal = "SIGKILL") => spawned.kill(signal) && ended;
  const child = Object.assign(spawned, { lines: /** @type {string[]} */ ([]), errors: "", ended, stop });
  if (!isBinary) createInterface(child.stdout).on("line", (line) => child.lines.push(line));
  child.stderr.on("data", (text) => (child.errors += text));
  stops.push(stop);
  t.after(() => stop());
  return child;
}

/**
 * Does `work` while a process stands still, as under a debugger.
 * @param {Process} child @param {() => Promise<unknown>} work
 */
export async function whileStopped(child, work) {
  child.kill("SIGSTOP");
  await work();
  child.kill("SIGCONT");
}

/**
 * Waits until the game has told of two more seconds of its time.
 * @param {Process} game
 */
export function goesOn(game) {
  const seconds = game.lines.length;
  return until(() => assert.ok(game.lines.length > seconds + 1));
}

/** @param {string} path */
export const inRepo = (path) => fileURLToPath(new URL(`../../../${path}`, import.meta.url));
/** @param {string} path */
export const sample = (path) => readFileSync(inRepo(path), "utf8");

/** @param {TestContext} t @param {string[]} args @returns {Promise<Studio>} */
export async function startStudio(t, args = [], port = "0") {
  const drafts = args.includes("--drafts") ? [] : ["--drafts", scratch()];
  const studio = start(t, process.env.STUDIO, ["--no-open", "--port", port, ...drafts, ...args]);
  await until(() => assert.match(studio.lines[0] ?? studio.errors, /^http:\/\/127\.0\.0\.1:\d+\//));
  return Object.assign(studio, { address: studio.lines[0], port: new URL(studio.lines[0]).port });
}

/**
 * The example `studio` of the root package. It prints a line for each second of game time.
 * @param {TestContext} t @param {Studio} studio @param {string[]} args
 */
export function startGame(t, studio, args = []) {
  return start(t, process.env.GAME, args, { env: { DETENT_STUDIO_PORT: studio.port } });
}

/**
 * The test fails if the page throws, logs an error, or asks any other server for anything.
 * @param {TestContext} t @param {Studio} studio
 */
export async function openPage(t, studio) {
  const context = await browser.newContext({ viewport: { width: 1280, height: 720 } });
  const page = await context.newPage();
  /** @type {string[]} */
  const faults = [];
  page.setDefaultTimeout(PATIENCE_MS);
  page.on("pageerror", (error) => faults.push(error.stack));
  page.on("console", (message) => {
    // The browser logs Studio's refusal of a file too.
    if (message.type() === "error" && !message.text().includes("409 (Conflict)")) faults.push(message.text());
  });
  page.on("request", (request) => request.url().startsWith(studio.address) || faults.push(request.url()));
  t.after(async () => {
    if (process.env.SHOTS && !page.isClosed())
      await page.screenshot({ path: join(process.env.SHOTS, "last.png") });
    await context.close();
    assert.deepEqual(faults, []);
  });
  await page.goto(studio.address);
  return page;
}

/**
 * Studio, a game and a page that shows it.
 * @param {TestContext} t @param {string[]} gameArgs @param {string[]} studioArgs
 */
export async function play(t, gameArgs = [], studioArgs = []) {
  const studio = await startStudio(t, studioArgs);
  const page = await openPage(t, studio);
  return { studio, page, game: startGame(t, studio, gameArgs) };
}

/**
 * Tries until `check` does not throw, and gives what it does.
 * @template T @param {() => T | Promise<T>} check @returns {Promise<T>}
 */
export async function until(check) {
  for (const end = Date.now() + PATIENCE_MS; ; await sleep(50)) {
    try {
      return await check();
    } catch (error) {
      if (Date.now() > end) throw error;
    }
  }
}

/**
 * Waits until the texts of all that `locator` finds, one on each line, match.
 * @param {Locator} locator @param {RegExp} pattern
 */
export function shows(locator, pattern) {
  return until(async () => assert.match((await locator.allTextContents()).join("\n"), pattern));
}

export function scratch() {
  const folder = mkdtempSync(join(tmpdir(), "detent-studio-"));
  scratches.push(folder);
  return folder;
}

/** @param {Page} page @param {string} name */
export const section = (page, name) => page.getByRole("region", { name, exact: true });
/** @param {Page | Locator} within @param {string} name */
export const button = (within, name) => within.getByRole("button", { name, exact: true });
/** @param {Page} page */
export const status = (page) => page.getByLabel("Status");
/** @param {Page} page @param {string} name */
export const state = (page, name) => page.locator(`.node[data-name="${name}"]`);
/** @param {Page} page @param {string} label */
export const rule = (page, label) => page.locator(".picture .line", { hasText: label });

/** @param {Page} page @param {string} name */
export const title = (page, name) => state(page, name).locator("> .title");
/** @param {Page} page */
export const heading = (page) => page.locator(".panel h2");
/** @param {Page} page */
export const sources = (page) => page.getByLabel("Source", { exact: true }).locator("option");

/** @param {Page} page @param {string} file */
export async function openFile(page, file) {
  const chooser = page.waitForEvent("filechooser");
  await button(page.locator(".header"), "Open").click();
  await (await chooser).setFiles(file);
}

/**
 * Gives the path of the file that a click downloads.
 * @param {Page} page @param {Locator} control
 */
export async function download(page, control) {
  const [downloaded] = await Promise.all([page.waitForEvent("download"), control.click()]);
  const file = join(scratch(), downloaded.suggestedFilename());
  await downloaded.saveAs(file);
  return file;
}

/** @param {Page} page @param {string} name */
export async function pick(page, name) {
  await page.locator(".sidebar .row", { has: page.getByText(name, { exact: true }) }).click();
  await until(async () => assert.equal(await heading(page).textContent(), name));
  await page.locator(".diagram[aria-busy=false]").waitFor();
}

/** @param {Page} page */
export async function pause(page) {
  await button(page, "Pause").click();
  await shows(status(page), /Paused/);
}

/** @param {Page} page */
export const activeStates = (page) =>
  page.locator(".node.active").evaluateAll((nodes) => nodes.map((node) => node.dataset.name).sort());

/** @param {Page} page @param {string[]} names */
export const isIn = (page, ...names) =>
  until(async () => assert.deepEqual(await activeStates(page), names.sort()));

/**
 * With SHOTS set, saves the page in both themes.
 * @param {Page} page @param {string} name
 */
export async function shot(page, name) {
  if (!process.env.SHOTS) return;
  for (const theme of ["dark", "light"]) {
    await page.evaluate((it) => (document.documentElement.dataset.theme = it), theme);
    await page.screenshot({ path: join(process.env.SHOTS, `${name}-${theme}.png`) });
  }
}
