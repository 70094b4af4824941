import { availableParallelism } from "node:os";
import { fileURLToPath } from "node:url";
import { defineConfig } from "vitest/config";

/** All of these need the build, a browser or a server. Other tests leave a quick run by their helpers. */
const NEVER_QUICK = ["test/{browser,endpoint,frameworks,program/agent,real}/**", "test/published.test.ts"];

/** These run whole studies, searches or audits again and again, which a quick run has no time for. */
const SLOW = [
  "test/workflows/{audit,regrade,study,optimize/optimize}.test.ts",
  "test/analysis/compare/{comparison,fair-verdicts}.test.ts",
  "test/{cli/optimize,report/report,run/resume}.test.ts",
];

export default defineConfig(({ mode }) => ({
  resolve: { alias: { chaingrade: fileURLToPath(new URL("src/index.ts", import.meta.url)) } },
  test: {
    include: ["test/**/*.test.ts", "examples/*.test.ts"],
    ...(mode === "quick" ? { exclude: [...NEVER_QUICK, ...SLOW] } : { globalSetup: "test/helpers/announce-skips.ts" }),
    setupFiles: "test/helpers/setup.ts",
    // Loading the source once for each worker, and not for each file, saves a minute.
    isolate: false,
    // Keeps the compiled source between runs, in node_modules.
    experimental: { fsModuleCache: true },
    restoreMocks: true,
    unstubEnvs: true,
    // The default leaves a core free. A full run takes one worker more than the cores, since its tests often wait.
    maxWorkers: availableParallelism() + (mode === "quick" ? 0 : 1),
    // Only a guard against a hang: no test asserts on time.
    testTimeout: 120_000,
    hookTimeout: 120_000,
  },
}));
