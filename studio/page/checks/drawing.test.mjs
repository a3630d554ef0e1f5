// Drawing a chart, trying it, and changing one that a game runs.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import {
  answer,
  arrangement,
  connect,
  drag,
  drawn,
  field,
  fill,
  form,
  holds,
  middle,
  nudge,
  openEditor,
  problems,
  save,
} from "./editor.mjs";
import {
  button,
  inRepo,
  isIn,
  pick,
  rule,
  sample,
  section,
  shot,
  shows,
  startGame,
  state,
  title,
  until,
} from "./harness.mjs";

/** @import { Page } from "playwright-core" */

/** @param {Page} page @param {string} name */
async function newChart(page, name) {
  await button(page, "New chart").click();
  await page.getByLabel("File name").fill(name);
  await page.keyboard.press("Enter");
  await title(page, "Idle").waitFor();
}

/** @param {Page} page @param {string} name @param {number[]} offset @param {string} near */
async function addState(page, name, [dx, dy], near) {
  const { x, y } = await middle(title(page, near));
  await page.mouse.dblclick(x + dx, y + dy);
  await until(async () => assert.equal(await field(page, "name").inputValue(), "State1"));
  await answer(page, "name", name);
}

/** @param {Page} page @param {string} from @param {string} to @param {string} event */
async function connectOn(page, from, to, event) {
  await connect(page, from, to);
  await field(page, "trigger").selectOption({ label: "on an event" });
  await answer(page, "on", event);
}

test("the manual's first chart comes out as the manual shows it", async (t) => {
  const { page, folder } = await openEditor(t);
  await shows(page.locator(".message"), /no charts here yet/);
  await shot(page, "edit-empty");
  await newChart(page, "door");
  await title(page, "Idle").dblclick();
  await answer(page, "name", "Shut");
  await addState(page, "Open", [30, 190], "Shut");
  await connectOn(page, "Shut", "Open", "Knock");
  await fill(page, "when", "awake");
  await connect(page, "Open", "Shut");
  await answer(page, "after", "2 s");
  await shot(page, "edit-door");

  await button(page, "Simulate").click();
  await button(page, "Knock").click();
  await shows(section(page, "Why it has not left"), /awake.*said no/);
  await page.getByLabel("awake").check();
  await button(page, "Knock").click();
  await isIn(page, "Open");
  await button(page, "Run").click();
  await isIn(page, "Shut");
  await shows(section(page, "Why it is here"), /0:02\.000Open → Shut/);

  await button(page, "Save").click();
  await button(page, "Saved").waitFor();
  const manual = sample("docs/reference/studio-editing.md");
  assert.equal(readFileSync(join(folder, "door.fsm.ron"), "utf8"), /```ron\n(.*?)```/s.exec(manual)[1]);
});

const GUARD = `(
    initial: "Walk",
    states: [
        (name: "Patrol", initial: "Walk", history: "shallow", rules: [
            (on: "Noise", when: "sees_player", to: "Chase"),
        ], states: [
            (name: "Walk", enter: ["stand", "hum"], rules: [
                (after: "1.5 s", to: "Rest"),
            ]),
            (name: "Rest", rules: [
                (after: "rest_ms", to: "Walk"),
            ]),
        ]),
        (name: "Chase", rules: [
            (after: 3000, random: [
                (weight: 1, to: "Patrol"),
                (weight: 0, to: "Rest"),
            ]),
        ]),
    ],
)
`;

test("a nested chart is built from nothing, simulated, and edited while it runs", async (t) => {
  const { page, folder } = await openEditor(t);
  await newChart(page, "ai/guard");
  await title(page, "Idle").dblclick();
  await answer(page, "name", "Walk");
  await fill(page, "enter", "stand");
  await fill(page, "enter 2", "hum");
  await addState(page, "Patrol", [-130, -230], "Walk");
  await drag(page, await middle(title(page, "Walk")), await middle(title(page, "Patrol")));
  await page.locator('.node.open[data-name="Patrol"]').waitFor();
  await title(page, "Patrol").click();
  await field(page, "history").selectOption("shallow");
  await button(form(page), "Add child").click();
  await until(async () => assert.equal(await field(page, "name").inputValue(), "State1"));
  await answer(page, "name", "Rest");
  await addState(page, "Chase", [20, 250], "Rest");

  await connect(page, "Walk", "Rest");
  await answer(page, "after", "1.5 s");
  await shows(page.locator(".node.warning"), /^Chase\n.*unreachable/m);
  await connect(page, "Rest", "Chase");
  await answer(page, "after", "rest_ms");
  await drag(page, await middle(page.locator(".handle.retarget")), await middle(title(page, "Walk")));
  await until(async () => assert.equal(await field(page, "to").inputValue(), "Walk"));
  await connectOn(page, "Patrol", "Chase", "Noise");
  await fill(page, "when", "sees_player");
  await connect(page, "Chase", "Patrol");
  await answer(page, "after", "3000");
  await field(page, "target").selectOption("random");
  await page.locator(".node.choice").hover();
  await drag(page, await middle(page.locator(".handle[data-handle^=r]")), await middle(title(page, "Rest")));
  await answer(page, "weight", "0");
  await shows(problems(page), /^1 warning.*Rest in Chase can never fire/);
  await save(page);
  assert.equal(readFileSync(join(folder, "ai/guard.fsm.ron"), "utf8"), GUARD);
  await title(page, "Patrol").click();
  await shot(page, "edit-nested");

  const arranged = await arrangement(page);
  await button(page, "Simulate").click();
  await isIn(page, "Patrol", "Walk");
  assert.deepEqual(await arrangement(page), arranged);
  await button(page, "+1 s").click();
  await shows(section(page, "Why it has not left"), /(500 ms|0\.5 s) left of 1\.5 s/);
  await page.getByLabel("rest_ms", { exact: true }).fill("5000");
  await page.keyboard.press("Enter");
  await button(page, "+1 s").click();
  await isIn(page, "Patrol", "Rest");
  await shows(section(page, "Why it has not left"), /4\.5 s left of 5\.0 s/);
  await page.getByLabel("sees_player").check();
  await button(page, "Noise").click();
  await isIn(page, "Chase");
  await button(page, "+1 s").click();
  await shows(section(page, "Why it has not left"), /2\.0 s left of 3\.0 s/);
  await shot(page, "simulate");

  await button(page, "Edit").click();
  await rule(page, "after 3000 ms").click();
  await fill(page, "after", "1200");
  await button(page, "Simulate").click();
  await shows(section(page, "Why it has not left"), /(200 ms|0\.2 s) left of 1\.2 s/);

  // A breakpoint stops a step in the middle, and the timeline goes back from there.
  await title(page, "Rest").click();
  await page.keyboard.press("b");
  await state(page, "Rest").locator(".break-sign").waitFor();
  await button(page, "+1 s").click();
  await shows(page.locator(".banner.break"), /Paused at a breakpoint/);
  await isIn(page, "Patrol", "Rest");
  await shows(section(page, "Time").locator(".badge"), /0:03\.200/);
  await section(page, "History")
    .getByRole("button", { name: /Rest → Chase/ })
    .click();
  await isIn(page, "Chase");
});

test("a timeout is changed in a running game, whose names are offered and checked", async (t) => {
  const knight = sample("examples/studio/knight.fsm.ron");
  const { page, folder, studio } = await openEditor(t, { "knight.fsm.ron": knight.replace("4000", '"1 h"') });
  startGame(t, studio, ["--charts", folder]);
  await shows(problems(page), /No problems.*names of Knight/);
  await rule(page, "when !sees_foe").click();
  const offered = await form(page)
    .locator("datalist option")
    .evaluateAll((all) => all.map((it) => it.getAttribute("value")));
  assert.ok(offered.includes("sees_foe") && offered.includes("nerve"), offered.join());
  await fill(page, "when", "!sees_fo");
  await shows(problems(page), /no guard sees_fo.*did you mean sees_foe/);
  await page.keyboard.press("Control+z");
  await button(page, "Saved").waitFor();
  await nudge(page, "Toad");
  await save(page);
  const arranged = await arrangement(page);

  await button(page, "Live: Castle").click();
  await pick(page, "Gawain");
  assert.deepEqual(await arrangement(page), arranged);
  await button(page, "Curse").click();
  await isIn(page, "Toad");
  await button(page, "Charts").click();
  await rule(page, "after 1 h").click();
  await fill(page, "after", "250");
  await save(page);
  assert.equal(readFileSync(join(folder, "knight.fsm.ron"), "utf8"), knight.replace("4000", "250"));

  await button(page, "Live: Castle").click();
  await rule(page, "after 250 ms").waitFor();
  await drawn(page);
  await shows(section(page, "History"), /Toad → \w+: .*250 ms/);
});

test("a simulation takes a speed, and restarts in its initial state", async (t) => {
  const chart = '(states: [(name: "Shut", rules: [(after: "120 s", to: "Open")]), (name: "Open")])';
  const { page } = await openEditor(t, { "door.fsm.ron": chart });
  await button(page, "Simulate").click();
  await isIn(page, "Shut");
  // At the usual speed, the door would outlast the check's patience.
  await page.getByLabel("Speed").selectOption("20");
  await button(page, "Run").click();
  await isIn(page, "Open");
  await button(section(page, "Time"), "Pause").click();
  await button(page, "Restart").click();
  await isIn(page, "Shut");
});

test("with no game, a chart is checked against a manifest", async (t) => {
  const manifest = inRepo("tests/golden/manifest-v1.json");
  const chart = '(states: [(name: "A", rules: [(when: "sees_foe", to: "B")]), (name: "B", enter: "note")])';
  const { page } = await openEditor(t, { "knight.fsm.ron": chart }, ["--manifest", manifest]);
  assert.equal(await page.getByLabel("Check the names against").inputValue(), "Knight");
  await rule(page, "when sees_foe").click();
  await fill(page, "when", "sees_fo");
  await shows(problems(page), /no guard sees_fo.*did you mean sees_foe/);
});

test("a claim is made in the form, and one that fails is shown with the run that breaks it", async (t) => {
  const door =
    '(states: [(name: "Shut", rules: [(on: "Knock", to: "Open")]), (name: "Open", rules: [(after: 500, to: "Shut")])])';
  const { page, folder } = await openEditor(t, { "door.fsm.ron": door });
  await fill(page, "assume", "!in(Open) || !in(Shut)");
  await button(page, "Add claim").click();
  await answer(page, "can_reach", "Open");
  await field(page, "claim").selectOption("leaves");
  await fill(page, "within", "400");
  await shows(problems(page), /1 error.*leaves.*Knock comes/s);
  await page.locator('.node.error[data-name="Open"]').waitFor();
  await shot(page, "edit-claim");
  await fill(page, "within", "500");
  await shows(problems(page), /No problems/);
  await save(page);
  const text = readFileSync(join(folder, "door.fsm.ron"), "utf8");
  assert.match(text, /assume: \["!in\(Open\) \|\| !in\(Shut\)"\]/);
  assert.match(text, /claims: \[\s*\(leaves: "Open", within: 500\),?\s*\]/);
});

test("findings are marked on the chart, and a counterexample is played step by step", async (t) => {
  const oven = `(claims: [(never: "in(Heating) && in(Open)")], states: [(name: "Oven", parallel: true, states: [
    (name: "Door", initial: "Shut", states: [
      (name: "Shut", rules: [(on: "Pull", when: "unlocked", to: "Open"), (on: "Pull", when: "unlocked", do: "creak")]),
      (name: "Open", rules: [(on: "Push", to: "Shut")]),
    ]),
    (name: "Heater", initial: "Off", states: [
      (name: "Off", rules: [(on: "Press", when: "in(Open)", to: "Waiting")]),
      (name: "Waiting", rules: [(after: "2..3 h", to: "Heating")]),
      (name: "Heating", rules: [(on: "Pull", to: "Off")]),
    ]),
  ])])`;
  const { page } = await openEditor(t, { "oven.fsm.ron": oven });
  await shows(page.locator(".node.error > .title"), /^Open\nHeating$/);
  await shows(page.locator(".line.warning"), /can never fire/);
  await shot(page, "edit-findings");

  const run = section(page, "Counterexample");
  /** @param {RegExp} step @param {string[]} leaves */
  const isAt = async (step, ...leaves) => {
    await shows(run.locator("[aria-current]"), step);
    await isIn(page, "Oven", "Door", "Heater", ...leaves);
  };
  await button(page, "Play this run").press("Enter");
  await isAt(/the machine starts/, "Shut", "Off");
  await page.keyboard.press("Enter");
  await isAt(/Pull comes, unlocked says yes/, "Open", "Off");
  assert.ok(await page.getByLabel("unlocked", { exact: true }).isChecked());
  await page.keyboard.press("s");
  await isAt(/Press comes, \d+ is drawn/, "Open", "Waiting");
  await page.keyboard.press("s");
  await isAt(/7200000 ms pass/, "Open", "Heating");
  await shows(run, /4 of 4.*the last step/);
  await shot(page, "simulate-run");

  await page.keyboard.press("Shift+S");
  await isAt(/the machine starts/, "Shut", "Off");
  await button(page, "+1 tick").click();
  await shows(run, /has left this run/);
  await button(run, "Start again").click();
  await button(run, "To the end").click();
  await isAt(/ms pass/, "Open", "Heating");
  await button(page, "Restart").click();
  await run.waitFor({ state: "detached" });
});

test("former names of states and events are written in the form, and its events are offered", async (t) => {
  const shop =
    '(states: [(name: "Wait", rules: [(on: "Paid", to: "Done")]), (name: "Done", rules: [(after: 5, to: "Wait")])])';
  const { page, folder } = await openEditor(t, { "shop.fsm.ron": shop });
  await fill(page, "events", "Paid was Bought, Sold");
  await fill(page, "events 2", "Left was Gone");
  await page.reload();
  await holds(page, "events", "Paid was Bought, Sold");
  await shot(page, "edit-was");
  await title(page, "Wait").click();
  await fill(page, "was", "Idle");
  await fill(page, "was 2", "Done");
  await shows(problems(page), /1 error/);
  assert.equal(await field(page, "was 2").getAttribute("aria-invalid"), "true");
  await fill(page, "was 2", "");
  await shows(problems(page), /No problems/);
  await save(page);
  const text = readFileSync(join(folder, "shop.fsm.ron"), "utf8");
  assert.match(text, /\(name: "Paid", was: \["Bought", "Sold"\]\),\s*\(name: "Left", was: \["Gone"\]\)/);
  assert.match(text, /name: "Wait", was: \["Idle"\]/);

  await rule(page, "on Paid").click();
  await form(page).locator('datalist option[value="Left"]').first().waitFor({ state: "attached" });
  await fill(page, "on 2", "Left");
  await button(page, "Simulate").click();
  await button(page, "Left").click();
  await isIn(page, "Done");
});
