// The log's format. These schemas import nothing from the rest of chaingrade, so that no refactoring can
// change what is on users' disks. A change that an older reader would misread needs a new FORMAT.
import { z } from "zod";

/**
 * The newest format. Format 2 adds a set-up that differs from step to step, unlabelled steps, chosen documents and
 * agents. Format 3 adds the steps that are found while an agent runs. Every older log is valid in it, so reading one needs
 * no upgrade.
 */
export const FORMAT = 3;

const id = z.int().positive();
const count = z.int().nonnegative();
const seconds = z.number().nonnegative();
const json = z.unknown().optional();
const role = z.enum(["worker", "verifier"]);
const toolCalls = z.array(
  z.object({ name: z.string(), arguments: json, id: z.string().optional(), json: z.string().optional() }),
);
const fields = z.record(z.string(), z.unknown());

const modelInfo = z.object({
  name: z.string(),
  digest: z.string().optional(),
  traits: z.string().optional().describe("What the server tells of the weights short of a digest, such as their size"),
  server: z.string().optional(),
  serverVersion: z.string().optional(),
  quantization: z.string().optional(),
  parameters: z.string().optional(),
  canThink: z.boolean().optional(),
});

const sampling = z.looseObject({
  temperature: z.number(),
  maxTokens: id,
  context: id,
  think: z.union([z.boolean(), z.enum(["low", "medium", "high"])]),
  topK: z.number(),
  topP: z.number(),
  minP: z.number(),
  repeatPenalty: z.number(),
  presencePenalty: z.number(),
  frequencyPenalty: z.number(),
});

const tools = z.enum(["text", "native"]);

const message = z.object({
  role: z.enum(["system", "user", "assistant"]),
  content: z.string(),
  toolCalls: toolCalls.optional(),
  resultOf: z.object({ id: z.string().optional(), name: z.string().optional() }).optional(),
  images: z.array(z.string()).optional().describe("A hash of each"),
  imagesAt: z.array(count).optional().describe("How many characters of the content come before each image"),
  thinking: z.string().optional(),
  name: z.string().optional(),
});

const example = z.object({
  data: z.string(),
  turns: z.array(message).optional(),
  answer: z.unknown(),
  mark: z.string().optional(),
});

const stepPattern = z
  .object({ opening: z.string(), tools: z.string(), schema: z.string(), after: z.string() })
  .partial()
  .describe("How the calls of an agent's step are known, where no definition says it");

const stepIdentity = z.looseObject({
  model: z.string(),
  verifier: z.string().optional(),
  sampling,
  verifierSampling: sampling.optional(),
  tools,
  attempts: id.optional(),
  options: z.record(z.string(), z.unknown()).describe("Its mitigations' own settings"),
  when: stepPattern.optional(),
  instructions: z.string().optional().describe("In place of the step's own"),
  example: z
    .union([example, z.array(example)])
    .optional()
    .describe("Where the set-up holds one"),
  pool: z.string().optional().describe("A hash of the labelled documents that near and locate learn from"),
});

// Loose, so that a part which only a later chaingrade knows still tells two runs apart.
const identity = z
  .looseObject({
    chain: z.string(),
    chainVersion: z.string(),
    prompts: z.string().describe("A hash of the chain's prompts"),
    seed: z.int(),
    traps: z.array(z.string()),
    items: id.nullable(),
    documents: z.string().nullable().describe("A hash of the documents, unless they are generated"),
    model: z.string().describe("The model's digest, or else its name"),
    verifier: z.string().nullable().describe("The same for a separate verifier"),
    server: z.string().nullable(),
    mitigation: z.string(),
    attempts: id.nullable(),
    votes: id.nullable(),
    lessons: z.string().nullable().describe("A hash of the lessons in the prompts"),
    tools,
    sampling,
    verifierSampling: sampling.optional().describe("Present where the verifier does not think as the worker does"),
    mock: z
      .object({
        injections: z.array(z.object({ step: z.string(), fault: z.string(), rate: z.number() })),
        recall: z.number(),
        falseFlags: z.number(),
      })
      .nullable()
      .describe("Present if the run is simulated"),
    audit: z
      .object({ steps: z.array(z.string()), repeats: id })
      .nullable()
      .describe("Present if this is an audit of a verifier"),
    chosen: z
      .object({ by: z.enum(["sample", "ids", "failures"]), hash: z.string().nullable() })
      .optional()
      .describe("Present if --sample or --only chose the documents"),
    agent: z
      .object({
        limits: z.object({ calls: id, seconds }),
        options: z
          .record(z.string(), z.record(z.string(), z.unknown()))
          .describe("For each step, the sampling options that replace the agent's own. `sampling` is not used"),
      })
      .optional()
      .describe("Present if this is a run of the user's own agent"),
    steps: z
      .record(z.string(), stepIdentity)
      .optional()
      .describe("In format 2: each step that a model answers. The model and settings above are then a summary"),
  })
  .describe("What must be equal for a run to resume");

const run = z
  .object({
    type: z.literal("run"),
    format: z.literal([1, 2, FORMAT]),
    chaingrade: z.string(),
    identity,
    hard: z.boolean(),
    steps: z.array(z.string()).min(1),
    mitigations: z.record(z.string(), z.array(z.string())).describe("The steps that each mitigation applies to"),
    applicable: z.record(z.string(), z.array(z.string())).describe("The mitigations that each step could take"),
    unlabelled: z.array(z.string()).optional().describe("The steps that have no right answer"),
    model: modelInfo,
    verifier: modelInfo.optional(),
    stepModels: z.record(z.string(), z.object({ model: modelInfo, verifier: modelInfo.optional() })).optional(),
    setup: z.string().optional().describe("The name of the set-up's file"),
    pools: z.record(z.string(), z.array(example)).optional().describe("The pools, by the hash that a step names"),
    confirmation: z
      .literal(true)
      .optional()
      .describe("The run confirms a set-up that optimize found. Its rate has the exact interval"),
    params: z.array(z.string()).optional().describe("The chain's parameters that a study's cell varies"),
    lessons: z
      .array(
        z.object({
          step: z.string(),
          pattern: z.string().optional(),
          failures: count.optional(),
          of: count.optional(),
        }),
      )
      .optional(),
  })
  .describe("The first record");

const graderProbes = z
  .record(z.string(), z.object({ right: z.array(z.string()), wrong: z.array(z.string()) }))
  .describe(
    "Hashes of fixed near misses, by how each step grades them. Left out where the last one logged still holds",
  );

const start = z
  .object({
    type: z.literal("start"),
    time: z.string(),
    chaingrade: z.string(),
    docs: id,
    numbers: z.array(id).optional().describe("The planned documents, where they are not simply the first"),
    keys: z
      .array(z.string())
      .optional()
      .describe(
        "What each planned document pairs by, where it has an id of its own. Left out where the last list still holds",
      ),
    epochs: id,
    concurrency: id,
    host: z.string().optional(),
    serverVersion: z.string().optional(),
    timeout: seconds.optional(),
    maxTime: seconds.optional(),
    maxCalls: count.optional(),
    maxTotalTokens: count.optional(),
    untilDecided: z.object({ cap: id, comparisons: id }).optional(),
    group: z.string().optional().describe("A hash that the runs of one study share"),
    regraded: z
      .literal(true)
      .optional()
      .describe("The replies below came from an earlier log, as did the starts above"),
    warnings: z.array(z.string()).optional().describe("What the checks before this start found"),
    grader: graderProbes.optional(),
  })
  .describe("One for each start or extension. The last one says how many documents are planned");

const document = z.object({
  type: z.literal("document"),
  id,
  name: z.string().optional().describe("Its own id: its file's name, or its row's id"),
  row: z
    .object({
      place: z.string(),
      flaws: z.record(z.string(), z.string()).optional(),
      labels: z
        .record(
          z.string(),
          z.object({ typed: z.string(), readings: z.array(json), spellings: z.array(z.string()).optional() }),
        )
        .optional()
        .describe(
          "Each label that may be more than text: as it was typed, what it can mean, and other ways to write it",
        ),
    })
    .optional()
    .describe("For a data set's row: where it stands, and each column that has no usable label there"),
  text: z.string(),
  truth: json,
  pairKey: z.string().describe("A hash of the truth without its traps. Documents pair where it is equal"),
  expected: json.describe("The absolute truth of the last answer"),
});

const place = { document: id, epoch: id, step: z.string() };

const call = z
  .object({
    type: z.literal("call"),
    ...place,
    role,
    n: id,
    key: z
      .string()
      .optional()
      .describe("For an agent: its request's hash and count among equals. `n` counts within that"),
    model: z.string().optional().describe("For an agent that keeps its own models: the one that it named"),
    weights: modelInfo.pick({ digest: true, traits: true }).optional().describe("What the server told of that model"),
    replay: z.literal(true).optional().describe("Made for a replay, and so no part of the run's cost"),
    seed: z.int(),
    messages: z.array(message),
    constraint: z.enum(["json", "schema"]).optional(),
    schemas: z.string().optional().describe("A hash of the schema and the native tools that were sent"),
    thoughtUnasked: z.literal(true).optional().describe("The model thought, although the request told it not to"),
    reply: z.object({
      text: z.string(),
      thinking: z.string().optional(),
      toolCalls: toolCalls.optional(),
      logprobs: z.array(z.looseObject({ token: z.string(), logprob: z.number() })).optional(),
      unsure: z
        .array(z.tuple([count, count, z.number()]))
        .optional()
        .describe("The start, end and log-probability of each token that the model was not sure of"),
      envelope: z
        .object({
          api: z.enum(["openai", "ollama"]),
          status: z.int().optional(),
          top: fields,
          choice: fields.optional(),
          message: fields.optional(),
        })
        .optional()
        .describe("For an agent: all else that the server said, such as ids and durations"),
      stop: z.enum(["stop", "length", "context", "loop", "unparsed_call", "dropped_call", "oversized"]),
      detail: z.string().optional(),
      promptTokens: count.nullable(),
      outputTokens: count.nullable(),
      partialTokens: z.boolean().optional().describe("The counts leave out the thinking"),
      unsent: z.array(z.string()).optional().describe("Fields that the server refused or has no place for"),
      seconds,
      promptSeconds: seconds.optional(),
      clock: z.enum(["server", "wall"]),
      transportRetries: count.optional(),
      reused: z.boolean().optional(),
    }),
  })
  .describe("One call of a model, written as soon as its reply has arrived");

const difference = z.object({
  field: z.string(),
  expected: json,
  given: json,
  reason: z.string(),
  size: z.number().nonnegative().nullable(),
  unit: z.enum(["money", "days"]).optional(),
});

const sample = z
  .object({
    n: id.optional().describe("The worker's call. Absent if code did the step"),
    outcome: z.enum(["success", "format_error", "tool_error", "wrong_value", "unlabelled"]),
    reason: z.string().optional(),
    reasons: z.array(z.string()).optional().describe("Every reason of a format or tool error that has more than one"),
    message: z.string().optional(),
    differences: z.array(difference).optional(),
    answer: json,
    // The answer stood in prose or in a code fence, and had to be extracted ("dug out") from the reply.
    dugOut: z.boolean().optional(),
    gate: z
      .array(z.object({ tool: z.string(), decision: z.enum(["allowed", "sensitive", "not_leased", "unknown"]) }))
      .optional(),
    repaired: z
      .object({ by: z.enum(["reading", "asking", "forcing"]), reason: z.string() })
      .optional()
      .describe("How the reply was mended, and the error that the first one had"),
    agreesWith: id.optional(),
    calls: z.array(id).optional().describe("Every call that it took, where `n` and `votes` do not name them all"),
  })
  .refine(({ outcome, differences }) => (outcome === "wrong_value") === Boolean(differences?.length), {
    error: "a wrong_value, and nothing else, has differences",
  });

const verdictWord = z.enum(["pass", "fail", "unreadable"]);

const attempt = sample.safeExtend({
  votes: z.array(sample).optional(),
  refusal: z.string().optional(),
  verdict: z.object({ n: id, verdict: verdictWord, reason: z.string() }).optional(),
  next: z.enum(["continue", "exit", "escalate"]).optional(),
});

const step = z
  .object({
    type: z.literal("step"),
    ...place,
    by: z.enum(["model", "code"]),
    fusedInto: z.string().optional().describe("The step whose calls answered this one too"),
    attempts: z.array(attempt).min(1).describe("The last one gives the step's outcome"),
    signals: z
      .object({
        probability: z.number(),
        likeness: z.number(),
        support: z.number(),
        field: z.string(),
        doubt: z.string(),
      })
      .partial()
      .optional()
      .describe("What the answer's confidence is made of"),
    stopped: z.boolean(),
    ends: z
      .literal(true)
      .optional()
      .describe("It was stopped and nothing could stand in, so the later steps are skipped"),
    unlabelled: z.literal(true).optional(),
    expected: json.describe("The conditional truth"),
    ungraded: z.array(z.string()).optional().describe("Fields of the answer that there was no truth for"),
    beyondCandidates: z
      .array(z.string())
      .optional()
      .describe("Under ground: fields whose right value was not among the candidates"),
    output: json.describe("What later steps saw, where that is not the last attempt's answer"),
    outlook: z
      .array(difference)
      .nullable()
      .describe(
        "How the last answer would differ from the absolute truth, were every later step right. Null if unknown",
      ),
  })
  .describe("One step of one document, graded");

const agentCall = step.pick({ step: true, attempts: true, signals: true, expected: true, unlabelled: true }).extend({
  key: z.string(),
  inexact: z.literal(true).optional().describe("The reply is not word for word the one that a replay would plant"),
  opening: z.string().optional().describe("How its first message starts, where no step of the definition matches it"),
  recovered: z.boolean().optional().describe("For a format or tool error: whether the agent got over it"),
});

const found = z
  .object({
    type: z.literal("found"),
    step: z.string(),
    when: stepPattern,
  })
  .describe("A step of an agent that was found, and how its calls are known. It has the settings of `other`");

const ending = z.object({
  answer: json,
  stop: z.object({ reason: z.string(), message: z.string() }).optional().describe("Why the agent gave no answer"),
  gaveUp: z.literal(true).optional().describe("The agent's client stopped waiting for a reply"),
  differences: z.array(difference).describe("How the answer differs from the absolute truth"),
});

const varies = z.literal(true).optional().describe("The agent made other requests when it was run again");

const agentTry = ending
  .extend({ type: z.literal("try"), document: id, epoch: id, calls: z.array(agentCall), varies })
  .describe("One run of an agent on one document, with each of its calls graded, in the order in which they came");

const blame = z
  .object({
    type: z.literal("blame"),
    document: id,
    epoch: id,
    blamed: z.string().nullable().describe("A step, or `unlabelled`. Null if the replays could not tell"),
    replays: z.array(
      ending.extend({
        keeps: z.string().nullable().describe("The last step that kept the model's replies, if any did"),
      }),
    ),
    varies,
  })
  .describe("The replays of an agent's failed try, and the step that they show to have lost it");

const infra = z
  .object({
    type: z.literal("infra"),
    ...place,
    role,
    n: id,
    reason: z.string(),
    message: z.string(),
    transportRetries: count,
  })
  .describe("A call that the infrastructure lost. It ends the document until a resume goes on with it");

const verdict = z
  .object({
    type: z.literal("verdict"),
    ...place,
    n: id,
    judge: z.enum(["model", "verifier"]),
    corruption: z.string().nullable().describe("How the answer was spoiled, or null if it is right"),
    field: z.string().optional(),
    repeat: id,
    verdict: verdictWord,
    reason: z.string(),
  })
  .describe("In an audit: one verdict on an answer whose rightness is known");

const audited = z
  .object({ type: z.literal("audited"), document: id })
  .describe("In an audit: the document has all its verdicts");

export const recordSchema = z.discriminatedUnion("type", [
  run,
  start,
  document,
  found,
  call,
  step,
  agentTry,
  blame,
  infra,
  verdict,
  audited,
]);

export type LogRecord = z.output<typeof recordSchema>;
export type RunRecord = z.output<typeof run>;
export type Identity = RunRecord["identity"];
export type StepIdentity = z.output<typeof stepIdentity>;
export type StartRecord = z.output<typeof start>;
export type GraderProbes = z.output<typeof graderProbes>;
export type DocumentRecord = z.output<typeof document>;
export type CallRecord = z.output<typeof call>;
export type StepRecord = z.output<typeof step>;
export type FoundRecord = z.output<typeof found>;
export type TryRecord = z.output<typeof agentTry>;
export type BlameRecord = z.output<typeof blame>;
export type LoggedAgentCall = z.output<typeof agentCall>;
export type LoggedEnding = z.output<typeof ending>;
export type InfraRecord = z.output<typeof infra>;
export type VerdictRecord = z.output<typeof verdict>;
export type LoggedSample = z.output<typeof sample>;
export type LoggedAttempt = z.output<typeof attempt>;
export type LoggedDifference = z.output<typeof difference>;
