// A rule's conditions on its state's clock, which the page knows only from the format's keys.

import assert from "node:assert/strict";
import { test } from "node:test";
import { fill, openEditor, text } from "./editor.mjs";
import { rule, shot, shows, until } from "./harness.mjs";

const CHART = `(states: [
    (name: "Jab", rules: [(on: "LightAttackPressed", when: "has_meter", to: "Cross")]),
    (name: "Cross"),
])`;

test("`during` is in the form, in its place in the text, and at the start of a row", async (t) => {
  const { page } = await openEditor(t, { "combo.fsm.ron": CHART });
  await rule(page, "LightAttackPressed").click();
  await fill(page, "during", "100..300 ms");
  await shows(text(page), /on: "LightAttackPressed", during: "100\.\.300 ms", when: "has_meter"/);
  const row = page.locator(".diagram").getByText(/^during 100\.\.300 ms/);
  await until(async () => assert.equal(await row.count(), 1));
  await shot(page, "clocks");
});
