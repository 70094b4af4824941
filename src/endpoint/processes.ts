// An agent as another process: a command for each document, or a host that keeps an agent's `run` loaded.

import { once } from "node:events";
import { execa, execaNode } from "execa";
import { z } from "zod";
import { SetupError } from "../base/errors.js";
import { LIMITS } from "../base/limits.js";
import { shellWords } from "../base/words.js";
import type { RunAgent } from "./agent-context.js";
import { agentEnvironment } from "./environment.js";
import { GROUP_LEADER, type ProcessGroup, watchGroup } from "./process-group.js";
import { AgentStopped, type Launcher, tooMuchOutput } from "./run-agent.js";

/** The command gets the text on its standard input, and its answer is what it prints. No shell is involved. */
export function commandLauncher(
  [file = "", ...args]: readonly string[],
  cwd: string,
  keys?: readonly string[],
): Launcher {
  const run: RunAgent = async (text, { signal, ...address }) => {
    const env = agentEnvironment(address, keys);
    // A shell's `read` fails on a last line that has no line break.
    const input = text.endsWith("\n") ? text : `${text}\n`;
    const child = execa(file, args, { ...GROUP_LEADER, cwd, env, input });
    if (child.pid === undefined) {
      throw new SetupError(
        `The agent's command cannot be started in ${cwd} (${(await child).code}):\n  ${shellWords([file, ...args])}\nGive command as a list of words, of which the first is a program.`,
      );
    }
    const group = watchGroup(child.pid, child);
    signal.addEventListener("abort", group.end);

    const output: Buffer[] = [];
    let bytes = 0;
    child.stdout.on("data", (part: Buffer) => {
      bytes += part.length;
      if (bytes > LIMITS.agentOutputBytes) group.end();
      else output.push(part);
    });
    const { succeeded, stopped } = await group.exited;
    if (bytes > LIMITS.agentOutputBytes) throw tooMuchOutput();
    if (!succeeded) throw stopped;
    return Buffer.concat(output).toString().trim();
  };
  return { ready: async () => run, close() {} };
}

/**
 * A message from a host process. The first says that the agent is loaded, and each later one holds the result for one
 * text.
 */
const hostMessage = z.object({ answer: z.unknown().optional(), error: z.string().optional() });
export type HostMessage = z.output<typeof hostMessage>;

/**
 * Runs an agent's `run` in host processes, one text at a time in each, so that even an endless loop can be ended. A host
 * is kept for the next text, since an agent may keep state.
 */
export function hostLauncher(script: URL, args: readonly string[], env: NodeJS.ProcessEnv): Launcher {
  const idle = new Set<RunAgent>();
  const hosts = new Set<ProcessGroup>();

  async function start(): Promise<RunAgent> {
    const child = execaNode(script, args, {
      ...GROUP_LEADER,
      env,
      stdin: "ignore",
      stdout: "ignore",
      serialization: "json",
    });
    if (child.pid === undefined) {
      throw new SetupError(`No process could be started for the agent (${(await child).code}). Lower --concurrency.`);
    }
    const group = watchGroup(child.pid, child);
    const gone = group.exited.then(({ stopped }) => stopped);
    const next = (): Promise<HostMessage | AgentStopped> =>
      Promise.race([
        gone,
        once(child, "message").then(
          ([message]) => hostMessage.parse(message),
          () => gone,
        ),
      ]);
    hosts.add(group);

    const run: RunAgent = async (text, { signal, ...address }) => {
      signal.addEventListener("abort", group.end);
      child.send({ text, ...address }, () => {});
      const reply = await next();
      signal.removeEventListener("abort", group.end);
      if (reply instanceof AgentStopped) throw reply;
      if (!signal.aborted) idle.add(run);
      if (reply.error !== undefined) throw new Error(reply.error);
      return reply.answer;
    };
    child.once("exit", () => idle.delete(run));
    const loaded = await next();
    if (loaded instanceof AgentStopped)
      throw new SetupError(`The agent's file could not be loaded a second time.\n  ${loaded.message}`);
    return run;
  }

  return {
    async ready() {
      const [run] = idle;
      return run && idle.delete(run) ? run : start();
    },
    close() {
      for (const host of hosts) host.end();
    },
  };
}
