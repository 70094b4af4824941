import { stepNamed } from "../answer/bind-mitigations.js";
import { SetupError } from "../base/errors.js";
import { sum } from "../base/lists.js";
import { listed } from "../base/words.js";
import type { Step } from "../step/step.js";

const CLASSES = ["format_error", "tool_error", "wrong_value", "infra_error"] as const;

export interface Injection {
  step: string;
  fault: (typeof CLASSES)[number];
  rate: number;
}

/** Reads `STEP=CLASS[@RATE]`. The result is in one order, however the flags were given. */
export function parseInjections(texts: readonly string[], chain: readonly Step[]): Injection[] {
  const injections = texts.map((text) => parseInjection(text, chain));
  return chain.flatMap(({ name }) => {
    const own = CLASSES.flatMap((fault) => injections.filter((other) => other.step === name && other.fault === fault));
    if (new Set(own.map(({ fault }) => fault)).size < own.length) {
      throw new SetupError(`--inject: one class is given twice for ${name}. Keep one.`);
    }
    if (sum(own, ({ rate }) => rate) > 1 + 1e-9) {
      throw new SetupError(
        `--inject: the rates for ${name} add up to more than 1, and a reply has one fault at most. Lower them.`,
      );
    }
    return own;
  });
}

function parseInjection(text: string, chain: readonly Step[]): Injection {
  const [, name, className, rateText = "1"] = /^([^=]+)=([^@]+)(?:@(.+))?$/.exec(text.trim()) ?? [];
  if (!name) {
    throw new SetupError(
      `--inject "${text}": write STEP=CLASS or STEP=CLASS@RATE, as in ${chain.at(-1)?.name}=wrong_value@0.2.`,
    );
  }
  const step = stepNamed(name, chain, "--inject");
  const fault = CLASSES.find((known) => known === className);
  if (!fault) throw new SetupError(`--inject "${text}": the class must be ${listed(CLASSES, "or")}.`);
  const rate = Number(rateText);
  if (!(rate >= 0 && rate <= 1)) throw new SetupError(`--inject "${text}": the rate must be a number from 0 to 1.`);
  if (fault === "tool_error" && step.tools.length === 0 && !step.hasToolsPerRequest) {
    const toolSteps =
      listed(chain.filter(({ tools }) => tools.length > 0).map((other) => other.name)) || "no step of this chain";
    throw new SetupError(`--inject "${text}": ${name} calls no tool. A tool_error can apply to ${toolSteps}.`);
  }
  return { step: name, fault, rate };
}

/** The fault that a draw in [0, 1) gives at a step. Its injections split that range between them. */
export function faultAt(injections: readonly Injection[], step: string, draw: number): Injection["fault"] | undefined {
  let edge = 0;
  return injections.find((injection) => {
    if (injection.step === step) edge += injection.rate;
    return draw < edge;
  })?.fault;
}
