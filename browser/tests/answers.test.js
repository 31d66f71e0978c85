// The engine's real answers, against the types that api.js and types.d.ts declare for them.

import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { test } from "node:test";
import { fileURLToPath } from "node:url";
import { built } from "./built.js";
import { folder, serve } from "./harness.js";

const pathOf = (file) => fileURLToPath(new URL(file, import.meta.url));
const won = { game: "gomoku", moves: "h8 a1 i8 a3 j8 a5" };
const negotiated = { game: "gomoku:rule=standard", opening_rule: "swap2", moves: "h8 a1 h9" };
const finished = { game: "tictactoe", moves: "a1 b1 a2 b2 a3" };

const ROUTES = [
  ["setup", {}],
  ["engines", won],
  ["position", negotiated],
  ["position", finished],
  ["move", { ...won, engine: "table" }],
  ["analyze", { ...won, engine: "net" }],
  ["analyze", { ...won, engine: "table" }],
  ["chances", { ...won, engine: "net" }],
  ["proof", won],
  ["review", { ...finished, engine: "net" }],
  ["record", { game: "gomoku", name: "two.sgf", text: "(;B[aa])(;B[bb])(;B[zz])" }],
  ["finished", { ...finished, players: ["human", "table"], seconds: 1 }],
  ["tally", { game: "tictactoe" }],
];

test("every answer has its declared type", async () => {
  const url = await serve();
  const lines = [
    `import type { Answers } from ${JSON.stringify(pathOf("../../crates/page/assets/api.js"))};`,
    `import type { Proof, Thought } from ${JSON.stringify(`${built}/npm/types.js`)};`,
    // An answer may have more fields than are declared.
    "const fits = <Declared>() => <Answer extends Declared>(answer: Answer) => answer;",
  ];
  for (const [route, question] of ROUTES) {
    const response = await fetch(`${url}api/${route}`, { method: "POST", headers: { "content-type": "application/json" }, body: JSON.stringify(question) });
    const answer = await response.text();
    assert.ok(response.ok, answer);
    lines.push(`fits<Answers["${route}"]>()(${answer});`);
  }
  const { load } = await import(`${built}/npm/inarow.js`);
  const engine = await load(readFileSync(`${built}/npm/inarow-simd.wasm`));
  lines.push(`fits<Thought>()(${JSON.stringify(engine.think({ ...won, engine: "uct:sims=50" }))});`);
  lines.push(`fits<Proof>()(${JSON.stringify(engine.prove(won))});`);

  writeFileSync(`${folder}/answers.ts`, lines.join("\n"));
  writeFileSync(`${folder}/tsconfig.json`, JSON.stringify({ extends: pathOf("../tsconfig.json"), include: ["answers.ts"] }));
  const checked = spawnSync(process.execPath, [pathOf("../node_modules/typescript/bin/tsc"), "--project", folder], { encoding: "utf8" });
  assert.equal(checked.status, 0, checked.stdout);
});
