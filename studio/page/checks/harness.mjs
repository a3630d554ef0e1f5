// Starts Studio, games and a browser for the checks, and ends them. `studio/check` names the programs.

import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { after } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { chromium } from "playwright-core";

const PATIENCE_MS = Number(process.env.PATIENCE_MS ?? 60_000);
const QUIET = ["--disable-quic", "--disable-background-networking", "--disable-component-update"];

const browser = await chromium.launch({ executablePath: process.env.CHROMIUM, args: QUIET });
/** They go last, when nothing writes to them any more. */
const scratches = [];
after(async () => {
  await browser.close();
  for (const folder of scratches) rmSync(folder, { recursive: true });
});

/** A process that ends with the test. `lines` has what it has printed. */
export function start(t, program, args, { env = {}, isBinary = false } = {}) {
  const child = spawn(program, args, { env: { ...process.env, ...env } });
  Object.assign(child, { lines: [], errors: "", ended: once(child, "close") });
  if (!isBinary) createInterface(child.stdout).on("line", (line) => child.lines.push(line));
  child.stderr.on("data", (text) => (child.errors += text));
  child.stop = () => child.kill("SIGKILL") && child.ended;
  t.after(child.stop);
  return child;
}

export async function startStudio(t, args = [], port = 0) {
  const drafts = args.includes("--drafts") ? [] : ["--drafts", scratch()];
  const studio = start(t, process.env.STUDIO, ["--no-open", "--port", String(port), ...drafts, ...args]);
  await until(() => assert.match(studio.lines[0] ?? studio.errors, /^http:\/\/127\.0\.0\.1:\d+\//));
  return Object.assign(studio, { address: studio.lines[0], port: new URL(studio.lines[0]).port });
}

/** The example `studio` of the root package. It prints a line for each second of game time. */
export function startGame(t, studio, args = []) {
  return start(t, process.env.GAME, args, { env: { DETENT_STUDIO_PORT: studio.port } });
}

/** The test fails if the page throws, logs an error, or asks any other server for anything. */
export async function openPage(t, studio) {
  const context = await browser.newContext({ viewport: { width: 1280, height: 720 } });
  const page = await context.newPage();
  const faults = [];
  page.setDefaultTimeout(PATIENCE_MS);
  page.on("pageerror", (error) => faults.push(error.stack));
  page.on("console", (message) => message.type() === "error" && faults.push(message.text()));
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

/** Studio, a game and a page that shows it. */
export async function play(t, gameArgs = [], studioArgs = []) {
  const studio = await startStudio(t, studioArgs);
  const page = await openPage(t, studio);
  return { studio, page, game: startGame(t, studio, gameArgs) };
}

/** Tries until `check` does not throw, and gives what it does. */
export async function until(check) {
  for (const end = Date.now() + PATIENCE_MS; ; await sleep(50)) {
    try {
      return await check();
    } catch (error) {
      if (Date.now() > end) throw error;
    }
  }
}

/** Waits until the texts of all that `locator` finds, one on each line, match. */
export function shows(locator, pattern) {
  return until(async () => assert.match((await locator.allTextContents()).join("\n"), pattern));
}

export function scratch() {
  const folder = mkdtempSync(join(tmpdir(), "detent-studio-"));
  scratches.push(folder);
  return folder;
}

export const section = (page, name) => page.getByRole("region", { name, exact: true });
export const button = (within, name) => within.getByRole("button", { name, exact: true });
export const status = (page) => page.getByLabel("Status");
export const state = (page, name) => page.locator(`.node[data-name="${name}"]`);
export const rule = (page, label) => page.locator(".picture .line", { hasText: label });

export async function pick(page, name) {
  await page.locator(".sidebar .row", { has: page.getByText(name, { exact: true }) }).click();
  await until(async () => assert.equal(await page.locator(".panel h2").textContent(), name));
  await page.locator(".diagram[aria-busy=false]").waitFor();
}

export async function pause(page) {
  await button(page, "Pause").click();
  await shows(status(page), /Paused/);
}

export const activeStates = (page) =>
  page.locator(".node.active").evaluateAll((nodes) => nodes.map((node) => node.dataset.name).sort());

export const isIn = (page, ...names) =>
  until(async () => assert.deepEqual(await activeStates(page), names.sort()));

/** With SHOTS set, saves the page in both themes. */
export async function shot(page, name) {
  if (!process.env.SHOTS) return;
  for (const theme of ["dark", "light"]) {
    await page.evaluate((it) => (document.documentElement.dataset.theme = it), theme);
    await page.screenshot({ path: join(process.env.SHOTS, `${name}-${theme}.png`) });
  }
}
