import { type RunLog, trialKey } from "../analysis/run-log.js";
import { lessonsIn } from "../answering/mitigations/lessons.js";
import { SetupError } from "../base/errors.js";
import { oneTo, present } from "../base/lists.js";
import type { Chain } from "../chain/define-chain.js";
import { type DocumentSource, documentSource } from "../documents/source.js";
import { headerOf } from "../evaluation/identity.js";
import { Journal } from "../evaluation/journal.js";
import { LoggedReplies, type Unscored } from "../evaluation/logged-replies.js";
import { assemble, inspect, type Plan } from "../evaluation/plan.js";
import { type RunSettings, runSettings } from "../evaluation/settings.js";
import { trialJob } from "../evaluation/trial-job.js";
import type { Connection } from "../execution/connection.js";
import type { Outcome } from "../grading/outcome.js";
import type { RunRecord } from "../log/records.js";
import { auditJob } from "./audit.js";

export interface Regraded {
  before: RunLog;
  after: RunLog;
  /** Each step whose outcome is now another. */
  changed: { document: number; epoch: number; step: string; was: Outcome; now: Outcome }[];
  unscored: Unscored[];
  warnings: string[];
}

/**
 * Takes a log's run through the chain as it is now, with each call answered from that log, and writes it to `out`.
 * `documents` is a folder whose truths replace the logged ones.
 */
export async function regradeLog(path: string, out: string, chain: Chain, documents?: string): Promise<Regraded> {
  const replies = new LoggedReplies(path);
  const before = replies.log;
  const plan = await planAgain(replies, chain, documents);
  const journal = await Journal.open(plan, out, replies);
  try {
    await journal.start({ docs: before.planned.docs, epochs: before.planned.epochs }, false, AbortSignal.abort());
    for (const id of [...replies.documents.keys()].filter((id) => id <= before.planned.docs).sort((a, b) => a - b)) {
      const jobs = before.header.identity.audit
        ? [auditJob(plan, journal, id, new Set(), () => {})]
        : oneTo(before.planned.epochs).map((epoch) => trialJob(plan, journal, id, epoch, () => {}));
      // No call is ever yielded, so the first step takes a job to its end.
      for (const job of jobs) await job.next();
    }
  } finally {
    journal.close();
  }
  const { identity } = before.header;
  const toolsUnseen = identity.tools === "native" && identity.prompts !== plan.header.identity.prompts;
  const warnings = toolsUnseen
    ? [
        "The chain's prompts have changed, and a log does not hold native tools. If you edited a tool's description or parameters, run the model again.",
      ]
    : [];
  return { before, after: journal.log, changed: changes(before, journal.log), unscored: replies.unscored, warnings };
}

async function planAgain(replies: LoggedReplies, chain: Chain, documents: string | undefined): Promise<Plan> {
  const { header: old, starts } = replies.log;
  const { identity } = old;
  if (identity.chain !== chain.definition.name) {
    throw new SetupError(
      `${replies.path} is a run of the chain ${identity.chain}, not of ${chain.definition.name}. Name its file with --chain.`,
    );
  }
  const settings = runSettings.parse({
    seed: identity.seed,
    traps: identity.traps,
    items: identity.items ?? undefined,
    documents,
    mitigation: identity.mitigation,
    attempts: identity.attempts ?? undefined,
    votes: identity.votes ?? undefined,
    tools: identity.tools,
    concurrency: starts.at(-1)?.concurrency,
    overwrite: true,
  });
  const source = sourceOf(replies, chain, settings);
  const entries = [...replies.instructions].flatMap(([step, system]) =>
    lessonsIn(system).map((fix) => ({ step, fix })),
  );
  const parts = await assemble(chain, settings, source, { entries, sources: [], notes: [] });
  const { sampling, verifierSampling = sampling } = identity;
  const plan = {
    ...parts,
    ...(await inspect(
      parts,
      [...replies.documents.keys()].filter((id) => id <= replies.log.planned.docs),
    )),
    docs: replies.log.planned.docs,
    sampling,
    usualSampling: sampling,
    verifierSampling,
    worker: unconnected(old.model),
    verifier: old.verifier && unconnected(old.verifier),
    chainFlags: [],
  };
  const today = await headerOf(plan, identity.audit);
  const { chainVersion, prompts, documents: hash } = today.identity;
  const { chaingrade, steps, mitigations, applicable } = today;
  return {
    ...plan,
    header: {
      ...{ ...old, chaingrade, steps, mitigations, applicable },
      identity: { ...identity, chainVersion, prompts, documents: hash },
    },
  };
}

function unconnected({ name }: RunRecord["model"]): Connection {
  return { name, info: {}, warmUp: undefined, chat: () => Promise.reject(new Error("A regrade calls no model")) };
}

/** The chain's own documents as they are now, or the folder's. A folder that is not named again is read from the log. */
function sourceOf({ log, documents, path }: LoggedReplies, chain: Chain, settings: RunSettings): DocumentSource {
  const { identity, mitigations } = log.header;
  const { docs } = log.planned;
  if (settings.documents === undefined && [...documents.values()].some(({ name }) => name !== undefined)) {
    const get: DocumentSource["get"] = (id) => {
      const { text, truth, name } = present(documents.get(id), "document");
      return { id, text, truth, name };
    };
    return { traps: [], hard: false, size: docs, hash: identity.documents, setAside: [], get };
  }
  const source = documentSource(chain, settings, "example" in mitigations);
  if ((source.hash === null) !== (identity.documents === null) || (source.size ?? docs) < docs) {
    throw new SetupError(
      `${path} was run on ${docs} ${identity.documents === null ? "generated" : "listed"} documents, which these are not. Give the --chain and --documents of that run.`,
    );
  }
  return source;
}

function changes(before: RunLog, after: RunLog): Regraded["changed"] {
  return [...after.trials.values()].flatMap(({ document, epoch, steps }) =>
    after.header.steps.flatMap((step, index) => {
      const was = before.trials.get(trialKey(document, epoch))?.steps[before.header.steps.indexOf(step)]?.outcome;
      const now = steps[index]?.outcome;
      return was && now && was !== now ? [{ document, epoch, step, was, now }] : [];
    }),
  );
}
