import { count, groupBy, sum } from "../../base/lists.js";
import { CORRUPTIONS } from "../../grade/corruption-kinds.js";
import { poissonBinomialCdf } from "../../stats/distributions.js";
import { ALPHA } from "../../stats/intervals.js";
import { signFlip } from "../../stats/paired-tests.js";
import { documentStates } from "../trials/graded-documents.js";
import type { RunLog } from "../trials/run-log.js";
import { addUsage, type Usage, usageOf } from "../trials/usage.js";
import { type Rate, rateOver } from "./rate.js";
import { type DocumentCounts, factsOf, type RunFacts } from "./summary.js";
import { ignoredConstraint, serverWarnings } from "./warnings.js";

export interface JudgeSummary {
  model: string;
  /** `self`: the model that would do the work. `other`: `--verifier-model`. */
  role: "self" | "other";
  verdicts: number;
  /** An unreadable verdict keeps the answer, so it counts as not failing it. */
  unreadable: number;
  recall: Rate;
  falseFlags: Rate;
  byError: (Rate & { error: string })[];
  /** Of the answers that were judged more than once, those whose verdict changed. */
  changed: Rate;
  /** The chance of failing so few of the right answers, if the verdicts on a step's answers fell at random. */
  pValue: number | null;
  /** `inconclusive`: it failed most wrong answers and no right one, but on too few answers to rule out luck. */
  verdict: "better_than_chance" | "no_better_than_chance" | "inconclusive";
}

export interface AuditSummary {
  run: RunFacts;
  documents: DocumentCounts;
  verifiers: JudgeSummary[];
  /** With two verifiers: the other's right verdicts minus the model's own, and a sign-flip test over documents. */
  otherVersusSelf: { difference: number; pValue: number } | null;
  cost: Usage;
  warnings: string[];
}

type AuditedVerdict = RunLog["verdicts"][number];

const fails = ({ verdict }: AuditedVerdict): boolean => verdict === "fail";
const isOnWrong = ({ corruption }: AuditedVerdict): boolean => corruption !== null;

export function summarizeAudit(log: RunLog): AuditSummary {
  const { header, planned } = log;
  const all = log.verdicts.toSorted(
    (a, b) => a.document - b.document || header.steps.indexOf(a.step) - header.steps.indexOf(b.step) || a.n - b.n,
  );
  const ids = log.plannedNumbers().filter((id) => log.audited.has(id));
  const byDocument = groupBy(all, ({ document }) => document);
  const documentsOf = (judge: AuditedVerdict["judge"]): AuditedVerdict[][] =>
    log.nearCopies.pooled(new Map(ids.map((id) => [id, (byDocument.get(id) ?? []).filter((v) => v.judge === judge)])));
  const [own, other] = [documentsOf("model"), documentsOf("verifier")];
  const rightVerdicts = (verdicts: AuditedVerdict[] = []): number =>
    count(verdicts, (verdict) => fails(verdict) === isOnWrong(verdict));
  const gaps = own.map((verdicts, index) => rightVerdicts(other[index]) - rightVerdicts(verdicts));
  const infra = documentStates(log).lost.length;
  const cost = addUsage([
    ...all.map(({ usage }) => usage),
    ...[...log.unfinished.values()].map(({ calls }) => usageOf(calls)),
  ]);
  return {
    run: factsOf(log),
    documents: { planned: planned.docs, graded: ids.length, infra, missing: planned.docs - ids.length - infra },
    verifiers: [
      summarizeJudge(header.model.name, "self", own),
      ...(header.verifier ? [summarizeJudge(header.verifier.name, "other", other)] : []),
    ],
    otherVersusSelf:
      header.verifier && ids.length > 0
        ? { difference: sum(gaps, (gap) => gap) / own.flat().length, pValue: signFlip(gaps).twoSided }
        : null,
    cost: { ...cost, transportRetries: cost.transportRetries + log.lostRetries },
    warnings: [
      ...serverWarnings(log, addUsage(all.map(({ usage }) => usage))),
      ...ignoredConstraint(count(all, ({ unconstrained }) => unconstrained)),
    ],
  };
}

function summarizeJudge(model: string, role: JudgeSummary["role"], documents: AuditedVerdict[][]): JudgeSummary {
  const verdicts = documents.flat();
  const failRate = (test: (verdict: AuditedVerdict) => boolean): Rate =>
    rateOver(
      documents.map((group) => group.filter(test)),
      fails,
    );
  const askedAgain = documents.map((group) =>
    [...groupBy(group, (v) => `${v.document}/${v.step}/${v.corruption}`).values()].filter(({ length }) => length > 1),
  );

  // The test is stratified by document and step, so that failing everything at one step is not taken for skill.
  const firstAsks = verdicts.filter(({ repeat }) => repeat === 1);
  const strata = [...groupBy(firstAsks, (v) => `${v.document}/${v.step}`).values()];
  const rightButFailed = count(firstAsks, (verdict) => fails(verdict) && !isOnWrong(verdict));
  const failRates = strata.map((group) => count(group, fails) / group.length);
  const pValue = strata.length > 0 ? poissonBinomialCdf(rightButFailed, failRates) : null;

  const recall = failRate(isOnWrong);
  const isPromising = pValue === null || (rightButFailed === 0 && (recall.rate ?? 0) > 0.5);

  const errors = [...new Set(verdicts.flatMap(({ corruption }) => corruption ?? []))];
  const place = (error: string): number => (CORRUPTIONS as readonly string[]).indexOf(error);
  return {
    model,
    role,
    verdicts: verdicts.length,
    unreadable: count(verdicts, ({ verdict }) => verdict === "unreadable"),
    recall,
    falseFlags: failRate((verdict) => !isOnWrong(verdict)),
    byError: errors
      .sort((a, b) => place(a) - place(b))
      .map((error) => ({ error, ...failRate(({ corruption }) => corruption === error) })),
    changed: rateOver(askedAgain, (asks) => new Set(asks.map(({ verdict }) => verdict)).size > 1),
    pValue,
    verdict: (pValue ?? 1) <= ALPHA ? "better_than_chance" : isPromising ? "inconclusive" : "no_better_than_chance",
  };
}
