/** Stated limits, each far above real use. docs/troubleshooting.md lists them. */
export const LIMITS = {
  replyCharacters: 1_000_000,
  replyNesting: 64,
  logLineBytes: 64 * 1024 * 1024,
  textFileBytes: 1024 * 1024,
  dataSetBytes: 256 * 1024 * 1024,
  packedFileBytes: 64 * 1024 * 1024,
  readerMemoryBytes: 1024 * 1024 * 1024,
  readerSeconds: 60,
  docs: 100_000,
  agentCalls: 100,
  agentRequestBytes: 16 * 1024 * 1024,
  keptItemBytes: 32 * 1024 * 1024,
  keptItemSeconds: 3600,
  foundSteps: 40,
  agentOutputBytes: 1024 * 1024,
  epochs: 100,
  concurrency: 256,
  servedRequests: 10_000,
  attempts: 20,
  votes: 25,
  examples: 8,
  neighbours: 32,
  tokens: 10_000_000,
  retryAfterSeconds: 600,
  timeoutSeconds: 86_400,
} as const;

/** How many seconds a server may stay silent, and a user's tool may take, unless --timeout says otherwise. */
export const DEFAULT_TIMEOUT = 300;
