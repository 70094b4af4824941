import { gunzipSync } from "node:zlib";
import { expect, test } from "vitest";
import { project } from "../../helpers/cli.js";
import { fakeServer } from "../../helpers/fake-server.js";

test("the report, trace and the explorer say who answered each step, and regrade keeps it", async () => {
  const { host } = await fakeServer();
  const { cli, write, read, records } = project();
  write(
    "s.yaml",
    'model: fake\nsteps:\n  categorize: { model: "hf.co/a/b:Q4", temperature: 0 }\n  convert_amounts: { mitigation: code }\n',
  );
  expect((await cli(`run --setup s.yaml --host ${host} --docs 1 --out a.jsonl`)).code).toBe(0);
  await cli("report a.jsonl --html");
  expect(read("a.md")).toMatch(
    /`extract_items` *\| fake .*`categorize` *\| hf.co\/a\/b:Q4 [^\n]*temperature 0,.*`convert_amounts` *\| code/s,
  );
  expect((await cli("trace a.jsonl --doc-id 1")).stdout).toMatch(/categorize.*answered by hf.co\/a\/b:Q4/);
  const [, pack] = /"packs":\["([^"]+)"/.exec(read("a.html"));
  expect(String(gunzipSync(Buffer.from(pack, "base64")))).toContain("answered by hf.co/a/b:Q4");

  expect((await cli("regrade a.jsonl --out b.jsonl")).code).toBe(0);
  const [[before], [after]] = [records("a.jsonl"), records("b.jsonl")];
  expect(after).toMatchObject({ format: 3, identity: before.identity, stepModels: before.stepModels });
});
