// The types of contents.js, in which the build lists a site's files. All but the pages are gzipped.

declare const contents: {
  /** The one that the page opens with. */
  game: string;
  pages: string[];
  engines: { simd: string; plain: string };
  reader: string;
  shipped: Record<string, string>;
  models: { name: string; game: string; file: string }[];
};
export default contents;
