// The live chart, the list, the reasons and the timeline, with a real game.

import assert from "node:assert/strict";
import { test } from "node:test";
import {
  activeStates,
  button,
  heading,
  isIn,
  openPage,
  pause,
  pick,
  play,
  rule,
  section,
  shot,
  shows,
  startGame,
  startStudio,
  state,
  status,
  title,
  until,
} from "./harness.mjs";

test("the page waits for a game, and then draws its chart live", async (t) => {
  const studio = await startStudio(t);
  const page = await openPage(t, studio);
  await shows(page.locator(".welcome"), new RegExp(`Waiting for a game.*with_port\\(${studio.port}\\)`));
  await shot(page, "welcome");
  startGame(t, studio);
  await shows(status(page), /Live/);

  // The page opens on the largest chart.
  await state(page, "Fight").waitFor();
  await pick(page, "Gawain");
  assert.equal(await page.locator(".node.region").count(), 2);
  assert.equal(await page.locator(".node.choice").count(), 1);
  const boxes = await page
    .locator(".node > rect.body")
    .evaluateAll((bodies) =>
      bodies.map((it) => ({ name: it.parentElement.dataset.name, ...it.getBoundingClientRect().toJSON() })),
    );
  /** @param {DOMRect} a @param {DOMRect} b */
  const holds = (a, b) => a.left < b.left && a.right > b.right && a.top < b.top && a.bottom > b.bottom;
  /** @param {DOMRect} a @param {DOMRect} b */
  const meet = (a, b) => a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom;
  /** @param {string} name */
  const inside = (name) =>
    boxes
      .filter((it) =>
        holds(
          boxes.find((box) => box.name === name),
          it,
        ),
      )
      .map((it) => it.name);
  assert.deepEqual(inside("Fight").sort(), ["Advance", "Arms", "Block", "Dodge", "Legs", "Swing"]);
  for (const a of boxes)
    for (const b of boxes) assert.ok(a === b || !meet(a, b) || holds(a, b) || holds(b, a));

  await pause(page);
  await button(page, "Curse").click();
  await isIn(page, "Toad");
  await title(page, "Fight").click();
  await button(page, "Force this state").click();
  await page.keyboard.press("Escape");
  await button(page, "Step").click();
  await isIn(page, "Fight", "Legs", "Advance", "Arms", "Block");
  await shows(section(page, "Why it has not left"), /after nerve → Swing.*left of 1\.0 s/);
  await shot(page, "machine");

  await button(page, "Curse").click();
  await isIn(page, "Toad");
  await shows(page.locator(".line.taken text"), /^on Curse$/m);
  assert.equal(
    await page
      .locator(".edge.taken .wire")
      .first()
      .evaluate((it) => getComputedStyle(it).animationName),
    "flash-wire",
  );
  const fill = async () => Number(await state(page, "Toad").locator("> .fill").getAttribute("width"));
  const before = await fill();
  await button(page, "Step").click();
  await until(async () => assert.ok((await fill()) > before));

  await button(page, "Go on").click();
  await pick(page, "Moth 1");
  await until(async () => assert.equal(await page.locator(".edge.asked").count(), 2));
  await shot(page, "asked");
});

test("the chart pans, zooms, folds and is searched, by pointer and by keys", async (t) => {
  const { page } = await play(t);
  await pick(page, "Gawain");
  const camera = async () =>
    (await page.locator(".picture").getAttribute("transform")).match(/-?[\d.]+/g).map(Number);
  const [x, y, scale] = await camera();
  await page.mouse.move(300, 300);
  await page.mouse.down();
  await page.mouse.move(340, 330, { steps: 3 });
  await page.mouse.up();
  await until(async () =>
    assert.deepEqual((await camera()).map(Math.round), [x + 40, y + 30, scale].map(Math.round)),
  );
  await page.mouse.wheel(0, -400);
  await until(async () => assert.equal((await camera())[2], scale * 2));
  await page.keyboard.press("d");
  await page.keyboard.press("0");
  await until(async () => assert.deepEqual(await camera(), [x, y, scale]));

  await state(page, "Fight").locator(".fold").click();
  await shows(state(page, "Fight"), /6 states/);
  assert.equal(await state(page, "Swing").count(), 0);
  await page.keyboard.press("f");
  await page.keyboard.type("swi");
  await page.keyboard.press("Enter");
  await page.locator('.node.selected[data-name="Swing"]').waitFor();

  for (const key of ["Escape", "Escape", "d", "ArrowDown"]) await page.keyboard.press(key);
  await shows(section(page, "Selection"), /^PatrolWalks the wall/);
  await page.keyboard.press("ArrowLeft");
  await shows(state(page, "Patrol"), /2 states/);

  await page.keyboard.press("j");
  await shows(heading(page), /Percival/);
  const background = () => page.evaluate(() => getComputedStyle(document.body).backgroundColor);
  const light = await background();
  await page.keyboard.press("t");
  assert.notEqual(await background(), light);
  await page.keyboard.press("?");
  await shows(page.getByRole("dialog"), /Step one frame/);
  await shot(page, "keys");
});

test("machines are found by name, state or tag, and names stay text", async (t) => {
  const name = '<img src=x onerror="alert(1)"> & `co`';
  const { page } = await play(t, ["--gate", name]);
  const [search, names] = [page.getByLabel("Search the machines"), page.locator(".sidebar .row .name")];
  await shows(page.locator(".table-head"), /Gate.*1\nKnight.*4\nMoth.*200/);
  await search.fill("moth 177");
  await shows(names, /^Moth 177$/m);
  await pick(page, "Moth 177");
  await shows(section(page, "Why it is here"), /→/);

  await search.fill("locked");
  await until(async () => assert.deepEqual(await names.allTextContents(), [name]));
  await pick(page, name);
  assert.equal(await page.locator("img[src=x]").count(), 0);

  await search.fill("kay");
  await pick(page, "Kay");
  await button(page, "Horn").click();
  await search.fill("kay busy");
  await shows(page.locator(".sidebar .row"), /^Kay(Advance|Dodge), (Block|Swing)$/);
  await search.fill("nobody");
  await shows(page.locator(".sidebar"), /No machine matches/);
});

test("each rule says why it has not fired, and the timeline goes back to any moment", async (t) => {
  const { page } = await play(t);
  await pick(page, "North gate");
  const why = section(page, "Why it has not left");
  await shows(why, /Guard is_daylight said no to Open/);
  await shows(why, /on Unlock → OpenWaits for Unlock/);
  await shows(rule(page, "is_manned").locator(".clause, .figure"), /^is_daylight\n✕$/);
  assert.ok(await button(page, "Ram(…)").isDisabled());

  await button(page, "Shout").click();
  await shows(
    section(page, "Events that nobody took"),
    /Nobody took Shout: there was no rule for it in Locked/,
  );
  await button(page, "Knock").click();
  await shows(section(page, "Why it is here"), /Locked → Rattling: event Knock/);
  await shows(why, /on Knock → OpenNot tried, because Locked's rule on Knock → Rattling took Knock first/);
  await shows(section(page, "Why it is here"), /Rattling → Locked: timeout 1500 ms/);
  await button(page, "Unlock").click();
  await isIn(page, "Open");
  await shows(why, /\d\.\d s left of 8\.0 s/);

  await shows(page.locator(".lane-names"), /^Level 1Level 2Events$/);
  await shows(page.locator(".lane"), /^ShutOpen\nLockedRattlingLocked\n✕◆◆$/);
  const span = await page.locator(".span", { hasText: "Rattling" }).boundingBox();
  await page.mouse.move(span.x - 3, span.y + 5);
  await page.mouse.down();
  await page.mouse.move(span.x + span.width / 2, span.y + 5, { steps: 4 });
  await page.mouse.up();
  await isIn(page, "Shut", "Rattling");
  await shows(why, /after 1500 ms → Locked[678]\d\d ms left of 1\.5 s/);
  await shot(page, "past");

  await page.keyboard.press("ArrowLeft");
  await shows(why, /1\.5 s left of 1\.5 s/);
  await page.keyboard.press(",");
  await isIn(page, "Shut", "Locked");
  await shows(why, /Guard is_daylight said no/);
  await page.keyboard.press("r");
  await isIn(page, "Shut", "Rattling");
  await button(page, "Back to now").click();
  await page.locator(".chip.past").waitFor({ state: "detached" });
  // The chip goes at once, and the picture only when the server has answered.
  await until(async () => assert.ok(!(await activeStates(page)).includes("Rattling")));
});
