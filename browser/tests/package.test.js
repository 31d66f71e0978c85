// The npm package in Node, against the native program.

import assert from "node:assert/strict";
import { execFileSync, spawnSync } from "node:child_process";
import { mkdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { test } from "node:test";
import { gzipSync } from "node:zlib";
import { built } from "./built.js";
import { folder, inarow } from "./harness.js";

const { hasSimd, load } = await import(`${built}/npm/inarow.js`);
const bytesOf = (file) => readFileSync(`${built}/npm/${file}`);
const [simd, plain] = await Promise.all(["simd", "plain"].map((build) => load(bytesOf(`inarow-${build}.wasm`))));
const GAMES = ["tictactoe", "connect4", "gomoku", "gomoku:rule=standard", "renju", "gomoku:rule=caro"];
for (const engine of [simd, plain]) GAMES.forEach((game) => engine.addModel(bytesOf(`models/${engine.modelFor(game)}.safetensors`)));

/** The unfinished positions of seeded games between careless players. */
function positions(game, count) {
  const found = [];
  for (let seed = 0, moves = []; found.length < count; seed++) {
    moves = [...moves, simd.think({ game, moves: moves.join(" "), engine: "table:lapses=0.5", seed }).move];
    if (simd.position({ game, moves: moves.join(" ") }).result) moves = [];
    else found.push(moves.join(" "));
  }
  return found;
}

function native(list, ...words) {
  writeFileSync(`${folder}/positions.csv`, ["moves", ...list].join("\n"));
  return inarow(...words, "--positions", "positions.csv", "--format", "json").trim().split("\n").map(JSON.parse);
}

function compare(build, game, engine, list) {
  for (const [at, expected] of native(list, "analyze", "--game", game, "--engine", engine).entries()) {
    for (const [key, value] of Object.entries(build.think({ game, moves: list[at], engine }))) {
      assert.deepEqual(value, expected[key], `${key} of ${engine} after ${list[at]}`);
    }
  }
}

for (const game of GAMES) {
  test(`${game}: both builds give the native moves and values`, () => {
    const list = positions(game, 200);
    compare(simd, game, "net:sims=16", list);
    compare(plain, game, "net:sims=16", list.slice(0, 30));
    for (const engine of ["net:sims=200", "table", "alphabeta:depth=3", "uct:sims=50"]) compare(simd, game, engine, list.slice(0, 8));
  });
}

test("it proves as the native program does, and follows an opening rule", () => {
  const moves = "h8 a1 i8 a3 j9 a5 j10 o1";
  assert.deepEqual(simd.prove({ game: "renju", moves }).line, native([moves], "prove", "--game", "renju")[0].line);
  const opening = { game: "gomoku:rule=standard", opening_rule: "swap", moves: "h8 a1 h9" };
  assert.equal(simd.think(opening).move, "black");
});

test("bad input throws a clear error, and the engine goes on", async () => {
  const engine = await load(bytesOf("inarow-simd.wasm"));
  assert.throws(() => engine.think({ game: "gomoku" }), /the model "gomoku", which plays gomoku, has not been loaded/);
  assert.throws(() => engine.position({ game: "connect4", moves: "48" }), /move 2/);
  assert.throws(() => engine.addModel(new Uint8Array(9)), /safetensors/);
  engine.addModel(bytesOf("models/tictactoe.safetensors"), "mine");
  assert.throws(() => engine.think({ game: "tictactoe", engine: "net:model=mine,threads=2" }), /one thread/);
  assert.equal(engine.think({ game: "tictactoe", moves: "a1 b1 a2", engine: "net:model=mine" }).move, "a3");
});

test("it is small, and its README's example runs", () => {
  assert.ok(hasSimd());
  for (const build of ["simd", "plain"]) assert.ok(gzipSync(bytesOf(`inarow-${build}.wasm`)).length <= 600_000);
  mkdirSync(`${folder}/node_modules`);
  symlinkSync(`${built}/npm`, `${folder}/node_modules/inarow`);
  writeFileSync(`${folder}/example.mjs`, String(bytesOf("README.md")).match(/```js\n(.*?)```/s)[1]);
  assert.match(execFileSync(process.execPath, ["example.mjs"], { cwd: folder, encoding: "utf8" }), /^219\n[gk]8\n/);
});

test("the README's mini-program runs in a host that has only WeChat's two calls", () => {
  const host = `
    import { readFileSync } from "node:fs";
    const { instantiate } = WebAssembly;
    const read = (path) => new Uint8Array(readFileSync("." + path)).buffer;
    globalThis.WXWebAssembly = { instantiate: (path, imports) => instantiate(read(path), imports) };
    globalThis.wx = { getFileSystemManager: () => ({ readFileSync: read }) };
    for (const name of ["WebAssembly", "TextEncoder", "TextDecoder", "Response", "Request", "URL", "fetch", "FinalizationRegistry"]) delete globalThis[name];`;
  const example = [...String(bytesOf("README.md")).matchAll(/```js\n(.*?)```/gs)][1][1];
  const misspelt = `\nload((imports) => WXWebAssembly.instantiate("/inarow/inarow-plain.wasm", imports)).then((engine) => engine.position({ game: "连珠😀" })).catch(({ message }) => console.error(message));`;
  symlinkSync(`${built}/npm`, `${folder}/inarow`);
  writeFileSync(`${folder}/host.mjs`, host);
  writeFileSync(`${folder}/program.mjs`, example + misspelt);
  const { stdout, stderr } = spawnSync(process.execPath, ["--import", "./host.mjs", "program.mjs"], { cwd: folder, encoding: "utf8" });
  assert.equal(stdout, "l8\n", stderr);
  assert.match(stderr, /"连珠😀"/);
});
