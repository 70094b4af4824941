import { answerer } from "../../../answer/answerer.js";
import { sameJson, valueAt } from "../../../base/json.js";
import { faultOn } from "../../../documents/document.js";
import type { LogState, TrialRecords } from "../../../log/log-state.js";
import { trialKey } from "../../../log/log-state.js";
import type { StepRecord } from "../../../log/records.js";
import type { Journal } from "../../../run/journal.js";
import type { Check, Grader, Plan, TryContext } from "../../../run/plan.js";
import type { ReplyContext } from "../../../run/replies.js";
import { hasSameSchemas, loggedReplies, scratchLog } from "../../../run/replies.js";
import { staleLog } from "../../../run/resume.js";
import { Unfinished } from "../../../run/scheduler.js";
import type { Assembly } from "../assemble.js";
import type { StepDone, StepHooks } from "../execute.js";
import { execute } from "../execute.js";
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
    journal.admit(this.assembly.chain, document, perfect.final?.answer);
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
      // Where a perfect agent's answer has moved, only a tool's result can have done it, and the log holds the old one.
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

  async findChange(_journal: Journal, { isFinished }: Check): Promise<string | undefined> {
    return isFinished ? this.changes.find() : undefined;
  }

  /**
   * A logged step is answered again from its logged replies, and must get its logged grade. The answers in the log could
   * not stand in for that: they are JSON, where the schema may give a Date, and no hash can see every edit of a grader.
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
        // What a model was told of a mistake may be worded better by now, which changes no grade that is logged.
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
