// What a program can see of chaingrade, gathered from the outside. The same code made the frozen lists from the release.
import { createHash } from "node:crypto";
import { createServer } from "node:http";

export const FAULTS = [
  "extract_dates=format_error@0.3",
  "extract_items=wrong_value@0.4",
  "categorize=format_error@0.4",
  "request_rates=tool_error@0.4",
  "convert_amounts=wrong_value@0.5",
  "sum_categories=wrong_value@0.4",
];
const FAULTY = `--mock ${FAULTS.map((fault) => `--inject ${fault}`).join(" ")} --recall 0.7 --false-flags 0.2`;

/** In order: later ones read what earlier ones wrote. Each is run with --json. */
export const COMMANDS = [
  `run ${FAULTY} --docs 12 --out a.jsonl`,
  "learn a.jsonl --out lessons.md",
  `run ${FAULTY} --docs 12 --epochs 2 --mitigation verify,guard,vote --out b.jsonl`,
  `run ${FAULTY} --docs 4 --seed 7 --traps injection --lessons lessons.md --out c.jsonl`,
  "run --mock --docs 4 --inject categorize=infra_error --out lost.jsonl",
  "run --mock --docs 40 --out perfect.jsonl",
  "run --mock --docs 40 --inject sum_categories=wrong_value --out broken.jsonl",
  "run --mock --docs 0",
  "report b.jsonl --tolerance 5",
  "report lost.jsonl",
  "report absent.jsonl",
  "trace b.jsonl --doc-id 2",
  "compare a.jsonl b.jsonl c.jsonl",
  "gate perfect.jsonl perfect.jsonl --min-rate 0.5",
  "gate perfect.jsonl broken.jsonl",
  "gate a.jsonl b.jsonl --strict",
  "gate a.jsonl c.jsonl",
  `study ${FAULTY} --docs 4 --mitigation none --mitigation code --target 0.5 --out study`,
  `study ${FAULTY} --docs 8 --mitigation none --mitigation code --until-decided --out decided`,
  "study --mock --dry-run",
  "audit --mock --docs 2 --out audit.jsonl",
  "audit --mock --docs 2 --recall 0 --out blind.jsonl",
  "simulate --from b.jsonl --trials 10",
  "show-doc --hard",
  "generate --docs 2 --out documents",
  "label documents --confirm",
  "check --docs 3",
  "demo --docs 2",
];

/** `a.b[].c` for every field that has a value. */
export function fieldsOf(value, path = "") {
  if (typeof value !== "object" || value === null) return value === null || value === undefined ? [] : [path];
  const parts = Object.entries(value).flatMap(([key, part]) =>
    fieldsOf(part, Array.isArray(value) ? `${path}[]` : `${path}.${key}`),
  );
  return [...new Set(parts)];
}

/** The flags in a command's help, each with `<>` if it needs a value and `[]` if it may have one. */
export const flagsIn = (help) =>
  [...help.matchAll(/^ {2}(?:-\w, )?(--[\w-]+)(?: ([<[]))?/gm)].map(
    ([, flag, mark]) => flag + ({ "<": " <>", "[": " []" }[mark] ?? ""),
  );

/** The options of the frozen runs of the expense chain: every mitigation, and what else shapes a request. */
export const RUNS = [
  ..."none retry verify constrain json example vote guard code fuse lessons"
    .split(" ")
    .map((mitigation) => ({ mitigation })),
  { mitigation: "example,constrain,retry,verify,code" },
  { mitigation: "example,retry", tools: "native" },
  { mitigation: "none", hard: true, traps: ["injection"], epochs: 2 },
  { mitigation: "constrain", think: true },
];

/** The order of keys counts: it is part of the cache's key. */
export const hashOf = (value) => createHash("sha256").update(JSON.stringify(value)).digest("hex").slice(0, 16);

/** A server of both APIs that gives every call the same reply, and keeps each request as it came. */
export async function listeningServer() {
  const bodies = [];
  const lists = {
    "/api/version": { version: "0.24.0" },
    "/api/tags": { models: [{ name: "fixed:latest", digest: "f1" }] },
    "/api/show": { capabilities: ["completion", "tools", "thinking"] },
    "/api/ps": { models: [] },
    "/v1/models": { data: [{ id: "fixed" }] },
  };
  const server = createServer(async (request, response) => {
    const text = (await request.setEncoding("utf8").toArray()).join("");
    if (lists[request.url]) return response.end(JSON.stringify(lists[request.url]));
    bodies.push(JSON.parse(text));
    const reply =
      request.url === "/api/chat"
        ? `${JSON.stringify({ message: { content: "No." }, done: true, eval_count: 2, eval_duration: 1e9 })}\n`
        : `data: ${JSON.stringify({ choices: [{ delta: { content: "No." }, finish_reason: "stop" }] })}\n\n`;
    response.end(reply);
  });
  await new Promise((resolve) => server.listen(0, "127.0.0.1", resolve));
  return {
    host: `http://127.0.0.1:${server.address().port}`,
    bodies,
    close: () => server.close().closeAllConnections(),
  };
}

export const WIRE_RUNS = ["ollama", "openai"].flatMap((api) =>
  [{ mitigation: "constrain" }, { mitigation: "json,example", tools: "native", think: "low" }].map((options) => ({
    api,
    ...options,
  })),
);
