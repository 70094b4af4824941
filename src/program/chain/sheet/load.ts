import { parse, resolve } from "node:path";
import { z } from "zod";
import type { Setup } from "../../../answer/setup/setup.js";
import { SetupError } from "../../../base/errors.js";
import { sameJson } from "../../../base/json.js";
import { parseSettings } from "../../../base/settings.js";
import { listed } from "../../../base/words.js";
import { readCorrections } from "../../../documents/data-set/labels.js";
import { nameKey } from "../../../documents/data-set/names.js";
import { refuseRepeatedNames } from "../../../documents/data-set/row.js";
import { documentSettings } from "../../../documents/settings.js";
import { listedDocuments } from "../../../documents/source.js";
import type { Chain } from "../define/define-chain.js";
import { inferFields } from "./infer-fields.js";
import { sheetChain } from "./sheet-chain.js";

/** `held` is the set-up that the chain will run under. Its fields stand, so that other rows cannot change the prompt. */
export function chainForColumns(
  columns: readonly string[],
  options: object,
  held: Pick<Setup, "fields" | "measured"> = {},
): Chain {
  // Any further `documents` are sheets of corrections.
  const [path, ...corrections] = z.array(z.string()).parse([Reflect.get(options, "documents") ?? []].flat());
  const settings = parseSettings(documentSettings, { ...options, documents: path });
  const name = held.measured?.chain ?? parse(resolve(path ?? "documents")).name;
  if (held.fields) {
    const keys = Object.keys(held.fields);
    if (sameJson(columns.map(nameKey).sort(), keys.map(nameKey).sort())) return sheetChain(name, held.fields);
    throw new SetupError(`The set-up is for the columns ${listed(keys)}. Leave --expect out, or name those.`);
  }
  if (path === undefined) {
    throw new SetupError(
      "--expect names columns of labels, so it needs --documents. For an agent, put its command at the end, as in: -- python3 agent.py",
    );
  }
  refuseRepeatedNames("--expect", columns);
  const owner = { definition: { name } };
  const documents = [
    ...(listedDocuments(owner, settings) ?? []),
    ...corrections.flatMap((sheet) => readCorrections(sheet, settings)),
  ];
  return sheetChain(name, inferFields(documents, columns, path));
}
