import js from "@eslint/js";
import globals from "globals";

export default [
  js.configs.recommended,
  { languageOptions: { globals: globals.browser } },
  // A report holds its scripts inline, one after the other.
  { files: ["crates/lab/**"], languageOptions: { sourceType: "script" } },
  { files: ["browser/**"], languageOptions: { globals: globals.node } },
];
