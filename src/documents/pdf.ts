import type { ReadApart } from "./read-apart.js";
import { readApart } from "./read-apart.js";

// unpdf is held at 1.7, because later releases need Node 22.

/** The text layer of each PDF, with a blank line between its pages. A scan has none. */
export const pdfTexts = (paths: readonly string[]): ReadApart<string>[] =>
  readApart(
    "unpdf",
    async (library: typeof import("unpdf"), bytes) => {
      const pdf = await library.getDocumentProxy(new Uint8Array(bytes), { stopAtErrors: true });
      return (await library.extractText(pdf)).text.join("\n\n");
    },
    paths,
  );
