// The page can be read at 1280x720, says what is wrong where it is wrong, and works by keys alone.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { answer, drawn, field, fill, form, openEditor, problems, save } from "./editor.mjs";
import {
  button,
  heading,
  isIn,
  play,
  rule,
  sample,
  section,
  shot,
  shows,
  state,
  status,
  title,
  until,
} from "./harness.mjs";

/** @import { Locator, Page } from "playwright-core" */

const DOOR = '(states: [(name: "Shut", rules: [(on: "Knock", when: "awake", to: "Open")]), (name: "Open")])';

/** @param {DOMRect} outer @param {DOMRect} inner */
const holds = (outer, inner) =>
  outer.left <= inner.left &&
  outer.top <= inner.top &&
  outer.right >= inner.right &&
  outer.bottom >= inner.bottom;

/** @param {Locator} locator @returns {Promise<DOMRect>} */
const boxOf = (locator) => locator.evaluate((it) => it.getBoundingClientRect().toJSON());

/** All of the chart is in sight, with text of this size or more. @param {Page} page @param {number} px */
function isFitted(page, px) {
  return until(async () => {
    await drawn(page);
    const sizes = await page
      .locator(".picture text")
      .evaluateAll((/** @type {SVGTextElement[]} */ all) =>
        all.map((it) => Number.parseFloat(getComputedStyle(it).fontSize) * it.getScreenCTM().a),
      );
    assert.ok(Math.min(...sizes) >= px, `${Math.min(...sizes)} px`);
    assert.ok(holds(await boxOf(page.locator("#diagram")), await boxOf(page.locator(".picture"))));
  });
}

/** Presses Tab until it has the focus. @param {Page} page @param {Locator} locator */
async function tabTo(page, locator) {
  for (let presses = 0; !(await locator.evaluate((it) => it.matches(":focus"))); presses += 1) {
    assert.ok(presses < 150, `Tab never reaches ${locator}`);
    await page.keyboard.press("Tab");
  }
}

test("the guard's and the knight's labels are 11 px or more, and arrows stay in their parent", async (t) => {
  const { page } = await openEditor(t, {
    "guard.fsm.ron": sample("assets/stealth_guard.fsm.ron"),
    "knight.fsm.ron": sample("examples/studio/knight.fsm.ron"),
  });
  for (const [name, first] of [
    ["guard", "Doze"],
    ["knight", "Toad"],
  ]) {
    await page.getByLabel("Chart", { exact: true }).selectOption(`${name}.fsm.ron`);
    await state(page, first).waitFor();
    await isFitted(page, 11);
    await shot(page, `edit-${name}`);
    await button(page, "Simulate").click();
    await isIn(page, "Patrol", "Walk");
    await isFitted(page, 11);
    await shot(page, `simulate-${name}`);

    const [patrol, walk, look] = ["Patrol", "Walk", "Look"].map((it) => state(page, it));
    const ends = [await walk.getAttribute("data-spot"), await look.getAttribute("data-spot")];
    const arrow = page.locator(`.edge[data-edge="${ends.join(">")}"] .wire`);
    assert.ok(holds(await boxOf(patrol.locator("> .body")), await boxOf(arrow)));
  }
});

test("a tall chart is fitted whole", async (t) => {
  const states = Array.from(
    { length: 50 },
    (_, at) => `(name: "S${at}", rules: [(after: 5, to: "S${(at + 1) % 50}")])`,
  );
  const { page } = await openEditor(t, { "tall.fsm.ron": `(states: [${states}])` });
  await button(page, "Zoom in").click();
  await button(page, "Fit the chart").click();
  await isFitted(page, 0);
});

test("a live game is debugged by keys alone, and panels fold and resize", async (t) => {
  const { page } = await play(t);
  await state(page, "Fight").waitFor();
  await isFitted(page, 11);
  await page.keyboard.type("/north\n");
  await shows(heading(page), /^North gate$/);
  await drawn(page);
  await page.keyboard.press("Escape");
  await page.keyboard.type("frattling\n");
  await page.keyboard.press("Escape");
  await shows(section(page, "Selection"), /^Rattling/);
  await page.keyboard.press("b");
  await shows(section(page, "Breakpoints"), /Enter RattlingNorth gate/);
  await tabTo(page, button(page, "Knock"));
  await page.keyboard.press("Enter");
  await shows(status(page), /Paused/);
  await isIn(page, "Shut", "Rattling");
  await shot(page, "keyboard");
  await page.keyboard.type(",,");
  await isIn(page, "Shut", "Locked");

  const width = async () => (await boxOf(page.locator("#diagram"))).width;
  const before = await width();
  await tabTo(page, page.getByLabel("Size of the details"));
  await page.keyboard.press("ArrowLeft");
  await until(async () => assert.equal(await width(), before - 24));
  await page.keyboard.press("w");
  await until(async () => assert.ok((await width()) > 1240));
  await page.reload();
  await button(page, "Unfold the details").click();
  await button(page, "Unfold the list").click();
  await until(async () => assert.equal(await width(), before - 24));
});

test("a chart is drawn, saved and simulated by keys alone", async (t) => {
  const { page, folder } = await openEditor(t, { "door.fsm.ron": '(states: [(name: "Shut")])' });
  await page.keyboard.press("a");
  await answer(page, "name", "Open");
  await page.keyboard.press("Escape");
  await page.keyboard.press("d");
  await page.keyboard.press("ArrowUp");
  await until(async () => assert.equal(await field(page, "name").inputValue(), "Shut"));
  await tabTo(page, button(form(page), "Add rule"));
  await page.keyboard.press("Enter");
  await answer(page, "after", "20");
  await save(page);
  assert.match(
    readFileSync(join(folder, "door.fsm.ron"), "utf8"),
    /"Shut", rules: \[\s*\(after: 20, to: "Open"\)/,
  );
  await tabTo(page, button(page, "Show the text"));
  await page.keyboard.press("Enter");
  await tabTo(page, page.locator(".cm-content"));
  await page.keyboard.press("Escape");
  await tabTo(page, button(page, "Simulate"));
  await button(page, "Saved").waitFor();
  await page.keyboard.press("Enter");
  await isIn(page, "Shut");
  await page.keyboard.type("nn");
  await isIn(page, "Open");
});

test("a rule shows its latest refusal where it is drawn", async (t) => {
  const { page } = await openEditor(t, { "door.fsm.ron": DOOR });
  await button(page, "Simulate").click();
  await button(page, "+1 s").click();
  await button(page, "Knock").click();
  await shows(
    rule(page, "on Knock").locator("title, .clause"),
    /^Guard awake said no to Open \(at 0:01\.000\)\nawake$/,
  );
  await page.getByLabel("awake").check();
  await button(page, "Knock").click();
  await isIn(page, "Open");
  assert.equal(await page.locator(".line.refused").count(), 0);
});

test("a branch that said no is marked, and is among the reasons for where the machine is", async (t) => {
  const { page } = await openEditor(t, { "knight.fsm.ron": sample("examples/studio/knight.fsm.ron") });
  await button(page, "Simulate").click();
  await title(page, "Look").click();
  await button(page, "Force this state").click();
  await isIn(page, "Patrol", "Look");
  for (const second of [1, 2]) {
    await button(page, "+1 s").click();
    await shows(section(page, "Time"), new RegExp(`0:0${second}`));
  }
  await shows(section(page, "Why it is here"), /Look → Walk.*Guard sees_foe said no to Fight/);
  await shows(page.locator(".line.refused .words"), /^when sees_foe$/);
});

test("an error is marked on its field and listed with the text hidden, and refusals say why", async (t) => {
  const { page } = await openEditor(t, { "door.fsm.ron": DOOR });
  await rule(page, "on Knock").click();
  await fill(page, "to", "Opem");
  await page.locator('[aria-label="to"][aria-invalid="true"]').waitFor();
  await shows(form(page).locator("p.error"), /did you mean Open/);
  assert.ok((await problems(page).isVisible()) && !(await page.locator(".edit-text").isVisible()));
  await button(page, "Simulate").click();
  await shows(page.getByRole("alert"), /the simulation cannot load door\.fsm\.ron.*Opem/);
  await shot(page, "edit-error");

  await button(page, "New chart").click();
  await page.getByLabel("File name").fill("target/gate");
  await page.keyboard.press("Enter");
  await shows(page.getByRole("alert"), /Studio would not list it/);
});
