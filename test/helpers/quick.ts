import { TestRunner } from "vitest";

const isQuick = import.meta.env.MODE === "quick";

/** Skips the current test under `npm run test:quick`: one that needs the build, a server, or hundreds of documents. */
export function notQuick() {
  if (isQuick) TestRunner.getCurrentTest().context.skip();
}

/** A number of cases, of which a quick run takes a tenth. */
export const fewer = (cases) => (isQuick ? Math.ceil(cases / 10) : cases);
