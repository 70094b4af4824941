import { valueAt } from "../base/json.js";
import type { UntaggedRequest } from "./model.js";
import { type Message, optionsToSend } from "./model.js";
import type { ServerError } from "./server-error.js";
import { classify, MID_STREAM } from "./server-faults.js";
import type { Transcript } from "./transcript.js";

export type OpenaiBody = Record<string, unknown>;

/** Fields that OpenAI's API lacks, but that local servers take. */
const LOCAL_FIELDS = ["top_k", "min_p", "repeat_penalty", "repetition_penalty", "chat_template_kwargs"];
/** A run can go on without these. What the user chose, such as the temperature, is not among them. */
const OPTIONAL_FIELDS = [...LOCAL_FIELDS, "stream_options", "seed", "top_p", "presence_penalty", "frequency_penalty"];

const UNKNOWN_FIELD = /unrecogni[sz]ed|unknown|unsupported|not supported|not permitted|not allowed|extra_forbidden/i;

/**
 * The variant of the OpenAI-compatible API that one server speaks. It starts by sending every field, and adapts to the
 * server's refusals.
 */
export class Dialect {
  private readonly refused = new Set<string>();
  private limitField = "max_tokens";
  private hasJsonMode = true;
  /** `reasoning_effort: "none"` stops thinking on Ollama, and is an error on vLLM, so it is sent only where needed. */
  private effortNone: "unneeded" | "sent" | "refused" = "unneeded";

  constructor(private readonly model: string) {}

  /** The fields that the server refused, which the run goes on without. */
  get unsent(): string[] {
    return [...this.refused].sort();
  }

  bodyOf(request: UntaggedRequest): OpenaiBody {
    const { messages, tools, format, seed, options } = request;
    const sampling = optionsToSend(request);
    const schema = format === "json" ? { type: "object" } : format;
    const noEffort = sampling.think === false && this.effortNone === "sent" ? "none" : undefined;
    const body = {
      ...(options?.api === "openai" && options.extra),
      model: this.model,
      messages: options ? messages.map(agentTurnOf) : messages.flatMap(turnsOf),
      stop: options?.stop,
      tools: tools?.map((tool) => ({ type: "function", function: tool })),
      response_format:
        format === "json" && this.hasJsonMode
          ? { type: "json_object" }
          : schema && { type: "json_schema", json_schema: { name: "answer", schema } },
      stream: true,
      stream_options: { include_usage: true },
      seed,
      temperature: sampling.temperature,
      [this.limitField]: sampling.maxTokens,
      top_p: sampling.topP,
      presence_penalty: sampling.presencePenalty,
      frequency_penalty: sampling.frequencyPenalty,
      top_k: sampling.topK,
      min_p: sampling.minP,
      repeat_penalty: sampling.repeatPenalty,
      // vLLM's spelling
      repetition_penalty: sampling.repeatPenalty,
      ...(sampling.think !== undefined && { chat_template_kwargs: { enable_thinking: sampling.think !== false } }),
      reasoning_effort: typeof sampling.think === "string" ? sampling.think : noEffort,
    };
    return Object.fromEntries(
      Object.entries(body).filter(([field, value]) => value !== undefined && !this.refused.has(field)),
    );
  }

  /** The body to try next, if the model thought against the request and there is another way to stop it. */
  afterReply(request: UntaggedRequest, sent: OpenaiBody, { thinking, text }: Transcript): OpenaiBody | undefined {
    const thoughtUnasked =
      optionsToSend(request).think === false && (thinking.trim() !== "" || /^\s*<think>\s*[^\s<]/.test(text));
    if (!thoughtUnasked || sent.reasoning_effort !== undefined || this.effortNone === "refused") return undefined;
    this.effortNone = "sent";
    return this.bodyOf(request);
  }

  /** The body to try next, if the server refused something that can be said another way or left out. */
  afterRefusal(request: UntaggedRequest, sent: OpenaiBody, { status, message }: ServerError): OpenaiBody | undefined {
    const fault = classify(status, message);
    if (fault.party === "model") {
      // The prompt may fit, and only the longest reply on top of it not. With no limit, the server takes what is left.
      // Its message cannot tell the two cases apart: some versions of vLLM blame the prompt in both.
      const { [this.limitField]: limit, ...unlimited } = sent;
      return fault.stop === "context" && limit !== undefined ? unlimited : undefined;
    }
    return [400, 422, MID_STREAM].includes(status) && this.learn(sent, message) ? this.bodyOf(request) : undefined;
  }

  private learn(sent: OpenaiBody, message: string): boolean {
    const named = OPTIONAL_FIELDS.filter((field) => field in sent && new RegExp(`\\b${field}\\b`).test(message));
    const local = LOCAL_FIELDS.filter((field) => field in sent);
    if ("max_tokens" in sent && message.includes("max_completion_tokens")) {
      this.limitField = "max_completion_tokens";
    } else if (
      valueAt(sent, ["response_format", "type"]) === "json_object" &&
      /response_format|json_object/.test(message)
    ) {
      this.hasJsonMode = false;
    } else if (UNKNOWN_FIELD.test(message) && named.length > 0) {
      for (const field of named) this.refused.add(field);
    } else if (sent.reasoning_effort === "none") {
      this.effortNone = "refused";
    } else if (UNKNOWN_FIELD.test(message) && /field|param|argument|propert|input/i.test(message) && local.length > 0) {
      for (const field of local) this.refused.add(field);
    } else {
      return false;
    }
    return true;
  }
}

function toolCallsOf({ toolCalls = [] }: Message) {
  return toolCalls.map(({ id, name, arguments: args = {} }, index) => ({
    id: id ?? `call${String(index).padStart(5, "0")}`,
    type: "function",
    function: { name, arguments: typeof args === "string" ? args : JSON.stringify(args) },
  }));
}

/**
 * A chain's message in this API's form, in which each tool call needs a result. A chain's only earlier tool calls are
 * those of an example, which never ran, so they get a dummy result.
 */
function turnsOf(message: Message): object[] {
  const [{ role, content }, calls] = [message, toolCallsOf(message)];
  if (calls.length === 0) return [{ role, content }];
  return [
    { role, content, tool_calls: calls },
    ...calls.map(({ id }) => ({ role: "tool", tool_call_id: id, content: "done" })),
  ];
}

function agentTurnOf(message: Message): object {
  const { role, content, resultOf, images, toolCalls } = message;
  if (resultOf) return { role: "tool", tool_call_id: resultOf.id, content };
  const parts = images && [
    { type: "text", text: content },
    ...images.map((url) => ({ type: "image_url", image_url: { url } })),
  ];
  return { role, content: parts ?? content, tool_calls: toolCalls && toolCallsOf(message) };
}
