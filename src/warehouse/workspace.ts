import { posix } from "node:path";
import type { TableColumn, TableSchema } from "../catalog/table.js";
import type { DuckDbEngine } from "../engines/duckdb/engine.js";
import { type HashedColumn, hashedColumns } from "../engines/duckdb/hashed-columns.js";
import type { Locate } from "../engines/duckdb/scan-source.js";
import { duckDbWriter } from "../engines/duckdb/table-writer.js";
import type { ParquetFile, TableWriter, WriteRequest } from "../engines/table-writer.js";
import { ScoriaError } from "../syntax/error.js";
import type { SqlType } from "../types/type.js";
import type { Value } from "../types/value.js";
import { type FileStore, type Move, unwritable, withAncestors } from "./files.js";
import { PENDING, tableFolder, writeDirectory } from "./layout.js";
import { bytesOf, type Segment } from "./stored-table.js";

export const MAX_PARTITIONS = 60_000;

/** A partition whose rows are scattered through a large input takes several files. */
const MAX_FILES_PER_WRITE = 2 * MAX_PARTITIONS;
const FILE_COUNT_INTERVAL_MS = 5000;
/** DuckDB reads this much in seconds, and spares a cluster the three jobs of a survey. */
export const MAX_LOCAL_BYTES = 2 ** 30;

/** A query that has a table's columns, and how to spread it over files. */
export type TableRows = Omit<WriteRequest, "columns" | "directory" | "staging" | "admit">;

type Task<T> = (own: Workspace, signal: AbortSignal) => Promise<T>;

/** A transaction's engines, and the files that it has made but not committed. Paths are relative to the data root. */
export class Workspace {
  readonly locate: Locate = (path) => this.files.locate(path);

  constructor(
    private readonly files: FileStore,
    readonly engine: DuckDbEngine,
    readonly writer: TableWriter,
    private readonly signal: AbortSignal | undefined,
    /** Its first call makes the transaction a writer. */
    private readonly writerId: () => string,
    private readonly directories: string[] = [],
    private readonly written: string[] = [],
  ) {}

  /** This workspace, with the engine that should survey these segments for its writer. */
  readerOf(segments: readonly Segment[]): Workspace {
    return bytesOf(segments) > MAX_LOCAL_BYTES ? this : this.using(duckDbWriter(this.engine));
  }

  using(writer: TableWriter = this.writer, signal = this.signal): Workspace {
    const { files, engine, writerId, directories, written } = this;
    return new Workspace(files, engine, writer, signal, writerId, directories, written);
  }

  /** Does two things at once. The first to fail stops the other. */
  async together<A, B>(first: Task<A>, second: Task<B>): Promise<[A, B]> {
    const failure = new AbortController();
    const fail = (error: unknown): void => failure.abort(error);
    const signal = this.signal === undefined ? failure.signal : AbortSignal.any([this.signal, failure.signal]);
    const own = this.using(this.writer, signal);
    const done = await Promise.all([first(own, signal).catch(fail), second(own, signal).catch(fail)]);
    signal.throwIfAborted();
    return done as [A, B];
  }

  query(sql: string): Promise<Value[][]> {
    return this.engine.query(sql, this.signal);
  }

  queryHashed(sql: string): Promise<HashedColumn[]> {
    return this.engine.run(sql, this.signal, hashedColumns);
  }

  /** The one row of aggregates over a `writerSource`. */
  aggregate(writerSource: string, items: readonly string[], types: readonly SqlType[] = []): Promise<Value[]> {
    return this.writer.surveyor.aggregate(`SELECT ${items.join(", ")} FROM ${writerSource}`, types, this.signal);
  }

  /** A FROM item over a table's files, in the writer's dialect. */
  writerSource({ columns }: TableSchema, paths: readonly string[]): Promise<string> {
    return this.writer.source(paths.map(this.locate), columns);
  }

  sample(writerSource: string, columns: readonly TableColumn[], share: number): Promise<Value[][]> {
    return this.writer.sample(writerSource, columns, share, this.signal);
  }

  /** Writes a DuckDB query that has the table's columns as one file. */
  write(table: TableSchema, select: string, expectedRows?: number): Promise<ParquetFile[]> {
    return this.store(table, { select, splitBy: [], expectedRows }, duckDbWriter(this.engine));
  }

  /** Writes into a new directory. */
  async store(table: TableSchema, rows: TableRows, writer = this.writer): Promise<ParquetFile[]> {
    const directory = this.newDirectory(table);
    let growing = directory;
    const staging = (): string => this.files.locate((growing = this.newDirectoryIn(PENDING)));
    const limit = new AbortController();
    const excess = rows.bucket === undefined ? tooManyPartitions : tooManyFiles;
    const watch = setInterval(() => this.checkFileCount(growing, limit, excess(table)), FILE_COUNT_INTERVAL_MS);
    const signal = this.signal === undefined ? limit.signal : AbortSignal.any([this.signal, limit.signal]);
    const admit = (count: number): void => {
      if (count > (rows.bucket === undefined ? MAX_PARTITIONS : MAX_FILES_PER_WRITE)) throw excess(table);
    };
    try {
      const request = { ...rows, columns: table.columns, directory: this.files.locate(directory), staging, admit };
      const files = (await writer.write(request, signal)).map((file) => ({
        ...file,
        path: this.files.pathOf(file.path),
      }));
      // An engine may leave more than it reports, such as checksums and files without rows.
      for (const path of this.files.list(directory)) this.written.push(path);
      return files;
    } finally {
      clearInterval(watch);
    }
  }

  /** It is removed when the transaction ends, unless a table uses a file in it. */
  newDirectory(table: TableSchema): string {
    return this.newDirectoryIn(tableFolder(table.name));
  }

  /** Moves files of ours to places at or below a `newDirectory`. */
  async move(moves: readonly Move[]): Promise<void> {
    for (const directory of new Set(moves.map(({ to }) => posix.dirname(to)))) this.files.createDirectory(directory);
    for (const { to } of moves) this.written.push(to);
    await this.files.move(moves);
  }

  /** Gives files of others a path at or below a `newDirectory`. */
  async link(links: readonly Move[]): Promise<void> {
    for (const { to } of links) this.written.push(to);
    await this.files.link(links);
  }

  /** Makes durable those of our files that are in use. */
  sync(used: ReadonlySet<string>): Promise<void> {
    return this.files.sync(this.written.filter((path) => used.has(path))).catch((error: unknown) => {
      throw unwritable(error);
    });
  }

  /** What we made and did not use. No other transaction can have seen it. */
  unused(used: ReadonlySet<string>): string[] {
    const needed = withAncestors(this.written.filter((path) => used.has(path)));
    return [...this.written, ...this.directories].filter((path) => !needed.has(path));
  }

  private newDirectoryIn(folder: string): string {
    const directory = writeDirectory(folder, this.writerId(), this.directories.length);
    this.directories.push(directory);
    this.files.createDirectory(directory);
    return directory;
  }

  /** Stops a write that partitions by a column such as an id before it fills the disk with files. */
  private checkFileCount(directory: string, limit: AbortController, excess: ScoriaError): void {
    this.files.countFiles(directory).then(
      (count) => count > MAX_FILES_PER_WRITE && limit.abort(excess),
      // An engine moves and deletes folders as it works, which is no reason to stop it.
      () => {},
    );
  }
}

function tooManyFiles({ name }: TableSchema): ScoriaError {
  const hint = "Use fewer buckets, or write fewer partitions at a time.";
  return new ScoriaError(
    `This write to table ${name} would make more than ${MAX_FILES_PER_WRITE} files`,
    undefined,
    hint,
  );
}

export function tooManyPartitions({ name }: TableSchema): ScoriaError {
  const hint = "Partition by columns with fewer distinct values.";
  return new ScoriaError(`Table ${name} would have more than ${MAX_PARTITIONS} partitions`, undefined, hint);
}
