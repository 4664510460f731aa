import { createHash } from "node:crypto";
import { existsSync, lstatSync, mkdtempSync, readdirSync, readlinkSync, rmSync } from "node:fs";
import { hostname, tmpdir } from "node:os";
import { join } from "node:path";
import { ScoriaError } from "../../syntax/error.js";

const PID_NAMESPACE = "/proc/self/ns/pid";

const live = new Set<string>();
/** Followed by the id of the process that made the folder. */
let prefix: string | undefined;

/**
 * A folder that only this user can read. One that is still there when the process exits is removed then, and one whose
 * process was killed is removed by the next.
 */
export function makeTemporaryDirectory(): string {
  if (prefix === undefined) removeOrphans((prefix = `scoria-${machine()}-`));
  let directory: string;
  try {
    directory = mkdtempSync(join(tmpdir(), `${prefix}${process.pid}-`));
  } catch (error) {
    const hint = "Have TMPDIR name a folder that you may write to, and that has room.";
    throw new ScoriaError(`Cannot make a temporary folder: ${(error as Error).message}`, undefined, hint);
  }
  if (live.size === 0) process.on("exit", removeAll);
  live.add(directory);
  return directory;
}

export function removeTemporaryDirectory(directory: string): void {
  rmSync(directory, { recursive: true, force: true, maxRetries: 5 });
  live.delete(directory);
  if (live.size === 0) process.off("exit", removeAll);
}

function removeAll(): void {
  live.forEach(removeTemporaryDirectory);
}

/** Hosts and containers may share a temporary folder, and one's process ids mean nothing to another. */
function machine(): string {
  const namespace = existsSync(PID_NAMESPACE) ? readlinkSync(PID_NAMESPACE) : "";
  return createHash("sha256").update(hostname()).update(namespace).digest("hex").slice(0, 8);
}

function removeOrphans(start: string): void {
  try {
    for (const name of readdirSync(tmpdir())) {
      if (!name.startsWith(start) || !hasEnded(parseInt(name.slice(start.length)))) continue;
      const path = join(tmpdir(), name);
      if (lstatSync(path).uid === (process.getuid?.() ?? 0)) rmSync(path, { recursive: true, force: true });
    }
  } catch {
    // Another process is doing the same, or the folder cannot be listed. Neither is a reason to fail.
  }
}

function hasEnded(pid: number): boolean {
  try {
    // Signal 0 only asks.
    return !process.kill(pid, 0);
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === "ESRCH";
  }
}
