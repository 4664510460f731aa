import { once } from "node:events";
import type { Database } from "../runtime/database.js";
import type { OpenOptions } from "../runtime/options.js";
import { startWorkbench } from "../server/workbench.js";
import { type Arguments, usageError } from "./arguments.js";
import { expectLargeResults } from "./heap.js";
import { parametersOf } from "./input.js";
import { print } from "./output.js";

const MAX_PORT = 65_535;

/** Serves the workbench until Ctrl-C. */
export async function serveWorkbench(
  db: Database,
  options: OpenOptions,
  args: Arguments,
  signal: AbortSignal,
): Promise<void> {
  if (args.positionals.length > 0) throw usageError("ui takes no file", "Open it from the workbench.");
  const port = args.text("port") ?? "0";
  if (!/^\d+$/.test(port) || Number(port) > MAX_PORT) {
    throw usageError(`--port takes a number up to ${MAX_PORT}, not '${port}'`, "Leave it out to get a free one.");
  }
  const stopped = once(signal, "abort");
  const workbench = await startWorkbench(db, { ...options, port: Number(port), params: parametersOf(args) });
  expectLargeResults();
  try {
    await print(`${workbench.address}\n`, signal);
    console.error("Open this address in a browser. Whoever has it can run code as you. Ctrl-C stops the workbench.");
    await stopped;
  } finally {
    await workbench.close();
  }
}
