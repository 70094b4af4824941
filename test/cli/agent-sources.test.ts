import { expect, test } from "vitest";
import { sourcesOf } from "../../src/cli/agent-sources.js";
import { project } from "../helpers/cli.js";

test.each([
  ['import { a } from "./lib/a.js";', [], { "lib/a.ts": 'import "../b.js"', "b.js": "FOUND" }],
  ['require("./pkg")', [], { "pkg/index.js": "FOUND" }],
  ["", ["python3", "-m", "app"], { "app/__main__.py": "from .parts import x", "app/parts.py": "FOUND" }],
  ["", ["python3", "main.py"], { "main.py": "import os, prompts", "prompts.py": "FOUND" }],
  ["", ["python3", "main.py"], { "main.py": "from pkg import (\n  prompts,\n)", "pkg/prompts.py": "FOUND" }],
])("the sources of %j with the command %j hold what it imports, and nothing else", (text, command, files) => {
  const { write } = project();
  for (const [name, content] of Object.entries({ ...files, "unrelated.py": "OTHER" })) write(name, content);
  expect(sourcesOf(write("agent.ts", text), command)).toEqual([text, ...Object.values(files)]);
});
