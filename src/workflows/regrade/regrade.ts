import type { RunLog } from "../../analysis/trials/run-log.js";
import type { Connection } from "../../answer/connection.js";
import { lessonsIn } from "../../answer/mitigations/lessons.js";
import type { Setup, StepKeys } from "../../answer/setup/setup.js";
import { SetupError } from "../../base/errors.js";
import { oneTo } from "../../base/lists.js";
import { hasOwnDocuments, listedDocuments, withCases } from "../../documents/source.js";
import type { StepOutcome } from "../../grade/outcome.js";
import { trialKey } from "../../log/log-state.js";
import { assemble } from "../../program/chain/assemble.js";
import type { Chain } from "../../program/chain/define/define-chain.js";
import { PerfectAgent } from "../../program/chain/grade/perfect-agent.js";
import { recheckTrial, trialJob } from "../../program/chain/grade/trial-job.js";
import { PROBES } from "../../program/chain/ready-stages.js";
import { chainHeader, isFormat1 } from "../../run/header.js";
import { Journal } from "../../run/journal.js";
import { LoggedReplies, type Unscored } from "../../run/logged-replies.js";
import { inspect, type Plan } from "../../run/plan.js";
import type { Subject } from "../../run/run.js";
import { holdoutSource } from "../../teach/holdout.js";
import { auditJob } from "../audit.js";
import { type Corrected, settingsAgain, sourceAgain } from "./run-again.js";

export interface Regraded {
  before: RunLog;
  after: RunLog;
  /** Each step whose outcome is now another. */
  changed: { document: number; epoch: number; step: string; was: StepOutcome; now: StepOutcome }[];
  unscored: Unscored[];
  warnings: string[];
}

/** Takes a log's run through the chain or agent as it is now, with each call answered from that log, and writes it to `out`. */
export async function regradeLog(path: string, out: string, subject: Subject, corrected: Corrected): Promise<Regraded> {
  const replies = new LoggedReplies(path);
  const before = replies.log;
  const { definition } = "agent" in subject ? subject.agent : subject.chain;
  const { chain: name, agent } = before.header.identity;
  if (name !== definition.name || !agent === "agent" in subject) {
    const kind = agent ? "agent" : "chain";
    throw new SetupError(
      `${path} is a run of the ${kind} ${name}, not of ${definition.name}. Name its file with --${kind}.`,
    );
  }
  if ("agent" in subject) {
    const after = await (await import("./regrade-agent.js")).regradeAgent(replies, out, subject.agent, corrected);
    return { before, after, changed: changes(before, after), unscored: replies.unscored, warnings: [] };
  }
  const plan = await planAgain(replies, subject.chain, corrected);
  const journal = await Journal.open(plan, out, { earlier: replies, recheck: recheckTrial(plan) });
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
  const toolsUnseen =
    identity.tools === "native" && !replies.hasSchemas && identity.prompts !== plan.header.identity.prompts;
  const warnings = toolsUnseen
    ? [
        "The chain's prompts have changed, and this log does not hold native tools. If you edited a tool's description or parameters, run the model again.",
      ]
    : [];
  return { before, after: journal.log, changed: changes(before, journal.log), unscored: replies.unscored, warnings };
}

async function planAgain(replies: LoggedReplies, own: Chain, corrected: Corrected): Promise<Plan> {
  const { header: old } = replies.log;
  const { identity } = old;
  const settings = settingsAgain(replies, corrected);
  const taught = { mitigation: identity.mitigation, lessons: identity.lessons === null ? undefined : [] };
  const graded = [...replies.documents.values()].map(({ text }) => text);
  const source = await sourceAgain(
    replies,
    settings,
    async () => (await holdoutSource(own, settings, taught, { graded })).source,
  );
  // Its example was set aside from the run's documents, so a chain that has none of its own needs them named again.
  if (!hasOwnDocuments(own) && !settings.documents && old.mitigations.example && !identity.steps) {
    throw new SetupError(
      `${replies.path} took its example from a document that it does not hold. Add the run's --documents.`,
    );
  }
  const chain = withCases(own, settings.documents ? listedDocuments(own, settings) : replies.ids.map(source.get));
  const assembly = {
    ...(await assemble(chain, setupOf(replies, chain), source.traps, {})),
    usesRunDocuments: chain !== own,
  };
  const agents = [];
  for (const id of replies.ids.slice(0, PROBES)) agents.push(await PerfectAgent.of(assembly.steps, source.get(id)));
  const today = await chainHeader(assembly, source);
  // No request is sent, so a stage needs neither a server nor its sizes.
  const unused = { connection: NO_MODEL, sampling: identity.sampling };
  return {
    ...assembly,
    ...(await inspect(assembly, source, agents)),
    ...{ settings, source, docs: replies.log.planned.docs, name: "", server: {}, chainFlags: [] },
    stages: assembly.stages.map((stage) => ({ ...stage, worker: unused, verifier: unused })),
    header: {
      ...old,
      ...today,
      format: isFormat1(chain) ? old.format : 2,
      identity: { ...identity, ...today.identity },
    },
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

function changes(before: RunLog, after: RunLog): Regraded["changed"] {
  return [...after.trials.values()].flatMap(({ document, epoch, steps }) =>
    after.header.steps.flatMap((step, index) => {
      const was = before.trials.get(trialKey(document, epoch))?.steps[before.header.steps.indexOf(step)]?.outcome;
      const now = steps[index]?.outcome;
      return was && now && was !== now ? [{ document, epoch, step, was, now }] : [];
    }),
  );
}
