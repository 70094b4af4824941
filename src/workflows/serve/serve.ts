// Answers an agent in production under a set-up, exactly as a measured run does, and logs how each request ended.

import { basename } from "node:path";
import pLimit from "p-limit";
import type { ModelAccess } from "../../answer/connection.js";
import type { NamedSetup } from "../../answer/setup/setup.js";
import { messageOf, SetupError } from "../../base/errors.js";
import { fingerprint } from "../../base/json.js";
import { redactData } from "../../base/secrets.js";
import { VERSION } from "../../base/version.js";
import { clip } from "../../base/words.js";
import { isLoopback } from "../../endpoint/access.js";
import type { AgentReply, AgentRequest, Refusal } from "../../endpoint/apis/api.js";
import type { Front } from "../../endpoint/front.js";
import { startFront } from "../../endpoint/front.js";
import type { Delivery } from "../../endpoint/respond.js";
import type { LogWriter } from "../../log/log-writer.js";
import { FORMAT } from "../../log/records.js";
import type { ServedRecord, ServeStart } from "../../log/served-log.js";
import { servedLogWriter } from "../../log/served-log.js";
import type { MeasuredReply } from "../../models/model.js";
import { InfraError } from "../../models/model.js";
import type { Agent } from "../../program/agent/define-agent.js";
import { servedAgent } from "../../program/agent/served.js";
import { describeModels, liveModels } from "./live-models.js";
import { ServeMetrics } from "./metrics.js";
import { QUEUE_IS_FULL, refusalFor } from "./refusals.js";
import type { ServeSettings } from "./settings.js";
import { KEY_VARIABLE } from "./settings.js";

export interface ServeInputs extends ModelAccess {
  setup: NamedSetup;
  /** Needed only where the set-up's steps come from a definition. */
  agent?: Agent;
  key?: string;
  simulated?: boolean;
  onWarning(warning: string): void;
}

/** With no set-up, every call gets the one mitigation that leaves a valid reply alone. */
const withDefault = (setup: NamedSetup): NamedSetup =>
  setup.source === undefined ? { mitigation: "repair", ...setup } : setup;

export async function serve(inputs: ServeInputs, settings: ServeSettings): Promise<Front> {
  const { key, onWarning } = inputs;
  const { listen, port, concurrency, queue, keepText } = settings;
  if (key === undefined && !isLoopback(listen)) {
    throw new SetupError(
      `Other machines can reach ${listen}, so it needs a key. Put one in ${KEY_VARIABLE}, and give it to the agent as its API key.`,
    );
  }
  const agent = await servedAgent(inputs.agent, withDefault(inputs.setup), liveModels(inputs));
  for (const warning of await describeModels(agent.program, inputs)) onWarning(warning);
  const setup = fingerprint(agent.program.setup, 8);
  const log = openLog(settings.out, onWarning);
  const limit = pLimit(concurrency);
  const metrics = new ServeMetrics({
    chaingrade_requests_running: { help: "Requests that are being answered", read: () => limit.activeCount },
    chaingrade_requests_waiting: { help: "Requests in the queue", read: () => limit.pendingCount },
  });
  const underWay = new Set<Promise<unknown>>();

  async function chat(request: AgentRequest, delivery: Delivery, signal: AbortSignal): Promise<AgentReply | Refusal> {
    const started = performance.now();
    const { step, answer } = agent.take(request);
    const record: ServedRecord = {
      type: "served",
      time: new Date().toISOString(),
      setup,
      step,
      outcome: "valid",
      calls: 0,
      promptTokens: 0,
      outputTokens: 0,
      seconds: 0,
    };
    if (keepText) record.messages = redactData(request.prompt.messages);
    try {
      if (limit.activeCount + limit.pendingCount >= concurrency + queue) throw QUEUE_IS_FULL;
      const { sample, reply } = await limit(answer, delivery, signal, (model, made) => addCall(record, model, made));
      const {
        fault,
        repaired,
        reply: { text, toolCalls },
      } = sample;
      Object.assign(record, { outcome: fault?.outcome ?? "valid", reason: fault?.reason, repaired });
      if (keepText) record.reply = redactData({ text, toolCalls });
      return reply;
    } catch (error) {
      const refusal = refusalFor(error);
      record.outcome = signal.aborted ? "hung_up" : refusal.status < 500 ? "refused" : "infra_error";
      record.reason = signal.aborted
        ? undefined
        : error instanceof InfraError
          ? error.reason
          : `http_${refusal.status}`;
      return refusal;
    } finally {
      // The line is written before the reply ends, so no call that the agent has seen finish can be missing from the log.
      log.write(record);
      metrics.add(record, (performance.now() - started) / 1000);
    }
  }

  const front = await startFront({
    listen,
    port,
    key,
    metrics: () => metrics.text(),
    handlerFor: (signal) => ({
      chat(request, delivery) {
        const call: Promise<AgentReply | Refusal> = chat(request, delivery, signal).finally(() =>
          underWay.delete(call),
        );
        underWay.add(call);
        return call;
      },
      relay: (path, body) => agent.relay(path, body, signal),
      fail: refusalFor,
    }),
  });
  const { source, measured } = inputs.setup;
  const name = source && basename(source);
  log.write({
    type: "serve",
    format: FORMAT,
    chaingrade: VERSION,
    time: new Date().toISOString(),
    setup,
    name,
    simulated: inputs.simulated,
    measured: measured?.figures,
  });
  let closed: Promise<void> | undefined;
  const close = async (): Promise<void> => {
    await front.close();
    await Promise.allSettled(underWay);
    log.close();
  };
  return { baseURL: front.baseURL, close: () => (closed ??= close()) };
}

function addCall(record: ServedRecord, model: string, { promptTokens, outputTokens, seconds }: MeasuredReply): void {
  record.model ??= clip(model, 100);
  record.calls++;
  record.promptTokens += promptTokens ?? 0;
  record.outputTokens += outputTokens ?? 0;
  record.seconds += seconds;
}

/** A full disk must not take the agent down. The log is opened anew at each line after a failure, until it takes one. */
function openLog(
  path: string | undefined,
  onWarning: ServeInputs["onWarning"],
): { write(record: ServeStart | ServedRecord): void; close(): void } {
  if (path === undefined) return { write() {}, close() {} };
  let writer: LogWriter | undefined = servedLogWriter(path);
  let isFailing = false;
  return {
    write(record) {
      try {
        writer ??= servedLogWriter(path);
        writer.write(record);
        isFailing = false;
      } catch (error) {
        if (!isFailing) onWarning(`${messageOf(error)} Calls are still answered, but not logged.`);
        isFailing = true;
        writer?.close();
        writer = undefined;
      }
    },
    close: () => writer?.close(),
  };
}
