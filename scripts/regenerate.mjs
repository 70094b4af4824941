// Rewrites the files in the repository that are made from the source. Tests fail when one is out of date.
import { execFileSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { logJsonSchema } from "./log-json-schema.mjs";

writeFileSync("docs/log.schema.json", `${JSON.stringify(logJsonSchema(), null, 2)}\n`);
for (const flags of [
  ["--out", "documents/clean"],
  ["--hard", "--out", "documents/hard"],
]) {
  execFileSync(process.execPath, ["dist/cli/main.js", "generate", "--docs", "3", "--overwrite", ...flags], {
    stdio: "inherit",
  });
}
