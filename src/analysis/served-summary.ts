import type { ServedRecord, ServeStart } from "../log/served-log.js";

// What the requests of a served agent came to, by step. No label is needed, so no figure here says that an answer is right.

interface ServedStep {
  name: string;
  /** The requests that got a reply of the model. */
  calls: number;
  repaired: number;
  /** Replies that still had a format or tool error. */
  errors: number;
  /** The model's calls and time for those requests. */
  modelCalls: number;
  seconds: number;
  /** The requests that got none. */
  infra_error: number;
  refused: number;
  hung_up: number;
  /** The same step when the set-up was measured. */
  measured: NonNullable<ServeStart["measured"]>[string] | null;
}

export interface ServedSummary {
  /** One entry for each set-up that the log was written under, the earliest first. */
  setups: { name: string | null; simulated: boolean; from: string; to: string; steps: ServedStep[] }[];
  unreadableLines: number;
}

const NOTHING = { calls: 0, repaired: 0, errors: 0, modelCalls: 0, seconds: 0, infra_error: 0, refused: 0, hung_up: 0 };

export function summarizeServed(records: Iterable<ServeStart | ServedRecord | undefined>): ServedSummary {
  const setups = new Map<string, ServedSummary["setups"][number]>();
  let unreadableLines = 0;
  for (const record of records) {
    if (!record) {
      unreadableLines++;
      continue;
    }
    const setup = setups.get(record.setup) ?? {
      name: null,
      simulated: false,
      from: record.time,
      to: record.time,
      steps: [],
    };
    setups.set(record.setup, Object.assign(setup, { to: record.time }));
    const stepNamed = (name: string): ServedStep => {
      const step = setup.steps.find((known) => known.name === name) ?? { name, ...NOTHING, measured: null };
      if (!setup.steps.includes(step)) setup.steps.push(step);
      return step;
    };
    if (record.type === "serve") {
      Object.assign(setup, { name: record.name ?? null, simulated: record.simulated ?? false });
      for (const [name, measured] of Object.entries(record.measured ?? {})) stepNamed(name).measured = measured;
      continue;
    }
    const { outcome, repaired, calls, seconds } = record;
    const step = stepNamed(record.step);
    if (outcome === "infra_error" || outcome === "refused" || outcome === "hung_up") {
      step[outcome]++;
      continue;
    }
    step.calls++;
    step.repaired += Number(repaired !== undefined);
    step.errors += Number(outcome !== "valid");
    step.modelCalls += calls;
    step.seconds += seconds;
  }
  return { setups: [...setups.values()], unreadableLines };
}
