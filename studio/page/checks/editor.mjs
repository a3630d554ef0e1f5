// What the checks of the editor share: a user's gestures, and looks at the page.

import assert from "node:assert/strict";
import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import {
  button,
  openPage,
  scratch,
  section,
  shot,
  shows,
  startStudio,
  state,
  title,
  until,
} from "./harness.mjs";

/** @import { TestContext } from "node:test" */
/** @import { Locator, Page } from "playwright-core" */
/** @typedef {{ x: number, y: number }} Point */

/**
 * Studio on a folder that has `files`, and a page that shows the first.
 * @param {TestContext} t @param {Record<string, string>} files @param {string[]} args
 */
export async function openEditor(t, files = {}, args = []) {
  // The page closes before Studio ends, or it would log the requests that fail.
  /** @type {Page} */
  let page;
  t.after(async () => {
    if (page) await shot(page, "last");
    await page?.close();
  });
  const folder = scratch();
  for (const [name, text] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), text);
  }
  const studio = await startStudio(t, [folder, ...args]);
  page = await openPage(t, studio);
  if (Object.keys(files).length > 0) await drawn(page);
  return { folder, studio, page };
}

/** @param {Page} page */
export const drawn = (page) => page.locator(".diagram[aria-busy=false]").waitFor();
/** @param {Page} page */
export const form = (page) => section(page, "Selected");
/** @param {Page} page @param {string} name */
export const field = (page, name) => form(page).getByLabel(name, { exact: true });
/** @param {Page} page */
export const text = (page) => page.locator(".cm-line");
/** @param {Page} page */
export const problems = (page) => section(page, "Problems");

/** @param {Locator} locator */
export async function middle(locator) {
  const { x, y, width, height } = await until(async () => {
    const box = await locator.boundingBox();
    assert.ok(box);
    return box;
  });
  return { x: x + width / 2, y: y + height / 2 };
}

/** @param {Page} page @param {Point} from @param {Point} to */
export async function drag(page, from, to) {
  await page.mouse.move(from.x, from.y);
  await page.mouse.down();
  await page.mouse.move(to.x, to.y, { steps: 4 });
  await page.mouse.up();
}

/**
 * Drags a state a little way, and waits until it is there.
 * @param {Page} page @param {string} name
 */
export async function nudge(page, name) {
  const [before, from] = [await arrangement(page), await middle(title(page, name))];
  await drag(page, from, { x: from.x + 10, y: from.y + 70 });
  await until(async () => assert.notEqual((await arrangement(page))[name], before[name]));
  await button(page, "Save").waitFor();
}

/**
 * Types into the field that the page has given the focus.
 * @param {Page} page @param {string} name @param {string} value
 */
export async function answer(page, name, value) {
  await until(async () => assert.ok(await field(page, name).evaluate((it) => it === document.activeElement)));
  await page.keyboard.type(`${value}\n`);
  await settled(page);
}

/** @param {Page} page @param {string} name @param {string} value */
export function holds(page, name, value) {
  return until(async () => assert.equal(await field(page, name).inputValue(), value));
}

/** @param {Page} page @param {string} name @param {string} value */
export async function fill(page, name, value) {
  await field(page, name).fill(value);
  await field(page, name).press("Enter");
  await settled(page);
}

/** @param {Page} page */
async function settled(page) {
  await page.locator("[data-typing]").waitFor({ state: "detached" });
  await drawn(page);
}

/** @param {Page} page @param {string} from @param {string} to */
export async function drawRule(page, from, to) {
  await title(page, from).hover();
  const handle = page.locator(
    `.handle[data-handle="${await state(page, from).getAttribute("data-spot")}"]:not(.retarget)`,
  );
  await drag(page, await middle(handle), await middle(title(page, to)));
}

/** @param {Page} page @param {string} from @param {string} to */
export async function connect(page, from, to) {
  await drawRule(page, from, to);
  await shows(form(page).locator("h2"), new RegExp(`Rule of ${from}`));
}

/** @param {Page} page */
export async function save(page) {
  await page.keyboard.press("Control+s");
  await button(page, "Saved").waitFor();
}

/**
 * By name, where each state is on the screen.
 * @param {Page} page
 */
export async function places(page) {
  await drawn(page);
  return page.locator(".node.state").evaluateAll((nodes) => {
    const places = nodes.map((node) => {
      const { x, y } = node.querySelector(".body").getBoundingClientRect();
      return [node.dataset.name, [x, y].map(Math.round).join()];
    });
    return Object.fromEntries(places);
  });
}

/**
 * By name, where each state is in the picture.
 * @param {Page} page
 */
export async function arrangement(page) {
  await drawn(page);
  return page
    .locator(".node.state")
    .evaluateAll((nodes) =>
      Object.fromEntries(nodes.map((node) => [node.dataset.name, node.getAttribute("transform")])),
    );
}
