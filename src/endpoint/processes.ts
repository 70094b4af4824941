// An agent as another process: a command for each document, or a host that keeps an agent's `run` loaded.
import type { ChildProcess } from "node:child_process";
import { once } from "node:events";
import { execa, execaNode } from "execa";
import { z } from "zod";
import { SetupError } from "../base/errors.js";
import { LIMITS } from "../base/limits.js";
import { shellWords } from "../base/words.js";
import { AgentStopped, type Launcher, type RunAgent } from "./run-agent.js";

const DUMMY_KEY = "chaingrade";
const KEPT_OF_ERRORS = 2000;

/** Each child leads a process group of its own, so that whatever it started ends with it. */
const GROUP = { detached: process.platform !== "win32", reject: false } as const;
type Child = Pick<ChildProcess, "pid" | "stderr" | "once">;
const children = new Set<Child>();
process.on("exit", () => children.forEach(endGroup));

function endGroup(child: Child): void {
  try {
    if (children.delete(child) && child.pid) process.kill(GROUP.detached ? -child.pid : child.pid, "SIGKILL");
  } catch {
    // The group has ended by itself.
  }
}

/** Ends the child's group when it exits. What comes back words that exit, with the last line of its errors. */
function watch(child: Child): (ending: { exitCode?: number; signal?: string }) => AgentStopped {
  let errors = "";
  children.add(child);
  child.once("exit", () => endGroup(child));
  child.stderr?.setEncoding("utf8").on("data", (text: string) => {
    errors = (errors + text).slice(-KEPT_OF_ERRORS);
  });
  return ({ exitCode, signal }) => {
    // Node ends a stack with its version, and Python with the error itself.
    const lines = errors.split("\n").filter((line) => line.trim() !== "");
    const last = lines.findLast((line) => /^[\w.]*(Error|Exception)\b/.test(line)) ?? lines.at(-1);
    return new AgentStopped("exited", `It ended with ${signal ?? `exit code ${exitCode}`}${last ? `: ${last}` : "."}`);
  };
}

/** The command gets the text on its standard input, and its answer is what it prints. No shell is involved. */
export function commandLauncher([file = "", ...args]: readonly string[], cwd: string): Launcher {
  const run: RunAgent = async (text, { baseURL, ollamaHost, signal }) => {
    const direct = [process.env.NO_PROXY ?? process.env.no_proxy, "127.0.0.1"].filter(Boolean).join(",");
    const env = {
      ...{ OPENAI_BASE_URL: baseURL, OPENAI_API_BASE: baseURL, OPENAI_API_KEY: DUMMY_KEY, OLLAMA_HOST: ollamaHost },
      ...{ NO_PROXY: direct, no_proxy: direct, PYTHONUTF8: "1" },
    };
    const child = execa(file, args, {
      ...GROUP,
      cwd,
      env,
      input: text,
      buffer: { stderr: false },
      maxBuffer: LIMITS.agentOutputBytes,
    });
    const stopped = watch(child);
    signal.addEventListener("abort", () => endGroup(child));
    child.stdout.once("close", () => child.stdout.readableEnded || endGroup(child));
    const result = await child;
    if (child.pid === undefined) {
      throw new SetupError(
        `The agent's command cannot be started in ${cwd}: ${shellWords([file, ...args])} (${result.code}). Give command as a list of words, of which the first is a program.`,
      );
    }
    if (result.isMaxBuffer)
      throw new AgentStopped("too_much_output", `It printed more than ${LIMITS.agentOutputBytes / 2 ** 20} MiB.`);
    if (result.failed) throw stopped(result);
    return result.stdout.trim();
  };
  return { ready: async () => run, close() {} };
}

/** What a host says: that it has loaded the agent, and then how each text ended. */
const hostMessage = z.object({ answer: z.unknown().optional(), error: z.string().optional() });
export type HostMessage = z.output<typeof hostMessage>;

/**
 * Runs an agent's `run` in host processes, one text at a time in each, so that even an endless loop can be ended. A host
 * is kept for the next text, since an agent may keep state.
 */
export function hostLauncher(script: URL, args: readonly string[]): Launcher {
  const idle = new Set<RunAgent>();
  const hosts = new Set<Child>();

  async function start(): Promise<RunAgent> {
    const env = { OPENAI_API_KEY: process.env.OPENAI_API_KEY ?? DUMMY_KEY };
    const child = execaNode(script, args, {
      ...GROUP,
      env,
      buffer: false,
      stdin: "ignore",
      stdout: "ignore",
      serialization: "json",
    });
    const stopped = watch(child);
    const gone = child.then(stopped);
    const next = (): Promise<HostMessage | AgentStopped> =>
      Promise.race([
        gone,
        once(child, "message").then(
          ([message]) => hostMessage.parse(message),
          () => gone,
        ),
      ]);
    hosts.add(child);

    const run: RunAgent = async (text, { signal, ...address }) => {
      const abort = (): void => endGroup(child);
      signal.addEventListener("abort", abort);
      child.send({ text, ...address }, () => {});
      const reply = await next();
      signal.removeEventListener("abort", abort);
      if (reply instanceof AgentStopped) throw reply;
      if (!signal.aborted) idle.add(run);
      if (reply.error !== undefined) throw new Error(reply.error);
      return reply.answer;
    };
    child.once("exit", () => idle.delete(run));
    const loaded = await next();
    if (loaded instanceof AgentStopped)
      throw new SetupError(`The agent's file could not be loaded a second time. ${loaded.message}`);
    return run;
  }

  return {
    async ready() {
      const [run] = idle;
      return run && idle.delete(run) ? run : start();
    },
    close: () => hosts.forEach(endGroup),
  };
}
