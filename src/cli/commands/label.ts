import { samplingSettings } from "../../answer/setup/settings.js";
import { SetupError } from "../../base/errors.js";
import { parseSettings } from "../../base/settings.js";
import { plural } from "../../base/words.js";
import { documentSettings } from "../../documents/settings.js";
import { modelName, servedModelNamed, serverSettings } from "../../models/settings.js";
import { code, list, paragraph, t, when } from "../../report/page/page.js";
import { confirmDrafts, draftTruths, type Labelled } from "../../workflows/label.js";
import type { ExitCode } from "../exit-codes.js";
import type { Flags } from "../flags.js";
import { loadChain } from "../load.js";
import { note, printResult } from "../output.js";
import { conclude, interruption } from "../supervise.js";

export async function label(folder: string, flags: Flags): Promise<ExitCode> {
  if (Boolean(flags.confirm) === (flags.model !== undefined)) {
    throw new SetupError(
      "Give --model TAG to draft the truths, or --confirm once you have corrected the drafts, but not both.",
    );
  }
  const chain = await loadChain(flags);
  const { encoding } = parseSettings(documentSettings.pick({ encoding: true }), flags);
  const results: Labelled[] = flags.confirm ? confirmDrafts(folder, chain, encoding) : [];
  if (!flags.confirm) {
    const settings = parseSettings(samplingSettings.extend({ ...serverSettings.shape, model: modelName }), flags);
    const access = { models: (name: string) => servedModelNamed(name, settings), signal: interruption() };
    await draftTruths(folder, chain, { ...settings, encoding }, access, (result) => {
      note(`${result.status}: ${result.file}`);
      results.push(result);
    });
  }

  const lost = results.find(({ status }) => status === "lost");
  const done = results.filter((result) => result !== lost);
  const doubts = done.flatMap(({ file, doubts: own }) => own.map((doubt) => t`${code(file)}: ${doubt}`));
  const next = flags.confirm
    ? t`Confirmed ${plural(done.length, "draft")}. Grade a model on the folder with ${code("run --documents")}.`
    : results.length === 0
      ? t`Every document already has a truth or a draft. Delete a draft to have it written again, or correct the drafts and add ${code("--confirm")} in place of ${code("--model")}.`
      : t`Wrote ${plural(done.length, "model-labelled draft")}. Check every value against its document, then add ${code("--confirm")} in place of ${code("--model")}.`;
  printResult(flags.json, { documents: results }, [
    paragraph(next),
    ...when(doubts.length > 0, paragraph("Look at these first:"), list(doubts)),
  ]);
  return conclude(!lost, undefined, lost?.doubts[0]);
}
