import { once } from "node:events";
import { createServer } from "node:net";
import fc from "fast-check";
import { afterAll } from "vitest";
import { fewer } from "./quick.js";

fc.configureGlobal({ seed: 20_261_225, numRuns: fewer(100) });

// A test that names no host must not reach a developer's own Ollama, so the default is a server that hangs up.
const deadEnd = createServer((socket) => socket.destroy()).listen(0, "127.0.0.1");
await once(deadEnd, "listening");
afterAll(() => void deadEnd.close());
process.env.OLLAMA_HOST = `127.0.0.1:${deadEnd.address().port}`;

// Nor may it read a developer's key.
delete process.env.OPENAI_API_KEY;
delete process.env.CHAINGRADE_API_KEY;

// A test that reads a chart calls withCharts().
process.env.CHAINGRADE_NO_CHARTS = "1";
