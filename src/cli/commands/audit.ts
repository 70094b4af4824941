import { isComplete } from "../../analysis/summary/summary.js";
import { stepNamed } from "../../answer/bind-mitigations.js";
import { SetupError } from "../../base/errors.js";
import { parseSettings } from "../../base/settings.js";
import { visibleSteps } from "../../program/chain/define/build-step.js";
import { subjectOf } from "../../program/subject-of.js";
import { DEFAULT_REPEATS, runSettings } from "../../run/settings.js";
import { auditSettings } from "../command-settings.js";
import { EXIT, type ExitCode } from "../exit-codes.js";
import { type Flags, setupFrom } from "../flags.js";
import { loadChain, originOf } from "../load.js";
import { measure } from "../measure.js";
import { printResult, warn } from "../output.js";
import { publishAudit } from "../publish-run.js";
import { conclude } from "../supervise.js";

export async function audit(flags: Flags): Promise<ExitCode> {
  const settings = parseSettings(runSettings.extend(auditSettings.shape), flags);
  const setup = setupFrom(flags);
  const repeats = settings.repeats ?? (setup.temperature === 0 ? 1 : DEFAULT_REPEATS);
  if (repeats > 1 && setup.temperature === 0) {
    throw new SetupError("At temperature 0 asking again measures nothing. Use --repeats 1.");
  }
  if (flags.inject) {
    throw new SetupError(
      "An audit has no worker to --inject into. Shape the mock's verifier with --recall and --false-flags.",
    );
  }
  const chain = await loadChain(flags);
  const all = visibleSteps(chain.steps);
  const chosen = settings.steps?.map((name) => stepNamed(name, all, "--steps")) ?? all;
  const steps = all.filter((step) => chosen.includes(step)).map(({ name }) => name);

  const subject = await subjectOf(chain, originOf(flags));
  const { log, path, stop } = await measure(subject, { setup, audit: { steps, repeats } }, settings, flags);
  const { summary, page, saved } = await publishAudit(log, path);
  warn(summary.warnings);
  printResult(flags.json, summary, page, { ...saved, Log: path });
  const ending = conclude(isComplete(summary), stop);
  return ending === EXIT.done && summary.verifiers.some(({ verdict }) => verdict === "no_better_than_chance")
    ? EXIT.checkFailed
    : ending;
}
