import { existsSync, readFileSync } from "node:fs";
import { expect, onTestFinished, test } from "vitest";
import { project, until } from "../helpers/cli.js";
import { shopServer } from "../helpers/shop.js";

/** Makes one call, and then does what its text says. */
const BEHAVIOUR = `import { spawn } from "node:child_process";
import { writeFileSync } from "node:fs";
export async function handle(text, baseURL) {
  const messages = [{ role: "system", content: "Sort the ticket." }, { role: "user", content: "a refund " + text }];
  const ask = async () => (await (await fetch(baseURL + "/chat/completions", { method: "POST", body: JSON.stringify({ model: "theirs", messages }) })).json()).choices[0].message.content;
  const answer = JSON.parse(await ask());
  if (text === "hang") {
    writeFileSync("agent.pid", String(process.pid));
    writeFileSync("child.pid", String(spawn(process.execPath, ["-e", "setInterval(() => {}, 1000)"], { stdio: "inherit" }).pid));
    for (;;);
  }
  if (text === "exit") process.exit(7);
  if (text === "throw") await new Promise(() => setTimeout(() => { throw new Error("from a timer"); }));
  if (text === "leak") throw new Error([process.env.CRM_TOKEN, process.env.OPENAI_API_KEY, process.env.CHAINGRADE_API_KEY].join());
  while (text === "runaway") await ask().catch(() => {});
  return answer;
}`;
const WAYS = {
  run: "run: (text, { baseURL }) => handle(text, baseURL)",
  command: `command: [${JSON.stringify(process.execPath)}, "main.mjs"]`,
};

function agentProject(way, texts, limits = "{ calls: 5, seconds: 4 }") {
  const own = project();
  own.write("behaviour.mjs", BEHAVIOUR);
  own.write(
    "main.mjs",
    `import { readFileSync } from "node:fs"; import { handle } from "./behaviour.mjs";
    console.log("starting"); console.log(JSON.stringify(await handle(readFileSync(0, "utf8").trim(), process.env.OPENAI_BASE_URL)));`,
  );
  own.write(
    "agent.ts",
    `import { defineAgent } from "chaingrade"; import { handle } from "./behaviour.mjs";
    export default defineAgent({ name: "a", ${WAYS[way] ?? way}, limits: ${limits}, expect: (truth) => truth });`,
  );
  own.write("d.csv", `id,text,intent\n${texts.map((text) => `${text},${text},refund`).join("\n")}`);
  return { ...own, run: (host) => `run --agent agent.ts --documents d.csv --host ${host} --out a.jsonl --json` };
}

/** A killed process whose parent is gone stays listed until the system reaps it. */
function isAlive(pid) {
  try {
    process.kill(pid, 0);
    return !existsSync(`/proc/${pid}/stat`) || !/\) Z /.test(readFileSync(`/proc/${pid}/stat`, "utf8"));
  } catch {
    return false;
  }
}

test.each(Object.keys(WAYS))(
  "under %s, a hung, crashed or runaway agent is stopped with its children, and the run goes on",
  async (way) => {
    const { host } = await shopServer();
    const { start, run, records, read } = agentProject(way, ["hang", "exit", "throw", "leak", "runaway", "fine"]);
    const secrets = { CRM_TOKEN: "secret-1", OPENAI_API_KEY: "secret-2", CHAINGRADE_API_KEY: "secret-3" };
    const { code, json } = await start(run(host), secrets).done;
    expect(code).toBe(0);
    expect(json.endToEnd.passed).toBe(1);
    expect(json.endToEnd.visible).toBe(5);
    expect(json.cost.calls).toBe(10);
    expect(
      records("a.jsonl")
        .filter(({ type }) => type === "try")
        .map(({ stop }) => stop && `${stop.reason}: ${stop.message}`),
    ).toEqual([
      expect.stringMatching(/^timeout: It ran for 4 s/),
      expect.stringMatching(/^exited: .*exit code 7/),
      expect.stringContaining("from a timer"),
      // The log leaves out the agent's own secrets. It has a dummy for OpenAI's key, and never the server's.
      expect.stringMatching(/\[redacted\],chaingrade,$/),
      expect.stringMatching(/^too_many_calls: It made more than 5 calls/),
      undefined,
    ]);
    await until(() => !isAlive(Number(read("child.pid"))));
  },
);

test("Ctrl-C ends the agent's processes, and grades nothing that it cut short", async () => {
  const { host } = await shopServer();
  const { start, run, path, read } = agentProject("command", ["hang"], "{}");
  const { child, done } = start(run(host));
  await until(() => existsSync(path("child.pid")) && read("child.pid"));
  child.kill("SIGINT");
  expect(await done).toMatchObject({ code: 130, json: { documents: { graded: 0, missing: 1 } } });
  await until(() => !isAlive(Number(read("child.pid"))));
});

test.each([
  ["command", "SIGHUP"],
  ["run", "SIGKILL"],
])("under %s, an agent in an endless loop and its child do not outlive a %s of chaingrade", async (way, signal) => {
  const { start, run, path, read } = agentProject(way, ["hang"], "{}");
  const { child } = start(run((await shopServer()).host));
  await until(() => existsSync(path("child.pid")) && read("child.pid"));
  const pids = ["agent.pid", "child.pid"].map((file) => Number(read(file)));
  onTestFinished(() => pids.filter(isAlive).forEach((pid) => void process.kill(pid, "SIGKILL")));
  child.kill(signal);
  await expect.poll(() => pids.filter(isAlive), { timeout: 10_000 }).toEqual([]);
});

test("without --model the agent keeps its own, and an edit of a file that it reads is measured", async () => {
  const { host, requests } = await shopServer(({ body, wrong }) =>
    body.messages[0].content.includes("badly") ? wrong : undefined,
  );
  const { cli, run, write } = agentProject("command", ["fine"], "{}");
  const reading = BEHAVIOUR.replace('"Sort the ticket."', 'readFileSync("prompt.txt", "utf8")');
  write("behaviour.mjs", `import { readFileSync } from "node:fs";\n${reading}`);
  write("prompt.txt", "Sort the ticket.");
  const { json } = await cli(run(host));
  expect(json.run.model).toBe("own-models");
  expect(requests[0].body.model).toBe("theirs");
  expect(json.endToEnd.passed).toBe(1);
  write("prompt.txt", "Sort the ticket badly.");
  expect(await cli(run(host))).toMatchObject({
    code: 0,
    json: { endToEnd: { passed: 0, total: 1 } },
    stderr: expect.stringMatching(/a.jsonl is measured again, .* another request .* kept as a.earlier.jsonl/),
  });
});

test.each([
  ['command: ["no-such-program"]', /cannot be started.*\n {2}no-such-program/],
  [
    `command: [${JSON.stringify(process.execPath)}, "absent.mjs"]`,
    /made no call.*before its first call:\n.*Cannot find module/,
  ],
  ['run: () => ({ intent: "refund" })', /made no call to chaingrade's endpoint on 1 document. Point its client/],
])("%s is a set-up error", async (way, message) => {
  const { cli, run } = agentProject(way, ["fine"], "{}");
  expect(await cli(run((await shopServer()).host))).toMatchObject({ code: 2, stderr: expect.stringMatching(message) });
});
