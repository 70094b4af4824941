/**
 * A saved e-mail as its reader sees it, with its transfer encoding and character set undone. Undefined if it has no MIME
 * header, and so is plain text as it stands.
 */
export async function emailText(bytes: Uint8Array): Promise<string | undefined> {
  const { default: PostalMime, decodeWords } = await import("postal-mime");
  const { headers, text, html, attachments } = await PostalMime.parse(bytes);
  if (!headers.some(({ key }) => /^(mime-version|content-type|content-transfer-encoding)$/.test(key))) return undefined;
  const shown = ["From", "To", "Date", "Subject"].flatMap((name) =>
    headers.filter(({ key }) => key === name.toLowerCase()).map(({ value }) => `${name}: ${decodeWords(value)}`),
  );
  const attached = attachments.map(({ filename }) => `Attachment: ${filename ?? "(no name)"}`);
  return [...shown, ...attached, "", text ?? html ?? ""].join("\n").normalize("NFC");
}
