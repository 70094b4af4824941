import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import { until } from "./cli.js";
import { scriptedGguf } from "./scripted-gguf.js";

const TEMPLATE = `{{ range .Messages }}<|im_start|>{{ .Role }}
{{ .Content }}{{ if and (eq .Role "system") $.Tools }}{{ range $.Tools }} {{ .Function.Name }}{{ end }}{{ end }}
{{- if .ToolCalls }}{{ range .ToolCalls }}<tool_call>{"name": "{{ .Function.Name }}", "arguments": {{ .Function.Arguments }}}</tool_call>{{ end }}{{ end }}<|im_end|>
{{ end }}<|im_start|>assistant
`;

async function freePort() {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address();
  await new Promise((resolve) => server.close(resolve));
  return port;
}

/** A real Ollama server with its own port, home and models. */
export async function realOllama() {
  const home = mkdtempSync(join(tmpdir(), "chaingrade-ollama-"));
  const host = `http://127.0.0.1:${await freePort()}`;
  const env = {
    ...process.env,
    HOME: home,
    OLLAMA_MODELS: join(home, "models"),
    OLLAMA_HOST: host,
    OLLAMA_NO_CLOUD: "1",
  };
  let child: ReturnType<typeof spawn>;
  const server = {
    host,
    async start() {
      // In a process group of its own, so that its runner dies with it.
      child = spawn("ollama", ["serve"], { env, stdio: "ignore", detached: true });
      await until(() =>
        fetch(`${host}/api/version`).then(
          ({ ok }) => ok,
          () => false,
        ),
      );
    },
    async kill() {
      process.kill(-child.pid, "SIGKILL");
      await once(child, "exit");
    },
    async create(name, pieces, { parser, ...options } = {}) {
      writeFileSync(join(home, `${name}.gguf`), scriptedGguf(pieces, options));
      // One thread: the model is tiny, and a second would only fight the other tests for a core.
      const modelfile = `FROM ./${name}.gguf\nTEMPLATE """${TEMPLATE}"""\nPARAMETER num_thread 1\n${parser ? `PARSER ${parser}\n` : ""}`;
      writeFileSync(join(home, `${name}.Modelfile`), modelfile);
      await promisify(execFile)("ollama", ["create", name, "--file", join(home, `${name}.Modelfile`)], { env });
      return name;
    },
    async remove() {
      await server.kill();
      rmSync(home, { recursive: true, force: true });
    },
  };
  await server.start();
  return server;
}
