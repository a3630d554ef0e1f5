// The editor and the files: the picture stays put, and no edit is lost.

import assert from "node:assert/strict";
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import {
  answer,
  arrangement,
  connect,
  drawn,
  field,
  fill,
  form,
  nudge,
  openEditor,
  places,
  problems,
  save,
  text,
} from "./editor.mjs";
import { button, download, rule, sample, shot, shows, state, title, until } from "./harness.mjs";

/** @import { Locator, Page } from "playwright-core" */
/** @import { Workspace } from "../src/protocol" */

const KNIGHT = sample("examples/studio/knight.fsm.ron");
const FILE = "knight.fsm.ron";

/** @param {Page} page */
const wires = (page) =>
  page.locator(".edge .wire").evaluateAll((all) => all.map((it) => it.getAttribute("d")));

test("small edits move nothing else, and dragged positions are kept", async (t) => {
  const { page, folder } = await openEditor(t, { [FILE]: KNIGHT });
  const [before, lines] = [await places(page), await wires(page)];
  await connect(page, "Toad", "Dodge");
  await answer(page, "after", "700");
  await title(page, "Look").dblclick();
  await answer(page, "name", "Peer");
  await button(page, "Add state").click();
  await title(page, "State1").waitFor();
  const { Peer, State1, ...others } = await places(page);
  assert.deepEqual({ ...others, Look: Peer }, before);
  const kept = await wires(page);
  assert.deepEqual(
    lines.filter((it) => !kept.includes(it)),
    [],
  );
  await save(page);
  assert.deepEqual(readdirSync(folder), [FILE]);

  await nudge(page, "State1");
  await save(page);
  assert.deepEqual(readdirSync(folder), [`.${FILE}.positions.json`, FILE]);
  const { State1: moved, ...unmoved } = await places(page);
  assert.notEqual(moved, State1);
  assert.deepEqual(unmoved, { ...others, Peer });
  await shot(page, "edit-moved");
  const [arranged, routes] = [await arrangement(page), await wires(page)];
  await page.reload();
  assert.deepEqual([await arrangement(page), await wires(page)], [arranged, routes]);
});

test("a drag is undone and redone, and laying out afresh forgets it", async (t) => {
  const { page, folder } = await openEditor(t, { [FILE]: KNIGHT });
  /** @param {object} expected */
  const isArranged = (expected) => until(async () => assert.deepEqual(await arrangement(page), expected));
  const automatic = await arrangement(page);
  await nudge(page, "Toad");
  const dragged = await arrangement(page);
  await page.keyboard.press("Control+z");
  await isArranged(automatic);
  await page.keyboard.press("Control+y");
  await isArranged(dragged);
  await save(page);

  await button(page, "Lay out afresh").click();
  await isArranged(automatic);
  await button(page, "Save").waitFor();
  await save(page);
  assert.deepEqual(readdirSync(folder), [FILE]);
  await page.reload();
  await isArranged(automatic);
});

test("text and picture select each other, and a broken text keeps its picture", async (t) => {
  /** @param {string} it */
  const stored = (it) => `\ufeff${it.replaceAll("\n", "\r\n")}`;
  const { page, folder } = await openEditor(t, { [FILE]: stored(KNIGHT) });
  await button(page, "Show the text").click();
  await rule(page, "after 900 ms").click();
  await until(async () =>
    assert.equal(
      (await page.locator(".text-selected").allTextContents()).join(""),
      '(after: 900, to: "Dodge")',
    ),
  );
  await page.locator(".cm-line", { hasText: 'name: "Toad"' }).getByText('"Toad"').click();
  await page.locator('.node.selected[data-name="Toad"]').waitFor();

  const before = await arrangement(page);
  // The first goes only as far as where the line is wrapped.
  for (const key of ["End", "End"]) await page.keyboard.press(key);
  await page.keyboard.type("\n(name: Patch");
  await shows(problems(page), /1 error.*line 36.*not valid RON/);
  await shows(page.locator(".edit-hint"), /last good picture/);
  await page.locator(".cm-lint-marker-error").waitFor();
  assert.deepEqual(await arrangement(page), before);
  await shot(page, "edit-broken");
  await page.keyboard.type(", rules: [(on: Horn, to: Tod)]),");
  await shows(page.locator(".line.error"), /did you mean `Toad`/);
  await page.keyboard.press("Control+s");
  await shows(page.getByRole("alert"), /Not saved: a game could not load knight.*line 35/);
  assert.equal(readFileSync(join(folder, FILE), "utf8"), stored(KNIGHT));
  await button(page, "Save anyway").click();
  await button(page, "Saved").waitFor();
  const typed = KNIGHT.replace(/\n {4}\],\n\)/, "\n        (name: Patch, rules: [(on: Horn, to: Tod)]),$&");
  assert.equal(readFileSync(join(folder, FILE), "utf8"), stored(typed));

  await title(page, "Fight").click();
  await page.keyboard.press("Delete");
  await state(page, "Swing").waitFor({ state: "detached" });
  await until(async () => {
    await page.keyboard.press("Control+z");
    assert.ok(await button(page, "Undo").isDisabled());
  });
  await save(page);
  assert.equal(readFileSync(join(folder, FILE), "utf8"), stored(KNIGHT));
});

test("another editor's change shows, merges, or is a conflict that the user settles", async (t) => {
  const { page, folder } = await openEditor(t, { [FILE]: KNIGHT });
  const path = join(folder, FILE);
  /** @param {string} old @param {string} now */
  const change = (old, now) => writeFileSync(path, readFileSync(path, "utf8").replace(old, now));
  change("4000", "4100");
  await rule(page, "after 4100 ms").click();
  await fill(page, "after", "4200");
  change("1200", "1300");
  await rule(page, "after 1300 ms").waitFor();
  change("4100", "4300");
  await shows(page.locator(".edit-conflict pre"), /4200.*\n.*4300/s);
  await page.keyboard.press("Control+s");
  await shows(page.getByRole("alert"), /has also changed on disk/);
  assert.match(readFileSync(path, "utf8"), /4300/);
  await button(page, "Keep mine").click();
  await save(page);
  assert.equal(readFileSync(path, "utf8"), KNIGHT.replace("4000", "4200").replace("1200", "1300"));
});

test("the forms have every key of the format, and reorder rules", async (t) => {
  const names = ["chart-v2.fsm.json", "chart-v2-patrol.fsm.json"];
  const { page } = await openEditor(
    t,
    Object.fromEntries(names.map((it) => [it, sample(`tests/golden/${it}`)])),
  );
  await page.getByLabel("Chart", { exact: true }).selectOption(names[0]);
  await title(page, "Alive").waitFor();
  await shot(page, "edit-golden");
  const seen = new Set(["states", "rules", "any", "claims"]);
  const look = async () => {
    for (const it of await form(page).locator(".edit-field > label, .edit-flag").allTextContents())
      seen.add(it);
    for (const it of await form(page)
      .locator("select option")
      .evaluateAll((all) => all.map((it) => it.getAttribute("value"))))
      seen.add(it);
  };
  await look();
  await button(page, "Add claim").click();
  await field(page, "claim").selectOption("leaves");
  await field(page, "within").waitFor();
  await look();
  await button(form(page), "Delete").click();
  await button(page, "Saved").waitFor();
  for (const [shape, heading] of /** @type {const} */ ([
    [title(page, "Fight"), /State/],
    [rule(page, "after once"), /of Whistle/],
    [rule(page, "boredom"), /Branch/],
  ])) {
    await shape.click();
    await shows(form(page).locator("h2"), heading);
    await look();
  }
  // These show once a rule has no trigger, and its choice is by score.
  await rule(page, "after once").click();
  await field(page, "trigger").selectOption("");
  await field(page, "for").waitFor();
  await field(page, "target").selectOption("best");
  await field(page, "margin").waitFor();
  await look();
  await form(page).locator(".edit-row").first().click();
  await field(page, "score").waitFor();
  await look();
  await button(page, "Undo").click();
  await button(page, "Undo").click();
  /** @type {Workspace} */
  const workspace = await page.evaluate(async () => {
    const socket = new WebSocket(new URL("socket", location.href.replace("http", "ws")));
    socket.onopen = () => socket.send(JSON.stringify({ kind: "edit", id: 1, focus: {} }));
    return new Promise((resolve) => {
      socket.onmessage = ({ data }) => JSON.parse(data).id && resolve(JSON.parse(data).response.workspace);
    });
  });
  assert.deepEqual(
    Object.values(workspace.keys)
      .flat()
      .filter((key) => !seen.has(key.name)),
    [],
  );

  await button(page, "Show the text").click();
  await title(page, "Jab").click();
  await fill(page, "hold", "Jump for 100");
  await button(form(page), "Move after 12 ticks → Spent earlier").click();
  await shows(page.locator(".edit-row"), /^after 12 ticks → Spent\non Light/);
  await shows(text(page), /"hold": \[\{ "event": "Jump", "for": 100 \}\].*\n.*"12 ticks".*\n.*"Light"/);
});

test("a rename reaches the charts that include a part", async (t) => {
  const wolf =
    '(states: [(name: "Day", include: "part/walk.fsm.ron"), (name: "Den", rules: [(after: 1, to: "Day/Back")])])';
  const part = '(states: [(name: "Out", rules: [(after: 5, to: "Back")]), (name: "Back")])';
  const { page, folder } = await openEditor(t, { "a.fsm.ron": wolf, "part/walk.fsm.ron": part });
  await title(page, "Day/Back").click();
  await button(page, "Open that file").click();
  await fill(page, "name", "Home");
  await button(page, "Save 2 files").click();
  await button(page, "Saved").waitFor();
  assert.equal(readFileSync(join(folder, "a.fsm.ron"), "utf8"), wolf.replace("Back", "Home"));
  assert.equal(readFileSync(join(folder, "part/walk.fsm.ron"), "utf8"), part.replaceAll("Back", "Home"));
});

test("the picture is exported as an SVG that stands alone, with names as text", async (t) => {
  const odd = KNIGHT.replaceAll('"Toad"', String.raw`"<script>&\u{1b}"`).replace(
    '"Walk", rules',
    '"Walk", enter: "hum", rules',
  );
  const { page } = await openEditor(t, { [FILE]: odd });
  const file = await download(page, button(page, "Export SVG"));
  assert.match(file, /\Wknight\.svg$/);
  const svg = readFileSync(file, "utf8");
  const viewer = await page.context().newPage();
  await viewer.goto(`data:image/svg+xml,${encodeURIComponent(svg)}`);
  await shows(viewer.locator("svg text"), /^<script>&\ufffd$/m);
  await shows(viewer.locator("svg text"), /^enter hum$/m);
  assert.equal(await viewer.locator("parsererror, script").count(), 0);
  /** @param {Locator} text */
  const fillOf = (text) => text.evaluate((it) => getComputedStyle(it).fill);
  assert.equal(
    await fillOf(viewer.locator("text", { hasText: "Dodge" })),
    await fillOf(title(page, "Dodge")),
  );
  if (process.env.SHOTS) await viewer.screenshot({ path: join(process.env.SHOTS, "exported.png") });
});

/** Three levels: 15 parents of 4 parents of 3 leaves, with 2 rules for each. */
function largeChart() {
  /** @param {string} prefix @param {number[]} counts @param {string} indent @returns {string} */
  const level = (prefix, [count, ...inner], indent) =>
    Array.from({ length: count }, (_, at) => {
      const [name, to] = [`${prefix}_${at}`, (/** @type {number} */ by) => `${prefix}_${(at + by) % count}`];
      const rules = `rules: [(after: 500, to: "${to(1)}"), (on: "Go", when: "ready", to: "${to(2)}")]`;
      const states =
        inner.length > 0
          ? `, initial: "${name}_0", states: [\n${level(name, inner, `${indent}    `)}${indent}]`
          : "";
      return `${indent}(name: "${name}", ${rules}${states}),\n`;
    }).join("");
  return `(states: [\n${level("S", [15, 4, 3], "    ")}])\n`;
}

test("a chart of 255 states is opened, searched and edited while the page goes on drawing", async (t) => {
  const { page, folder } = await openEditor(t, { "large.fsm.ron": largeChart() });
  await page.reload();
  const tasks = await page.evaluateHandle(() => {
    const tasks = [0];
    new PerformanceObserver((list) => tasks.push(...list.getEntries().map((it) => it.duration))).observe({
      type: "longtask",
      buffered: true,
    });
    return tasks;
  });
  await drawn(page);
  await shot(page, "edit-large");
  await page.getByLabel("Find a state or rule").fill("S_11_3_2");
  await page.keyboard.press("Enter");
  await page.locator('.node.selected[data-name="S_11_3_2"]').waitFor();
  await fill(page, "name", "Needle");
  await connect(page, "Needle", "S_11_3_1");
  await answer(page, "after", "77");
  await shot(page, "edit-large-found");

  await button(page, "Unfold all").click();
  await until(async () => assert.equal(await page.locator(".node.state").count(), 255));
  const before = await arrangement(page);
  await fill(page, "after", "78");
  await rule(page, "after 78 ms").waitFor();
  assert.deepEqual(await arrangement(page), before);
  await button(page, "Add state").click();
  await shows(problems(page), /255 states/);
  await page.keyboard.press("Control+z");
  await shows(problems(page), /^\d+ warnings.*can never fire/);
  await save(page);
  assert.equal(readFileSync(join(folder, "large.fsm.ron"), "utf8").match(/"Needle"/g).length, 3);
  assert.equal(await field(page, "description").count(), 1);
  t.diagnostic(`the page's longest task took ${Math.max(...(await tasks.jsonValue()))} ms`);
});
