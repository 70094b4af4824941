import { agent } from "./agent.js";
import { chain } from "./chain.js";
import type { KindReport } from "./kind.js";

export const kindOf = (run: { agent: boolean }): KindReport => (run.agent ? agent : chain);
