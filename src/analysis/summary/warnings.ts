import { count, sum } from "../../base/lists.js";
import { listed, plural } from "../../base/words.js";
import { hasEveryLabel, programFacts } from "../../log/step-facts.js";
import type { RunLog } from "../trials/run-log.js";
import type { Usage } from "../trials/usage.js";
import { sentences, were } from "../wording.js";
import type { MitigationSummary } from "./mitigation-effects.js";
import type { Grouping } from "./near-copies.js";
import { isRight, type StepSummary } from "./step-summary.js";

const MOST_CUT_OFF = 0.05;

const replies = (n: number): string => plural(n, "reply", "replies");

/** The parts of a run's summary that its warnings are drawn from. */
interface WarningFacts extends MitigationSummary {
  cost: Usage;
  steps: StepSummary[];
  documents: { graded: number };
  nearCopies: Grouping | null;
}

/** What a reader must know before trusting a run's figures. */
export function warningsOf(summary: WarningFacts, log: RunLog): string[] {
  const { cost, verifier, steps, documents, nearCopies } = summary;
  const unconstrained = sum(log.trials.values(), (trial) => sum(trial.steps, (step) => step.unconstrained));
  const tagged = sum(steps, ({ reasons }) => reasons.find(({ reason }) => reason === "tagged_call")?.count ?? 0);
  const leaked = count(
    log.trials.values(),
    (trial) =>
      hasEveryLabel(log.header) &&
      typeof trial.blame === "number" &&
      trial.result === "silent" &&
      trial.steps.every((step) => isRight(step) && !step.ungraded),
  );
  const { varying, retyped, gaveUp } = log.signs;
  const versions = [...new Set(log.starts.flatMap(({ serverVersion }) => serverVersion ?? []))];
  return sentences(
    ...serverWarnings(log, cost),
    ...ignoredConstraint(unconstrained),
    nearCopies &&
      `Some documents are near copies of each other, so the ${plural(documents.graded, "document")} form only ${plural(nearCopies.groups, "group")}. The intervals count each group once.`,
    tagged > 0 &&
      `${replies(tagged)} held a tool call in the model's own tags, which counts as a tool error. ` +
        (log.header.identity.tools === "native"
          ? "The server did not parse it: check the model's template, or use --tools text."
          : "The model was trained for its own template: try --tools native."),
    verifier &&
      verifier.unreadable > verifier.verdicts / 2 &&
      `${verifier.unreadable} of ${plural(verifier.verdicts, "verdict")} could not be read, so most answers went unchecked. ` +
        (log.header.mitigations.constrain
          ? "Use a larger --verifier-model."
          : "Add the constrain mitigation, or use a larger --verifier-model."),
    leaked > 0 &&
      log.tolerance === 0 &&
      `${plural(leaked, "document")} failed with every step right. Either a tool's result varies between calls, or a step's compare lets through what changes the last answer. Run: chaingrade check`,
    varying.size > 0 &&
      `The agent made other requests when it was run again on ${plural(varying.size, "document")}, such as ${log.nameOf(Math.min(...[...varying].slice(0, 1000)))}. A clock or a random id in a prompt does that. The cache, a resume and the replays for blame cannot know such a call, so hold them fixed while you measure.`,
    mayHaveGuessed(log) &&
      "The model called none of the agent's tools, so its answers may be guesses. The requests also hold it to the form of the answer, which on most local servers rules out a call. Try --mitigation repair.",
    gaveUp > 0 &&
      `On ${plural(gaveUp, "document")} the agent's client stopped waiting for a reply, so a failure there may be the machine's. Its calls wait for each other beyond --concurrency. Give the client a longer timeout.`,
    retyped.size > 0 &&
      `The agent's answer has the right value in another type than the label at ${listed([...retyped].sort().slice(0, 5))}, such as 5 for "5". That counts as wrong. If it is not, convert the label in expect().`,
    versions.length > 1 && `The server's version changed during this run: ${listed(versions)}.`,
  );
}

/** Under a mitigation a call may come as text, so only a bare run can show this. */
function mayHaveGuessed({ signs, found, header, trials }: RunLog): boolean {
  return (
    header.identity.mitigation === "none" &&
    signs.calledTools === 0 &&
    [...found.values()].some(({ tools, schema }) => tools && schema) &&
    [...trials.values()].some(({ result }) => result === "silent")
  );
}

/** What the checks before the run found, and what its replies show of the server. They hold for an audit too. */
export function serverWarnings({ signs, header, starts }: RunLog, { calls, partlyCounted }: Usage): string[] {
  const samplings = Object.values(header.identity.steps ?? { all: header.identity }).map(({ sampling }) => sampling);
  const [maxTokens, context] = (["maxTokens", "context"] as const).map((size) =>
    listed([...new Set(samplings.map((sampling) => String(sampling[size])))], "or"),
  );
  const { setsOwnSampling } = programFacts(header);
  const [tokensNow, contextNow] = [maxTokens, context].map((size) => (setsOwnSampling ? "" : ` (now ${size})`));
  const { think } = header.identity.sampling;
  const isCutOften = signs.atLimit + signs.atWindow > MOST_CUT_OFF * calls;

  return sentences(
    ...(starts.at(-1)?.warnings ?? []),
    isCutOften &&
      signs.atLimit > 0 &&
      `${signs.atLimit} of ${replies(calls)} hit the token limit and ${were(signs.atLimit)} cut off. ` +
        `If they were on their way to an answer, raise ${setsOwnSampling ? "the limit that the agent asks for, or replace it with " : ""}--max-tokens${tokensNow}.` +
        (header.model.canThink && !setsOwnSampling && think === false && signs.thoughtUnasked === 0
          ? " This model can think, and some do so in the reply itself: if trace shows that, add --think."
          : ""),
    isCutOften &&
      signs.atWindow > 0 &&
      `${signs.atWindow} of ${replies(calls)} ran into the end of the context window. If they were on their way to an answer, raise ` +
        (header.identity.server === "ollama"
          ? `--context${contextNow}.`
          : "the server's own context, and --context with it."),
    signs.stillThinking > 0 &&
      `In ${signs.stillThinking} of ${replies(calls)} the model was still thinking at the agent's token limit. Most servers let a model think unless the request says otherwise. To measure the agent without that, add --think off.`,
    signs.thoughtUnasked > 0 &&
      `The model thought in ${signs.thoughtUnasked} of ${replies(calls)}, although thinking was off. So this run does not show it without thinking, and its token limit${tokensNow} leaves little room. Add --think.`,
    signs.onlyThinking > 0 &&
      `${replies(signs.onlyThinking)} held thinking and no answer. If trace shows the answer in the thinking, the server put it in reasoning_content by mistake: start it without its reasoning parser.`,
    signs.unfinishedCalls > 0 &&
      `${plural(signs.unfinishedCalls, "tool call")} ended before the server could parse ${signs.unfinishedCalls === 1 ? "it" : "them"}. The token limit can do that: try a higher --max-tokens (now ${maxTokens}).`,
    partlyCounted > 0 &&
      `In ${replies(partlyCounted)} the server counted the constrained answer, and not the thinking before it. The tokens are too low, so compare seconds.`,
    signs.undertimed > 0 &&
      `For ${replies(signs.undertimed)} this log has the time and tokens of the constrained answer alone, without the thinking before it. Run it again for its true cost.`,
    signs.unsent.size > 0 &&
      `The server refused ${listed([...signs.unsent].sort())}, or has no place for ${signs.unsent.size > 1 ? "them" : "it"}, so the run went on without, on the server's own defaults.`,
  );
}

export function ignoredConstraint(n: number): string[] {
  const what = `The server ignored the constraint on ${replies(n)}, so this does not show constrained decoding.`;
  return n > 0 ? [`${what} On a thinking model, try --think or a newer server.`] : [];
}
