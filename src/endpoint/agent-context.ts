// How an agent's `run` is called. Users' code imports these types, so they must not need those of Node.

export interface Address {
  /** For a client of OpenAI's or Anthropic's APIs. It ends in `/v1`. */
  baseURL: string;
  ollamaHost: string;
}

export interface AgentContext extends Address {
  /** Aborts when the try is over, as when it has gone past a limit. */
  signal: AbortSignal;
}

export type RunAgent = (text: string, context: AgentContext) => unknown;

export interface AgentLimits {
  calls: number;
  /** Of its own time, in which it waits for no call. */
  seconds: number;
}
