// The command line, and whom the server answers.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { request } from "node:http";
import { test } from "node:test";
import { start, startStudio } from "./harness.mjs";

/** @import { IncomingMessage, OutgoingHttpHeaders } from "node:http" */

const UPGRADE = {
  connection: "Upgrade",
  upgrade: "websocket",
  "sec-websocket-version": "13",
  "sec-websocket-key": "AAAAAAAAAAAAAAAAAAAAAA==",
};

/** @param {string} address @param {OutgoingHttpHeaders} headers */
function statusOf(address, headers = {}, method = "GET") {
  return new Promise((resolve, reject) => {
    /** @param {IncomingMessage} response */
    const answer = (response) => {
      resolve(response.statusCode);
      response.socket.destroy();
    };
    request(address, { headers, method, agent: false }, answer)
      .on("upgrade", answer)
      .on("error", reject)
      .end();
  });
}

test("it needs its token, its own Host and its own Origin", async (t) => {
  const { address, port } = await startStudio(t);
  const { origin } = new URL(address);
  for (const [path, headers, method, allowed] of /** @type {const} */ ([
    ["", {}, "GET", 200],
    ["studio.js", {}, "GET", 200],
    ["socket", UPGRADE, "GET", 101],
    ["recordings?name=a&size=0", {}, "POST", 200],
    ["recordings/1", {}, "GET", 200],
  ])) {
    /** @param {string} base @param {OutgoingHttpHeaders} more */
    const ask = (base, more) => statusOf(base + path, { ...headers, ...more }, method);
    assert.equal(await ask(address, { origin }), allowed, path);
    assert.equal(await ask(address, { host: `localhost:${port}` }), allowed, path);
    assert.equal(await ask(`${origin}/`, {}), 403, path);
    assert.equal(await ask(`${origin}/${"0".repeat(32)}/`, {}), 403, path);
    assert.equal(await ask(address, { host: `studio.example:${port}` }), 403, path);
    for (const other of ["http://studio.example", "http://127.0.0.1:1", "null"]) {
      assert.equal(await ask(address, { origin: other }), 403, path);
    }
  }
  assert.notEqual(new URL((await startStudio(t)).address).pathname, new URL(address).pathname);
});

test("it listens on loopback only", { skip: process.platform !== "linux" }, async (t) => {
  const { port } = await startStudio(t);
  const suffix = `:${Number(port).toString(16).toUpperCase().padStart(4, "0")}`;
  const sockets = readFileSync("/proc/net/tcp", "utf8")
    .split("\n")
    .map((line) => line.trim().split(/\s+/));
  const listening = sockets.filter(([, local, , state]) => state === "0A" && local.endsWith(suffix));
  assert.deepEqual(
    listening.map(([, local]) => local),
    [`0100007F${suffix}`],
  );
});

test("a port that is taken and a file that is missing are errors that say what to do", async (t) => {
  const { port } = await startStudio(t);
  for (const [args, pattern] of /** @type {const} */ ([
    [["--port", port], /is in use.*--port N/],
    [["--port", "0", "missing.detent"], /missing\.detent: cannot read it/],
  ])) {
    const studio = start(t, process.env.STUDIO, ["--no-open", ...args]);
    assert.equal((await studio.ended)[0], 1);
    assert.match(studio.errors, pattern);
  }
});
