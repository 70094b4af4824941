// Who may call a served address. A web page can reach loopback too, by its own script or by a name that resolves there.

import { createHash, timingSafeEqual } from "node:crypto";
import type { IncomingHttpHeaders } from "node:http";
import type { Refusal } from "./apis/api.js";

const LOOPBACK = /^(localhost|127(\.\d{1,3}){3}|\[?::1\]?)$/i;

export const isLoopback = (address: string): boolean => LOOPBACK.test(address);

const isLocal = (url: string): boolean => URL.canParse(url) && isLoopback(new URL(url).hostname);

const digestOf = (key: string): Buffer => createHash("sha256").update(key).digest();

/** Gives the check of a request's headers. With a key, any `Host` will do, since a proxy in front may send its own. */
export function accessCheck(key: string | undefined): (headers: IncomingHttpHeaders) => Refusal | undefined {
  const wanted = key === undefined ? undefined : digestOf(key);
  return ({ origin, host = "", authorization, "x-api-key": own }) => {
    if (origin !== undefined && !isLocal(origin))
      return { status: 403, message: "A web page of another site may not call this address." };
    if (!wanted) {
      return isLoopback(host.replace(/(?<!:):\d+$/, ""))
        ? undefined
        : {
            status: 403,
            message: "This address takes only a loopback Host. To call it by another name, start it with a key.",
          };
    }
    const given = [authorization?.replace(/^Bearer\s+/i, ""), own].flatMap((value) => value ?? []);
    return given.some((value) => timingSafeEqual(digestOf(value), wanted))
      ? undefined
      : {
          status: 401,
          message: "The API key is missing or wrong. Give the client the key that chaingrade was started with.",
          code: "invalid_api_key",
        };
  };
}
