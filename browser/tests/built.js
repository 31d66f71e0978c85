// The static site and the npm package, as `npm run build` makes them.

import { once } from "node:events";
import { readFile } from "node:fs/promises";
import { createServer } from "node:http";
import { extname, join } from "node:path";
import { fileURLToPath } from "node:url";

export const built = process.env.INAROW_BUILT ?? fileURLToPath(new URL("../../target/web", import.meta.url));

const TYPES = { ".html": "text/html", ".js": "text/javascript", ".css": "text/css" };

export const readBuilt = (path) => readFile(join(built, path));

/** A plain file server, with the site under a sub-path. It lists what it is asked for. */
export async function hostSite({ headers = {}, read = readBuilt } = {}) {
  const asked = [];
  const server = createServer(async (request, response) => {
    const path = request.url.replace(/^\/some\/where/, "").replace(/\/$/, "/index.html");
    asked.push(path);
    const bytes = await read(path).catch(() => null);
    response.writeHead(bytes ? 200 : 404, { "content-type": TYPES[extname(path)] ?? "application/octet-stream", ...(bytes && headers) }).end(bytes);
  });
  await once(server.listen(0, "127.0.0.1").unref(), "listening");
  const stop = () => server.close().closeAllConnections();
  return { url: `http://127.0.0.1:${server.address().port}/some/where/site/`, asked, stop };
}
