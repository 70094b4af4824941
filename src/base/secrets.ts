// Keeps the secrets of the environment out of what chaingrade writes and prints. Redact a text before it is shortened
// or reflowed, since a part of a secret can no longer be found.

const REDACTED = "[redacted]";

const SECRET_NAME =
  /SECRET|PASSW|PASSPHRASE|CREDENTIAL|WEBHOOK|(KEYS?|TOKEN|PASS|_PWD|_PAT|AUTH|AUTHORIZATION|COOKIE|DSN)(_|\d*$)/i;
/** A variable such as KEY_FILE holds a path, and not the secret itself. */
const LOCATION_NAME = /_(FILE|PATH|DIR|SOCK)$/i;
/** A value of one word, with a long run of mixed letters and digits, is a secret under any name. */
const RANDOM_VALUE = /^(?=.*?(?<![a-z\d])(?=[a-z]*\d)(?=\d*[a-z])[a-z\d]{16})[\w+=.:-][\w+=.:/-]*$/i;
const URL_PASSWORD = /(?<=:\/\/[^\s/:@]{0,100}:)[^\s/]+(?=@)/g;
/** Dummy keys that clients are given where the server needs none. */
const PLACEHOLDERS = new Set(["chaingrade", "ollama", "lm-studio", "not-needed"]);
/** Anything shorter would be found in ordinary text by chance. */
const SHORTEST_SECRET = 6;
/** A weak password, such as "postgres", may as well be a word of an answer. */
const ORDINARY_WORD = /^[a-z]{1,8}$/i;

/** These patterns catch secrets that are not in the environment, such as those in a file that only the agent reads. */
const SECRET_SHAPES = [URL_PASSWORD, /(?<=\b(?:Bearer|Basic) )(?=[\w.~+/-]*[\d=])[\w.~+/=-]{8,}/g, /\bsk-[\w-]{20,}/g];

/** Each secret as it is, URL-encoded and JSON-escaped. The longest come first, since one secret may contain another. */
function secretsOfEnvironment(): string[] {
  const secrets = Object.entries(process.env).flatMap(([name, value = ""]) => {
    const isSecret = !LOCATION_NAME.test(name) && (SECRET_NAME.test(name) || RANDOM_VALUE.test(value));
    const passwords = (value.match(URL_PASSWORD) ?? []).flatMap((password) => [password, percentDecoded(password)]);
    return isSecret ? [value, ...value.split("\n"), ...passwords] : passwords;
  });
  return secrets
    .map((secret) => secret.trim())
    .filter((secret) => secret.length >= SHORTEST_SECRET && !PLACEHOLDERS.has(secret))
    .flatMap((secret) => [secret, encodeURIComponent(secret), JSON.stringify(secret).slice(1, -1)])
    .sort((a, b) => b.length - a.length);
}

let lastScan = { variables: "", secrets: [] as string[] };

/**
 * Scanning the environment is too slow for every call of an agent, but a user's code may load a `.env` or renew a token
 * at any time. So the scan is repeated when a variable is added, or one that is named like a secret or a URL changes.
 */
function unmistakableSecrets(): string[] {
  const variables = Object.getOwnPropertyNames(process.env)
    .map((name) => (SECRET_NAME.test(name) || /UR[LI]/i.test(name) ? `${name}=${process.env[name]}` : name))
    .join();
  if (variables !== lastScan.variables) {
    lastScan = { variables, secrets: secretsOfEnvironment().filter((secret) => !ORDINARY_WORD.test(secret)) };
  }
  return lastScan.secrets;
}

export function percentDecoded(text: string): string {
  try {
    return decodeURIComponent(text);
  } catch {
    return text;
  }
}

/** The text with each of these secrets replaced. */
export function redactEach(secrets: readonly (string | RegExp)[], text: string): string {
  return secrets.reduce<string>((safe, secret) => safe.replaceAll(secret, REDACTED), text);
}

/** Redacts an error message. It hides whatever may be a secret, since hiding too much costs little there. */
export function redactError(message: string): string {
  return redactEach([...secretsOfEnvironment(), ...SECRET_SHAPES], message);
}

/** Redacts JSON data, such as a graded answer. It hides only secrets that cannot be there by chance. */
export function redactData<Data>(data: Data): Data {
  const secrets = unmistakableSecrets();
  const redact = (value: unknown): unknown => {
    if (typeof value === "string") return redactEach(secrets, value);
    if (Array.isArray(value)) return value.map(redact);
    if (typeof value !== "object" || value === null) return value;
    return Object.fromEntries(Object.entries(value).map(([key, part]) => [redactEach(secrets, key), redact(part)]));
  };
  return redact(data) as Data;
}
