import type { AnsweredByModel } from "../answer/answerer.js";
import type { Sample } from "../answer/mitigation.js";
import type { Reading } from "../answer/read/reading.js";
import { asOwnJson } from "../base/json.js";
import { inTurn } from "../base/lists.js";
import type { LoggedAttempt, LoggedSample } from "../log/records.js";
import { gradeDifferences } from "./outcome.js";
import type { Question } from "./question.js";

/** Without a question there is no truth, so only an error that code can see is a failure. */
export async function grade(
  { fault, answer, wasExtracted, gate }: Reading,
  question?: Question,
): Promise<LoggedSample> {
  const graded =
    fault ??
    (question
      ? gradeDifferences(await question.step.compare(answer, question.expected.reference))
      : { outcome: "unlabelled" as const });
  return Object.assign({}, graded, { answer: asOwnJson(answer), dugOut: wasExtracted || undefined, gate });
}

/** Every attempt and every vote, as the log holds them. */
export function gradeEach(
  { attempts }: AnsweredByModel,
  gradeOne: (sample: Sample) => Promise<LoggedSample>,
): Promise<LoggedAttempt[]> {
  const gradeSample = async (sample: Sample): Promise<LoggedSample> => {
    const { n, calls = [n], votes, agreesWith, repaired } = sample;
    // To keep the log small, the calls are listed only if `n` and the votes do not already name them all.
    const hasMore = calls.length !== (votes?.length ?? 1);
    return { n: n || undefined, ...(await gradeOne(sample)), agreesWith, repaired, calls: hasMore ? calls : undefined };
  };
  return inTurn(attempts, async ({ sample, refusal, verdict, next }) => {
    const graded = await gradeSample(sample);
    const votes = sample.votes && (await inTurn(sample.votes, gradeSample));
    return Object.assign(graded, { votes, refusal, verdict, next });
  });
}
