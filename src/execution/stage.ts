import type { Mitigation } from "../answering/mitigation.js";
import type { TaskMaker } from "../answering/task.js";

/** One call's worth of the chain, with the mitigations bound to it. */
export interface Stage extends TaskMaker {
  /** The index of its first step. */
  index: number;
  mitigations: Mitigation[];
}
