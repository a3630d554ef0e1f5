// @ts-check
// The checks of `.ci/diagrams`. Its argument is the folder that holds Mermaid and jsdom.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { mkdtempSync, readFileSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { pathToFileURL } from "node:url";

/** @typedef {"mermaid" | "dot"} Format */

const require = createRequire(resolve(process.argv[2], "package.json"));
const { JSDOM } = require("jsdom");

// Mermaid draws in a browser. jsdom is one that cannot measure, so everything gets one size.
const { window } = new JSDOM("<body></body>", { pretendToBeVisual: true });
window.SVGElement.prototype.getBBox = () => ({ x: 0, y: 0, width: 80, height: 20 });
window.SVGElement.prototype.getComputedTextLength = () => 80;
window.HTMLCanvasElement.prototype.getContext = () => null;
const { document, CSSStyleSheet, Element, SVGElement, screen } = window;
Object.assign(globalThis, { window, document, CSSStyleSheet, Element, SVGElement, screen });
const { default: mermaid } = await import(pathToFileURL(require.resolve("mermaid")).href);
// With its own sanitizer at its weakest, only our escaping keeps markup out.
mermaid.initialize({ securityLevel: "loose", layout: "dagre" });

const HOSTILE = [
  'say "hi"', "it's", "back\\slash\\", "\\N \\G \\l", "[a] (b) {c} |d|", "a --> b -> c; d",
  "<b>bold</b>", "<img src=x onerror=alert(1)>", "a<br>b", "&amp; &#60; &", "#quot; #35;",
  "`**bold**`", "_a_ __b__ *c* ~~d~~", "1. item", "- item", "# title", "[link](http://localhost)",
  "www.example.com", "$$x^2$$", "fa:fa-car", "%% comment", "%%{init: {'theme': 'dark'}}%%",
  "end", "subgraph", "direction LR", "style s0 fill:#f00;", "classDef x: #f00;", ":::c", "@{ a }",
  "/* a */ // b", "two\nlines", "a\r\tb", "nul\0\x1b[31m", "a\u2028b", "ﬂ°°60¶ß", "a  b",
  "Déjà vu", "巡回", "Ожидание", "دورية", "गश्त", "🙂",
];

/**
 * Runs a program that must succeed without a warning, but for that of a guard with an odd name.
 * @param {string} program
 * @param {string[]} args
 * @param {string} [input]
 * @returns {string} its output
 */
function run(program, args, input) {
  const { error, status, stdout, stderr } = spawnSync(program, args, { input, encoding: "utf8" });
  assert.ifError(error);
  const warnings = stderr.replace(/^.*loads only if a guard has that very name.*\n.*\n.*\n.*\n/, "");
  assert.deepEqual({ status, warnings }, { status: 0, warnings: "" }, `${program} ${args.join(" ")}`);
  return stdout;
}

const metadata = JSON.parse(run("cargo", ["metadata", "-q", "--format-version=1", "--no-deps"]));
const detent = join(metadata.target_directory, "debug", "detent");

/**
 * Text without spaces and invisible joiners, since the tools break lines where they like.
 * @param {string} text
 * @returns {string}
 */
function squeezed(text) {
  return text.replace(/[\s\u2060]/g, "");
}

/**
 * Draws a diagram with the real tool.
 * @param {Format} format
 * @param {string} source
 * @returns {Promise<string[]>} the text of each state and arrow, squeezed and sorted
 */
async function draw(format, source) {
  const svg =
    format === "dot" ? run("dot", ["-Tsvg"], source) : (await mermaid.render("chart", source)).svg;
  /** @type {Document} */
  const picture = new JSDOM(svg).window.document;
  const markup = picture.querySelector("a, b, i, em, strong, del, code, img, li, h1, math, script");
  assert.equal(markup?.outerHTML, undefined, `${format} made markup of a name`);
  // Graphviz has an element for each line, and a title that is not drawn.
  picture.querySelectorAll("title").forEach((title) => title.remove());
  const labels = picture.querySelectorAll(
    format === "dot" ? ".node, .edge, .cluster" : "text, foreignObject",
  );
  return [...labels].map((label) => squeezed(label.textContent ?? "")).filter(Boolean).sort();
}

/**
 * A name as diagrams show it: with its control characters and line separators escaped.
 * @param {string} name
 * @returns {string}
 */
function shown(name) {
  /** @type {Record<string, string>} */
  const short = { "\n": "\\n", "\r": "\\r", "\t": "\\t" };
  return name.replace(/[\p{Cc}\p{Zl}\p{Zp}]/gu, (c) => short[c] ?? `\\u{${c.charCodeAt(0).toString(16)}}`);
}

/** @type {Format[]} */
const FORMATS = ["mermaid", "dot"];
const scratch = mkdtempSync(join(tmpdir(), "detent-diagrams-"));
process.on("exit", () => rmSync(scratch, { recursive: true }));
let drawn = 0;

/**
 * Checks that both tools show exactly these labels for a chart.
 * @param {object[]} states
 * @param {string[]} labels
 */
async function check(states, labels) {
  const file = join(scratch, "hostile.fsm.json");
  writeFileSync(file, JSON.stringify({ states }));
  for (const format of FORMATS) {
    const source = run(detent, ["diagram", file, "--format", format]);
    assert.deepEqual(await draw(format, source), labels.map(shown).map(squeezed).sort(), source);
    drawn += 1;
  }
}

for (const name of HOSTILE) {
  // As a leaf, at both ends of a parent's name, and as an event and a guard.
  const parent = `${name} ${name}`;
  const rules = [{ on: name, to: "Other" }, { when: name, to: "Other" }];
  await check(
    [{ name: parent, initial: name, states: [{ name, rules }] }, { name: "Other" }],
    [parent, name, `on ${name} when ${name}`, "Other"],
  );

  // As a parallel state, a region, a final state, a tag, a held event and an action of a branch.
  const [region, tag] = [`${name} region`, `${name} tag`];
  const choice = { on: "Go", random: [{ weight: 3, do: name, to: name }] };
  const leaf = { name: region, tags: [tag], hold: [name], rules: [choice] };
  await check(
    [{ name: parent, parallel: true, states: [leaf] }, { name, final: true }],
    [`${parent} (parallel)`, `${region} #${tag} hold ${name}`, "on Go", "random", `3 do ${name}`, name],
  );
}

// The Rust tests hold the library to these files. Both tools must show the same words for each.
const GOLDEN = "tests/golden";
const goldens = readdirSync(GOLDEN).filter((file) => file.endsWith(".mmd"));
assert.notEqual(goldens.length, 0);
for (const file of goldens) {
  const inMermaid = await draw("mermaid", readFileSync(join(GOLDEN, file), "utf8"));
  const inDot = await draw("dot", readFileSync(join(GOLDEN, file.replace(/mmd$/, "dot")), "utf8"));
  assert.notEqual(inDot.length, 0, file);
  assert.deepEqual(inMermaid, inDot, file);
  drawn += 2;
}

console.log(`${drawn} diagrams drawn, with every name as text`);
