import type { Chain } from "../../chain/define-chain.js";
import { assemble } from "../../evaluation/assemble.js";
import { readyStages } from "../../evaluation/ready-stages.js";
import type { Access } from "../../execution/connect-stages.js";
import type { ReadyStage } from "../../execution/requests.js";
import type { NamedSetup } from "../../execution/setup.js";
import { briefsHash } from "../../execution/stage.js";
import type { Watchdog } from "../../execution/watchdog.js";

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
