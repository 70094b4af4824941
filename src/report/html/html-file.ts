import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import { type FileKind, requireReplaceable, saveOwnFile } from "../../base/own-files.js";
import { Html, html } from "./markup.js";

const SIGNATURE = '<meta name="generator" content="chaingrade">';

interface HtmlFile {
  title: string;
  body: Html;
  /** The bundle of src/browser that the page runs, and the data that this reads. */
  script: "explorer" | "calculator";
  data: unknown;
}

const PAGE: FileKind = { name: "a chaingrade page", recognizes: (start) => start.slice(0, 1000).includes(SIGNATURE) };

/** Refuses a file of the user's that has the name which a page would get. */
export const requirePagePath = (stem: string): void => requireReplaceable(`${stem}.html`, PAGE);

const bundled = (name: string): string =>
  readFileSync(new URL(`../../../dist/browser/${name}`, import.meta.url), "utf8");
const allowed = (source: string): string => `'sha256-${createHash("sha256").update(source).digest("base64")}'`;

/** Writes one self-contained page. Its policy lets it run its own script and no other, and fetch nothing. */
export function saveHtml(stem: string, { title, body, script, data }: HtmlFile): string {
  const [style, code] = [bundled("style.css"), bundled(`${script}.js`)];
  const policy = `default-src 'none'; script-src ${allowed(code)}; style-src ${allowed(style)}; base-uri 'none'; form-action 'none'`;
  const json = JSON.stringify(data).replaceAll("<", "\\u003c");
  const page = html`<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
${new Html(SIGNATURE)}
<meta http-equiv="Content-Security-Policy" content="${policy}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>${title}</title>
<style>${new Html(style)}</style>
</head>
<body>
<main>${body}</main>
<script id="data" type="application/json">${new Html(json)}</script>
<script>${new Html(code)}</script>
</body>
</html>
`;
  const path = `${stem}.html`;
  saveOwnFile(path, page.source, PAGE);
  return path;
}
