// Watches and ends an agent's process. That leads a process group of its own, so that whatever it started ends with it.
import { type ChildProcess, spawn } from "node:child_process";
import { setImmediate as nextTurn } from "node:timers/promises";
import { printedError } from "./crash-message.js";
import { AgentStopped } from "./run-agent.js";

/** Windows has no process groups. It ends a child with its parent, as long as the child is not detached. */
const HAS_GROUPS = process.platform !== "win32";
const KEPT_OF_STDERR = 256 * 1024;

/** The options with which to start a process for `watchGroup`. */
export const GROUP_LEADER = { detached: HAS_GROUPS, reject: false, buffer: false } as const;

export interface ProcessGroup {
  /** Kills every process of the group. */
  end(): void;
  /** Settles once the leader has exited and its output has been read. */
  exited: Promise<{ succeeded: boolean; stopped: AgentStopped }>;
}

/** The group ends when its leader exits, and when chaingrade does. */
export function watchGroup(pid: number, leader: Pick<ChildProcess, "stdout" | "stderr" | "once">): ProcessGroup {
  const guard = HAS_GROUPS ? guardOf(pid) : undefined;
  let hasEnded = false;
  const end = (): void => {
    if (hasEnded) return;
    hasEnded = true;
    try {
      process.kill(HAS_GROUPS ? -pid : pid, "SIGKILL");
    } catch {
      // The group has ended by itself.
    }
    guard?.kill("SIGKILL");
    process.off("exit", end);
  };
  // On a system with no shell there is no guard, and only an orderly exit ends the group.
  guard?.on("error", () => hasEnded || process.once("exit", end));

  let stderr = "";
  leader.stderr?.setEncoding("utf8").on("data", (text: string) => {
    stderr = (stderr + text).slice(-KEPT_OF_STDERR);
  });

  async function untilExit(): ProcessGroup["exited"] {
    const [code, signal] = await new Promise<unknown[]>((resolve) => leader.once("exit", (...how) => resolve(how)));
    end();
    // A process that has left the group may hold the pipes open for ever, so their end is not waited for. All that the
    // leader wrote is in them by now, and one whole turn of the event loop reads it.
    await nextTurn();
    await nextTurn();
    leader.stdout?.destroy();
    leader.stderr?.destroy();
    const error = printedError(stderr);
    const message = `It ended with ${signal ?? `exit code ${code}`}${error ? `: ${error}` : "."}`;
    return { succeeded: code === 0, stopped: new AgentStopped("exited", message) };
  }
  return { end, exited: untilExit() };
}

/**
 * A killed chaingrade cannot clean up, and an agent in an endless loop notices nothing. So a shell outside both groups
 * waits on a pipe from chaingrade, which the system closes however chaingrade ends, and then kills the agent's group.
 */
function guardOf(pid: number): ChildProcess {
  const script = `read -r _; kill -s KILL -- -${pid}`;
  return spawn("/bin/sh", ["-c", script], { detached: true, stdio: ["pipe", "ignore", "ignore"] });
}
