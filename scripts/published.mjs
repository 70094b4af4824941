// Rebuilds the reports of the published results from their logs, with no model. `study` itself would ask the server.
import { execFileSync } from "node:child_process";
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { rankStudy } from "../dist/analysis/ranking.js";
import { loadLog } from "../dist/analysis/run-log.js";
import { publishAudit, publishRun } from "../dist/cli/publish-run.js";
import { savePage } from "../dist/report/save-page.js";
import { studyReport } from "../dist/report/study-report.js";

const MAIN = fileURLToPath(new URL("../dist/cli/main.js", import.meta.url));

/** Returns the study's runs, in the order of its cells. */
export async function rebuildPublished(folder) {
  const logs = readdirSync(folder)
    .filter((name) => name.endsWith(".jsonl"))
    .map((name) => ({ path: join(folder, name), log: loadLog(join(folder, name)) }));
  for (const { path, log } of logs) await (log.header.identity.audit ? publishAudit : publishRun)(log, path);

  const plan = execFileSync(process.execPath, [MAIN, "study", join(folder, "study.yaml"), "--dry-run", "--json"]);
  const runs = JSON.parse(plan).cells.map(({ model, mitigation, hard, docs }) => {
    const run = logs.find(
      ({ log: { header, planned } }) =>
        !header.identity.audit &&
        [header.model.name, header.identity.mitigation, header.hard, planned.docs].join() ===
          [model, mitigation, hard, docs].join(),
    );
    if (!run) throw new Error(`${folder} has no log of ${model} with ${mitigation} on ${docs} documents.`);
    return run;
  });
  await savePage(studyReport(rankStudy(runs, { untilDecided: false })), join(folder, "study"));
  return runs;
}
