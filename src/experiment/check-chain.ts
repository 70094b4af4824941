import { canonicalJson, isRecord, sameJson } from "../base/json.js";
import { count, groupBy, oneTo, present } from "../base/lists.js";
import { clip } from "../base/words.js";
import { ChainError, onDocument } from "../chain/chain-error.js";
import type { Chain } from "../chain/define-chain.js";
import { corruptionsOf } from "../mock/corruptions.js";
import { countOf, type DocumentSource, documentSource } from "./document-source.js";
import { PerfectAgent, stepsFor, type Turn } from "./perfect-agent.js";
import { planRun } from "./plan.js";
import { runPlan } from "./run.js";
import { type DocumentSettings, mockSettings, runSettings } from "./settings.js";
import { Watchdog } from "./watchdog.js";

interface Findings {
  faults: string[];
  warnings: string[];
}

interface CheckReport {
  passed: boolean;
  documents: number;
  checks: ({ name: string } & Findings)[];
}

const CHECKED_DOCS = 30;
/** A constant answer that passes this often measures little. */
const HARDLY_VARIES = 0.9;

/** Tests a chain's grader, with no model. */
export async function checkChain(chain: Chain, settings: DocumentSettings): Promise<CheckReport> {
  const source = documentSource(chain, settings);
  const docs = countOf(source, settings.docs ?? Math.min(CHECKED_DOCS, source.size ?? Infinity));
  const agents: PerfectAgent[] = [];
  const checks: [string, () => Promise<Findings> | Findings][] = [
    ["documents, prompts and right answers can be made", () => makeAll(chain, source, docs, agents)],
    ["generation repeats", () => repeats(chain, source, agents)],
    ["the perfect agent passes", () => perfectPasses(chain, { ...settings, docs })],
    ["a corrupted answer fails at its own step only", () => corruptionsFail(agents)],
    ["constant and empty answers fail", () => lazinessFails(agents)],
  ];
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

const walk = (chain: Chain, source: DocumentSource, id: number): Promise<PerfectAgent> =>
  PerfectAgent.of(stepsFor(chain, source.traps), source.get(id));

/** What JavaScript prints for a misspelt field. The mock would not mind it, and a real model would get the blame. */
const SLIPS = ["undefined", "NaN", "[object Object]"];

async function makeAll(chain: Chain, source: DocumentSource, docs: number, agents: PerfectAgent[]): Promise<Findings> {
  const faults = new Map<string, string>();
  const warnings: string[] = [];
  for (const id of oneTo(docs)) {
    const agent = await walk(chain, source, id);
    agents.push(agent);
    const { name, text, truth } = agent.document;
    for (const { step, input } of agent.turns) {
      const slip = SLIPS.find((word) => step.data(input).includes(word) && !text.includes(word));
      if (slip && !faults.has(step.name)) {
        faults.set(
          step.name,
          `${step.name}: its prompt for document ${id} holds "${slip}". Check its input() and data().`,
        );
      }
    }
    if (name !== undefined) {
      warnings.push(...(chain.definition.drafting?.doubts?.(truth, text) ?? []).map((doubt) => `${name}: ${doubt}`));
    }
  }
  return { faults: [...faults.values()], warnings };
}

async function repeats(chain: Chain, source: DocumentSource, agents: readonly PerfectAgent[]): Promise<Findings> {
  const seenBy = ({ document, turns }: PerfectAgent): unknown => [
    document,
    turns.map((turn) => [turn.step.data(turn.input), turn.expected.answer]),
  ];
  // Backwards, which also catches a generator that keeps a count of its own.
  for (const agent of agents.toReversed()) {
    if (sameJson(seenBy(agent), seenBy(await walk(chain, source, agent.document.id)))) continue;
    const fault = `Document ${agent.document.id}, or a prompt or right answer for it, differs when made again. Draw only from the generator's random, never from Math.random, the clock or a counter.`;
    return { faults: [fault], warnings: [] };
  }
  return { faults: [], warnings: [] };
}

/** Through the whole harness: each right answer is written as text, read, and graded. */
async function perfectPasses(chain: Chain, settings: DocumentSettings): Promise<Findings> {
  const watchdog = new Watchdog({});
  const plan = await planRun(
    { chain, model: { mock: mockSettings.parse({}) }, signal: watchdog.signal },
    runSettings.parse(settings),
  );
  const log = await runPlan(plan, undefined, watchdog);
  const faults = [...log.failures.values()].map(({ step, document, outcome, message, differences }) => {
    return `${step}: its own right answer is a ${outcome} on document ${document} (${message ?? `it differs in ${differences[0]?.field}`}).`;
  });
  const failed = [...log.trials.values()].find(({ result }) => result !== "passed");
  if (failed && faults.length === 0) {
    faults.push(`Every step is right on document ${failed.document}, and it still fails.`);
  }
  return { faults, warnings: [] };
}

function passes(turn: Turn, answer: unknown): boolean {
  const kept = turn.wellFormed(answer);
  return kept !== undefined && turn.step.compare(kept, turn.expected.reference).length === 0;
}

async function corruptionsFail(agents: readonly PerfectAgent[]): Promise<Findings> {
  const findings: Findings = { faults: [], warnings: [] };
  for (const [index, { step }] of (agents[0]?.turns ?? []).entries()) {
    const trials = [];
    for (const agent of agents) {
      try {
        trials.push(...(await corruptionTrials(agent, index)));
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
async function corruptionTrials(agent: PerfectAgent, index: number) {
  const turn = present(agent.turns[index], "step");
  const trials = [];
  for (const { kind, field, answer } of corruptionsOf(turn)) {
    const kept = turn.wellFormed(answer);
    if (kept === undefined || sameJson(kept, turn.expected.answer)) continue;
    const later = await agent.after(index, turn.answers, kept);
    const accepted = passes(turn, answer);
    const place = field.replace(/\[\d+\]/g, "[]");
    trials.push({
      field: kind === "extra_item" ? `an extra entry in ${place}` : place,
      what: `${kind} in ${field} on document ${agent.document.id}`,
      accepted,
      isFatal: accepted && (await agent.outlook(index, turn.answers, kept)).length > 0,
      chargedAgainAt: later.find((next) => !passes(next, next.expected.answer))?.step.name,
    });
  }
  return trials;
}

function hollow(value: unknown): unknown {
  if (isRecord(value)) return Object.fromEntries(Object.entries(value).map(([key, part]) => [key, hollow(part)]));
  if (Array.isArray(value)) return [];
  return { number: 0, string: "", boolean: false }[typeof value as string] ?? null;
}

function lazinessFails(agents: readonly PerfectAgent[]): Findings {
  const findings: Findings = { faults: [], warnings: [] };
  if (agents.length < 2) {
    return { ...findings, warnings: ["One document cannot show whether a constant answer passes."] };
  }
  for (const [index, { step, expected }] of (agents[0]?.turns ?? []).entries()) {
    const turns = agents.map((agent) => present(agent.turns[index], "step"));
    const answers = [...groupBy(turns, (turn) => canonicalJson(turn.expected.answer)).values()].sort(
      (a, b) => b.length - a.length,
    );
    const commonest = answers[0]?.[0]?.expected.answer;
    const isLast = index === (agents[0]?.turns.length ?? 0) - 1;
    for (const lazy of new Map(
      [commonest, hollow(expected.answer), {}].map((answer) => [canonicalJson(answer), answer]),
    ).values()) {
      const passed = count(turns, (turn) => passes(turn, lazy));
      const words = `${step.name}: always answering ${clip(JSON.stringify(lazy), 80)} passes on ${passed} of ${turns.length} documents`;
      if (passed === turns.length && (isLast || answers.length > 1)) findings.faults.push(`${words}.`);
      else if (passed >= HARDLY_VARIES * turns.length) findings.warnings.push(`${words}: its answer hardly varies.`);
    }
  }
  return findings;
}
