// The types of contents.js, in which the build lists a site's files.

/** The two files of one WebAssembly module. */
export interface Module {
  plain: string;
  gzipped: string;
}

declare const contents: {
  /** A hash of all the files. */
  build: string;
  /** The one that the page opens with. */
  game: string;
  pages: string[];
  engines: { simd: Module; plain: Module };
  reader: Module;
  shipped: Record<string, string>;
  models: { name: string; game: string; file: string }[];
};
export default contents;
