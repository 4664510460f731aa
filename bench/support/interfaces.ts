// The ways to ask Scoria for a chore, and DuckDB's counterpart of each.
import { execFileSync } from "node:child_process";
import { once } from "node:events";
import {
  closeSync,
  createReadStream,
  createWriteStream,
  openSync,
  readFileSync,
  writeFileSync,
  type WriteStream,
} from "node:fs";
import { type IncomingMessage, request as httpRequest } from "node:http";
import { basename } from "node:path";
import { Readable } from "node:stream";
import { json } from "node:stream/consumers";
import { pipeline } from "node:stream/promises";
import type { Database, Row } from "scoria";
import { linesOf } from "../../src/engines/lines.js";
import type { Run } from "../../src/server/protocol.js";
import type { Bench, Request } from "./chores.js";

/** Gives the rows that a request showed, as CSV without a heading. It is called after the timing. */
export type Answer = () => string | Promise<string>;

export interface Interface {
  /** Undefined where it has no such request. */
  ours(request: Request): (() => Promise<Answer>) | undefined;
  /** Has DuckDB run its statements for the request. */
  peer(sql: string, request: Request): unknown;
}

export function csvOf(rows: readonly Row[]): string {
  return linesOf(rows, "csv").bytes.toString();
}

function withoutHeading(csv: string): string {
  return csv.slice(csv.indexOf("\n") + 1);
}

/** It suits values without quotes or brackets, and spares parsing hundreds of megabytes. */
function csvOfJson(rows: string): string {
  return `${rows
    .replaceAll("],[", "\n")
    .replace(/["[\]}\n]+$|^\[+/g, "")
    .replaceAll('"', "")}\n`;
}

function printed(path: string, format: "csv" | "json"): string {
  const text = readFileSync(path, "utf8");
  return format === "csv" ? withoutHeading(text) : csvOfJson(text.replace(/^.*?"rows":/, ""));
}

function saving(path: string): WriteStream {
  return createWriteStream(path, { highWaterMark: 2 ** 22 });
}

async function* linesFrom(db: Database, script: string, lineFormat: "csv" | "json"): AsyncGenerator<Uint8Array> {
  for await (const { rows, lines = linesOf(rows, lineFormat) } of db.stream(script, { lineFormat })) yield lines.bytes;
}

export function library({ db, peer, folder }: Bench): Interface {
  const output = `${folder}/output`;
  const perform = async (request: Request): Promise<Answer> => {
    if (request.kind === "export") {
      await pipeline(linesFrom(db, request.script, request.format), saving(output));
      const text = (): string => readFileSync(output, "utf8");
      return request.format === "csv" ? text : () => csvOfJson(text().slice(0, -",".length));
    }
    if (request.kind === "import") await db.importFile(request.table, request.file);
    if (request.kind === "explain") await db.explain(request.script);
    const ran = request.kind === "run" ? await db.run(request.script) : undefined;
    return () => csvOf(ran!.results[0].rows);
  };
  return { ours: (request) => () => perform(request), peer: (sql) => peer.rows(sql) };
}

const BARE_PROGRAM = `
  import { readFileSync } from "node:fs";
  import { DuckDBInstance } from "@duckdb/node-api";
  const connection = await (await DuckDBInstance.create()).connect();
  const result = await connection.runAndReadAll(readFileSync(process.argv[1], "utf8"));
  console.log(JSON.stringify(result.getRowsJson()));`;

/** Both it and its peer are a new Node process each time. */
export function commandLine({ folder, warehouse }: Bench): Interface {
  const [scriptFile, output] = [`${folder}/script.sql`, `${folder}/output`];
  const node = (args: readonly string[], script: string): void => {
    writeFileSync(scriptFile, script);
    const file = openSync(output, "w");
    execFileSync(process.execPath, args, { stdio: ["ignore", file, "inherit"] });
    closeSync(file);
  };
  return {
    ours: (request) => async () => {
      const format = request.kind === "export" ? request.format : "json";
      const words =
        request.kind === "import"
          ? ["import", request.table, request.file]
          : [request.kind === "explain" ? "explain" : "run", scriptFile, "--format", format];
      const script = request.kind === "import" ? "" : request.script;
      node(["dist/cli/main.js", ...words, "--no-history", "--warehouse", warehouse], script);
      return () => printed(output, format);
    },
    peer: (sql) => node(["--input-type=module", "-e", BARE_PROGRAM, scriptFile], sql),
  };
}

/** It makes the requests that the page makes: a result is there once its run has ended and its first rows have come. */
export function workbench({ folder, peer }: Bench, address: string, fileServer: URL): Interface {
  const output = `${folder}/output`;
  const headers = { authorization: `Bearer ${new URL(address).searchParams.get("token")}` };
  async function send(url: URL, body?: object): Promise<IncomingMessage> {
    const request = httpRequest(url, { method: body ? "POST" : "GET", headers });
    if (body instanceof Readable) body.pipe(request);
    else request.end(JSON.stringify(body));
    const [response] = (await once(request, "response")) as [IncomingMessage];
    if (response.statusCode !== 200) throw new Error(((await json(response)) as Error).message);
    return response;
  }
  const api = (path: string): URL => new URL(`/api/${path}`, address);
  const call = async <T>(path: string, body?: object): Promise<T> => (await json(await send(api(path), body))) as T;
  const upload = (file: string): Readable => createReadStream(file, { highWaterMark: 2 ** 20 });
  const save = (response: IncomingMessage): Promise<void> => pipeline(response, saving(output));

  async function run(script: string, isExport: boolean): Promise<Answer> {
    let status = await call<Run>("runs", { script });
    while (status.state === "running") status = await call<Run>(`runs/${status.id}`);
    if (status.state !== "committed") throw new Error(status.error);
    const result = `runs/${status.id}/results/0`;
    if (status.results.length > 0) await call(`${result}?row=0`);
    const download = async (): Promise<void> => save(await send(api(`${result}/csv`)));
    if (isExport) await download();
    return async () => {
      if (!isExport) await download();
      return printed(output, "csv");
    };
  }

  async function perform(request: Request): Promise<Answer> {
    if (request.kind === "import") {
      const query = new URLSearchParams({ table: request.table, file: basename(request.file) });
      await call(`import?${query}`, upload(request.file));
    } else if (request.kind === "explain") await call("explain", { script: request.script });
    else return run(request.script, request.kind === "export");
    return () => "";
  }

  /** No page can hand over a file or get one but by HTTP, so DuckDB's travels too. */
  async function ask(sql: string, request: Request): Promise<void> {
    if (request.kind === "import") await json(await send(fileServer, upload(request.file)));
    await peer.rows(sql);
    if (request.kind === "export") await save(await send(fileServer));
  }

  const isOffered = (request: Request): boolean => request.kind !== "export" || request.format === "csv";
  return { ours: (request) => (isOffered(request) ? () => perform(request) : undefined), peer: ask };
}
