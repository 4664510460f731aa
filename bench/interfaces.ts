// Times everyday work through each interface, at a usual size and at ten times that, beside DuckDB doing the same.
// It prints a Markdown table, and fails if an answer differs from DuckDB's.
import { fork } from "node:child_process";
import { createHash } from "node:crypto";
import { once } from "node:events";
import { readFileSync, rmSync } from "node:fs";
import { parseArgs } from "node:util";
import { open } from "scoria";
import { quoteString } from "../src/engines/sql/scalars.js";
import { serve } from "../test/support/serve.js";
import { type Bench, type Chore, CHORES, OUTPUT } from "./support/chores.js";
import { positiveInteger, temporaryFolder } from "./support/command.js";
import { median, milliseconds, times } from "./support/figures.js";
import { type Answer, commandLine, csvOf, type Interface, library, workbench } from "./support/interfaces.js";
import { StockDuckDb } from "./support/stock-duckdb.js";

const { values: options } = parseArgs({
  options: {
    repeat: { type: "string", default: "5" },
    seconds: { type: "string", default: "3" },
    only: { type: "string", default: "" },
    scales: { type: "string", default: "1,10" },
    through: { type: "string", default: "library,cli,workbench" },
  },
});
const maxRounds = positiveInteger("repeat", options.repeat);
/** No further round of a chore at a size starts after this time. */
const roundsMs = 1000 * positiveInteger("seconds", options.seconds);
const scales = options.scales.split(",").map(Number);

const folder = temporaryFolder();
const [warehouse, peerOutput, received] = ["warehouse", "peer", "received"].map((name) => `${folder}/${name}`);
const db = await open({ warehouse, history: false, probeCache: false });
const peer = await StockDuckDb.open();
const bench: Bench = { db, peer, folder, warehouse };
const server = await serve("--no-history", "--warehouse", warehouse);
const fileServer = fork(new URL("support/file-server.mjs", import.meta.url), [received, peerOutput], { execArgv: [] });
const [fileServerAddress] = (await once(fileServer, "message")) as [string];
const INTERFACES: Readonly<Record<string, Interface>> = {
  library: library(bench),
  cli: commandLine(bench),
  workbench: workbench(bench, server.address, new URL(fileServerAddress)),
};

interface Timing {
  readonly ours: number;
  readonly theirs: number | undefined;
}

/** By interface. Scoria and DuckDB take turns. The first round is checked, and only warms both if others follow. */
async function timingsOf(chore: Chore, names: readonly string[]): Promise<Map<string, Timing>> {
  const offered = names.filter((name) => INTERFACES[name].ours(chore.request) !== undefined);
  const ours = new Map(offered.map((name) => [name, [] as number[]]));
  const theirs = new Map(offered.map((name) => [name, [] as number[]]));
  const expected = chore.expected === undefined ? undefined : await peerDigest(chore.expected);

  async function round(isFirst: boolean): Promise<void> {
    for (const [name, taken] of ours) {
      const perform = INTERFACES[name].ours(chore.request)!;
      let answer!: Answer;
      taken.push(await milliseconds(async () => (answer = await perform())));
      if (isFirst && expected !== undefined) {
        const found = chore.probe === undefined ? await answer() : csvOf((await db.run(chore.probe)).results[0].rows);
        if (digestOf(found) !== expected) throw new Error(`Through the ${name}, the answer differs from DuckDB's`);
      }
      if (chore.reset !== undefined) await db.run(chore.reset);
      rmSync(`${folder}/output`, { force: true });
    }
    if (chore.peer === undefined) return;
    const sql = chore.peer.replaceAll(OUTPUT, quoteString(peerOutput));
    for (const [name, taken] of theirs) {
      taken.push(await milliseconds(() => INTERFACES[name].peer(sql, chore.request)));
      for (const path of [peerOutput, received, `${folder}/output`]) rmSync(path, { recursive: true, force: true });
    }
  }

  const start = performance.now();
  await round(true);
  let rounds = 0;
  for (; !chore.isOnce && rounds < maxRounds && performance.now() - start < roundsMs; rounds++) await round(false);
  const typical = (taken: number[]): number => median(taken.slice(rounds > 0 ? 1 : 0));
  return new Map(
    [...ours].map(([name, taken]) => {
      const peers = theirs.get(name)!;
      return [name, { ours: typical(taken), theirs: peers.length === 0 ? undefined : typical(peers) }];
    }),
  );
}

/** An answer may be so large that to keep it would slow the garbage collector. */
function digestOf(csv: string | Buffer): string {
  return createHash("sha1").update(csv).digest("hex");
}

async function peerDigest(query: string): Promise<string> {
  await peer.rows(`COPY (${query}) TO ${quoteString(peerOutput)} (FORMAT csv, HEADER false)`);
  const digest = digestOf(readFileSync(peerOutput));
  rmSync(peerOutput);
  return digest;
}

function printCells(...cells: string[]): void {
  console.log(`| ${cells.join(" | ")} |`);
}

function whole(count: number): string {
  return Math.round(count).toLocaleString("en-US");
}

function cellsOf({ ours, theirs }: Timing): string[] {
  return theirs === undefined ? [whole(ours), "", ""] : [whole(ours), whole(theirs), times(ours / theirs)];
}

try {
  const through = options.through.split(",");
  for (const name of through) if (!(name in INTERFACES)) throw new Error(`There is no interface ${name}`);
  const figures = [...scales.flatMap((scale) => [`${scale}x: ms`, "DuckDB ms", "Ratio"]), "Growth"];
  printCells("Chore", "Size at 1x", "Through", ...figures);
  printCells("---", "---", "---", ...figures.map(() => "--:"));
  for (const [title, unit, usual, setup] of CHORES.filter(([name]) => new RegExp(options.only).test(name))) {
    const bySize: Map<string, Timing>[] = [];
    for (const scale of scales) {
      const chore = await setup(bench, usual * scale);
      bySize.push(await timingsOf(chore, chore.isOnce ? through.slice(0, 1) : through));
    }
    for (const name of bySize[0].keys()) {
      const timings = bySize.map((byInterface) => byInterface.get(name)!);
      const growth = times(timings.at(-1)!.ours / timings[0].ours);
      printCells(title, `${whole(usual)} ${unit}`, name, ...timings.flatMap(cellsOf), growth);
    }
  }
} finally {
  await Promise.all([server.stop(), db.close()]);
  peer.close();
  fileServer.disconnect();
}
