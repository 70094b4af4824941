import fc from "fast-check";

fc.configureGlobal({ seed: 20_261_225, numRuns: 100 });
// No test may reach a server that it did not start, or read a developer's key.
delete process.env.OLLAMA_HOST;
delete process.env.OPENAI_API_KEY;
