// Builds the page into dist/. elkjs is under the EPL, so it stays in files of its own, unmodified.

import { copyFileSync, mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { build } from "esbuild";

rmSync("dist", { recursive: true, force: true });
mkdirSync("dist");
await build({
  entryPoints: { studio: "src/main.tsx" },
  outdir: "dist",
  bundle: true,
  minify: true,
  target: "es2022",
  logLevel: "warning",
});
for (const name of ["index.html", "icon.svg"]) copyFileSync(`src/${name}`, `dist/${name}`);
for (const name of ["elk-api.js", "elk-worker.min.js"]) {
  copyFileSync(`node_modules/elkjs/lib/${name}`, `dist/${name}`);
}

/** @param {string} name @param {string} file @param {string} source @returns {string} */
const licence = (name, file, source) =>
  `${name}, whose source is at ${source}\n\n${readFileSync(`node_modules/${name}/${file}`, "utf8")}`;
const licences = [
  licence("preact", "LICENSE", "https://github.com/preactjs/preact"),
  licence("@preact/signals", "LICENSE", "https://github.com/preactjs/signals"),
  ...["state", "view", "language", "commands", "lint", "streamparser"].map((part) =>
    licence(`@codemirror/${part}`, "LICENSE", "https://codemirror.net"),
  ),
  ...[
    "@lezer/common",
    "@lezer/highlight",
    "@lezer/lr",
    "@marijn/find-cluster-break",
    "crelt",
    "style-mod",
    "w3c-keyname",
  ].map((name) => licence(name, "LICENSE", `https://www.npmjs.com/package/${name}`)),
  licence("elkjs", "LICENSE.md", "https://github.com/kieler/elkjs"),
];
writeFileSync("dist/licences.txt", licences.join(`\n${"=".repeat(80)}\n\n`));
