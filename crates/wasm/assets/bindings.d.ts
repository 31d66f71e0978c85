// The types of bindings.js, which the build writes from src/lib.rs.

export interface Host {
  model_for(game: string): string | undefined;
  add_shipped_model(bytes: Uint8Array): void;
  add_model(name: string, bytes: Uint8Array): string;
  announce_model(name: string, game: string): void;
  ask(route: string, question: string): string;
}

export function instantiate(wasm: ArrayBuffer | ArrayBufferView | WebAssembly.Module): Promise<Host>;
