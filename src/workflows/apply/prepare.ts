import type { ReadyStage } from "../../answer/requests.js";
import type { NamedSetup } from "../../answer/setup/setup.js";
import { briefsHash } from "../../answer/stage.js";
import { assemble } from "../../program/chain/assemble.js";
import type { Access } from "../../program/chain/connect-stages.js";
import type { Chain } from "../../program/chain/define/define-chain.js";
import { readyStages } from "../../program/chain/ready-stages.js";
import type { Watchdog } from "../../run/watchdog.js";

export interface ApplyInputs extends Access {
  chain: Chain;
  setup: NamedSetup;
  watchdog: Watchdog;
  /** Seconds for one call of a tool. */
  timeout?: number;
}

/** The stages of a set-up, and what is no longer as it was measured. Only a hand-written one looks at the chain's own documents. */
export async function prepareToApply(inputs: ApplyInputs): Promise<{ stages: ReadyStage[]; warnings: string[] }> {
  const { chain, setup, watchdog, timeout } = inputs;
  const assembly = await assemble(chain, setup, [], {
    seconds: timeout,
    signal: watchdog.signal,
    deadline: watchdog.deadline,
  });
  const { stages, warnings } = await readyStages(assembly, inputs);
  const { measured, source } = setup;
  if (!measured) return { stages, warnings };
  const connections = new Set(stages.flatMap(({ worker, verifier }) => [worker.connection, verifier.connection]));
  for (const { name, info } of connections) {
    const then = Object.hasOwn(measured.digests, name) ? measured.digests[name] : undefined;
    if (then === undefined || then === info.digest) continue;
    warnings.push(
      `${name} has the digest ${info.digest ?? "(none)"}, but ${source} was measured on ${then}. Its measured rate may not hold.`,
    );
  }
  if (measured.prompts !== briefsHash(stages)) {
    warnings.push(`The prompts are not those that ${source} was measured with. Its measured rate may not hold.`);
  }
  return { stages, warnings };
}
