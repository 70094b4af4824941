import { existsSync } from "node:fs";

/** A name that no file has yet: `<stem><ending>`, or else `<stem>-2<ending>` and so on. */
export function freeName(stem: string, ending: string, n = 1): string {
  const name = `${stem}${n > 1 ? `-${n}` : ""}${ending}`;
  return existsSync(name) ? freeName(stem, ending, n + 1) : name;
}
