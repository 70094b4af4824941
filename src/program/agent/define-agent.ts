import { existsSync } from "node:fs";
import { parse } from "node:path";
import { z } from "zod";
import { SetupError } from "../../base/errors.js";
import type { Eventual } from "../../base/eventual.js";
import { isRecord } from "../../base/json.js";
import { LIMITS } from "../../base/limits.js";
import { numberFrom, parseSettings, wholeNumber } from "../../base/settings.js";
import { checkDocumentsDefinition, type DocumentsDefinition } from "../../documents/definition.js";
import type { AgentContext, AgentLimits } from "../../endpoint/agent-context.js";
import { checkCompare, checkStepName, refuseUnknownKeys } from "../../step/check-definition.js";
import type { CompareRules } from "../../step/compare.js";
import type { Difference } from "../../step/difference.js";
import { type AgentCall, OTHER } from "./call-task.js";

// As a method, so that a user may annotate its arguments with the types that they know them to have.
type OwnCompare = CompareRules | { compare(given: unknown, expected: unknown): Eventual<Difference[]> }["compare"];

export interface AgentStepDefinition<Truth> {
  /** Text or a pattern that one of the call's messages holds, or a test of the call. The first step that fits has it. */
  match: string | RegExp | ((call: AgentCall) => unknown);
  /** An object's or a list's schema reads JSON. A string's, enum's, number's or boolean's reads the plain reply. */
  schema?: z.ZodType;
  /** The right reply to what the agent asked, which may be `{ tool_calls }`. Undefined leaves the call unlabelled. */
  expect?(call: AgentCall, truth: Truth): unknown;
  compare?: OwnCompare;
}

interface AgentDefinition<Truth> extends DocumentsDefinition<Truth> {
  /** Runs the agent on one text, with its client pointed at the context's address. Give this or `command`. */
  run?(text: string, context: AgentContext): unknown;
  /** A program and its arguments. It reads the text on standard input, and prints its answer. */
  command?: readonly string[];
  /** Variables with a model provider's key that the agent really needs. Its process gets no other such key. */
  keys?: readonly string[];
  /** The keys and values that the agent's answer must have. */
  expect(truth: Truth): unknown;
  compare?: OwnCompare;
  steps?: Record<string, AgentStepDefinition<Truth>>;
  /** For one document. `seconds` leaves out the time spent waiting for the model. */
  limits?: Partial<AgentLimits>;
}

/** A user's own program, which chaingrade measures by standing where its model server stood. */
export interface Agent {
  readonly kind: "agent";
  readonly definition: AgentDefinition<unknown>;
  /** Present where a command line stands for the definition: the columns that `--expect` names. */
  readonly columns?: readonly string[];
}

const limitsSchema = z.object({
  calls: wholeNumber(1, 10_000).optional(),
  seconds: numberFrom(0.001, LIMITS.timeoutSeconds).optional(),
});

export function defineAgent<Truth = Record<string, unknown>>(definition: AgentDefinition<Truth>): Agent {
  checkDocumentsDefinition("Agent", definition, "run command keys expect compare steps limits");
  const { name, run, command, expect, compare, keys = [], steps = {}, limits = {} } = definition;
  const needs = (who: string, met: unknown, what: string): void => {
    if (!met) throw new SetupError(`${who} needs ${what}.`);
  };
  needs(`Agent ${name}`, !run !== !command, "exactly one of run(text, { baseURL }) and command");
  needs(
    `Agent ${name}`,
    !command || z.array(z.string()).min(1).safeParse(command).success,
    'its command as a list of words, such as ["python", "agent.py"]',
  );
  needs(`Agent ${name}`, typeof expect === "function", "expect(truth), which gives the answer that it should reach");
  needs(
    `Agent ${name}`,
    z.array(z.string()).safeParse(keys).success,
    'its keys as a list of names, such as ["COHERE_API_KEY"]',
  );
  needs(`Agent ${name}`, isRecord(steps), "its steps as an object, such as { triage: { match: … } }");
  checkCompare(`agent ${name}`, compare);
  refuseUnknownKeys(`The limits of agent ${name}`, limits, "calls seconds");
  parseSettings(limitsSchema, limits, `The limits of agent ${name}`);
  for (const [step, own] of Object.entries(steps)) {
    checkStepName(step);
    needs(`Step ${step}`, step !== OTHER && step !== "unlabelled", "another name: reports use this one");
    needs(
      `Step ${step}`,
      own?.match instanceof RegExp || (own?.match && ["string", "function"].includes(typeof own.match)),
      "a match: text, a pattern or a function",
    );
    refuseUnknownKeys(`Step ${step}`, own, "match schema expect compare");
    needs(`Step ${step}`, !own.schema || "_zod" in own.schema, 'a zod 4 schema: import { z } from "chaingrade"');
    checkCompare(`step ${step}`, own.compare);
  }
  return { kind: "agent", definition };
}

/** The agent that `--expect COLUMNS -- COMMAND` stands for. It is named after its script. */
export function commandAgent(command: readonly string[], columns: readonly string[]): Agent {
  const script = command.findLast((word) => /\.\w{1,4}$/.test(word) && existsSync(word)) ?? command[0] ?? "";
  const expect = (truth: Record<string, unknown>): unknown =>
    Object.fromEntries(columns.map((column) => [column, truth[column]]));
  return { ...defineAgent({ name: parse(script).name || "agent", command, expect }), columns };
}
