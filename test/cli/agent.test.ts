import { join } from "node:path";
import { expect, test } from "vitest";
import { project, ROOT, until } from "../helpers/cli.js";
import { shopServer } from "../helpers/shop.js";

const STARTER = "--agent a/agent.ts --documents a/tickets.csv";

test("init --agent writes an agent that every command takes, with nothing installed beside it", async () => {
  const { cli, read, write } = project();
  await cli("init a --agent");
  expect((await cli(`check ${STARTER} --json`)).json).toMatchObject({ passed: true, documents: 12 });
  const faulty = await cli(`run --mock ${STARTER} --inject total=wrong_value --out b.jsonl --json`);
  expect(faulty.json.steps).toMatchObject([{ blamed: 0 }, { blamed: 7, skipped: 5, unlabelled: 0 }]);
  expect((await cli("report b.jsonl --csv --html --json")).json).toEqual(faulty.json);
  expect(read("b.csv")).toMatch(/total,wrong_value,wrong_number,false,true,.*,T-101/);
  expect((await cli("trace b.jsonl --doc T-103")).stdout).toMatch(
    /blamed on total.*Call 2, total: wrong_value.*up to and including total +failed/s,
  );

  const study = await cli(`study --mock ${STARTER} --mitigation none --mitigation retry --out s --json`);
  const [{ log }] = study.json.rankings[0].cells;
  expect(await cli(`gate ${log} b.jsonl --json`)).toMatchObject({ code: 1, json: { losses: 7 } });

  write("a/tickets.csv", read("a/tickets.csv").replace("refund,80", "refund,81"));
  const regraded = await cli(`regrade ${log} ${STARTER} --json`);
  expect(regraded.json.changed).toEqual([{ document: 3, epoch: 1, step: "total", was: "success", now: "wrong_value" }]);
  expect(regraded.json.summary.steps[1].blamed).toBe(1);
});

test("check fails on a label that right replies do not lead to", async () => {
  const { cli, write } = project();
  write(
    "d.csv",
    'id,text,intent,refund\nA,"Refund\n- Mug, $8, sealed",refund,8\nB,"Refund\n- Mug, $8, opened",refund,8',
  );
  const { code, json } = await cli(
    `check --agent ${join(ROOT, "examples/agents/refunds.ts")} --documents d.csv --json`,
  );
  expect(code).toBe(1);
  expect(json.checks[0].faults[0]).toBe("Document B: refund is 0, and the label 8.");
});

test("the summary quotes an agent that gave no answer", async () => {
  const { cli, write } = project();
  write("d.csv", "text,refund\nRefund a mug,8");
  write(
    "agent.ts",
    `import { defineAgent } from "chaingrade";
    export default defineAgent({
      name: "shy",
      async run(text, { baseURL }) {
        const body = JSON.stringify({ model: "any", messages: [{ role: "user", content: text }] });
        await fetch(baseURL + "/chat/completions", { method: "POST", body });
        throw new Error("no such order");
      },
      expect: ({ refund }) => ({ refund }),
      steps: { read: { match: "Refund", expect: () => "8" } },
    });`,
  );
  const { stdout } = await cli("run --mock --agent agent.ts --documents d.csv");
  expect(stdout).toMatch(/On 1 document the agent gave no answer, as in:.*no such order/s);
});

test("a killed run resumes to the same figures", async () => {
  let calls = 0;
  const { host } = await shopServer(({ step, body }) => {
    if (++calls === 9) return new Promise(() => {});
    return step === "triage"
      ? `{"intent":"${body.messages[1].content.includes("?") ? "question" : "refund"}"}`
      : step === "eligible"
        ? "YES"
        : undefined;
  });
  const { cli, start } = project();
  const examples = join(ROOT, "examples/agents");
  const run = `run --agent ${examples}/refunds.ts --documents ${examples}/tickets.csv --model shop --host ${host} --no-cache --json --out`;
  const { child, done } = start(`${run} killed.jsonl`);
  await until(() => calls >= 9);
  child.kill("SIGKILL");
  await done;
  const [resumed, whole] = [(await cli(`${run} killed.jsonl`)).json, (await cli(`${run} whole.jsonl`)).json];
  expect(resumed).toEqual(whole);
  expect(whole.steps.map(({ blamed }) => blamed)).toEqual([0, 5, 0]);
});
