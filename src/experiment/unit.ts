import type { Mitigation } from "../agent/mitigation.js";
import type { TaskMaker } from "../agent/task.js";

/** One call's worth of the chain, with the mitigations bound to it. */
export interface Unit extends TaskMaker {
  /** The index of its first step. */
  index: number;
  mitigations: Mitigation[];
}
