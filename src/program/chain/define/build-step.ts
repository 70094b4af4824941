import { z } from "zod";
import { copyOf } from "../../../base/copy.js";
import { SetupError } from "../../../base/errors.js";
import { type Eventual, whenReady } from "../../../base/eventual.js";
import { asJson, isRecord, jsonText, sameJson } from "../../../base/json.js";
import type { Expected } from "../../../grade/question.js";
import { comparisonOf } from "../../../step/comparison.js";
import { formOf, withPositions } from "../../../step/form.js";
import { jsonSchemaOf, shapeOf } from "../../../step/json-schema.js";
import { fitLabels } from "../../../step/labels/fit-labels.js";
import { consult } from "../../../step/labels/label.js";
import { candidatesFrom, fieldsFrom, piecesFrom, problemFrom, refusalFrom } from "../../../step/own-results.js";
import { readsAs, rightAnswerOf, UnfitAnswer } from "../../../step/right-answer.js";
import type { Pieces, Step } from "../../../step/step.js";
import { callsSchema, toolEnvelope } from "../../../step/tool.js";
import { ChainError, ownCode, ownEventualCode } from "../../../step/user-code.js";
import { checkDefinition, type LooseStep } from "./check-definition.js";

/** The absolute truth, as a chain's own `expect` gives it. It may name only some keys of the last answer. */
interface FinalAnswer {
  answer: Record<string, unknown>;
  /** What to compare an answer against: its own other keys, and these. */
  referenceFor(given: unknown): unknown;
}

/** A chain's step: the part that the answerer may see, and apart from it the way to the truth. */
export interface ChainStep {
  readonly visible: Step;
  /** Absent where the step is unlabelled. */
  expect?(input: unknown, truth: unknown): Eventual<Expected>;
  /** Reads what the chain's own `expect` returned, where this is the last step. */
  readFinal(returned: unknown): FinalAnswer;
  /** The chain's own `expect`, which a run gives to its last step. */
  final?(truth: unknown): Eventual<FinalAnswer>;
  /** Its `compare` says whether the order of a list matters. */
  choosesOrder: boolean;
  /** The fields that pass whatever they hold. */
  ungraded(expected: Expected): string[];
}

export const visibleSteps = (steps: readonly ChainStep[]): Step[] => steps.map(({ visible }) => visible);

export function buildStep(step: LooseStep): ChainStep {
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
  const choosesOrder = typeof compare === "function" || compare.ordered !== undefined;
  // Each entry of a step that can be split answers one piece, and only its position says which.
  const comparedForm = step.split && !choosesOrder ? withPositions(form) : form;

  const settle = (source: string, returned: unknown, schema: z.ZodType = answerSchema): Expected => {
    try {
      const right = rightAnswerOf(schema, returned);
      // The arguments of a call keep the order of keys that the chain gave them.
      const asGiven = tools.length > 0 && sameJson(returned, right.written) && toolEnvelope.parse(returned);
      const { answer, written } =
        asGiven && sameJson(asGiven, right.answer) ? { answer: asGiven, written: asGiven } : right;
      return { answer, written, returned, reference: typeof compare === "function" ? returned : answer };
    } catch (error) {
      throw error instanceof UnfitAnswer ? new ChainError(`${source} returned ${error.message}.`) : error;
    }
  };
  const settleLabelled = (source: string, labelled: unknown, schema: z.ZodType = answerSchema): Expected =>
    settle(source, fitLabels(labelled, schema, step.instructions), schema);
  const computed = compute && own("compute", compute, settle);
  const expected = step.expect && ownEventualCode(where("expect"), step.expect);
  const expect: ChainStep["expect"] =
    computed ??
    (expected &&
      ((input, truth) =>
        whenReady(
          consult(truth, (labels) => expected(copyOf(input), labels)),
          ownCode(where("expect"), (returned) => settleLabelled(where("expect"), returned)),
        )));
  const readFinal = (returned: unknown): FinalAnswer => {
    const keys = isRecord(returned) ? Object.keys(returned) : [];
    const shape = answerSchema instanceof z.ZodObject ? answerSchema.shape : undefined;
    const stray = shape && keys.find((key) => !(key in shape));
    if (keys.length === 0 || stray) {
      const fault = stray ? `"${stray}", which is no key of` : "no key of";
      throw new ChainError(`expect() of the chain returned ${fault} the answer of its last step, ${name}.`);
    }
    const schema = shape ? z.object(Object.fromEntries(keys.map((key) => [key, shape[key]]))) : answerSchema;
    const { answer, reference } = settleLabelled("expect() of the chain", returned, schema);
    return { answer: Object(answer), referenceFor: (given) => ({ ...Object(given), ...Object(reference) }) };
  };
  const input = ownEventualCode(where("input"), step.input);
  const fieldsUngraded = ungraded && own("ungraded", ungraded, fieldsFrom);

  const { split, candidates } = step;
  const piece =
    split &&
    buildStep({
      name,
      input: () => undefined,
      instructions: split.instructions ?? step.instructions,
      schema: split.schema,
    }).visible;
  const piecesOf = split && own("split.pieces", split.pieces, piecesFrom);
  const pieces: Pieces | undefined = split &&
    piece &&
    piecesOf && {
      step: piece,
      of: piecesOf,
      merge: own("split.merge", split.merge, (_where, merged) => asJson(merged)),
      partsOf: split.parts
        ? own("split.parts", split.parts, piecesFrom)
        : (written, given) => entriesFor(written, piecesOf(given).length, piece),
    };

  const visible: Step = {
    name,
    instructions: step.instructions,
    shape: step.shape ?? shapeOf(jsonSchema),
    jsonSchema,
    tools,
    input: (document, answers) => input(document, copyOf(answers)),
    data: own("data", step.data ?? ((input) => input), asText),
    parse: ownCode(where("schema.parse"), (value) => replySchema.safeParse(value)),
    write: ownCode(where("schema.parse"), (answer) =>
      readsAs(answerSchema, asJson(answer), answer) ? asJson(answer) : undefined,
    ),
    ...comparisonOf(where("compare"), compare, comparedForm),
    ...(computed && { compute: (given: unknown) => computed(given).answer }),
    ...(validate && { validate: own("validate", validate, problemFrom) }),
    ...(guard && { guard: own("guard", guard, refusalFrom) }),
    ...(candidates && { candidates: own("candidates", candidates, candidatesFrom) }),
    ...(pieces && { split: pieces }),
    ...(fuse && { fuse: own("fuse", fuse, asText) }),
  };
  return { visible, expect, readFinal, choosesOrder, ungraded: ({ returned }) => fieldsUngraded?.(returned) ?? [] };
}

/** The one list of an answer that has an entry for each piece, each cut down to what a piece's schema holds. */
function entriesFor(written: unknown, count: number, piece: Step): unknown[] | undefined {
  const [only, other] = Object.values(Object(written)).flatMap((list) => {
    if (!Array.isArray(list) || list.length !== count) return [];
    const [key = ""] = Object.keys(piece.jsonSchema.properties ?? {});
    const parts = list.map((entry) => piece.parse(isRecord(entry) ? entry : { [key]: entry }));
    return parts.every(({ success }) => success) ? [parts.map(({ data }) => piece.write(data))] : [];
  });
  return other || only?.includes(undefined) ? undefined : only;
}

function asText(where: string, data: unknown): string {
  const text: string | undefined = typeof data === "string" ? data : jsonText(data);
  if (text !== undefined) return text;
  throw new ChainError(`${where} has nothing to show the model: it, or input(), returned undefined.`);
}
