import { z } from "zod";

const nativeCallSchema = z.object({
  name: z.string(),
  arguments: z.unknown().optional(),
  id: z.string().optional(),
  /** The arguments as they were written, where JSON.stringify would not give that text again. */
  json: z.string().optional(),
});

export type NativeCall = z.output<typeof nativeCallSchema>;

export interface Message {
  role: "system" | "user" | "assistant";
  content: string;
  /** Native calls in an assistant's earlier turn. */
  toolCalls?: NativeCall[];
  /** Marks this message as the result of a tool call. Only an agent sends these. */
  resultOf?: { id?: string; name?: string };
  /** As data URLs. */
  images?: string[];
  /** How many characters of the content come before each image. Without it, the images follow the whole content. */
  imagesAt?: number[];
  /** What an assistant thought before this turn. */
  thinking?: string;
  /** Tells apart several speakers of one role. */
  name?: string;
}

/** A tool as the model is shown it. `parameters` is a JSON Schema. */
export interface ToolSpec {
  name: string;
  description: string;
  parameters: Record<string, unknown>;
  strict?: boolean;
}

export interface Prompt {
  messages: Message[];
  /** Present only for native tool calls. */
  tools?: ToolSpec[];
  /** Without it, the model is free to call a tool or not. */
  toolChoice?: "none" | "required" | { name: string };
  /** Constrains decoding to JSON, or to a JSON Schema. */
  format?: "json" | Record<string, unknown>;
  /** What OpenAI's APIs say about a schema, beside the schema itself. */
  formatDetails?: { name?: string; description?: string; strict?: boolean };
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
  /** Whose defaults the agent counts on. OpenAI's and Anthropic's are the same. */
  api: "openai" | "ollama";
  /** Further fields of Chat Completions, or further `options` of Ollama. Only a server of that API can take them. */
  extra?: Record<string, unknown>;
  /** How hard to think, where the agent's word for it says more than `think` does, as "minimal" and "max" do. */
  effort?: string;
  keepAlive?: string | number;
  /** Asks for the probability of each token, and of this many alternatives. */
  logprobs?: number;
  /** The names of fields that reach a server only if the request is passed on as it is. */
  untranslated?: string[];
}

export type ServerApi = "openai" | "ollama";

/** An agent's request as it came. A server of the same API gets this, in place of one that is built from the prompt. */
export interface OriginalRequest {
  api: ServerApi;
  path: string;
  body: Record<string, unknown>;
  /** The options that a flag or a set-up has replaced. */
  replaced?: Partial<Sampling>;
}

/** A part of a reply, as soon as it has arrived. */
export interface Piece {
  text: string;
  thinking: string;
  /** The server's own event, where it got the agent's original request. */
  event?: string;
}

/** Is called as each try of a call begins, and returns what takes that try's pieces. */
export type Listener = () => (piece: Piece) => void;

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
  /** In a call of a chain: the reply should have `logprobs`, if the model can give them. */
  logprobs?: true;
  original?: OriginalRequest;
  listener?: Listener;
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

const fields = z.record(z.string(), z.unknown());

/** All else that a server said with a reply to an agent, such as ids and durations. An agent of that API gets it back. */
const envelopeSchema = z.object({
  api: z.enum(["openai", "ollama"]),
  /** Present if the reply was an error, whose body is then `top`. */
  status: z.int().optional(),
  top: fields,
  choice: fields.optional(),
  message: fields.optional(),
});

export type Envelope = z.output<typeof envelopeSchema>;

/** Both APIs give the probabilities of tokens in this form. */
export const logprobsSchema = z.array(z.looseObject({ token: z.string(), logprob: z.number() }));

export const replySchema = z.object({
  text: z.string(),
  thinking: z.string().optional(),
  toolCalls: z.array(nativeCallSchema).optional(),
  logprobs: logprobsSchema.optional(),
  /** Made from `logprobs`: where each token that the model was not sure of starts and ends, and its log-probability. */
  unsure: z.array(z.tuple([z.int(), z.int(), z.number()])).optional(),
  envelope: envelopeSchema.optional(),
  /** Anything but `stop` is the model's own fault, however the server reported it. */
  stop: z.enum(["stop", "length", "context", "loop", "unparsed_call", "dropped_call", "oversized"]).default("stop"),
  /** The server's message, where it reported the model's fault as an error. */
  detail: z.string().optional(),
  promptTokens: tokens,
  outputTokens: tokens,
  /** The counts leave out part of the work, such as the thinking before a constrained answer. */
  partialTokens: z.boolean().optional(),
  /** Fields that the server refused or has no place for, and that the request went without. */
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
