// The built `scoria ui`.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";

export interface Served {
  readonly address: string;
  /** As Ctrl-C does. Gives the exit status. */
  stop(): Promise<number>;
}

export async function serve(...args: string[]): Promise<Served> {
  const child = spawn(process.execPath, ["dist/cli/main.js", "ui", ...args], { stdio: ["ignore", "pipe", "inherit"] });
  const exit = once(child, "exit");
  const stop = async (): Promise<number> => {
    child.kill("SIGINT");
    return (await exit)[0];
  };
  for await (const address of createInterface(child.stdout)) return { address, stop };
  throw new Error("scoria ui printed no address");
}
