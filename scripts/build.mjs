// Compiles src into a fresh dist, so that a deleted source file leaves nothing behind in the package.
import { spawnSync } from "node:child_process";
import { chmodSync, rmSync } from "node:fs";
import { buildSync } from "esbuild";

rmSync("dist", { recursive: true, force: true });
const { status } = spawnSync("tsc", { stdio: "inherit", shell: true });
if (status !== 0) process.exit(status ?? 1);
chmodSync("dist/cli/main.js", 0o755);

// What the HTML pages carry inside them.
buildSync({
  entryPoints: ["explorer.ts", "calculator.ts", "style.css"].map((name) => `src/browser/${name}`),
  outdir: "dist/browser",
  bundle: true,
  minify: true,
  target: ["chrome123", "firefox121", "safari17.5"],
});
