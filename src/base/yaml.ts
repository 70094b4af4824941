import { createRequire } from "node:module";

/** Its 72 modules are slow to load, and most commands read no YAML file. */
export const yaml = (): typeof import("yaml") => createRequire(import.meta.url)("yaml");
