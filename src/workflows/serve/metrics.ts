// Prometheus metrics. Names, labels and buckets are those of OpenTelemetry's conventions for generative AI.

import { Counter, exponentialBuckets, Gauge, Histogram, Registry } from "prom-client";
import type { ServedRecord } from "../../log/served-log.js";
import type { Relayed } from "../../models/model.js";

/** A label's values are kept for good, and an agent may name any number of models. */
const MOST_MODELS = 32;

export class ServeMetrics {
  private readonly registry = new Registry();
  private readonly models = new Set<string>();
  private readonly duration = new Histogram({
    name: "gen_ai_server_request_duration_seconds",
    help: "The time from an agent's request to the end of its reply",
    labelNames: ["gen_ai_operation_name", "gen_ai_request_model", "error_type"],
    buckets: exponentialBuckets(0.01, 2, 14),
    registers: [this.registry],
  });
  private readonly tokens = new Histogram({
    name: "gen_ai_client_token_usage",
    help: "The tokens that the model read and wrote for a request",
    labelNames: ["gen_ai_operation_name", "gen_ai_request_model", "gen_ai_token_type"],
    buckets: exponentialBuckets(1, 4, 14),
    registers: [this.registry],
  });
  private readonly requests = new Counter({
    name: "chaingrade_requests_total",
    help: "The agent's requests, by step, by outcome, and by how their reply was mended",
    labelNames: ["step", "outcome", "repaired"],
    registers: [this.registry],
  });

  constructor(gauges: Record<string, { help: string; read(): number }>) {
    for (const [name, { help, read }] of Object.entries(gauges)) {
      const gauge: Gauge = new Gauge({ name, help, registers: [this.registry], collect: () => gauge.set(read()) });
    }
  }

  add({ step, outcome, repaired, model = "", calls, promptTokens, outputTokens }: ServedRecord, seconds: number): void {
    if (this.models.size < MOST_MODELS) this.models.add(model);
    const shown = this.models.has(model) ? model : "other";
    this.requests.labels(step, outcome, repaired?.by ?? "").inc();
    this.duration.labels("chat", shown, outcome === "valid" ? "" : outcome).observe(seconds);
    if (calls === 0) return;
    this.tokens.labels("chat", shown, "input").observe(promptTokens);
    this.tokens.labels("chat", shown, "output").observe(outputTokens);
  }

  async text(): Promise<Omit<Relayed, "status">> {
    return { contentType: this.registry.contentType, body: await this.registry.metrics() };
  }
}
