import { z } from "zod";

export interface Message {
  role: "system" | "user" | "assistant";
  content: string;
  /** Native calls in an assistant's earlier turn. */
  toolCalls?: { name: string; arguments?: unknown; id?: string }[];
  /** Marks this message as the result of a tool call. Only an agent sends these. */
  resultOf?: { id?: string; name?: string };
  /** As data URLs. */
  images?: string[];
}

/** A tool as the model is shown it. `parameters` is a JSON Schema. */
export interface ToolSpec {
  name: string;
  description: string;
  parameters: Record<string, unknown>;
}

export interface Prompt {
  messages: Message[];
  /** Present only for native tool calls. */
  tools?: ToolSpec[];
  /** Constrains decoding to JSON, or to a JSON Schema. */
  format?: "json" | Record<string, unknown>;
}

export const THINK_LEVELS = ["low", "medium", "high"] as const;

/** Every option is sent with every call, so that two models' own defaults cannot confound a comparison. */
export interface Sampling {
  temperature: number;
  maxTokens: number;
  context: number;
  think: boolean | (typeof THINK_LEVELS)[number];
  topK: number;
  topP: number;
  minP: number;
  repeatPenalty: number;
  presencePenalty: number;
  frequencyPenalty: number;
}

/** What a user's own agent asks for. An option that it leaves out is left to the server. */
export interface AgentOptions extends Partial<Sampling> {
  stop?: string[];
  /** The API that the agent spoke. `extra` holds its other fields, which only a server of that API can take. */
  api: "openai" | "ollama";
  extra?: Record<string, unknown>;
}

export type Role = "worker" | "verifier";

/** Which call of a run this is. `n` counts that role's calls for the step, from 1. */
export interface CallTag {
  document: number;
  epoch: number;
  step: string;
  role: Role;
  n: number;
}

export interface ChatRequest extends Prompt {
  sampling: Sampling;
  seed: number;
  tag: CallTag;
  /** In a call of an agent, these are the only options to send. `sampling` then holds them with the defaults filled in. */
  options?: AgentOptions;
}

/** A request as a server gets it. */
export type UntaggedRequest = Omit<ChatRequest, "tag">;

export const optionsToSend = ({ options, sampling }: UntaggedRequest): Partial<AgentOptions> => options ?? sampling;

/** A server's answer to a request that was only passed on. */
export interface Relayed {
  status: number;
  contentType: string;
  body: string;
}

const tokens = z.int().nonnegative().nullable().default(null);

export const replySchema = z.object({
  text: z.string(),
  thinking: z.string().optional(),
  toolCalls: z.array(z.object({ name: z.string(), arguments: z.unknown().optional() })).optional(),
  /** Anything but `stop` is the model's own fault, however the server reported it. */
  stop: z.enum(["stop", "length", "context", "loop", "unparsed_call", "dropped_call", "oversized"]).default("stop"),
  /** The server's message, where it reported the model's fault as an error. */
  detail: z.string().optional(),
  promptTokens: tokens,
  outputTokens: tokens,
  /** The counts leave out part of the work, such as the thinking before a constrained answer. */
  partialTokens: z.boolean().optional(),
  /** Options that the server refused, and that the request went without. */
  unsent: z.array(z.string()).optional(),
  /** The server's prompt and generation time. Without it, wall time is used and marked so. */
  seconds: z.number().nonnegative().optional(),
  /** The part of `seconds` spent reading the prompt. */
  promptSeconds: z.number().nonnegative().optional(),
  /** "wall" where `seconds` is given, but is not the server's own figure. */
  clock: z.enum(["server", "wall"]).optional(),
});

/** What a model returns. Only `text` is required. */
export type Reply = z.input<typeof replySchema>;

export const measuredReplySchema = replySchema.extend({
  seconds: z.number().nonnegative(),
  clock: z.enum(["server", "wall"]),
  transportRetries: z.int().optional(),
  reused: z.boolean().optional(),
});

export type MeasuredReply = z.output<typeof measuredReplySchema>;

export interface ModelInfo {
  /** Identifies the weights. A model without one is never cached. */
  digest?: string;
  /**
   * What a server without digests tells of the weights, such as their size or path. A change here means other weights,
   * but no change proves nothing, since a fine-tuned model has the size of its base.
   */
  traits?: string;
  server?: string;
  serverVersion?: string;
  /** Where the server is, without credentials. */
  host?: string;
  quantization?: string;
  parameters?: string;
  /** The largest context, in tokens, that the model can be given. */
  maxContext?: number;
  /** Absent where the server does not say. */
  canThink?: boolean;
}

/** What a run will ask of a model. */
export interface Needs {
  nativeTools: boolean;
  think: boolean;
}

export interface Model {
  readonly name: string;
  /** Answers one request. Whatever it throws counts as an infrastructure error, except a SetupError. */
  chat(request: ChatRequest, signal: AbortSignal): Promise<Reply>;
  /** Called before a run. Throws a SetupError if the model is not there, or cannot do what is needed. */
  describe?(needs: Needs, signal: AbortSignal): Promise<ModelInfo>;
  /** Called before the first document, so that a model that cannot load fails early. */
  warmUp?(sampling: Sampling, signal: AbortSignal): Promise<void>;
  /** Passes an agent's request for embeddings or a list of models, such as `/v1/embeddings`, on to the server. */
  relay?(path: string, body: string | undefined, signal: AbortSignal): Promise<Relayed>;
}

/** A model whose replies are checked and timed. The cache and transport retry wrap this. */
export interface MeasuredModel extends Model {
  chat(request: ChatRequest, signal: AbortSignal): Promise<MeasuredReply>;
}

/** The transport or the server failed. Never the model's doing. */
export class InfraError extends Error {
  override name = "InfraError";
  transportRetries = 0;

  constructor(
    readonly reason: string,
    message: string,
    readonly retryable = true,
    /** How many seconds the server asked to wait before the next request. */
    readonly retryAfter?: number,
  ) {
    super(message);
  }
}
