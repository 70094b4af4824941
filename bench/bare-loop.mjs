// The baseline of the overhead benchmark: the official client as it comes, and nothing done with the replies.
import { readFileSync } from "node:fs";
import { Ollama } from "ollama";

const [host, file, concurrency] = process.argv.slice(2);
const prompts = JSON.parse(readFileSync(file, "utf8")).values();
const client = new Ollama({ host });
await Promise.all(
  Array.from({ length: Number(concurrency) }, async () => {
    for (const messages of prompts) await client.chat({ model: "fake", messages });
  }),
);
