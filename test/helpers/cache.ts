import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";

/** The key and the JSON of each reply in a cache's folder. */
export const cachedIn = (folder) =>
  readdirSync(folder).flatMap((name) =>
    [...readFileSync(join(folder, name), "utf8").matchAll(/\n(.+)\n.+\n(.+)\n/g)].map(([, key, json]) => ({
      key,
      json,
    })),
  );
