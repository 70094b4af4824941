import fc from "fast-check";
import { fewer } from "./quick.js";

fc.configureGlobal({ seed: 20_261_225, numRuns: fewer(100) });
// No test may reach a server that it did not start, or read a developer's key.
delete process.env.OLLAMA_HOST;
delete process.env.OPENAI_API_KEY;
delete process.env.CHAINGRADE_API_KEY;
delete process.env.CHAINGRADE_NO_CHARTS;
