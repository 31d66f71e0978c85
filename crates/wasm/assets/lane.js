// A worker that does one job at a time. Nothing can interrupt WebAssembly, so a job is cancelled by
// ending its worker. That needs no shared memory, and so no special headers.

/** @import { Host, Reader } from "./bindings.js" */
/** @typedef {Host & Reader} Methods */
/** @typedef {<M extends keyof Methods>(method: M, ...values: Parameters<Methods[M]>) => Promise<ReturnType<Methods[M]>>} Call */

const BROKEN = "The engine stopped, perhaps for lack of memory.";

export class Lane {
  /** @type {?Worker} */
  #worker = null;
  /** What its present worker has been given. @type {Set<unknown>} */
  #given = new Set();
  /** @type {Promise<unknown>} */
  #last = Promise.resolve();
  #start;
  #compile;

  /** @param {"startEngine" | "startReader"} start @param {() => Promise<WebAssembly.Module>} compile */
  constructor(start, compile) {
    this.#start = start;
    this.#compile = compile;
  }

  #end() {
    this.#worker?.terminate();
    this.#worker = null;
    this.#given = new Set();
  }

  /** @param {string} method @param {unknown[]} values @param {AbortSignal} [signal] @returns {Promise<any>} */
  #call(method, values, signal) {
    signal?.throwIfAborted();
    const worker = (this.#worker ??= new Worker(new URL("worker.js", import.meta.url), { type: "module" }));
    const listening = new AbortController();
    return new Promise((resolve, reject) => {
      /** @param {unknown} error */
      const abandon = (error) => {
        this.#end();
        reject(error);
      };
      signal?.addEventListener("abort", () => abandon(signal.reason), { signal: listening.signal });
      worker.onerror = () => abandon(new Error("The engine could not be started."));
      worker.onmessage = ({ data }) => {
        if (data.isBroken) abandon(new Error(BROKEN));
        else if ("error" in data) reject(new Error(data.error));
        else resolve(data.value);
      };
      worker.postMessage({ method, values });
    }).finally(() => listening.abort());
  }

  /**
   * Runs `job` after those before it. `given` is where it notes what the worker has got.
   * @template T
   * @param {(call: Call, given: Set<unknown>) => Promise<T>} job @param {AbortSignal} [signal]
   */
  run(job, signal) {
    const done = this.#last.then(async () => {
      if (!this.#given.has(this.#start)) await this.#call(this.#start, [await this.#compile()], signal);
      this.#given.add(this.#start);
      return job((method, ...values) => this.#call(method, values, signal), this.#given);
    });
    this.#last = done.catch(() => {});
    return done;
  }
}
