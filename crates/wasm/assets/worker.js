// Holds one engine, and answers the calls of a lane in turn.

import { instantiate } from "./bindings.js";

/** @type {Record<string, (...values: unknown[]) => unknown>} */
let host;

self.onmessage = async ({ data: { method, values } }) => {
  try {
    if (method === "start") host = /** @type {any} */ (await instantiate(values[0]));
    self.postMessage({ value: method === "start" ? null : host[method](...values) });
  } catch (error) {
    self.postMessage({ error: /** @type {Error} */ (error).message, isBroken: error instanceof WebAssembly.RuntimeError });
  }
};
