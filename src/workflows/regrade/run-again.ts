// The settings and documents of a logged run, for a regrade of a chain or of an agent.
import { SetupError } from "../../base/errors.js";
import { present } from "../../base/lists.js";
import { parseSettings } from "../../base/settings.js";
import type { DocumentSource } from "../../documents/source.js";
import type { LoggedReplies } from "../../run/logged-replies.js";
import { type RunSettings, runSettings } from "../../run/settings.js";

/** The run's documents, where their truths have been corrected. */
export type Corrected = Pick<RunSettings, "documents" | "text" | "id" | "encoding">;

export function settingsAgain({ log: { header, starts, planned } }: LoggedReplies, corrected: Corrected): RunSettings {
  const { seed, traps, items } = header.identity;
  const { concurrency, timeout } = starts.at(-1) ?? {};
  return parseSettings(runSettings, {
    ...corrected,
    seed,
    traps,
    items: items ?? undefined,
    concurrency,
    timeout,
    epochs: planned.epochs,
    overwrite: true,
  });
}

/** The documents as they are `now`. The user's own are read from the log, unless they are named again. */
export async function sourceAgain(
  { log, documents, path }: LoggedReplies,
  settings: RunSettings,
  now: () => DocumentSource | Promise<DocumentSource>,
): Promise<DocumentSource> {
  const { identity } = log.header;
  const numbers = log.plannedNumbers();
  const chosen = identity.chosen && { by: identity.chosen.by, numbers, count: numbers.length };
  const last = numbers.reduce((most, number) => Math.max(most, number), 0);
  if (settings.documents === undefined && [...documents.values()].some(({ name }) => name !== undefined)) {
    const get: DocumentSource["get"] = (id) => {
      const { text, truth, name, row } = present(documents.get(id), "document");
      return { id, text, truth, name, row };
    };
    return { traps: [], hard: false, items: null, size: last, hash: identity.documents, setAside: [], chosen, get };
  }
  const source = await now();
  if ((source.hash === null) !== (identity.documents === null) || (source.size ?? last) < last) {
    throw new SetupError(
      `${path} was run on ${numbers.length} ${identity.documents === null ? "generated" : "listed"} documents, which these are not. Give the --chain and --documents of that run.`,
    );
  }
  return { ...source, chosen };
}
