import { dataColumnCount, type TableColumn, type TableSchema } from "../catalog/table.js";
import type { ParquetFile, WriteRequest } from "../engines/table-writer.js";
import { ScoriaError } from "../syntax/error.js";
import type { Value } from "../types/value.js";
import { writeClustered } from "./clustering.js";
import type { Move } from "./files.js";
import { bucketFileName } from "./layout.js";
import { NO_VALUES } from "../engines/summaries.js";
import { comparePartitions } from "./partition-list.js";
import { dataFilesOf, partitionKeyOf, type Segment } from "./stored-table.js";
import type { TableRows, Workspace } from "./workspace.js";

/** MaxCompute's limit. It also keeps a value whole in a Parquet footer, where we read it. */
export const MAX_PARTITION_VALUE_BYTES = 255;

/** More are stored in the order of their partitions, or every run that loads the table would have to sort them. */
const MAX_UNSORTED_SEGMENTS = 1000;

export interface SegmentOptions extends Pick<
  WriteRequest,
  "settings" | "watcher" | "expectedRows" | "hints" | "original"
> {
  /** Of the leading partition columns. */
  readonly staticValues?: readonly Value[];
  /** Ordinals of data columns, for a table without a layout. */
  readonly zorderBy?: readonly number[];
  /** For rows that many runs will read: the files are compact, and every column is surveyed at once. */
  readonly thorough?: boolean;
}

/**
 * The write step: turns a query into files, and checks the table's constraints on them. The query's columns `o0, o1, …`
 * are the data columns, then the partition columns that `staticValues` leaves open.
 */
export async function writeSegments(
  workspace: Workspace,
  table: TableSchema,
  select: string,
  { staticValues = [], zorderBy = [], settings, watcher, expectedRows, hints, original, thorough }: SegmentOptions,
): Promise<Segment[]> {
  const { literalSql, quoteIdentifier, typeSql } = workspace.writer.dialect;
  const firstStatic = dataColumnCount(table);
  const firstDynamic = firstStatic + staticValues.length;
  staticValues.forEach((value, level) => checkPartitionValue(table, table.columns[firstStatic + level], value));
  const valueOf = ({ type }: TableColumn, i: number): string => {
    if (i < firstStatic) return `written.o${i}`;
    return i < firstDynamic ? literalSql(staticValues[i - firstStatic], type) : `written.o${i - staticValues.length}`;
  };
  const items = table.columns.map(
    (column, i) => `CAST(${valueOf(column, i)} AS ${typeSql(column.type)}) AS ${quoteIdentifier(column.name)}`,
  );
  const rows = `SELECT ${items.join(", ")} FROM (${select}) AS written`;
  const splitBy = table.columns.slice(firstDynamic);
  const request = { select: rows, settings, watcher, splitBy, compact: thorough, expectedRows, hints, original };
  return storeRows(workspace, table, request, zorderBy);
}

/** Writes the rows of an unpartitioned table's segments again, in their order, as one write would have left them. */
export async function mergeSegments(
  workspace: Workspace,
  table: TableSchema,
  segments: readonly Segment[],
): Promise<Segment[]> {
  const select = `SELECT * FROM ${await workspace.writerSource(table, dataFilesOf(segments))}`;
  return storeRows(workspace, table, { select, splitBy: [] }, []);
}

async function storeRows(
  workspace: Workspace,
  table: TableSchema,
  rows: TableRows,
  zorderBy: readonly number[],
): Promise<Segment[]> {
  const files = await writeClustered(workspace, table, rows, zorderBy);
  const segments = files.map((file) => segmentOf(table, file));
  if (segments.length > MAX_UNSORTED_SEGMENTS) segments.sort(comparePartitions);
  return files.at(0)?.bucket === undefined ? segments : gatherBuckets(workspace, table, segments);
}

/** Gives each partition a directory of its buckets and nothing else, which Spark can read as a bucketed table. */
async function gatherBuckets(workspace: Workspace, table: TableSchema, written: Segment[]): Promise<Segment[]> {
  const directory = workspace.newDirectory(table);
  const folders = new Map<string, number>();
  const moves: Move[] = [];
  const segments = written
    .sort((a, b) => a.bucket! - b.bucket!)
    .map((segment) => {
      const { file, partitionKey, bucket } = segment;
      if (!folders.has(partitionKey)) folders.set(partitionKey, folders.size);
      const to = `${directory}/${folders.get(partitionKey)}/${bucketFileName(file!, bucket!)}`;
      moves.push({ from: file!, to });
      // The cells of a Z-order belong to this write alone, and are no layout of the table.
      return { ...segment, file: to, bucket: table.layout === undefined ? undefined : bucket };
    });
  if (new Set(moves.map(({ to }) => to)).size < moves.length) throw new Error("A bucket was written as several files");
  await workspace.move(moves);
  return segments;
}

export function emptySegment(table: TableSchema, values: readonly Value[]): Segment {
  values.forEach((value, level) => checkPartitionValue(table, table.columns[dataColumnCount(table) + level], value));
  const columns = table.columns.map(() => NO_VALUES);
  return { file: null, values, partitionKey: partitionKeyOf(values), rows: 0, bytes: 0, bucket: undefined, columns };
}

function segmentOf(table: TableSchema, { path, rows, bytes, bucket, columns }: ParquetFile): Segment {
  const values: Value[] = [];
  table.columns.forEach((column, i) => {
    const { nulls, min, max } = columns[i];
    if (i >= dataColumnCount(table)) {
      if (nulls === 0 && min === null) throw tooLong(table, column);
      checkPartitionValue(table, column, min);
      if (nulls > 0 || min !== max) throw new Error(`Two values of the partition column ${column.name} share a hash`);
      values.push(min);
    } else if (column.notNull && nulls > 0) {
      const message = `Cannot write NULL to the NOT NULL column ${column.name} of table ${table.name}`;
      throw new ScoriaError(message, undefined, "Filter those rows out, or give them a value with COALESCE.");
    }
  });
  return { file: path, values, partitionKey: partitionKeyOf(values), rows, bytes, bucket, columns };
}

function checkPartitionValue(table: TableSchema, column: TableColumn, value: Value): void {
  if (typeof value === "string" && Buffer.byteLength(value) > MAX_PARTITION_VALUE_BYTES) throw tooLong(table, column);
  if (value !== null) return;
  const message = `The partition column ${column.name} of table ${table.name} cannot be NULL`;
  throw new ScoriaError(message, undefined, "Filter those rows out, or give them a partition with COALESCE.");
}

function tooLong(table: TableSchema, column: TableColumn): ScoriaError {
  return new ScoriaError(
    `A value of the partition column ${column.name} of table ${table.name} is longer than ${MAX_PARTITION_VALUE_BYTES} bytes`,
  );
}
