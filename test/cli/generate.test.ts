import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { project, ROOT } from "../helpers/cli.js";

test("the sample in documents/ is current in any time zone (npm run regenerate rewrites it)", async () => {
  const { start, path, read } = project();
  await start("generate --docs 3 --out clean", { TZ: "Pacific/Kiritimati" }).done;
  await start("generate --docs 3 --hard --out hard", { TZ: "America/Santiago" }).done;
  for (const kind of ["clean", "hard"]) {
    const files = readdirSync(join(ROOT, "documents", kind));
    expect(readdirSync(path(kind))).toEqual(files);
    for (const file of files) {
      expect(read(join(kind, file))).toBe(readFileSync(join(ROOT, "documents", kind, file), "utf8"));
    }
  }
});

test("generate does not write over other documents", async () => {
  const { cli, write, read } = project();
  write("mine/2.txt", "my own claim");
  expect(await cli("generate --docs 3 --out mine")).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("would be overwritten"),
  });
  expect(read("mine/2.txt")).toBe("my own claim");
});
