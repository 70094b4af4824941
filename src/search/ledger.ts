// Records the documents that the searches in a folder have used, because only an unseen one can confirm a set-up.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { z } from "zod";
import { SetupError } from "../base/errors.js";
import { readTextFile } from "../base/files.js";
import { tryParseJson } from "../base/json.js";
import { LIMITS } from "../base/limits.js";
import { hashIn } from "../base/near-copies/marks.js";
import { type FileKind, saveOwnFile } from "../base/own-files.js";

const strings = z.array(z.string());

const confirmationSchema = z.object({
  /** The hash in the names of its logs. */
  id: z.string(),
  /** The name of the set-up's file, and a hash of all that it holds. */
  file: z.string(),
  setupHash: z.string(),
  /** A hash of the search's inputs, which identifies a repeated command before it has searched. */
  asked: z.string(),
  /** The hashes of its documents, in their order. Generated ones follow from `id` instead. */
  documents: strings,
  isFinished: z.boolean(),
});
export type Confirmation = z.output<typeof confirmationSchema>;

export interface Ledger {
  /** The mark of each listed document that taught, tuned or confirmed, in the order of first use. */
  used: string[];
  confirmations: Confirmation[];
}

const ledgerSchema: z.ZodType<Ledger> = z.union([
  z.object({ format: z.literal(2), used: strings, confirmations: z.array(confirmationSchema) }),
  z
    .object({ format: z.literal(1), searches: z.record(z.string(), z.object({ seen: strings, confirmed: strings })) })
    .transform(({ searches }) => ({
      used: Object.values(searches).flatMap(({ seen, confirmed }) => [...seen, ...confirmed]),
      confirmations: [],
    })),
]);

const pathIn = (folder: string): string => join(folder, "optimize-used.json");
const parsed = (path: string): Ledger | undefined =>
  ledgerSchema.safeParse(tryParseJson(readTextFile(path, LIMITS.dataSetBytes))).data;

const LEDGER_FILE: FileKind = {
  name: "a record of the documents that optimize has used",
  recognizes: (_start, path) => parsed(path) !== undefined,
};

export function readLedger(folder: string): Ledger {
  const path = pathIn(folder);
  const ledger = existsSync(path) ? parsed(path) : { used: [], confirmations: [] };
  if (ledger) return ledger;
  throw new SetupError(
    `${path} is damaged, or newer than this chaingrade. Restore it. If it is a file of your own, move it.`,
  );
}

/** Adds used documents, and adds or updates a confirmation. */
export function record(folder: string, marks: readonly string[], confirmation?: Confirmation): void {
  const ledger = readLedger(folder);
  const used = [...new Set([...ledger.used, ...marks])];
  if (used.length === ledger.used.length && !confirmation) return;
  const confirmations = [
    ...ledger.confirmations.filter(({ id }) => id !== confirmation?.id),
    confirmation ?? [],
  ].flat();
  saveOwnFile(pathIn(folder), `${JSON.stringify({ format: 2, used, confirmations })}\n`, LEDGER_FILE);
}

/** Records a new confirmation, unless a search that runs beside this one has just taken its documents. */
export function reserve(folder: string, marks: readonly string[], confirmation: Confirmation): void {
  const { used, confirmations } = readLedger(folder);
  const taken = new Set(used.map(hashIn));
  if (confirmations.some(({ id }) => id === confirmation.id) || marks.some((mark) => taken.has(hashIn(mark))))
    throw new SetupError(`Another search in ${folder} has just taken these documents. Run the same command again.`);
  record(folder, marks, confirmation);
}

export const noneFresh = (folder: string): SetupError =>
  new SetupError(
    `Every document is used up, so none is fresh to confirm on: ${pathIn(folder)} lists it or a near copy of it, or this search needs it to choose on. A document stays used whatever has changed since. Add new ones. To measure a set-up on used documents, which confirms nothing, give it to "chaingrade run --setup".`,
  );
