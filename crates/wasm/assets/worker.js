// Holds one engine or reader, and answers the calls of a lane in turn.

import * as bindings from "./bindings.js";

/** The first call is to one of the bindings, and starts what gets the others. @type {any} */
let host = null;

self.onmessage = async ({ data: { method, values } }) => {
  try {
    if (host) return self.postMessage({ value: host[method](...values) });
    host = await /** @type {any} */ (bindings)[method](...values);
    self.postMessage({ value: null });
  } catch (error) {
    self.postMessage({ error: /** @type {Error} */ (error).message, isBroken: error instanceof WebAssembly.RuntimeError });
  }
};
