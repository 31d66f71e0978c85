// The service worker. A page comes from the network, or else as the last visit stored it.

self.addEventListener("fetch", (event) => {
  const fetching = /** @type {Event & {request: Request, respondWith(response: Promise<Response>): void}} */ (event);
  const { request } = fetching;
  const stored = async () => (await caches.match(request, { ignoreSearch: true })) ?? new Response(null, { status: 503 });
  fetching.respondWith(fetch(request).catch(stored));
});
