import { answerer } from "../../../answer/answerer.js";
import { sameJson, valueAt } from "../../../base/json.js";
import { faultOn } from "../../../documents/document.js";
import { type LogState, type TrialRecords, trialKey } from "../../../log/log-state.js";
import type { StepRecord } from "../../../log/records.js";
import type { Journal } from "../../../run/journal.js";
import type { Grader, Plan, RecheckContext, TryContext } from "../../../run/plan.js";
import { hasSameSchemas, loggedReplies, type ReplyContext, scratchLog } from "../../../run/replies.js";
import { staleLog } from "../../../run/resume.js";
import { Unfinished } from "../../../run/scheduler.js";
import type { Assembly } from "../assemble.js";
import { execute, type StepDone, type StepHooks } from "../execute.js";
import { answerKeyFor } from "./answer-keys.js";
import { ChainChanges } from "./chain-changes.js";
import { contextCheck } from "./context-check.js";
import { isAllLabelled, PerfectAgent } from "./perfect-agent.js";
import { hasLoggedGrade, stepRecordOf } from "./step-record.js";

interface ChainTry extends ReplyContext {
  /** The steps that the log has graded so far. */
  logged: readonly StepRecord[];
  /** The error for something in the log that the chain, as it is now, does differently. */
  stale(change: string): Error;
  /** Takes each new step. Without it, the try ends where the log does. */
  onGraded?(record: StepRecord): void;
  /** Sees each logged step that still holds. */
  onLogged?(done: StepDone, record: StepRecord): Promise<void>;
}

/** Grades each step of a chain against its conditional truth, and the last answer against the absolute truth. */
export class ChainGrader implements Grader {
  private readonly changes: ChainChanges;

  constructor(
    private readonly plan: Plan,
    private readonly assembly: Assembly,
  ) {
    this.changes = new ChainChanges(plan.program.stages.flatMap(({ steps }) => steps));
  }

  async grade(context: TryContext): Promise<void> {
    const { place, log: journal, progress } = context;
    const document = this.plan.source.get(place.document);
    const perfect = await PerfectAgent.of(this.assembly.steps, document);
    journal.logDocument(this.assembly.chain, document, perfect.final?.answer);
    await this.runTry(perfect, {
      ...context,
      logged: [...(journal.log.unfinished.get(trialKey(place.document, place.epoch))?.steps ?? [])],
      stale: (change) => staleLog(journal.path ?? "", [change], this.plan),
      onGraded(record) {
        journal.write(record);
        if (record.by === "model") progress.advance(1);
      },
    });
  }

  async recheck(records: TrialRecords, log: LogState, stale: ChainTry["stale"]): Promise<void> {
    const { steps, chain } = this.assembly;
    const document = this.plan.source.get(records.document);
    const name = log.nameOf(document.id);
    // After a wrong answer, the result rests on the comparison with the absolute truth, and on no step's grade.
    const restsOnEnding =
      !records.steps.some(({ stopped }) => stopped) &&
      (chain.definition.expect || records.steps.some(({ attempts }) => attempts.at(-1)?.outcome !== "success"));
    const onLogged: ChainTry["onLogged"] = async (done, { outlook }) => {
      this.changes.noteStep(done);
      if (done.index < steps.length - 1 || !restsOnEnding) return;
      const perfect = await PerfectAgent.of(steps, document);
      const hasMoved = !sameJson(perfect.final?.answer, log.documents.get(document.id)?.expected);
      if (hasMoved && chain.definition.expect) throw stale(`the right answer to document ${name} has changed`);
      // If the right answer has changed here, a tool's result has, and the log was rightly graded by the old result.
      if (hasMoved || done.step.isJudged()) return;
      if (((await perfect.differencesAtEnd(done.answer)).length === 0) !== (outlook?.length === 0)) {
        throw stale(`the last answer on document ${name} is now graded differently`);
      }
    };
    const fetch = () => Promise.reject(new Unfinished());
    const tried = { place: records, log: scratchLog(records.calls), fetch, logged: records.steps, stale, onLogged };
    await this.runTry(new PerfectAgent(steps, document), tried).catch((error: unknown) => {
      if (!(error instanceof Unfinished)) throw error;
    });
  }

  async findChange(_journal: Journal, { isFinished }: RecheckContext): Promise<string | undefined> {
    return isFinished ? this.changes.find() : undefined;
  }

  /**
   * A logged step is answered again from its logged replies, and must get its logged grade. Reusing its logged answer
   * would not do, because that is JSON where the schema may give a Date, and because an edit of the grader would go
   * unnoticed.
   */
  private async runTry(perfect: PerfectAgent, tried: ChainTry): Promise<void> {
    const { place, logged, stale, onGraded, onLogged } = tried;
    const { steps } = this.assembly;
    const { id, text, name = id } = perfect.document;
    const on = (step: string): string => `${step} on document ${name}`;
    const replies = loggedReplies(tried, {
      answerKey: (call) => answerKeyFor(perfect, call),
      checkReply: contextCheck(perfect),
      checkLogged: (call, request, made) => {
        const isGraded = call.stage.index < logged.length;
        if (!made && isGraded) throw stale(`the answer to ${on(request.step)} is now graded differently`);
        if (made && !hasSameSchemas(made, request))
          throw stale(`the schema or tools of ${on(request.step)} have changed`);
        if (!made || sameJson(made.messages, request.messages)) return;
        // The feedback on a failed attempt may have been reworded since, which changes no logged grade.
        if (!isGraded || call.attempt === 1) throw stale(`the prompt of ${on(request.step)} has changed`);
        this.changes.noteReworded(request.step);
      },
    });

    let outlook: StepRecord["outlook"] = [];
    const hooks: StepHooks = {
      toolResults(index) {
        if (!onGraded && index >= logged.length) throw new Unfinished();
        const calls = valueAt(logged[index]?.output, ["tool_calls"]);
        return Array.isArray(calls) ? calls.map((call) => valueAt(call, ["result"])) : undefined;
      },
      standIn: isAllLabelled(steps)
        ? async (index, earlier, input) => (await perfect.turnOn(index, earlier, input)).expected.answer
        : undefined,
      async onStep(done) {
        const { index, step, earlier, input } = done;
        const turn = steps[index]?.expect && (await perfect.turnOn(index, earlier, input));
        const known = logged[index];
        const record = known ?? (await stepRecordOf(done, turn, perfect, { place, steps, outlook }));
        outlook = record.outlook;
        if (!known) return onGraded?.(record);
        if (!sameJson(turn?.expected.answer, known.expected))
          throw stale(`the right answer to ${on(step.name)} has changed`);
        if (!(await hasLoggedGrade(done, turn, perfect, known))) {
          throw stale(`the answer to ${on(step.name)} is now graded differently`);
        }
        return onLogged?.(done, known);
      },
    };
    await execute(this.plan.program.stages, text, answerer(replies), hooks).catch((error: unknown) => {
      throw faultOn(perfect.document, error);
    });
  }
}
