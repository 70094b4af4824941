import { SetupError } from "../base/errors.js";
import { present } from "../base/lists.js";
import { type Random, randomFor } from "../base/random.js";
import { corruptionsOf, firstWrongValue } from "../grade/corruptions.js";
import { type ChatRequest, InfraError, type Model, type Reply } from "../models/model.js";
import { plainText } from "../program/agent/call-task.js";
import { type CallQuestion, replyWith } from "../program/agent/grade/call.js";
import { placeholderFor } from "../program/chain/grade/charged-twice.js";
import type { Step } from "../step/step.js";
import { faultAt } from "./injections.js";
import { judge, type OracleSettings, withSimulatedCost } from "./oracle.js";

interface CallKey {
  step: Step;
  question: CallQuestion | undefined;
  /** In a verifier's call: the answer under review. */
  subject: unknown;
}

/** The oracle of an agent's run. It is told the right reply to each request just before it gets that request. */
export interface AgentMock {
  model: Model;
  settings: OracleSettings;
  keys: WeakMap<ChatRequest, CallKey>;
}

/** With `fillsIn`, an unlabelled call gets a placeholder. Otherwise it is refused, since no rate could rest on that. */
export function agentOracle(settings: OracleSettings, fillsIn: boolean): AgentMock {
  const keys = new WeakMap<ChatRequest, CallKey>();
  const chat: Model["chat"] = async (request) => {
    const { step, question, subject } = present(keys.get(request), "right reply");
    const random = randomFor(request.seed, "mock");
    if (!question && !fillsIn) {
      throw new SetupError(
        `The mock answers from the labels, and a call at ${step.name} on document ${request.tag.document} has none. Give that step an expect(), or run the agent with --model.`,
      );
    }
    if (!question)
      return { text: plainText(placeholderFor(step.ofAgent?.hasSchema ? step.jsonSchema : formatOf(request))) };
    const reply =
      request.tag.role === "verifier"
        ? await judge({ ...question, subject }, settings, random)
        : await work(question, request, settings, random);
    return withSimulatedCost(request, reply);
  };
  return { settings, keys, model: { name: "mock", chat } };
}

const formatOf = ({ format = {} }: ChatRequest): Record<string, unknown> =>
  format === "json" ? { type: "object" } : format;

async function work(
  question: CallQuestion,
  request: ChatRequest,
  { injections }: OracleSettings,
  random: Random,
): Promise<Reply> {
  const { name } = question.step;
  const right = replyWith(question) ?? { text: "Done." };
  const fault = faultAt(injections, name, random.next());
  if (fault === "infra_error") throw new InfraError("injected", "a simulated server failure", false);
  if (fault === "tool_error") return { text: "", toolCalls: [{ name: "search_the_web", arguments: {} }] };
  if (fault === "format_error" && typeof request.format !== "object") return { text: "Sure, I can", stop: "length" };
  if (fault !== "wrong_value" || question.calls?.length === 0) return right;
  // Another tool, or one more or less, would be a tool error.
  const corruptions = corruptionsOf(question).filter(({ field }) => !question.calls || field.includes(".arguments"));
  const wrong = await firstWrongValue(question, random.shuffle(corruptions));
  if (wrong) return replyWith(question, wrong.corruption.answer) ?? right;
  throw new SetupError(
    `--inject: ${name} has no well-formed wrong answer on document ${request.tag.document}. Inject another class.`,
  );
}
