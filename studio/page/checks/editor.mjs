// What the checks of the editor share: a user's gestures, and looks at the page.

import assert from "node:assert/strict";
import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { button, openPage, scratch, section, shot, shows, startStudio, state, until } from "./harness.mjs";

/** Studio on a folder that has `files`, and a page that shows the first. */
export async function openEditor(t, files = {}, args = []) {
  // The page closes before Studio ends, or it would log the requests that fail.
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

export const drawn = (page) => page.locator(".diagram[aria-busy=false]").waitFor();
export const form = (page) => section(page, "Selected");
export const field = (page, name) => form(page).getByLabel(name, { exact: true });
export const title = (page, name) => state(page, name).locator("> .title");
export const text = (page) => page.locator(".cm-line");
export const problems = (page) => section(page, "Problems");

export async function middle(locator) {
  const { x, y, width, height } = await until(async () => {
    const box = await locator.boundingBox();
    assert.ok(box);
    return box;
  });
  return { x: x + width / 2, y: y + height / 2 };
}

export async function drag(page, from, to) {
  await page.mouse.move(from.x, from.y);
  await page.mouse.down();
  await page.mouse.move(to.x, to.y, { steps: 4 });
  await page.mouse.up();
}

/** Drags a state a little way, and waits until it is there. */
export async function nudge(page, name) {
  const [before, from] = [await arrangement(page), await middle(title(page, name))];
  await drag(page, from, { x: from.x + 10, y: from.y + 70 });
  await until(async () => assert.notEqual((await arrangement(page))[name], before[name]));
  await button(page, "Save").waitFor();
}

/** Types into the field that the page has given the focus. */
export async function answer(page, name, value) {
  await until(async () => assert.ok(await field(page, name).evaluate((it) => it === document.activeElement)));
  await page.keyboard.type(`${value}\n`);
  await settled(page);
}

export async function fill(page, name, value) {
  await field(page, name).fill(value);
  await field(page, name).press("Enter");
  await settled(page);
}

async function settled(page) {
  await page.locator("[data-typing]").waitFor({ state: "detached" });
  await drawn(page);
}

export async function connect(page, from, to) {
  await title(page, from).hover();
  const handle = page.locator(
    `.handle[data-handle="${await state(page, from).getAttribute("data-spot")}"]:not(.retarget)`,
  );
  await drag(page, await middle(handle), await middle(title(page, to)));
  await shows(form(page).locator("h2"), new RegExp(`Rule of ${from}`));
}

export async function save(page) {
  await page.keyboard.press("Control+s");
  await button(page, "Saved").waitFor();
}

/** By name, where each state is on the screen. */
export async function places(page) {
  await drawn(page);
  return page.locator(".node.state").evaluateAll((nodes) => {
    const place = (node) =>
      ["x", "y"].map((axis) => Math.round(node.querySelector(".body").getBoundingClientRect()[axis]));
    return Object.fromEntries(nodes.map((node) => [node.dataset.name, place(node).join()]));
  });
}

/** By name, where each state is in the picture. */
export async function arrangement(page) {
  await drawn(page);
  const place = (nodes) => nodes.map((node) => [node.dataset.name, node.getAttribute("transform")]);
  return Object.fromEntries(await page.locator(".node.state").evaluateAll(place));
}
