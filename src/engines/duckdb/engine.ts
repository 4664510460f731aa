import { availableParallelism, totalmem } from "node:os";
import type {
  DuckDBConnection,
  DuckDBDataChunk,
  DuckDBInstance,
  DuckDBMaterializedResult,
  DuckDBScalarFunction,
} from "@duckdb/node-api";
import { USER_PREFIX } from "../../functions/user.js";
import { formatValue } from "../../types/text.js";
import type { SqlType } from "../../types/type.js";
import type { Value } from "../../types/value.js";
import { closedError } from "../errors.js";
import type { QueryWatcher, TextRow } from "../plan-runner.js";
import { backtrackingFunctions, callsBacktracking } from "./backtracking.js";
import { decodeChunk } from "./decode.js";
import { callsSha2, sha2Function } from "./digests.js";
import { loadDriver } from "./driver.js";
import { setFooterCache } from "./footer-cache.js";
import { Lease } from "./lease.js";
import { checkLambdaDepth } from "./lambda-depth.js";
import { makeTemporaryDirectory, removeTemporaryDirectory } from "./temporary-directory.js";
import type { CallTimes, HostedFunctions } from "./user/functions.js";
import { Watch } from "./watch.js";

/** With these off, DuckDB keeps the join order, the build sides and the aggregates of the SQL that it is given. */
export const DISABLED_OPTIMIZERS: readonly string[] = [
  "join_order",
  "build_side_probe_side",
  "partial_aggregate_pushdown",
  "window_self_join",
  "distinct_aggregate_rewrite",
  "filter_pullup",
  // We remove needless joins ourselves, and this pass can drop one whose columns an anti join above still reads.
  "join_elimination",
  // It goes by row counts that only the join order pass makes, and its casts blunt the run-time filters of joins.
  "compressed_materialization",
  // What these would find has been found, or turned down by cost, and looking takes time.
  "common_subplan",
  "aggregate_reuse",
  "cte_filter_pusher",
  "deliminator",
  "duplicate_groups",
  "outer_join_simplification",
];

/** Of the machine's memory, what DuckDB takes for its limit. */
const DEFAULT_MEMORY_SHARE = 0.8;

/** With DuckDB's own 10 MB, the reader and the query take turns in place of working at once, and an export takes twice as long. */
const SMALL_STREAM_BUFFER = "SET max_streaming_buffer_size = '1MB'";

type Definer = () => DuckDBScalarFunction | readonly DuckDBScalarFunction[];

/** DuckDB's own choice holds for each that is left out. */
export interface Limits {
  readonly memoryLimitBytes?: number;
  /** Threads. */
  readonly parallelism?: number;
}

/** An in-memory DuckDB, opened on first use. Each call has a connection to itself, so calls may overlap. */
export class DuckDbEngine {
  private instance: Promise<DuckDBInstance> | undefined = undefined;
  private spillDirectory: string | undefined = undefined;
  private readonly idle: DuckDBConnection[] = [];
  /** Those that have had `SMALL_STREAM_BUFFER`. */
  private readonly streaming = new WeakSet<DuckDBConnection>();
  private readonly leases = new Set<Lease>();
  private readonly defined = new Set<Definer>();
  readonly callTimes: CallTimes = new Map();
  private hosted: Promise<HostedFunctions> | undefined = undefined;
  private hasFilledDisk = false;
  private closed = false;
  /** How often DuckDB has been replaced, with the loss of its tables. */
  restarts = 0;

  constructor(private readonly limits: Limits = {}) {}

  get bytesPerThread(): number {
    const machine = Math.min(totalmem(), process.constrainedMemory() || Infinity);
    const { memoryLimitBytes = DEFAULT_MEMORY_SHARE * machine, parallelism = Infinity } = this.limits;
    return memoryLimitBytes / Math.min(parallelism, availableParallelism());
  }

  /** Has DuckDB start while the caller gets ready. A failure shows at the first query. */
  start(): void {
    const opening = async (): Promise<unknown> => (this.instance ??= this.open());
    if (!this.closed) opening().catch(() => {});
  }

  /** Runs a statement, and gives the number of rows that it changed. */
  execute(sql: string, signal?: AbortSignal): Promise<number> {
    return this.run(sql, signal, (result) => result.rowsChanged);
  }

  /** The whole of a small result. */
  query(sql: string, signal?: AbortSignal, watcher?: QueryWatcher): Promise<Value[][]> {
    return this.run(sql, signal, (result) => decodeAll(result, (value) => value), watcher);
  }

  /** The whole of a small result as text. It comes sooner than by `stream`. */
  queryText(sql: string, types: readonly SqlType[], signal?: AbortSignal, watcher?: QueryWatcher): Promise<TextRow[]> {
    const format = (value: Value, column: number): string | null => formatValue(value, types[column]);
    return this.run(sql, signal, (result) => decodeAll(result, format), watcher);
  }

  /** A result of any size as text, in batches that are never empty. DuckDB runs only a little ahead of the reader. */
  stream(
    sql: string,
    types: readonly SqlType[],
    signal?: AbortSignal,
    format: (value: Value, type: SqlType) => string | null = formatValue,
    watcher?: QueryWatcher,
  ): AsyncGenerator<TextRow[], void, void> {
    const convert = (value: Value, column: number): string | null => format(value, types[column]);
    return this.chunks(sql, signal, (chunk) => decodeChunk(chunk, convert), watcher);
  }

  /** Whatever `read` makes of each chunk of a result. */
  async *chunks<T>(
    sql: string,
    signal: AbortSignal | undefined,
    read: (chunk: DuckDBDataChunk) => T,
    watcher?: QueryWatcher,
  ): AsyncGenerator<T, void, void> {
    const lease = await this.borrowFor(sql, signal, watcher);
    try {
      if (!this.streaming.has(lease.connection)) await lease.wait(() => lease.connection.run(SMALL_STREAM_BUFFER));
      this.streaming.add(lease.connection);
      const result = await lease.start(() => lease.connection.stream(sql));
      // DuckDB makes the next chunk while this one is read.
      for (let next = lease.fetchAhead(result); ;) {
        const chunk = await next;
        if (chunk === null || chunk.rowCount === 0) return lease.watch?.report();
        next = lease.fetchAhead(result);
        yield read(chunk);
      }
    } finally {
      await lease.quiet();
      if (callsBack(sql)) await lease.drain();
      this.giveBack(lease);
    }
  }

  /** Makes functions known to every later query. Asking again does nothing. */
  async define(create: Definer): Promise<void> {
    const lease = await this.borrow(undefined);
    try {
      if (!this.defined.has(create)) for (const fn of [create()].flat()) lease.connection.registerScalarFunction(fn);
      this.defined.add(create);
    } finally {
      this.giveBack(lease);
    }
  }

  /** Cancels whatever still runs. */
  async close(): Promise<void> {
    if (this.closed) return;
    this.closed = true;
    await Promise.all([...this.leases].map((lease) => lease.revoke(closedError())));
    await Promise.all([...this.leases].map((lease) => lease.drain()));
    for (const lease of this.leases) this.giveBack(lease);
    for (const connection of this.idle.splice(0)) connection.closeSync();
    (await this.instance)?.closeSync();
    if (this.spillDirectory !== undefined) removeTemporaryDirectory(this.spillDirectory);
  }

  /** Whatever `read` makes of a whole result. */
  async run<T>(
    sql: string,
    signal: AbortSignal | undefined,
    read: (result: DuckDBMaterializedResult) => T,
    watcher?: QueryWatcher,
  ): Promise<T> {
    const lease = await this.borrowFor(sql, signal, watcher);
    try {
      const result = await lease.start(() => lease.connection.run(sql));
      lease.watch?.report();
      return read(result);
    } finally {
      this.giveBack(lease);
    }
  }

  private open(): Promise<DuckDBInstance> {
    const { memoryLimitBytes, parallelism } = this.limits;
    this.spillDirectory ??= makeTemporaryDirectory();
    return loadDriver().DuckDBInstance.create(":memory:", {
      disabled_optimizers: DISABLED_OPTIMIZERS.join(","),
      autoinstall_known_extensions: "false",
      parquet_metadata_cache: "true",
      // The system reads ahead in a file by itself. Handing each read to another thread took 6% more processor time.
      disable_parquet_prefetching: "true",
      // A sorted write that is flushed early starts a second file for each bucket.
      partitioned_write_flush_threshold: "1000000000000",
      // Our own limits on nesting are the ones that apply.
      max_expression_depth: "10000",
      temp_directory: this.spillDirectory,
      ...(memoryLimitBytes && { memory_limit: `${Math.round(memoryLimitBytes)} bytes` }),
      ...(parallelism && { threads: String(Math.min(parallelism, availableParallelism())) }),
    });
  }

  private async borrowFor(sql: string, signal: AbortSignal | undefined, watcher?: QueryWatcher): Promise<Lease> {
    checkLambdaDepth(sql);
    if (callsBacktracking(sql)) await this.define(backtrackingFunctions);
    if (callsSha2(sql)) await this.define(sha2Function);
    const hosted = sql.includes(USER_PREFIX) ? await this.hostedFunctions() : undefined;
    const lease = await this.borrow(signal, watcher);
    try {
      await lease.wait(() => setFooterCache(lease.connection, sql));
      lease.onEnd = hosted?.prepare(sql, lease.connection);
      return lease;
    } catch (error) {
      this.giveBack(lease);
      throw error;
    }
  }

  private hostedFunctions(): Promise<HostedFunctions> {
    return (this.hosted ??= import("./user/functions.js").then((module) => new module.HostedFunctions(this.callTimes)));
  }

  private async borrow(signal: AbortSignal | undefined, watcher?: QueryWatcher): Promise<Lease> {
    if (this.closed) throw closedError();
    const { restarts } = this;
    const idle = watcher === undefined ? this.idle.pop() : undefined;
    const connection = idle ?? (await (await (this.instance ??= this.open())).connect());
    // DuckDB measures the room for spilling once, and would not notice that more has been made.
    if (this.hasFilledDisk) await connection.run("RESET max_temp_directory_size").catch(() => {});
    if (this.closed) {
      connection.closeSync();
      throw closedError();
    }
    const lease = new Lease(connection, restarts, signal, watcher && new Watch(connection, watcher));
    this.leases.add(lease);
    return lease;
  }

  private giveBack(lease: Lease): void {
    if (!this.leases.delete(lease)) return;
    lease.end();
    this.hasFilledDisk ||= lease.hasFilledDisk;
    if (lease.isBroken && lease.restarts === this.restarts) this.abandon();
    if (lease.watch !== undefined) lease.watch.stop();
    else if (lease.restarts === this.restarts && !lease.isUnoptimized) this.idle.push(lease.connection);
    else lease.connection.closeSync();
  }

  /** After an internal error DuckDB refuses every query, which would be the end of a server or a shell. */
  private abandon(): void {
    this.restarts++;
    for (const connection of this.idle.splice(0)) connection.closeSync();
    void this.instance?.then((instance) => instance.closeSync());
    this.instance = this.hosted = undefined;
    this.defined.clear();
  }
}

function decodeAll<T>(result: DuckDBMaterializedResult, convert: (value: Value, column: number) => T): T[][] {
  return Array.from({ length: result.chunkCount }, (_, i) => decodeChunk(result.getChunk(i), convert)).flat();
}

function callsBack(sql: string): boolean {
  return sql.includes(USER_PREFIX) || callsBacktracking(sql) || callsSha2(sql);
}
