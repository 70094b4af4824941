// Plans a measured run of a chain.

import type { Connections } from "../../answer/connection.js";
import { feedbackTurns } from "../../answer/feedback.js";
import { fusablePairs, fusedSteps } from "../../answer/mitigations/fuse.js";
import { firstDraft } from "../../answer/prompt.js";
import { mostCalls, usesVerifier } from "../../answer/stage.js";
import { singleStep } from "../../answer/task.js";
import { verifierDraft } from "../../answer/verifier.js";
import { SetupError } from "../../base/errors.js";
import { fingerprint } from "../../base/json.js";
import { inTurn, oneTo, sum } from "../../base/lists.js";
import { type DocumentSource, numbersOf, sampleDocumentOf } from "../../documents/source.js";
import { runDocuments } from "../../run/documents.js";
import { headerOf } from "../../run/header.js";
import type { ConnectedPlan, DraftPlan, RunInputs } from "../../run/plan.js";
import type { RunSettings } from "../../run/settings.js";
import { refuseTaught } from "../../teach/holdout.js";
import { type Assembly, assemble } from "./assemble.js";
import { connectChain, PROBES } from "./connect.js";
import { visibleSteps } from "./define/build-step.js";
import type { Chain } from "./define/define-chain.js";
import { chainMock } from "./grade/answer-keys.js";
import { AuditGrader } from "./grade/audit.js";
import { ChainGrader } from "./grade/grader.js";
import { probeGrader } from "./grade/grader-probes.js";
import { finalAnswers, isAllLabelled, PerfectAgent, stepsFor } from "./grade/perfect-agent.js";
import { quickChecks } from "./grade/quick-checks.js";
import { mostPieces } from "./sizes.js";

/** A run on part of a data set is sized by at least this many rows, so that extending it seldom changes its identity. */
const ROWS_PROBED = 100;

export async function draftChain(defined: Chain, inputs: RunInputs, settings: RunSettings): Promise<DraftPlan> {
  const { setup, watchdog, audit, earlier } = inputs;
  const timeLimit = watchdog?.timeLimit(settings.timeout) ?? { seconds: settings.timeout };
  const answerOf = finalAnswers(defined, timeLimit);
  const documents = await runDocuments(defined, visibleSteps(defined.steps), answerOf, inputs, settings);
  const { owner: chain, source, docs } = documents;
  const assembly = { ...(await assemble(chain, setup, source.traps, timeLimit)), usesRunDocuments: chain !== defined };
  const { steps, stages } = assembly;
  refuseTaught(chain, assembly, source, settings.seed, docs);
  refuseIneffectiveSettings(assembly, settings, audit !== undefined);

  const probed = earlier?.ids.slice(0, PROBES) ?? probedIds(source, docs);
  const probes = await inTurn(probed, (id) => PerfectAgent.of(steps, source.get(id)));
  if (audit && probes[0]) refuseUnlabelledAudit(audit.steps, probes[0]);
  const mock = inputs.mock && (await chainMock(inputs.mock, steps, probes));

  async function connect(connections: Connections): Promise<ConnectedPlan> {
    const findings = await quickChecks(steps, source, probes.slice(0, PROBES));
    const graderProbes = await probeGrader(await PerfectAgent.of(steps, sampleDocumentOf(chain)));
    const { program, usualSampling, warnings } = await connectChain(assembly, connections, {
      probes,
      verifiesAll: audit !== undefined,
    });
    const names = visibleSteps(steps).map(({ name }) => name);
    const header = headerOf({
      ...inputs,
      definition: chain.definition,
      program,
      source,
      seed: settings.seed,
      mock,
      prompts: await promptsHash(assembly),
      unlabelled: names.filter((_name, index) => !steps[index]?.expect),
      withExamples: names.filter((_name, index) => isAllLabelled(steps.slice(0, index + 1))),
    });
    return {
      program: audit ? { ...program, progress: { unit: "documents", perDocument: 1 } } : program,
      header,
      usualSampling,
      warnings: [...findings, ...documents.warnings, ...warnings],
      graderProbes,
      needsFrozenSetup: assembly.usesRunDocuments,
      createGrader: (plan) => (audit ? new AuditGrader(plan, assembly) : new ChainGrader(plan, assembly)),
    };
  }
  const most = sum(stages, (stage) => mostCalls(stage, mostPieces(stage, probes)));
  return { ...assembly, source, docs, mock, mostCalls: most, connect };
}

/** The documents that a run is sized and checked by. */
function probedIds(source: DocumentSource, docs: number): number[] {
  if (source.size === undefined) return oneTo(PROBES);
  const mayBeLarge = source.chosen ?? source.list?.[0]?.row;
  return numbersOf(source, mayBeLarge ? Math.min(source.size, Math.max(docs, ROWS_PROBED)) : source.size);
}

/** A hash of all that the chain would say about its sample document, in any mode, and of the right answers. */
async function promptsHash({ chain, timeLimit, usesRunDocuments }: Assembly): Promise<string> {
  const everyTrap = chain.steps.flatMap(({ visible }) => visible.tools.flatMap(({ trap }) => trap ?? []));
  const perfect = await PerfectAgent.of(stepsFor(chain, everyTrap, timeLimit), sampleDocumentOf(chain));
  const steps = visibleSteps(chain.steps);
  const makers = [
    ...steps.flatMap((step) => [singleStep(step, steps, "text"), singleStep(step, steps, "native")]),
    ...fusablePairs(steps).map((pair) => fusedSteps(pair, steps)),
  ];
  const prompts = makers.map((maker) => {
    // If the sample document comes from the user's file, it is left out, or the hash would change with that file.
    const known = usesRunDocuments ? undefined : perfect.at(maker);
    const { task, answer } = known ?? { task: { brief: maker.brief, data: "" }, answer: null };
    const drafts = [firstDraft(task.brief, task.data), verifierDraft(task, answer)];
    return [
      drafts.map(({ messages, tools }) => [messages, tools?.map(({ name, description }) => [name, description])]),
      feedbackTurns({ brief: task.brief, steps: maker.steps }, { text: "" }, ""),
    ];
  });
  return fingerprint(prompts);
}

function refuseUnlabelledAudit(audited: readonly string[], { turns }: PerfectAgent): void {
  const labelled = turns.map(({ step }) => step.name);
  const unlabelled = audited.find((step) => !labelled.includes(step));
  if (unlabelled === undefined) return;
  const fix = labelled.length > 0 ? `Add --steps ${labelled.join(",")}.` : "Give the first step a label.";
  throw new SetupError(`An audit needs a right answer to ${unlabelled}, and no labels lead to one. ${fix}`);
}

/** Refuses settings that would change nothing, and so measure something else than was meant. */
function refuseIneffectiveSettings({ setup, stages }: Assembly, { epochs }: RunSettings, isAudit: boolean): void {
  if (epochs > 1 && stages.every(({ choice }) => choice.temperature === 0)) {
    throw new SetupError(
      "At temperature 0 every sample is the same, so --epochs would measure nothing. Raise --temperature.",
    );
  }
  const flag =
    setup.verifierModel !== undefined ? "--verifier-model" : setup.verifierThink !== undefined && "--verifier-think";
  if (flag && !isAudit && !stages.some(usesVerifier)) {
    throw new SetupError(`${flag} needs a verifier. Add --mitigation verify.`);
  }
}
