import { readFileSync } from "node:fs";
import { join } from "node:path";
import { execa } from "execa";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { hasOllama } from "../helpers/announce-skips.js";
import { project, ROOT } from "../helpers/cli.js";
import { realOllama } from "../helpers/real-ollama.js";
import { scriptedGguf } from "../helpers/scripted-gguf.js";

const MODELFILE = readFileSync(join(ROOT, "scripts/models/smollm2.Modelfile"), "utf8");
const CALL = { name: "exchange_rate", arguments: { currency: "EUR" } };
const TOOL = {
  name: "exchange_rate",
  description: "A rate",
  parameters: { type: "object", required: ["currency"], properties: { currency: { type: "string" } } },
};

describe.skipIf(!hasOllama)("SmolLM2's Modelfile, on real Ollama", () => {
  let server: Awaited<ReturnType<typeof realOllama>>;
  beforeAll(async () => {
    server = await realOllama();
  });
  afterAll(() => server.remove());

  const post = async (path, body) =>
    (await fetch(server.host + path, { method: "POST", body: JSON.stringify(body) })).json();

  /** Installs a model that always calls the tool, and returns a way to run commands against the server. */
  async function install(name, modelfile) {
    const { dir, write } = project();
    write("weights", scriptedGguf([`<tool_call>${JSON.stringify(CALL)}</tool_call>`]));
    write("Modelfile", modelfile);
    const inFolder = execa({ cwd: dir, env: { OLLAMA_HOST: server.host, CHAINGRADE_OLLAMA_DIR: dir } });
    await inFolder("ollama", ["create", name]);
    return inFolder;
  }

  test("shows tools and earlier calls as JSON, and lets the server parse a call", async () => {
    await install("caller", MODELFILE);
    const request = {
      model: "caller",
      stream: false,
      options: { temperature: 0, num_thread: 1 },
      tools: [{ type: "function", function: TOOL }],
      messages: [
        { role: "system", content: "Convert." },
        { role: "assistant", content: "", tool_calls: [{ function: CALL }] },
        { role: "user", content: "Again." },
      ],
    };
    const prompt = (await post("/api/chat", { ...request, _debug_render_only: true }))._debug_info.rendered_template;
    expect(JSON.parse(/these tools:\n(.*)/.exec(prompt)[1])).toEqual(TOOL);
    expect(JSON.parse(/assistant\n<tool_call>(.*)<\/tool_call>/.exec(prompt)[1])).toEqual(CALL);
    expect((await post("/api/chat", request)).message.tool_calls).toMatchObject([{ function: CALL }]);
  });

  test("setup-model.sh replaces a model that was built from an older Modelfile", async () => {
    const older = 'FROM ./weights\nPARAMETER top_k 3\nTEMPLATE "{{ .Prompt }}"';
    const inFolder = await install("smollm2:135m", older);
    await inFolder(join(ROOT, "scripts/setup-model.sh"), ["135m"]);
    const { template, parameters } = await post("/api/show", { model: "smollm2:135m" });
    expect(MODELFILE).toContain(`TEMPLATE """${template}"""`);
    expect(parameters).not.toContain("top_k");
  });
});
