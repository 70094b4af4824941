import { existsSync, mkdirSync, realpathSync, rmSync } from "node:fs";
import { connect, createServer, type Server } from "node:net";
import { tmpdir } from "node:os";
import { basename, dirname, join } from "node:path";
import { codeOf, onFile, SetupError } from "../base/errors.js";
import { fingerprint } from "../base/json.js";

/**
 * Makes this process the log's only writer on this machine, and returns the release.
 * The lock is a local socket named after the log. The operating system frees it the moment its process ends,
 * however it ends, which no lock file can promise. Nothing is ever sent over it.
 */
export async function lockLog(path: string, platform = process.platform): Promise<() => void> {
  const realPath = onFile("write", path, () => {
    mkdirSync(dirname(path), { recursive: true });
    return existsSync(path) ? realpathSync(path) : join(realpathSync(dirname(path)), basename(path));
  });
  const name = `chaingrade-${fingerprint(realPath, 24)}`;
  const nameless: Partial<Record<NodeJS.Platform, string>> = { linux: `\0${name}`, win32: `\\\\.\\pipe\\${name}` };
  const address = nameless[platform] ?? join(tmpdir(), name);

  let server = await listen(address);
  // On other systems the socket is a file. One that a killed process left behind no longer answers, and can be removed.
  if (!server && !nameless[platform] && !(await answers(address))) {
    rmSync(address, { force: true });
    server = await listen(address);
  }
  if (!server) {
    throw new SetupError(`Another chaingrade is writing ${path}. Wait for it, stop it, or choose another --out.`);
  }
  return () => void server.close();
}

function listen(address: string): Promise<Server | undefined> {
  return new Promise((resolve, reject) => {
    const server = createServer((socket) => socket.destroy()).unref();
    server.on("error", (error) => (codeOf(error) === "EADDRINUSE" ? resolve(undefined) : reject(error)));
    server.listen({ path: address, exclusive: true }, () => resolve(server));
  });
}

function answers(address: string): Promise<boolean> {
  return new Promise((resolve) => {
    const socket = connect(address, () => resolve(Boolean(socket.destroy())));
    socket.on("error", () => resolve(false));
  });
}
