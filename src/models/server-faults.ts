import type { MeasuredReply } from "./model.js";

/** Whose fault a server's error is. */
type ServerFault =
  | { party: "model"; stop: MeasuredReply["stop"] }
  | { party: "infra"; reason: string; fix?: string }
  | { party: "setup"; fix: string }
  /**
   * The model could not be loaded. That is a set-up error before its first answer, and an infrastructure error after
   * it.
   */
  | { party: "load" };

/** The status of an error that came in the middle of a stream, after the server had sent 200. */
export const MID_STREAM = 200;

interface FaultRule {
  /** Any status, if absent. */
  statuses?: readonly number[];
  /** Any message, if absent. */
  messages?: readonly RegExp[];
  fault: ServerFault;
}

const WHILE_GENERATING = [500, MID_STREAM];
const REJECTED = [400, 404, 422, 500];
const setup = (fix: string): ServerFault => ({ party: "setup", fix });

/**
 * The first rule that fits decides. A status alone never blames the model, and neither does an unknown message.
 * Crashes come first, because they can end in a parser's words ("unexpected EOF"). Parsers come next and are
 * anchored at the start, because their messages quote the model, which can write anything.
 */
const RULES: readonly FaultRule[] = [
  {
    messages: [
      /^an error was encountered while running the model/,
      /^model runner has unexpectedly stopped/,
      /^error unmarshalling llm prediction response/,
    ],
    fault: { party: "infra", reason: "runner_crashed" },
  },
  {
    messages: [
      /^model requires more system memory/,
      /^llama[- ](runner|server) process (has terminated|no longer running)/,
      /^timed out waiting for llama[- ](runner|server) to start/,
      /^(model failed to load|unable to load model|error loading model|memory layout cannot be allocated)/,
    ],
    fault: { party: "load" },
  },
  {
    statuses: WHILE_GENERATING,
    messages: [
      /^error parsing tool call/,
      /^failed to parse (JSON|XML|Laguna JSON tool call)/,
      /^empty (function|Laguna tool call) name/,
      /^(XML syntax error|xml: |expected element type <)/,
      /^EOF$/,
      /^(invalid character |unexpected end of JSON input|json: cannot unmarshal )/,
      /^mismatched arg_key and arg_value counts/,
      /^tool '.*' not found/s,
      /^incomplete GLM tool call/,
      /^(?!.*\bload).*\b(Glimmer|ATEM)\b/,
      // llama.cpp's server
      /^Failed to parse (tool call arguments|input at pos)/,
      /^The model produced output that does not match/,
    ],
    fault: { party: "model", stop: "unparsed_call" },
  },
  {
    statuses: WHILE_GENERATING,
    messages: [/^prediction aborted, token repeat limit/],
    fault: { party: "model", stop: "loop" },
  },
  {
    statuses: [400, 413, 422, ...WHILE_GENERATING],
    messages: [
      // Ollama, llama.cpp's server and LM Studio
      /input length exceeds the context length/,
      /exceeds the available context size|exceed_context_size_error/,
      /is greater than the context length|context length of only/,
      /Cannot truncate prompt with n_keep/,
      // vLLM, SGLang and OpenAI
      /maximum context length is|context length is only|context_length_exceeded/,
      /(exceeds|longer than) (the )?(model's (maximum )?context|maximum (model|allowed)) length/,
      /is too long and exceeds limit of/,
      /max_(completion_|new_)?tokens\S* (is too large|cannot be greater than|must be at least 1, got -)/,
      // Text Generation Inference
      /`inputs` tokens \+ `max_new_tokens` must be|`inputs` must have less than/,
    ],
    // The run then asks whether a perfect agent would have fitted. If not, it is a set-up error.
    fault: { party: "model", stop: "context" },
  },
  {
    messages: [/^Context size has been exceeded/],
    fault: {
      party: "infra",
      reason: "shared_context",
      fix: "The slots of llama.cpp's server share one context: lower --concurrency, or raise its --ctx-size.",
    },
  },
  {
    statuses: [404],
    messages: [/model .* (not found|does not exist)/i],
    fault: setup("Install it on the server (for Ollama: ollama pull MODEL)."),
  },
  { statuses: [400], messages: [/^model is required/, /^invalid model name/], fault: setup("Check --model.") },
  { statuses: [403], messages: [/cloud is disabled/], fault: setup("Choose a local model.") },
  {
    statuses: REJECTED,
    messages: [/does not support tools/, /tools param requires --jinja/, /requires --enable-auto-tool-choice/],
    fault: setup(
      "Choose a model and a server that can call tools. A chain can also use --tools text, which every model can do.",
    ),
  },
  {
    statuses: REJECTED,
    messages: [/does not support thinking/, /^invalid think value/],
    fault: setup("Leave out --think. If an agent asks for thinking itself, add --think off."),
  },
  {
    statuses: REJECTED,
    messages: [
      /^invalid (JSON schema in format|format)/,
      /^failed to load model vocabulary required for format/,
      /JSON schema conversion failed|failed to parse grammar|Failed to initialize samplers/i,
    ],
    fault: setup("Simplify the step's schema, or leave out the constrain mitigation."),
  },
  {
    statuses: REJECTED,
    messages: [
      /^option ".*" must be of type/,
      /^(Unrecognized request argument|Unknown parameter|Unsupported (parameter|value))/,
    ],
    fault: setup("The server rejected a sampling option. Check the options, and the server's version."),
  },
  {
    statuses: [400],
    messages: [/^Value looks like object, but can't find closing/],
    fault: setup("This is a bug in chaingrade: please report it. --tools text avoids it."),
  },
  { statuses: [401, 403], fault: setup("Check the credentials: user:password@ in the host, or the API key.") },
  { statuses: [402], fault: setup("Add credit to the account, or choose another host.") },
  { statuses: [429, 503], fault: { party: "infra", reason: "busy" } },
  { statuses: [502, 504], fault: { party: "infra", reason: "proxy" } },
  { statuses: [400, 422], fault: { party: "infra", reason: "rejected" } },
  { statuses: [499], fault: { party: "infra", reason: "cancelled" } },
];

export function classify(status: number, message: string): ServerFault {
  const rule = RULES.find(
    ({ statuses, messages }) =>
      (statuses?.includes(status) ?? true) && (messages?.some((m) => m.test(message)) ?? true),
  );
  return rule?.fault ?? { party: "infra", reason: "unknown" };
}
