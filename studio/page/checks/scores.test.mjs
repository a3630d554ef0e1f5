// A choice by score, in the editor and the simulator.

import { readFileSync } from "node:fs";
import { test } from "node:test";
import { field, fill, holds, openEditor, text } from "./editor.mjs";
import { button, inRepo, isIn, rule, section, shot, shows, title } from "./harness.mjs";

const ANIMAL = { "animal.fsm.ron": readFileSync(inRepo("assets/animal.fsm.ron"), "utf8") };

test("the simulator shows the scores, why one won, and how long a guard has lasted", async (t) => {
  const { page } = await openEditor(t, ANIMAL);
  await button(page, "Simulate").click();
  /** @param {Record<string, number>} scores */
  const tick = async (scores) => {
    for (const [name, score] of Object.entries(scores)) {
      await page.getByLabel(name, { exact: true }).fill(String(score));
      await page.keyboard.press("Enter");
    }
    await button(page, "+1 s").click();
  };
  await tick({ fear: 0, hunger: 60, tiredness: 58 });
  await isIn(page, "Calm", "Eat");
  await shows(section(page, "Why it is here"), /Won with a score of 60.*Lost with a score of 58/s);
  await tick({ hunger: 45 });
  await shows(section(page, "Why it has not left"), /Flee 0, Eat 45 \(active\), Sleep 58, Wander 20/);
  await shot(page, "scores");
  await tick({ fear: 100 });
  await isIn(page, "Flee");
  await page.getByLabel("is_safe").check();
  await tick({ fear: 0 });
  await shows(section(page, "Why it has not left"), /Its guard has passed for .* of 2\.0 s/);
});

test("scores, margins, lasting guards, buffers and components are edited in the form", async (t) => {
  const { page } = await openEditor(t, ANIMAL);
  await rule(page, "margin 15").click();
  await fill(page, "margin", "5");
  await shows(text(page), /\(margin: 5, best: \[/);
  await shot(page, "edit-scores");
  await field(page, "target").selectOption("random");
  await shows(text(page), /\(random: \[\n.*\(weight: "fear", to: "Flee"\)/);
  await rule(page, "when is_safe for 2 s").click();
  await fill(page, "for", "9 ticks");
  await shows(text(page), /when: "is_safe", for: "9 ticks"/);
  await title(page, "Flee").click();
  await holds(page, "components", "Pose(run)");
  await fill(page, "hold", "latest Howl for 6 ticks");
  await shows(text(page), /\(event: "Howl", for: "6 ticks", latest: true\)/);
});
