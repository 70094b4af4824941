import { isIPv6 } from "node:net";
import { SetupError } from "../base/errors.js";
import { percentDecoded, redactData, redactEach } from "../base/secrets.js";

/** A server's address, with its credentials kept apart so that `url` is safe to print and to log. */
export interface Host {
  url: string;
  authorization?: string;
  /** Removed from anything that the server says back. */
  secrets: string[];
}

export const OLLAMA_PORT = 11434;
const SCHEME_PORTS: Record<string, number> = { http: 80, https: 443 };
// OLLAMA_HOST often holds the address that the server listens on. A client reaches such a server on loopback.
const LISTEN_ADDRESSES: Record<string, string> = { "": "127.0.0.1", "0.0.0.0": "127.0.0.1", "[::]": "[::1]" };

/** Reads a host as Ollama's own command does, and also takes `user:password@`. */
export function parseHost(spelling: string, apiKey?: string): Host {
  const text = spelling
    .trim()
    .replace(/^["']+|["']+$/g, "")
    .trim();
  const [, scheme, credentials, address = "", path = ""] =
    /^(?:([a-z][a-z\d+.-]*):\/\/)?(?:(.*)@)?([^/]*)(.*)$/is.exec(text === "ollama.com" ? `https://${text}` : text) ??
    [];
  const [, name = "", port] = isIPv6(address) ? ["", `[${address}]`] : (/^(.*?)(?::(-?\d*))?$/s.exec(address) ?? []);
  const protocol = scheme?.toLowerCase() ?? "http";
  const refuse = (why: string): SetupError =>
    new SetupError(`The host ${why}. Set --host or OLLAMA_HOST to something like http://127.0.0.1:${OLLAMA_PORT}.`);
  if (!Object.hasOwn(SCHEME_PORTS, protocol)) throw refuse("must start with http:// or https://");
  // The URL parser would take a bare number for an IP address, and send documents there.
  if (/^\d+$/.test(name) && name !== "0") throw refuse(`is only a number. For a port, write :${name}`);
  if (/[?#]/.test(address + path)) throw refuse("cannot have a query or a fragment");

  // Ollama's own command ignores a bad port and uses its default. Documents should go only where the user said, so it
  // is refused.
  if (port !== undefined && !(/^\d+$/.test(port) && Number(port) <= 65_535)) {
    throw refuse("has a port that is not from 0 to 65535");
  }
  if (credentials?.includes("/")) {
    throw refuse("has a / before its @. In a password write %2F for /, and in a path %40 for @");
  }

  const chosenPort = port ? Number(port) : scheme ? SCHEME_PORTS[protocol] : OLLAMA_PORT;
  // No message quotes what the user typed, because a mistyped host may hold a password anywhere.
  const candidate = `${protocol}://${name || LISTEN_ADDRESSES[""]}:${chosenPort}${path}`;
  if (!URL.canParse(candidate)) throw refuse("is not a valid address");
  const { hostname, pathname } = new URL(candidate);
  const url = `${protocol}://${LISTEN_ADDRESSES[hostname] ?? hostname}:${chosenPort}${pathname.replace(/\/+$/, "")}`;

  if (apiKey && !credentials) return { url, authorization: `Bearer ${apiKey}`, secrets: [apiKey] };
  if (!credentials) return { url, secrets: [] };
  const [user = "", ...rest] = credentials.split(":");
  const password = rest.join(":");
  const token = Buffer.from(`${percentDecoded(user)}:${percentDecoded(password)}`).toString("base64");
  const secret = password || user;
  return { url, authorization: `Basic ${token}`, secrets: [token, secret, percentDecoded(secret)] };
}

/** The variable that holds the key for an OpenAI-compatible server. OpenAI's key goes to OpenAI alone. */
export function keyVariableFor(url: string): "OPENAI_API_KEY" | "CHAINGRADE_API_KEY" {
  // OpenAI's regional servers are named like eu.api.openai.com.
  return /^https:\/\/(\w+\.)?api\.openai\.com$/.test(new URL(url).origin) ? "OPENAI_API_KEY" : "CHAINGRADE_API_KEY";
}

/** What a server said, without its own credentials or any other secret. */
export function redact(text: string, { secrets }: Host): string {
  return redactData(redactEach(secrets, text));
}
