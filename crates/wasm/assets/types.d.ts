/** A cell's number counts along the rows from the bottom left. */
export interface Move {
  cell: number;
  name: string;
}

export interface Game {
  /** Such as `gomoku`, `renju`, `connect4` or `mnk:width=6,height=5,k=4`. */
  game: string;
  /** Such as `h8 i9` or `4453`. Under an opening rule it lists the choices too. */
  moves?: string;
  /** Such as `swap2` or `yamaguchi`. */
  opening_rule?: string | null;
}

export interface Position {
  game: string;
  width: number;
  height: number;
  /** How it is usually drawn. */
  look: "drop" | "marks" | "stones";
  /** A letter or digit for each. */
  columns: string;
  /** The names of the first and the second side. */
  sides: string[];
  /** In sentences. */
  rules: string[];
  /** Those that were played, after any set-up. */
  moves: Move[];
  /** All, in the order of their coming. */
  stones: { cell: number; side: number }[];
  /** What goes before the moves when they are sent back. */
  set_up: string;
  /** The side whose stone is next. */
  mover: number;
  legal: number[];
  /** Black's forbidden points in Renju. */
  forbidden: number[];
  result: "1-0" | "0-1" | "1/2-1/2" | null;
  reason: string | null;
  /** The winning row. */
  line: number[];
  /** The name and the title of each that the game can have. */
  opening_rules: string[][];
  /** The one that it is played under. */
  opening_rule: string | null;
  /** Every choice and move. Seat 0 began. */
  history: { word: string; seat: number }[];
  /** Who is to act. */
  seat: number;
  /** The seat that holds the first side. */
  black: number;
  /** What the opening rule asks for. */
  request: string | null;
  /** The choices that are not cells. */
  buttons: { word: string; label: string }[];
  /** The fifth moves that are on offer. */
  offers: number[];
  /** Whether a cell would be an offer. */
  is_offering: boolean;
}

export interface Candidate {
  move: string;
  /** In the engine's own unit; higher is better. */
  score: number | null;
  prior: number | null;
  visits: number | null;
  proof: string | null;
}

/** While an opening rule asks for choices, there is only `move`, which may hold several. */
export interface Thought {
  move: string;
  /** From -1 to 1, for the side to move. */
  value?: number | null;
  /** The chance of a draw. */
  draw?: number | null;
  /** The search's share for each move; empty for an engine that has none. */
  policy?: Record<string, number>;
  proof?: string | null;
  line?: string[];
  /** Best first. */
  candidates?: Candidate[];
  depth?: number | null;
  simulations?: number | null;
  nodes?: number;
}

export interface Proof {
  result: "win" | "none" | "unknown";
  /** For a win: both sides' moves, to the end of the game. */
  line?: string[];
  nodes: number;
}

/** Each call runs to its end, so a page should make them in a worker. Bad input throws an `Error`. */
export interface Engine {
  /** The NAME of `models/NAME.safetensors` that plays this game, if one does. */
  modelFor(game: string): string | undefined;
  /** With a name, the engine `net:model=NAME` plays it. The first one without a name is its game's default. */
  addModel(bytes: Uint8Array, name?: string): void;
  position(game: Game): Position;
  /** `engine` is as on the command line, such as `net:sims=400` or `table`. `top` is how many candidates to list. */
  think(question: Game & { engine?: string; seed?: number; top?: number }): Thought;
  /** Looks for a forced win of the side to move, for at most `ms` milliseconds. */
  prove(question: { game: string; moves?: string; by?: "fours" | "threats"; ms?: number }): Proof;
}

/** Whether this host can load `inarow-simd.wasm`. Any host can load `inarow-plain.wasm`. */
export function hasSimd(): boolean;

/** Starts `inarow-plain.wasm` or `inarow-simd.wasm` with these imports, in the host's own way. */
export type Instantiate = (imports: WebAssembly.Imports) => Promise<WebAssembly.Instance | { instance: WebAssembly.Instance }>;

/** Each call gives an engine with a memory of its own. With a function, it needs nothing else of the host. */
export function load(wasm: ArrayBuffer | ArrayBufferView | WebAssembly.Module | Instantiate): Promise<Engine>;
