import type { RunLog } from "../analysis/run-log.js";
import { lessonsIn } from "../answering/mitigations/lessons.js";
import { SetupError } from "../base/errors.js";
import { oneTo, present } from "../base/lists.js";
import type { Chain } from "../chain/define-chain.js";
import type { DocumentSource } from "../documents/source.js";
import { assemble } from "../evaluation/assemble.js";
import { chainHeader } from "../evaluation/header.js";
import { Journal } from "../evaluation/journal.js";
import { LoggedReplies, type Unscored } from "../evaluation/logged-replies.js";
import { inspect, type Plan } from "../evaluation/plan.js";
import { PROBES } from "../evaluation/ready-stages.js";
import { type RunSettings, runSettings } from "../evaluation/settings.js";
import { trialJob } from "../evaluation/trial-job.js";
import { untaughtSource } from "../evaluation/untaught.js";
import type { Connection } from "../execution/connection.js";
import type { Setup, StepKeys } from "../execution/setup.js";
import type { Outcome } from "../grading/outcome.js";
import { PerfectAgent } from "../grading/perfect-agent.js";
import { trialKey } from "../log/log-state.js";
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
  const journal = await Journal.open(plan, out, { earlier: replies });
  try {
    journal.start({ docs: before.planned.docs, epochs: before.planned.epochs });
    for (const id of replies.ids) {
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
  const { seed, traps, items } = identity;
  const concurrency = starts.at(-1)?.concurrency;
  const settings = runSettings.parse({
    seed,
    traps,
    items: items ?? undefined,
    documents,
    concurrency,
    overwrite: true,
  });
  const source = sourceOf(replies, chain, settings);
  const assembly = await assemble(chain, setupOf(replies, chain), source.traps, {});
  const agents = [];
  for (const id of replies.ids.slice(0, PROBES)) agents.push(await PerfectAgent.of(assembly.steps, source.get(id)));
  const today = await chainHeader(assembly, source);
  // No request is sent, so a stage needs neither a server nor its sizes.
  const unused = { connection: NO_MODEL, sampling: identity.sampling };
  return {
    ...assembly,
    ...(await inspect(assembly, source, agents)),
    ...{ settings, source, docs: replies.log.planned.docs, name: "", chainFlags: [] },
    stages: assembly.stages.map((stage) => ({ ...stage, worker: unused, verifier: unused })),
    header: { ...old, ...today, identity: { ...identity, ...today.identity } },
  };
}

const NO_MODEL: Connection = {
  name: "",
  info: {},
  warmUp: async () => {},
  chat: () => Promise.reject(new Error("A regrade calls no model")),
};

/** The set-up of a logged run, as far as it shapes the prompts. The lessons are those that its prompts hold. */
function setupOf({ log: { header }, instructions }: LoggedReplies, chain: Chain): Setup {
  const { mitigation, attempts, votes, tools, steps = {} } = header.identity;
  const own = chain.steps.map(({ agent: { name } }): [string, StepKeys] => {
    const { tools, attempts, options, instructions: replaced, example } = steps[name] ?? {};
    const lessons = lessonsIn(instructions.get(name) ?? "");
    return [
      name,
      {
        ...options,
        tools,
        attempts,
        instructions: replaced,
        example,
        lessons: lessons.length > 0 ? lessons : undefined,
      },
    ];
  });
  const lessons = header.identity.lessons === null ? undefined : [];
  return {
    mitigation,
    attempts: attempts ?? undefined,
    votes: votes ?? undefined,
    tools,
    lessons,
    steps: Object.fromEntries(own),
  };
}

/** The chain's own documents as they are now, or the folder's. A folder that is not named again is read from the log. */
function sourceOf({ log, documents, path }: LoggedReplies, chain: Chain, settings: RunSettings): DocumentSource {
  const { identity } = log.header;
  const { docs } = log.planned;
  if (settings.documents === undefined && [...documents.values()].some(({ name }) => name !== undefined)) {
    const get: DocumentSource["get"] = (id) => {
      const { text, truth, name } = present(documents.get(id), "document");
      return { id, text, truth, name };
    };
    return { traps: [], hard: false, items: null, size: docs, hash: identity.documents, setAside: [], get };
  }
  const source = untaughtSource(chain, settings, {
    mitigation: identity.mitigation,
    lessons: identity.lessons === null ? undefined : [],
  });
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
