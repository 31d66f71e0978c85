// The back end of `inarow serve`. It is served beside the files of the page crate.

import { element, pause } from "./dom.js";

const LONGEST_WAIT_MS = 60_000;
const [FIRST_RETRY_MS, LAST_RETRY_MS] = [250, 3000];
/** Those of a server that is busy, or of a proxy whose server is away. */
const PASSING_STATUSES = [408, 429, 502, 503, 504];
const NO_ANSWER = "The server does not answer.";

/** The questions that wait to be asked again. @type {Set<object>} */
const delayed = new Set();

/** @param {string} route @param {object} question @param {AbortSignal} [signal] @returns {Promise<{status: number, answer: any}>} */
async function post(route, question, signal) {
  const attempt = new AbortController();
  const end = () => attempt.abort();
  const timer = setTimeout(end, LONGEST_WAIT_MS);
  signal?.addEventListener("abort", end);
  try {
    const request = { method: "POST", headers: { "content-type": "application/json" }, body: JSON.stringify(question), signal: attempt.signal };
    const response = await fetch(`api/${route}`, request);
    // A proxy refuses with a page of its own.
    const foreignRefusal = { error: response.status < 500 ? `The request was refused with status ${response.status}.` : NO_ANSWER };
    return { status: response.status, answer: await (response.ok ? response.json() : response.json().catch(() => foreignRefusal)) };
  } catch {
    return { status: 503, answer: { error: NO_ANSWER } };
  } finally {
    clearTimeout(timer);
    signal?.removeEventListener("abort", end);
  }
}

/**
 * Asks until there is an answer or a refusal, and says so meanwhile. A refusal's `cause` is its status.
 * @param {string} route @param {object} question @param {AbortSignal} [signal]
 */
export async function send(route, question, signal) {
  const ticket = {};
  try {
    for (let wait = FIRST_RETRY_MS; ; wait = Math.min(2 * wait, LAST_RETRY_MS)) {
      signal?.throwIfAborted();
      const { status, answer } = await post(route, question, signal);
      signal?.throwIfAborted();
      if (status === 200) return answer;
      if (!PASSING_STATUSES.includes(status)) throw new Error(answer.error, { cause: status });
      delayed.add(ticket);
      element("delay").textContent = `${answer.error.split(". ")[0].replace(/\.$/, "")}. Trying again…`;
      element("delay").hidden = false;
      await pause(wait);
    }
  } finally {
    delayed.delete(ticket);
    element("delay").hidden = delayed.size === 0;
  }
}
