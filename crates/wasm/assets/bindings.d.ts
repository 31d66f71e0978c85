// The types of bindings.js, which the build writes from the Rust source.

export interface Host {
  model_for(game: string): string | undefined;
  add_shipped_model(bytes: Uint8Array): void;
  add_model(name: string, bytes: Uint8Array): string;
  announce_model(name: string, game: string): void;
  ask(route: string, question: string): string;
}

export interface Reader {
  open_record(question: string): string;
}

/** `host` has what stands in for `WebAssembly`, `TextEncoder` and `TextDecoder`. */
export function startEngine(wasm: ArrayBuffer | ArrayBufferView | WebAssembly.Module | null, host?: object): Promise<Host>;
/** The npm package has no reader. */
export function startReader(wasm: WebAssembly.Module): Promise<Reader>;
