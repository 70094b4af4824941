import { once } from "node:events";
import { join } from "node:path";
import { parseSettings } from "../../base/settings.js";
import { printable } from "../../base/words.js";
import { modelsFrom } from "../../run/model-sources.js";
import { serve as startServing } from "../../workflows/serve/serve.js";
import { KEY_VARIABLE, serveSettings } from "../../workflows/serve/settings.js";
import type { Flags } from "../flags.js";
import { setupFrom } from "../flags.js";
import { loadAgent } from "../load.js";
import { commandLine, note } from "../output.js";
import { RUNS_FOLDER, refuseOtherFormat } from "../paths.js";
import { interruption } from "../supervise.js";

export async function serve(flags: Flags): Promise<void> {
  const settings = parseSettings(serveSettings, flags);
  const { out = join(RUNS_FOLDER, "serve.jsonl") } = settings;
  refuseOtherFormat(out, "a log", ".jsonl");
  const setup = setupFrom(flags);
  const agent = flags.agent === undefined ? undefined : await loadAgent(flags.agent, flags.param ?? []);
  const { models } = modelsFrom(flags);
  // This refuses a bad --host now, and not at the first call.
  await models("any", "worker");
  const signal = interruption();
  const key = process.env[KEY_VARIABLE]?.trim() || undefined;
  const front = await startServing(
    { setup, agent, models, key, signal, onWarning: (warning) => note(`warning: ${warning}`) },
    { ...settings, out },
  );
  const { baseURL } = front;
  process.stdout.write(
    flags.json
      ? `${JSON.stringify({ baseURL, log: out })}\n`
      : printable(
          `Serving at ${baseURL}\nGive that to your agent as its base URL. To see how it does: ${commandLine(["report", out])}\n`,
        ),
  );
  if (!signal.aborted) await once(signal, "abort");
  note("Letting the calls under way finish. A second signal ends them.");
  await front.close();
}
