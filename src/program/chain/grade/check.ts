import { canonicalJson, isRecord, sameJson } from "../../../base/json.js";
import { count, groupBy, inTurn, present } from "../../../base/lists.js";
import { clip } from "../../../base/words.js";
import type { DocumentSettings } from "../../../documents/settings.js";
import { countOf, type DocumentSource, documentSource, numbersOf } from "../../../documents/source.js";
import { beyondCandidates, unusedCandidates } from "../../../grade/candidates.js";
import { CHECKED_DOCS, type CheckReport, type Findings, HARDLY_VARIES } from "../../../grade/check-report.js";
import { corruptionsOf } from "../../../grade/corruptions.js";
import { withChosen } from "../../../run/choose.js";
import type { Subject } from "../../../run/plan.js";
import { runOnMock } from "../../../run/run.js";
import { runSettings } from "../../../run/settings.js";
import { ChainError, onDocument } from "../../../step/user-code.js";
import type { Chain } from "../define/define-chain.js";
import { chargedTwice } from "./charged-twice.js";
import { PerfectAgent, stepsFor } from "./perfect-agent.js";
import {
  isWritable,
  passes,
  promptWarnings,
  repeatabilityFaults,
  shortfalls,
  transformWarnings,
} from "./quick-checks.js";
import { listsInUngradedOrder } from "./ungraded-order.js";

/** Following each mistake to the end takes quadratic time, so in a longer chain it is done on fewer documents. */
const FOLLOWED_STEPS = 16;

/** Tests a chain's grader, with no model. */
export async function checkChain(chain: Chain, subject: Subject, settings: DocumentSettings): Promise<CheckReport> {
  const source = withChosen(documentSource(chain, settings), settings);
  const wanted = settings.docs ?? Math.min(CHECKED_DOCS, source.size ?? Infinity);
  const docs = countOf(source, source.chosen ? undefined : wanted);
  const agents: PerfectAgent[] = [];
  const checks: [string, () => Promise<Findings> | Findings][] = [
    ["documents, prompts and right answers can be made", () => makeAll(chain, source, docs, agents)],
    [
      "generation repeats",
      async () => ({ faults: await repeatabilityFaults(stepsFor(chain, source.traps), source, agents), warnings: [] }),
    ],
    [
      "the perfect agent passes",
      () => perfectPasses(chain, subject, source.chosen ? settings : { ...settings, docs }, agents),
    ],
    ["a corrupted answer fails at its own step only", () => corruptionsFail(chain, agents)],
    ["constant and empty answers fail", () => constantAnswersFail(agents, chain.steps.length)],
  ];
  if (chain.steps.some(({ visible }) => visible.candidates ?? visible.split)) {
    checks.push([
      "right answers are among the candidates, and merge from their pieces",
      () => declarationsHold(agents),
    ]);
  }
  const results: CheckReport["checks"] = [];
  for (const [name, check] of checks) {
    try {
      results.push({ name, ...(await check()) });
    } catch (error) {
      if (!(error instanceof ChainError)) throw error;
      results.push({ name, faults: [error.message.split("\n")[0] ?? ""], warnings: [] });
      // The later checks would only meet the same exception.
      if (results.length === 1) break;
    }
  }
  return { passed: results.every(({ faults }) => faults.length === 0), documents: docs, checks: results };
}

async function makeAll(chain: Chain, source: DocumentSource, docs: number, agents: PerfectAgent[]): Promise<Findings> {
  const steps = stepsFor(chain, source.traps);
  for (const id of numbersOf(source, docs)) agents.push(await PerfectAgent.of(steps, source.get(id)));
  const doubts = agents.flatMap(({ document: { name, text, truth } }) =>
    name === undefined
      ? []
      : (chain.definition.drafting?.doubts?.(truth, text) ?? []).map((doubt) => `${name}: ${doubt}`),
  );
  return {
    faults: await promptWarnings(agents),
    warnings: [...(await transformWarnings(agents)), ...(await chargedTwice(steps, agents)), ...doubts],
  };
}

/** Through the whole harness: each right answer is written as text, read, and graded. */
async function perfectPasses(
  chain: Chain,
  subject: Subject,
  settings: DocumentSettings,
  agents: readonly PerfectAgent[],
): Promise<Findings> {
  const unlabelled = chain.steps.find(({ expect }) => !expect)?.visible.name;
  if (unlabelled !== undefined) {
    const warning = `Not tried, because ${unlabelled} has no label. Only the steps before it are checked.`;
    return { faults: [], warnings: [warning] };
  }
  if (shortfalls(agents).length > 0) return { faults: shortfalls(agents), warnings: [] };
  if (!agents.every(({ turns }) => turns.every(isWritable))) {
    return { faults: [], warnings: ["Not tried, because a right answer cannot be written as a reply."] };
  }
  const log = await runOnMock(subject, runSettings.parse(settings));
  const faults = [...log.failures.values()].map(({ step, document, outcome, message, differences }) => {
    return `${step}: its own right answer is a ${outcome} on document ${document} (${message ?? `it differs in ${differences[0]?.field}`}).`;
  });
  const failed = [...log.trials.values()].find(({ result }) => result !== "passed");
  if (failed && faults.length === 0) {
    faults.push(`Every step is right on document ${failed.document}, and it still fails.`);
  }
  return { faults, warnings: [] };
}

/** Each labelled step, with its turn on every document. */
function turnsByStep(agents: readonly PerfectAgent[]) {
  const turnsAt = (index: number) => agents.map((agent) => present(agent.turns[index], "step"));
  return (agents[0]?.turns ?? []).map(({ step }, index) => ({ index, step, turns: turnsAt(index) }));
}

async function corruptionsFail(chain: Chain, agents: readonly PerfectAgent[]): Promise<Findings> {
  const findings: Findings = { faults: [], warnings: [] };
  for (const { index, step, turns } of turnsByStep(agents)) {
    for (const field of chain.steps[index]?.choosesOrder ? [] : await listsInUngradedOrder(turns)) {
      findings.warnings.push(
        `${step.name}: ${field} is as long as the step's input, and passes in any order. If its order matters, set compare: { ordered: true }. If not, set it to false.`,
      );
    }
    const trials = [];
    for (const [at, agent] of agents.entries()) {
      const stride = Math.min(agents.length, Math.ceil((agent.turns.length / FOLLOWED_STEPS) ** 2));
      try {
        trials.push(...(await corruptionTrials(agent, index, (at + index) % stride === 0)));
      } catch (error) {
        const fault = onDocument(agent.document.id, error);
        if (!(fault instanceof ChainError)) throw fault;
        findings.faults.push(`After a wrong answer at ${step.name}: ${fault.message.split("\n")[0]}`);
        break;
      }
    }
    const charged = trials.find(({ chargedAgainAt }) => chargedAgainAt);
    if (charged) {
      findings.faults.push(
        `${step.name}: after ${charged.what}, the right answer to ${charged.chargedAgainAt} fails too, so one mistake is charged twice.`,
      );
    }
    if (trials.length > 0 && trials.every(({ accepted }) => accepted)) {
      findings.faults.push(
        `${step.name}: no well-formed answer ever fails, not even ${trials[0]?.what}. Check its compare.`,
      );
      continue;
    }
    for (const [field, own] of groupBy(trials, (trial) => trial.field)) {
      const missed = own.filter(({ accepted }) => accepted);
      const serious = missed.find(({ isFatal }) => isFatal) ?? (missed.length < own.length ? missed[0] : undefined);
      if (serious) {
        findings.faults.push(
          `${step.name}: ${serious.what} is graded right${serious.isFatal ? ", though it costs the document" : ""}.`,
        );
      } else if (missed.length > 0) findings.warnings.push(`${step.name}: ${field} is not graded.`);
    }
  }
  return findings;
}

/** What becomes of each well-formed corruption of one step's right answer. */
async function corruptionTrials(agent: PerfectAgent, index: number, follow: boolean) {
  const turn = present(agent.turns[index], "step");
  const trials = [];
  for (const { kind, field, answer } of corruptionsOf(turn)) {
    const kept = turn.wellFormed(answer);
    if (kept === undefined || sameJson(kept, turn.expected.answer)) continue;
    const later = follow ? await agent.after(index, turn.answers, kept) : [];
    const accepted = await passes(turn, answer);
    const laterPass = await inTurn(later, async (next) => !isWritable(next) || passes(next, next.expected.written));
    const place = field.replace(/\[\d+\]/g, "[]");
    trials.push({
      field: kind === "extra_item" ? `an extra entry in ${place}` : place,
      what: `${kind} in ${field} on document ${agent.document.id}`,
      accepted,
      isFatal: accepted && Boolean((await agent.outlook(index, turn.answers, kept))?.length),
      chargedAgainAt: later[laterPass.indexOf(false)]?.step.name,
    });
  }
  return trials;
}

async function declarationsHold(agents: readonly PerfectAgent[]): Promise<Findings> {
  const findings: Findings = { faults: [], warnings: [] };
  for (const { step, turns: allTurns } of turnsByStep(agents)) {
    const turns = allTurns.filter(isWritable);
    const missed = turns.map(beyondCandidates).filter((fields) => fields.length > 0);
    const words = `${step.name}: a right value, such as ${missed[0]?.[0]}, is not among its candidates on ${missed.length} of ${turns.length} documents.`;
    if (missed.length > 0) findings[2 * missed.length > turns.length ? "faults" : "warnings"].push(words);
    for (const key of new Set(turns.flatMap(unusedCandidates))) {
      findings.warnings.push(
        `${step.name}: ground cannot use the candidates for "${key}". No field has that name and their type.`,
      );
    }
    const { split } = step;
    for (const turn of split ? turns : []) {
      const parts = split?.partsOf(turn.expected.written, turn.input)?.map((part) => split.step.parse(part).data);
      if (parts && (await passes(turn, split?.merge(parts, turn.input)))) continue;
      if (parts)
        findings.faults.push(`${step.name}: the right answers to its pieces do not merge into its right answer.`);
      else findings.warnings.push(`${step.name}: its split is not checked, and can have no examples. Give it parts().`);
      break;
    }
  }
  return findings;
}

function emptied(value: unknown): unknown {
  if (isRecord(value)) return Object.fromEntries(Object.entries(value).map(([key, part]) => [key, emptied(part)]));
  if (Array.isArray(value)) return [];
  return { number: 0, string: "", boolean: false }[typeof value as string] ?? null;
}

async function constantAnswersFail(agents: readonly PerfectAgent[], length: number): Promise<Findings> {
  const findings: Findings = { faults: [], warnings: [] };
  if (agents.length < 2) {
    return { ...findings, warnings: ["One document cannot show whether a constant answer passes."] };
  }
  for (const { index, step, turns } of turnsByStep(agents)) {
    if (!turns.every(isWritable)) continue;
    const answers = [...groupBy(turns, (turn) => canonicalJson(turn.expected.answer)).values()].sort(
      (a, b) => b.length - a.length,
    );
    const commonest = answers[0]?.[0]?.expected.written;
    const isLast = index === length - 1;
    const constants = [commonest, emptied(turns[0]?.expected.written), {}];
    for (const constant of new Map(constants.map((answer) => [canonicalJson(answer), answer])).values()) {
      const passed = count(await inTurn(turns, (turn) => passes(turn, constant)), Boolean);
      const words = `${step.name}: always answering ${clip(JSON.stringify(constant), 80)} passes on ${passed} of ${turns.length} documents`;
      if (passed === turns.length && (isLast || answers.length > 1)) findings.faults.push(`${words}.`);
      else if (passed >= HARDLY_VARIES * turns.length) findings.warnings.push(`${words}: its answer hardly varies.`);
    }
  }
  return findings;
}
