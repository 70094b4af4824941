import type { Call } from "../../../answer/answerer.js";
import { promptOf } from "../../../answer/draft.js";
import { readVerdict, verifierDraft } from "../../../answer/verifier.js";
import { oneTo, present } from "../../../base/lists.js";
import { type Random, randomFor } from "../../../base/random.js";
import { faultOn } from "../../../documents/document.js";
import { CORRUPTIONS } from "../../../grade/corruption-kinds.js";
import { corruptionsOf, firstWrongValue } from "../../../grade/corruptions.js";
import { type Question, writtenForm } from "../../../grade/question.js";
import { EarlierLog } from "../../../run/earlier-log.js";
import type { Journal } from "../../../run/journal.js";
import type { Grader, Plan, TryContext } from "../../../run/plan.js";
import { loggedReplies } from "../../../run/replies.js";
import { rerun } from "../../../run/run.js";
import type { Assembly } from "../assemble.js";
import { answerKeyFor } from "./answer-keys.js";
import { contextCheck } from "./context-check.js";
import { PerfectAgent } from "./perfect-agent.js";

interface AuditCase {
  answer: unknown;
  written: unknown;
  /** Null for the right answer. */
  corruption: string | null;
  field?: string;
}

/** The right answer, and one wrong one of each kind that code could not catch. */
async function casesFor(question: Question, random: Random): Promise<AuditCase[]> {
  const all = corruptionsOf(question);
  // One order of fields for all kinds, so that a cent and a dollar are wrong in the same place.
  const fields = random.shuffle([...new Set(all.map(({ field }) => field))]);
  const ordered = random.shuffle(all).sort((a, b) => fields.indexOf(a.field) - fields.indexOf(b.field));
  const wrong: AuditCase[] = [];
  for (const kind of CORRUPTIONS) {
    const ofKind = ordered.filter((corruption) => corruption.kind === kind);
    const found = await firstWrongValue(question, ofKind);
    if (!found) continue;
    const { kept: answer, corruption } = found;
    const written = question.step.write(answer) ?? corruption.answer;
    wrong.push({ answer, written, corruption: kind, field: corruption.field });
  }
  return [{ answer: question.expected.answer, written: writtenForm(question), corruption: null }, ...wrong];
}

/** Shows each verifier answers whose rightness is known, and logs its verdicts. */
export class AuditGrader implements Grader {
  constructor(
    private readonly plan: Plan,
    private readonly assembly: Assembly,
  ) {}

  async grade(context: TryContext): Promise<void> {
    const { place, log: journal } = context;
    const document = this.plan.source.get(place.document);
    const perfect = await PerfectAgent.of(this.assembly.steps, document);
    journal.logDocument(this.assembly.chain, document, perfect.final?.answer);
    await this.judgeAll(perfect, context).catch((error: unknown) => {
      throw faultOn(document, error);
    });
    journal.write({ type: "audited", document: document.id });
  }

  /** Makes the audit again on its logged replies, to see whether the chain's code still leads to the logged prompts. */
  async findChange({ path }: Journal): Promise<string | undefined> {
    const earlier = new EarlierLog(present(path, "log"));
    const again = await rerun(this.plan, earlier);
    const [changed] = earlier.unscored;
    if (changed) return `the verifier would be shown another answer or prompt at ${changed.step}`;
    return again.verdicts.length < earlier.log.verdicts.length ? "fewer answers count as wrong now" : undefined;
  }

  private async judgeAll(perfect: PerfectAgent, context: TryContext): Promise<void> {
    const { header, program, settings } = this.plan;
    const { place, log: journal } = context;
    const { steps, repeats } = present(header.identity.audit ?? undefined, "audit");
    const judges = header.verifier ? (["model", "verifier"] as const) : (["model"] as const);
    const judged = journal.log.verdicts.filter(({ document }) => document === place.document);
    const checkContext = contextCheck(perfect);
    for (const [order, judge] of judges.entries()) {
      for (const audited of program.stages.filter(({ steps: [step] }) => steps.includes(step.name))) {
        const { task, turn } = present(perfect.at(audited), "label");
        const step = turn.step.name;
        // When there is a separate verifier, the worker model judges with the worker's connection and sampling.
        const stage = judge === "model" && judges.length > 1 ? { ...audited, verifier: audited.worker } : audited;
        const replies = loggedReplies(context, {
          answerKey: (call) => answerKeyFor(perfect, { ...call, stage }),
          checkReply: (call, reply) => checkContext({ ...call, stage }, reply),
        });
        // One judge does all the steps before the other begins, so that the server seldom has to change models.
        const ranked = { ...stage, index: order * header.steps.length + stage.index };
        const cases = await casesFor(turn, randomFor(settings.seed, place.document, step, "audit"));
        const questions = cases.flatMap((one) => oneTo(repeats).map((repeat) => ({ ...one, repeat })));
        for (const [index, { answer, written, ...about }] of questions.entries()) {
          const n = order * questions.length + index + 1;
          if (judged.some((verdict) => verdict.step === step && verdict.n === n)) continue;
          const prompt = promptOf(verifierDraft(task, written), task, stage.mitigations);
          const call: Call = { stage: ranked, task, role: "verifier", n, attempt: 1, prompt, subject: answer };
          const reply = await replies(call);
          journal.write({ type: "verdict", ...place, step, n, judge, ...about, ...readVerdict(reply) });
        }
      }
    }
  }
}
