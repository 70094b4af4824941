import { copyOf } from "../base/copy.js";
import { SetupError } from "../base/errors.js";
import { asJson, jsonText, sameJson } from "../base/json.js";
import type { AgentStep } from "./agent-step.js";
import { ChainError, ownCode } from "./chain-error.js";
import { checkDefinition, type LooseStep } from "./check-definition.js";
import { compareValues } from "./compare.js";
import { formOf } from "./form.js";
import { jsonSchemaOf, shapeOf } from "./json-schema.js";
import { differencesFrom, fieldsFrom, problemFrom, refusalFrom } from "./own-results.js";
import { type RightAnswer, readsAs, rightAnswerOf, UnfitAnswer } from "./right-answer.js";
import { callsSchema, toolEnvelope } from "./tool.js";

/** A step's conditional truth. */
export interface Expected extends RightAnswer {
  /** What `compute` or `expect` returned. */
  returned: unknown;
  /** What to compare against. It may hold hints for the step's own comparison, which no agent sees. */
  reference: unknown;
}

/** A step as the harness holds it: the agent's part, and apart from it the way to the truth. */
export interface Step {
  readonly agent: AgentStep;
  expect(input: unknown, truth: unknown): Expected;
  /** The fields that pass whatever they hold. */
  ungraded(expected: Expected): string[];
}

export function buildStep(step: LooseStep): Step {
  checkDefinition(step);
  const { name, compute, validate, guard, fuse, ungraded, compare = {}, tools = [] } = step;
  const where = (part: string): string => `${part}() of step ${name}`;
  /** The chain's code gets copies, so that one which sorts a list in place changes nothing for the others. */
  const own = <Args extends unknown[], Result>(
    part: string,
    code: (...args: Args) => unknown,
    read: (where: string, returned: unknown) => Result,
  ): ((...args: Args) => Result) =>
    ownCode(where(part), (...args) => read(where(part), ownCode(where(part), code)(...copyOf(args))));

  const replySchema = step.schema ?? toolEnvelope;
  const answerSchema = step.schema ?? callsSchema(tools);
  const jsonSchema = jsonSchemaOf(replySchema);
  if (jsonSchema.type !== undefined && jsonSchema.type !== "object") {
    throw new SetupError(
      `Step ${name} must answer with a JSON object. Wrap its schema, as in z.object({ answer: … }).`,
    );
  }
  const form = formOf(jsonSchemaOf(answerSchema), jsonSchemaOf(answerSchema, "output"));

  const settle = (source: string, returned: unknown): Expected => {
    try {
      const right = rightAnswerOf(answerSchema, returned);
      // The arguments of a call keep the order of keys that the chain gave them.
      const asGiven = tools.length > 0 && sameJson(returned, right.written) && toolEnvelope.parse(returned);
      const { answer, written } =
        asGiven && sameJson(asGiven, right.answer) ? { answer: asGiven, written: asGiven } : right;
      return { answer, written, returned, reference: typeof compare === "function" ? returned : answer };
    } catch (error) {
      throw error instanceof UnfitAnswer ? new ChainError(`${source} returned ${error.message}.`) : error;
    }
  };
  const expect = own(
    compute ? "compute" : "expect",
    (input: unknown, truth: unknown) => (compute ? compute(input) : step.expect?.(input, truth)),
    settle,
  );
  const fieldsUngraded = ungraded && own("ungraded", ungraded, fieldsFrom);

  const agent: AgentStep = {
    name,
    instructions: step.instructions,
    shape: step.shape ?? shapeOf(jsonSchema),
    jsonSchema,
    tools,
    input: own("input", step.input, (_where, input) => input),
    data: own("data", step.data ?? ((input) => input), asText),
    parse: ownCode(where("schema.parse"), (value) => replySchema.safeParse(value)),
    write: ownCode(where("schema.parse"), (answer) =>
      readsAs(answerSchema, asJson(answer), answer) ? asJson(answer) : undefined,
    ),
    compare:
      typeof compare === "function"
        ? own("compare", compare, differencesFrom)
        : ownCode(where("compare"), (given, expected) =>
            differencesFrom(where("compare"), compareValues(given, expected, compare, form)),
          ),
    ...(compute && { compute: (input: unknown) => expect(input, undefined).answer }),
    ...(validate && { validate: own("validate", validate, problemFrom) }),
    ...(guard && { guard: own("guard", guard, refusalFrom) }),
    ...(fuse && { fuse: own("fuse", fuse, asText) }),
  };
  return { agent, expect, ungraded: ({ returned }) => fieldsUngraded?.(returned) ?? [] };
}

function asText(where: string, data: unknown): string {
  const text: string | undefined = typeof data === "string" ? data : jsonText(data);
  if (text !== undefined) return text;
  throw new ChainError(`${where} has nothing to show the model: it, or input(), returned undefined.`);
}
