import { isRecord } from "../../base/json.js";
import type { Step } from "../../step/step.js";
import { draftFor, withTurns } from "../draft.js";
import { answerRule, toolRule } from "../feedback.js";
import type { MakeCall, Sample, Sampler } from "../mitigation.js";
import { defineMitigation } from "../mitigation.js";
import { withUserText } from "../prompt.js";
import { dropThinking } from "../read/thinking.js";
import type { Task } from "../task.js";

const KEY = "reasoning";
/** Under a constraint, this ends a model that would reason until it is cut off. */
const LONGEST = 600;

function withoutReasoning(value: unknown): unknown {
  if (!isRecord(value)) return value;
  const { [KEY]: _reasoning, ...answer } = value;
  return answer;
}

const hasRoomForKey = ({ jsonSchema: { properties }, shape }: Step): boolean =>
  properties !== undefined && shape.startsWith("{") && !(KEY in properties);

const WORK_IT_OUT = "Before you reply, work out step by step, in plain words, what your reply should be.";

/** A tool call or a bare word has no place for reasoning, so that gets a call of its own, in which no tool can be called. */
async function reasonFirst(inner: Sampler, task: Task, makeCall: MakeCall): Promise<Sample> {
  const own = draftFor(task);
  const { messages, ...draft } = task.adjust?.(own) ?? own;
  const asking = withUserText(messages, WORK_IT_OUT);
  const { reply } = await makeCall(
    { ...draft, messages: asking, toolChoice: "none", format: undefined, isAside: true },
    task,
  );
  const working = dropThinking(reply.text).trim();
  if (working === "") return inner(task);
  const rule = toolRule(task) ?? `Now give your reply. ${answerRule(task) ?? ""}`.trimEnd();
  return inner(
    withTurns(task, [
      { role: "assistant", content: working },
      { role: "user", content: rule },
    ]),
  );
}

/** Free words before the answer, which are neither required nor graded, and which the program never sees. */
export const reason = defineMitigation({
  name: "reason",
  summary: "lets the model think in a few free words before it answers",
  helpsWith: { wrong_value: 3.5 },
  addsKey: KEY,
  prefersSchema: true,
  mostCalls: (inner, _options, step) => inner + Number(step.hasToolsPerRequest ?? false),
  obstacle(step) {
    if (step.hasToolsPerRequest || (step.tools.length === 0 && hasRoomForKey(step))) return undefined;
    return KEY in (step.jsonSchema.properties ?? {})
      ? `its answer has a "${KEY}" of its own`
      : "its answer is not a plain object";
  },
  create: () => ({
    sample(inner, task, makeCall) {
      if (task.own && (task.own.prompt.tools || !hasRoomForKey(task.steps[0])))
        return reasonFirst(inner, task, makeCall);
      const { shape = "{}", schema } = task.brief;
      const properties = { [KEY]: { type: "string" as const, maxLength: LONGEST }, ...schema.properties };
      return inner({
        ...task,
        brief: {
          ...task.brief,
          shape: `{"${KEY}":"<work it out, in a few short sentences>",${shape.slice(1)}`,
          schema: { ...schema, properties, required: [KEY, ...(schema.required ?? [])] },
        },
        read: (reply, prepare = (value) => value) => task.read(reply, (value) => withoutReasoning(prepare(value))),
      });
    },
  }),
});
