import { sameJson, valueAt } from "../base/json.js";
import { withoutUndefined } from "../base/settings.js";
import { isMadeUpId } from "./messages.js";
import type { OriginalRequest, Sampling, UntaggedRequest } from "./model.js";
import { type Message, optionsToSend } from "./model.js";
import { openaiTurns } from "./openai-turns.js";
import type { ServerError } from "./server-error.js";
import { classify, MID_STREAM } from "./server-faults.js";
import type { Transcript } from "./transcript.js";

export type OpenaiBody = Record<string, unknown>;

/** Fields that OpenAI's API lacks, but that local servers take. */
const LOCAL_FIELDS = ["top_k", "min_p", "repeat_penalty", "repetition_penalty", "chat_template_kwargs", "keep_alive"];
/** A run can go on without these. What the user chose, such as the temperature, is not among them. */
const OPTIONAL_FIELDS = [...LOCAL_FIELDS, "stream_options", "seed", "top_p", "presence_penalty", "frequency_penalty"];

/** The agent's own request, if this server can take it as it is. Ids that chaingrade made up must be shortened first. */
export function originalOf({ original, messages }: UntaggedRequest): OriginalRequest | undefined {
  const hasLongId = ({ resultOf }: Message): boolean => isMadeUpId(resultOf?.id) && Number(resultOf?.id?.length) > 20;
  return original?.api === "openai" && !messages.some(hasLongId) ? original : undefined;
}

const UNKNOWN_FIELD = /unrecogni[sz]ed|unknown|unsupported|not supported|not permitted|not allowed|extra_forbidden/i;

/**
 * The variant of the OpenAI-compatible API that one server speaks. It starts by sending every field, and adapts to the
 * server's refusals.
 */
export class Dialect {
  private readonly refused = new Set<string>();
  private limitField = "max_tokens";
  private hasJsonMode = true;
  private lacksLogprobs = false;
  /** `reasoning_effort: "none"` stops thinking on Ollama, and is an error on vLLM, so it is sent only where needed. */
  private effortNone: "unneeded" | "sent" | "refused" = "unneeded";

  constructor(private readonly model: string) {}

  /** The fields of this request that the server does not get. */
  unsentOf(request: UntaggedRequest): string[] {
    const { options } = request;
    const ofOllama = options?.api === "ollama" ? Object.keys(options.extra ?? {}) : [];
    const withoutPlace = [...ofOllama, ...(options?.untranslated ?? []), ...(options?.context ? ["num_ctx"] : [])];
    return [...this.refused, ...(originalOf(request) ? [] : withoutPlace)].sort();
  }

  bodyOf(request: UntaggedRequest): OpenaiBody {
    const original = originalOf(request);
    const body = original ? this.passedOn(request.seed, original) : this.built(request);
    const isSent = ([field, value]: [string, unknown]): boolean =>
      value !== undefined && (!this.refused.has(field) || original?.body[field] !== undefined);
    return Object.fromEntries(Object.entries(body).filter(isSent));
  }

  private passedOn(seed: number, { body, replaced = {} }: OriginalRequest): OpenaiBody {
    const limitField = ["max_completion_tokens", "max_tokens"].find((field) => body[field]) ?? this.limitField;
    const own = withoutUndefined(this.samplingFields(replaced, limitField, body.chat_template_kwargs));
    // A stream has no token counts unless it asks for them.
    const counted = body.stream === true && { stream_options: { ...Object(body.stream_options), include_usage: true } };
    const withoutOwnEffort = replaced.think !== undefined && { reasoning_effort: undefined, reasoning: undefined };
    return Object.assign({}, body, withoutOwnEffort, own, counted, { model: this.model, seed });
  }

  private built(request: UntaggedRequest): OpenaiBody {
    const { tools, toolChoice, format, formatDetails, seed, options } = request;
    const schema = format === "json" ? { type: "object" } : format;
    const extra = options?.api === "openai" ? options.extra : undefined;
    const alternatives = options?.logprobs ?? (request.logprobs && !this.lacksLogprobs ? 0 : undefined);
    // Only Ollama knows the effort "max".
    const effort =
      options?.effort !== "max" && !(options?.effort === "none" && this.effortNone === "refused") && options?.effort;
    return {
      ...extra,
      model: this.model,
      messages: openaiTurns(request),
      stop: options?.stop,
      tools: tools?.map((tool) => ({ type: "function", function: tool })),
      tool_choice: typeof toolChoice === "object" ? { type: "function", function: toolChoice } : toolChoice,
      // Servers refuse this field in a request without tools.
      parallel_tool_calls: tools && extra?.parallel_tool_calls,
      response_format:
        format === "json" && this.hasJsonMode
          ? { type: "json_object" }
          : schema && { type: "json_schema", json_schema: { name: "answer", ...formatDetails, schema } },
      stream: true,
      stream_options: { include_usage: true },
      seed,
      keep_alive: options?.keepAlive,
      logprobs: alternatives === undefined ? undefined : true,
      // llama.cpp's server gives no probabilities without an alternative.
      top_logprobs: alternatives === undefined ? undefined : Math.max(1, alternatives),
      ...this.samplingFields(optionsToSend(request), this.limitField, extra?.chat_template_kwargs),
      ...(effort && { reasoning_effort: effort }),
    };
  }

  private samplingFields(sampling: Partial<Sampling>, limitField: string, templateOptions: unknown): OpenaiBody {
    const { think } = sampling;
    const noEffort = think === false && this.effortNone === "sent" ? "none" : undefined;
    return {
      temperature: sampling.temperature,
      [limitField]: sampling.maxTokens,
      top_p: sampling.topP,
      presence_penalty: sampling.presencePenalty,
      frequency_penalty: sampling.frequencyPenalty,
      top_k: sampling.topK,
      min_p: sampling.minP,
      repeat_penalty: sampling.repeatPenalty,
      // vLLM's spelling
      repetition_penalty: sampling.repeatPenalty,
      chat_template_kwargs:
        think === undefined ? templateOptions : { ...Object(templateOptions), enable_thinking: think !== false },
      reasoning_effort: typeof think === "string" ? think : noEffort,
    };
  }

  /** The body to try next, if the model thought against the request and there is another way to stop it. */
  afterReply(request: UntaggedRequest, sent: OpenaiBody, { thinking, text }: Transcript): OpenaiBody | undefined {
    // An agent's own request is sent once, as it is, unless a flag has turned its thinking off.
    const original = originalOf(request);
    const { think } = original ? (original.replaced ?? {}) : optionsToSend(request);
    const thoughtUnasked = think === false && (thinking.trim() !== "" || /^\s*<think>\s*[^\s<]/.test(text));
    if (!thoughtUnasked || sent.reasoning_effort !== undefined || this.effortNone === "refused") return undefined;
    this.effortNone = "sent";
    return this.bodyOf(request);
  }

  /** The body to try next, if the server refused something that can be said another way or left out. */
  afterRefusal(request: UntaggedRequest, sent: OpenaiBody, { status, message }: ServerError): OpenaiBody | undefined {
    const fault = classify(status, message);
    if (fault.party === "model") {
      if (originalOf(request)) return undefined;
      // The prompt may fit, and only the longest reply on top of it not. With no limit, the server takes what is left.
      // Its message cannot tell the two cases apart: some versions of vLLM blame the prompt in both.
      const { [this.limitField]: limit, ...unlimited } = sent;
      return fault.stop === "context" && limit !== undefined ? unlimited : undefined;
    }
    // A chain can do without probabilities, whatever status a server refuses them with.
    if (request.logprobs && sent.logprobs && /logprob|log.probabilit/i.test(message)) {
      this.lacksLogprobs = true;
      return this.bodyOf(request);
    }
    const next = [400, 422, MID_STREAM].includes(status) && this.learn(sent, message) && this.bodyOf(request);
    // The fields that an agent sent itself stay in, so there may be nothing to change.
    return next && !sameJson(next, sent) ? next : undefined;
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
