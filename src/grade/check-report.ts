export interface Findings {
  faults: string[];
  warnings: string[];
}

/** What `check --json` prints. */
export interface CheckReport {
  passed: boolean;
  documents: number;
  checks: ({ name: string } & Findings)[];
}

export const CHECKED_DOCS = 30;
/** A constant answer that passes this often measures little. */
export const HARDLY_VARIES = 0.9;
