import { code, counted, list, t } from "../page/page.js";
import type { MitigationReport } from "./report.js";

export const ground: MitigationReport = {
  needsBaseline: true,
  notes({ summary: { steps }, log: { header } }) {
    const grounded = steps.filter(({ name, byCode }) => !byCode && header.mitigations.ground?.includes(name));
    const items = grounded.map(
      ({ name, beyondCandidates, rated }) =>
        t`At ${code(name)}, a right value was not among the candidates on ${counted(beyondCandidates, { event: "ground.beyond", at: name })} of ${rated.total} documents.`,
    );
    return items.length > 0 ? [list(items)] : [];
  },
};
