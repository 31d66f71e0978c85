// Fetches the engine and the models, and keeps the site for when there is no network.

import contents from "./contents.js";

/** @import { Module } from "./contents.js" */

/** Several sites may share a host, each under its own path. Only HTTPS and localhost have such a store. */
const openStore = async () => globalThis.caches?.open(`inarow ${new URL(".", import.meta.url).pathname}`).catch(() => undefined);

/** @type {Map<string, Promise<Uint8Array<ArrayBuffer>>>} */
const downloads = new Map();

/** Such a file is named by its contents, so a stored one is never stale. @param {string} file */
async function fetchAndUnpack(file) {
  const store = await openStore();
  const stored = await store?.match(file);
  const response = stored ?? (await fetch(file));
  if (!response.ok) throw new Error(response.statusText);
  const blob = await response.blob();
  const bytes = await new Response(file.endsWith(".bin") ? blob.stream().pipeThrough(new DecompressionStream("gzip")) : blob).arrayBuffer();
  if (!stored) store?.put(file, new Response(blob)).catch(() => {});
  return new Uint8Array(bytes);
}

/** The smaller file, where this browser can unpack it. @param {Module} module */
export const fileOf = (module) => (typeof DecompressionStream === "function" ? module.gzipped : module.plain);

/** After a failure, the next call tries again. @param {string} file @param {string} what it is, for the message */
export function download(file, what) {
  const failed = () => {
    downloads.delete(file);
    throw new Error(`${what} could not be fetched. It needs a connection the first time.`);
  };
  const bytes = downloads.get(file) ?? fetchAndUnpack(file).catch(failed);
  downloads.set(file, bytes);
  return bytes;
}

/** If the site has been deployed again, this page's files may be gone. It then reloads, and never returns. */
export async function reloadIfOutdated() {
  /** @param {string} file */
  const fetchAnew = (file) => fetch(file, { cache: "reload" });
  const newest = await fetchAnew("contents.js").then((response) => response.text()).catch(() => "");
  if (!newest.includes('"build"') || newest.includes(contents.build)) return;
  // A reload alone would take the old scripts from the browser's cache.
  await Promise.allSettled(contents.pages.map((page) => fetchAnew(page).then((response) => response.blob())));
  location.reload();
  await new Promise(() => {});
}

/** Stores the pages of this visit for offline.js, and drops what an older build of the site left. */
export async function keepForOffline() {
  const store = await openStore();
  if (!store || !navigator.serviceWorker) return;
  await navigator.serviceWorker.register("offline.js");
  await store.addAll(contents.pages);
  const files = [...contents.pages, ...[contents.reader, ...Object.values(contents.engines)].map(fileOf), ...Object.values(contents.shipped), ...contents.models.map(({ file }) => file)];
  const wanted = files.map((file) => new URL(file, import.meta.url).href);
  for (const request of await store.keys()) {
    if (!wanted.includes(request.url)) await store.delete(request);
  }
}
