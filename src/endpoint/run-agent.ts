// One run of a user's agent on one text, within its limits. Whoever calls this decides how each request is answered.

import { SetupError } from "../base/errors.js";
import { fingerprint, jsonText } from "../base/json.js";
import { LIMITS } from "../base/limits.js";
import { comparableMessages } from "../models/messages.js";
import type { Problem } from "../step/step.js";
import type { AgentLimits, RunAgent } from "./agent-context.js";
import type { AgentRequest } from "./apis/api.js";
import { BadRequest } from "./apis/api.js";
import { thrownMessage } from "./crash-message.js";
import type { Delivery, Handler } from "./respond.js";
import type { Endpoint } from "./server.js";
import { TRY_IS_OVER } from "./server.js";

/** Gets an agent ready for one text. The time that this takes is not the agent's. */
export interface Launcher {
  ready(): Promise<RunAgent>;
  close(): void;
}

/** Why an agent gave no answer, where that is more than an exception. */
export class AgentStopped extends Error {
  constructor(
    readonly reason: string,
    message: string,
  ) {
    super(message);
  }
}

export const tooMuchOutput = (): AgentStopped =>
  new AgentStopped("too_much_output", `Its output is over the limit of ${LIMITS.agentOutputBytes / 2 ** 20} MiB.`);

export interface AgentWork extends Pick<Handler, "relay"> {
  /** `key` knows a request by its content and its count among equals, so the order of arrival does not matter. */
  chat(request: AgentRequest, key: string, delivery: Delivery): ReturnType<Handler["chat"]>;
  limits: AgentLimits;
  signal: AbortSignal;
}

export interface AgentEnding {
  answer?: unknown;
  /** Why it gave no answer. */
  stop?: Problem;
  /** Its client stopped waiting for a reply. */
  gaveUp?: boolean;
}

export const contentKey = ({ prompt, ...rest }: AgentRequest): string =>
  fingerprint(Object.assign(rest, { prompt: { ...prompt, messages: comparableMessages(prompt.messages) } }));

/** It throws whatever `chat` or `relay` threw, even if the agent caught the error, and only once no call is under way. */
export async function runAgent(
  endpoint: Endpoint,
  launcher: Launcher,
  text: string,
  work: AgentWork,
): Promise<AgentEnding> {
  const { limits, signal } = work;
  const run = await launcher.ready();
  signal.throwIfAborted();
  const over = new AbortController();
  const failures: unknown[] = [];
  let ending: AgentEnding | undefined;
  const end = (how?: AgentEnding): void => {
    ending ??= how;
    over.abort();
  };
  const fail = (error: unknown): void => {
    failures.push(error);
    end();
  };
  const stop = (reason: string, message: string): void => end({ stop: { reason, message } });

  const clock = ownClock(limits.seconds, () =>
    stop(
      "timeout",
      `It ran for ${limits.seconds} s without waiting for the model. Raise limits.seconds if it needs more.`,
    ),
  );
  const pending = new Set<Promise<unknown>>();
  const waitedFor = <Result>(call: Promise<Result>): Promise<Result> => {
    clock.pause();
    const settled: Promise<unknown> = call
      .catch(fail)
      .then(() => pending.delete(settled) && pending.size === 0 && clock.resume());
    pending.add(settled);
    return call;
  };
  const equals = new Map<string, number>();
  const abandoned = new Map<string, ReturnType<Handler["chat"]>[]>();
  const refusals: { refusal: SetupError; isProbe: boolean }[] = [];
  const lateBefore = endpoint.lateRequests();
  let [chats, relays] = [0, 0];
  const runaway = (most: number, what: string) => {
    stop("too_many_calls", `It made more than ${most} ${what}. Raise limits.calls if it needs more.`);
    return { status: 429, message: "Too many calls for one document." };
  };
  const { close, ...address } = endpoint.open({
    async chat(request, delivery) {
      if (over.signal.aborted) return TRY_IS_OVER;
      const content = contentKey(request);
      // A client that has timed out and asks again wants the same call, and gets the reply that is on its way.
      let call = abandoned.get(content)?.shift();
      if (!call) {
        if (++chats > limits.calls) return runaway(limits.calls, "calls");
        equals.set(content, (equals.get(content) ?? 0) + 1);
        call = waitedFor(work.chat(request, `${content}.${equals.get(content)}`, delivery));
      }
      const own = call;
      delivery.onHangUp(() => over.signal.aborted || abandoned.set(content, [...(abandoned.get(content) ?? []), own]));
      return own;
    },
    async relay(path, body) {
      if (++relays <= RELAYS_A_CALL * limits.calls) return waitedFor(work.relay(path, body));
      const { status, message } = runaway(RELAYS_A_CALL * limits.calls, "requests for embeddings or models");
      return { status, contentType: "text/plain", body: message };
    },
    fail(error, request) {
      if (error instanceof BadRequest) {
        const refusal = new SetupError(`chaingrade refused a request of the agent (${request}). ${error.message}`);
        refusals.push({ refusal, isProbe: !request.startsWith("POST") });
        return error;
      }
      fail(error);
      return TRY_IS_OVER;
    },
  });

  const onAbort = (): void => fail(signal.reason);
  signal.addEventListener("abort", onAbort);
  await new Promise<void>((resolve) => {
    over.signal.addEventListener("abort", () => resolve(close()));
    clock.resume();
    Promise.resolve()
      .then(() => run(text, { ...address, signal: over.signal }))
      .then(withinLimit)
      .then(
        (answer) => end({ answer }),
        (error) => {
          if (over.signal.aborted) return;
          if (error instanceof SetupError) fail(error);
          else if (error instanceof AgentStopped) stop(error.reason, error.message);
          else stop("threw", thrownMessage(error));
        },
      );
  });
  await Promise.all(pending);
  clock.pause();
  signal.removeEventListener("abort", onAbort);
  if (failures.length > 0 || !ending) throw failures[0];
  // Whatever an agent makes of a refused call is not the model's doing. It may well do without a page that it only read.
  const refused = refusals.find(({ isProbe }) => !isProbe || (ending?.stop && chats === 0));
  if (refused) throw refused.refusal;
  if (chats === 0 && endpoint.lateRequests() > lateBefore) {
    throw new SetupError(
      "The agent called the address of an earlier document, which is closed. Each document has its own baseURL, so make the client inside run().",
    );
  }
  // A crash also closes the connections of the calls that are under way.
  const gaveUp = abandoned.size > 0 && (!ending.stop || /time|abort/i.test(ending.stop.message));
  return { ...ending, gaveUp };
}

const RELAYS_A_CALL = 100;

function withinLimit(answer: unknown): unknown {
  const text = typeof answer === "string" ? answer : jsonText(answer);
  if (Buffer.byteLength(text ?? "") > LIMITS.agentOutputBytes) throw tooMuchOutput();
  return answer;
}

function ownClock(seconds: number, onEnd: () => void): { pause(): void; resume(): void } {
  let left = seconds * 1000;
  let running: { since: number; timer: NodeJS.Timeout } | undefined;
  return {
    resume() {
      running ??= { since: performance.now(), timer: setTimeout(onEnd, left) };
    },
    pause() {
      clearTimeout(running?.timer);
      left -= running ? performance.now() - running.since : 0;
      running = undefined;
    },
  };
}
