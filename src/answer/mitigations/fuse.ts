import { z } from "zod";
import { SetupError } from "../../base/errors.js";
import { isRecord, valueAt } from "../../base/json.js";
import type { MeasuredReply } from "../../models/model.js";
import { objectOf } from "../../step/json-schema.js";
import type { Step } from "../../step/step.js";
import { withAnswer } from "../../step/step.js";
import { type Binding, defineMitigation, kindsAt } from "../mitigation.js";
import type { Brief } from "../prompt.js";
import { findAnswer } from "../read/find-answer.js";
import { checkAnswer, formatError, type Reading, readEnvelope, withStrayForbiddenCalls } from "../read/reading.js";
import { briefOf, leaseOf, type TaskMaker } from "../task.js";

/** The pairs that a chain declares, from its start. A tool step cannot come first: the second needs its results. */
export function fusablePairs(chain: readonly Step[]): [Step, Step][] {
  const pairs: [Step, Step][] = [];
  for (const [index, second] of chain.entries()) {
    const first = chain[index - 1];
    if (first && second.fuse && first.tools.length === 0 && pairs.at(-1)?.[1] !== first) pairs.push([first, second]);
  }
  return pairs;
}

/** Two steps in one call. It has no hook: it changes what a task is, through `fusedSteps`. */
export const fuse = defineMitigation({
  name: "fuse",
  summary: "answers two steps in one call",
  helpsWith: {},
  fusable: true,
  obstacle: (step, chain) =>
    fusablePairs(chain).flat().includes(step) ? undefined : "the chain declares no pair for it",
  create: () => ({}),
});

/** The pairs of steps that `fuse` is bound to. */
export function fusedPairs(bindings: readonly Binding[]): [Step, Step][] {
  const pairs = fusablePairs(bindings.map(({ step }) => step)).filter((pair) => kindsAt(pair, bindings).includes(fuse));
  const clash = kindsAt(pairs.flat(), bindings).find(({ fusable }) => !fusable);
  if (!clash) return pairs;
  throw new SetupError(
    `${clash.name} works on one step's answer, so it cannot share a step with fuse. Bind them to different steps.`,
  );
}

export function fusedSteps(steps: [Step, Step], chain: readonly Step[]): TaskMaker {
  const [first, second] = steps;
  const parts = steps.map((step) => ({ name: step.name, ...briefOf(step, "text") }));
  const brief: Brief = {
    duty: [
      "Do two tasks. The second builds on your answer to the first.",
      ...parts.map(({ name, duty }) => `Task ${name}: ${duty}`),
    ].join("\n"),
    shape: `{${parts.map(({ name, shape }) => `"${name}":${shape}`).join(",")}}`,
    schema: objectOf(Object.fromEntries(parts.map(({ name, schema }) => [name, schema]))),
  };
  const partSchema = (step: Step): z.ZodType =>
    z.custom(isRecord, "must be an object").transform((value, context) => {
      const { data, error } = step.parse(value);
      for (const issue of error?.issues ?? []) context.addIssue({ ...issue });
      return data;
    });
  const schema = z.object(Object.fromEntries(steps.map((step) => [step.name, partSchema(step)])));

  return {
    steps,
    brief,
    taskFor(document, answers, input) {
      const read = (reply: MeasuredReply): Reading => {
        const early = readEnvelope(reply, leaseOf(first, chain), false);
        if (early) return early;
        const found = findAnswer(reply.text, (value) => schema.safeParse(value));
        if (found.problem) return { fault: formatError(found.problem) };
        const { answer, fault } = checkAnswer(found.answer[first.name], first, input, leaseOf(first, chain));
        if (fault) return { fault };
        const nextInput = second.input(document, withAnswer(answers, first, answer));
        if (nextInput instanceof Promise) {
          nextInput.catch(() => {});
          throw new SetupError(`fuse cannot wait for the async input() of ${second.name}. Leave fuse out there.`);
        }
        const rest = checkAnswer(found.answer[second.name], second, nextInput, leaseOf(second, chain));
        return {
          ...rest,
          answer: { [first.name]: answer, [second.name]: rest.answer },
          wasExtracted: found.wasExtracted,
        };
      };
      return {
        steps,
        brief,
        document,
        earlier: answers,
        input,
        data: second.fuse?.(document, answers) ?? "",
        read: (reply) => withStrayForbiddenCalls(read(reply), reply, leaseOf(second, chain)),
      };
    },
  };
}

/** One step's share of a fused reading. A malformed reply fails both parts; a bad tool call fails only its own. */
export function partOf(reading: Reading, step: Step, isFirst: boolean): Reading {
  const answer = valueAt(reading.answer, [step.name]);
  if (!isFirst) return { ...reading, answer };
  const isOthersFault = reading.fault?.outcome === "tool_error" && answer !== undefined;
  return { answer, wasExtracted: reading.wasExtracted, fault: isOthersFault ? undefined : reading.fault };
}
