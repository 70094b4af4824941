import { z } from "zod";
import { jsonText } from "../base/json.js";
import type { MeasuredReply } from "../models/model.js";
import { jsonSchemaOf, shapeOf } from "../step/json-schema.js";
import type { Verdict } from "./mitigation.js";
import { type Draft, replyRule } from "./prompt.js";
import { findAnswer } from "./read/find-answer.js";
import { faultOfEnding } from "./read/reading.js";
import type { Task } from "./task.js";

// The reason comes first, so that the model has thought before it decides.
const verdictSchema = z.object({
  reason: z.string().describe("one short sentence"),
  verdict: z.enum(["pass", "fail"]),
});
const schema = jsonSchemaOf(verdictSchema);
const shape = shapeOf(schema);

/** The verifier is blind: it sees the task and the answer, and nothing of the worker's turns or of the truth. */
export function verifierDraft({ brief, data }: Pick<Task, "brief" | "data">, answer: unknown): Draft {
  const system = [
    "You check another assistant's answer. Do not do its task yourself. Its task was:",
    `"""\n${brief.duty}\n"""`,
    'The verdict is "pass" if its answer is exactly right for the data, and "fail" if anything is wrong.',
    replyRule(shape),
  ];
  // The form is repeated last, or a small model answers in prose.
  const user = `Data:\n${data.trimEnd()}\n\nAnswer to check:\n${jsonText(answer)}\n\n${replyRule(shape)}`;
  return {
    role: "verifier",
    schema,
    messages: [
      { role: "system", content: system.join("\n") },
      { role: "user", content: user },
    ],
  };
}

export function readVerdict(reply: MeasuredReply): Omit<Verdict, "n"> {
  const fault = faultOfEnding(reply);
  if (fault) return { verdict: "unreadable", reason: fault.message };
  const found = findAnswer(reply.text, (value) => verdictSchema.safeParse(value));
  return found.problem ? { verdict: "unreadable", reason: found.problem.message } : found.answer;
}
