// The npm package's front door. types.d.ts describes it.

import { bareHost } from "./bare-host.js";
import { startEngine } from "./bindings.js";

/** A module with one function type, which takes a 128-bit vector. */
const SIMD_PROBE = Uint8Array.of(0, 97, 115, 109, 1, 0, 0, 0, 1, 5, 1, 96, 1, 123, 0);

/** @type {typeof import("./types.js").hasSimd} */
export const hasSimd = () => typeof WebAssembly === "object" && WebAssembly.validate(SIMD_PROBE);

/** @type {typeof import("./types.js").load} */
export async function load(wasm) {
  const host = await (typeof wasm === "function" ? startEngine(null, bareHost(/** @type {import("./types.js").Instantiate} */ (wasm))) : startEngine(wasm));
  /** @param {string} route */
  const asking = (route) => (/** @type {object} */ question) => JSON.parse(host.ask(route, JSON.stringify(question ?? {})));
  return {
    modelFor: (game) => host.model_for(game),
    addModel: (bytes, name) => void (name === undefined ? host.add_shipped_model(bytes) : host.add_model(name, bytes)),
    position: asking("position"),
    think: asking("think"),
    prove: asking("prove"),
  };
}
