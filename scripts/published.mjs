// Rebuilds every report, chart and page of the published results from their logs, with no model. `study` itself would
// ask the server.
//
//   npm run reports    writes them to runs/reports
import { execFileSync } from "node:child_process";
import { cpSync, readdirSync, readFileSync } from "node:fs";
import { basename, join } from "node:path";
import { fileURLToPath } from "node:url";
import { rankStudy } from "../dist/analysis/compare/ranking.js";
import { loadLog } from "../dist/analysis/trials/run-log.js";
import { publishAudit, publishRun } from "../dist/cli/publish-run.js";
import { saveReport } from "../dist/cli/save-report.js";
import { namedCells, studyReport } from "../dist/report/study/study-report.js";

const inProject = (path) => fileURLToPath(new URL(`../${path}`, import.meta.url));
const MAIN = inProject("dist/cli/main.js");
export const PUBLISHED = inProject("runs/published");

/** The files of runs/published that a page of the manual shows or links to. */
export function shownFiles() {
  const pages = ["README.md", ...readdirSync(inProject("docs")).map((name) => `docs/${name}`)];
  const text = pages.flatMap((page) => (page.endsWith(".md") ? readFileSync(inProject(page), "utf8") : [])).join("\n");
  return [...new Set([...text.matchAll(/\((?:\.\.\/)?runs\/published\/([^)]+\.\w+)\)/g)].map(([, name]) => name))];
}

/** Copies the logs to `folder`, and reports there on those that `wanted` picks. Returns the study's runs, in the order of its cells. */
export async function rebuildPublished(folder, { html = false, wanted = () => true } = {}) {
  cpSync(PUBLISHED, folder, { recursive: true, filter: (path) => !/\.(svg|png)$/.test(path) });
  const all = readdirSync(folder, { recursive: true })
    .filter((name) => name.endsWith(".jsonl"))
    .map((name) => ({ name, path: join(folder, name), log: loadLog(join(folder, name)) }));
  for (const { name, path, log } of all) {
    if (wanted(name)) await (log.header.identity.audit ? publishAudit : publishRun)(log, path, html);
  }
  const logs = all.filter(({ name }) => name === basename(name));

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
  const study = rankStudy(runs, { untilDecided: false });
  const explored = namedCells(study).runs.map(({ log, name }) => ({ path: log, name }));
  await saveReport(studyReport(study), join(folder, "study"), html && { logs: explored });
  return runs;
}

/** Only the reports of which a doc shows a part. */
export const rebuildShown = (folder) =>
  rebuildPublished(folder, {
    wanted: (log) => shownFiles().some((file) => file !== log && file.startsWith(log.replace(/jsonl$/, ""))),
  });

if (process.argv[1] === fileURLToPath(import.meta.url)) {
  await rebuildPublished(inProject("runs/reports"), { html: true });
  console.log("Open runs/reports/study.html. Each log has its own report and page beside it.");
}
