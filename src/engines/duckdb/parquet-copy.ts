// Rewriting a Parquet file buys a form that both engines read alike, footers that can be trusted, and row groups that
// scan well. A file that has all three already is copied.
import { createReadStream, createWriteStream } from "node:fs";
import { rm } from "node:fs/promises";
import { pipeline } from "node:stream/promises";
import type { TableColumn } from "../../catalog/table.js";
import type { Value } from "../../types/value.js";
import { quoteIdentifier, typeSql } from "../sql/scalars.js";
import type { ColumnSummary, ParquetFile, WriteRequest } from "../table-writer.js";
import type { DuckDbEngine } from "./engine.js";
import { failedWrite } from "./errors.js";
import { USERS_PARQUET } from "./footer-cache.js";
import { pathSql } from "./scan-source.js";

/** Others have been known to order strings wrongly in their footers, or to count ancient dates by another calendar. */
const TRUSTED_WRITER = /^(DuckDB version v|parquet-cpp-arrow version )[1-9]/;
/** DuckDB's type, then the physical one. */
const OWN_TYPE =
  /^(BOOLEAN BOOLEAN|(TINYINT|SMALLINT|INTEGER|DATE) INT32|BIGINT INT64|FLOAT FLOAT|DOUBLE DOUBLE|VARCHAR BYTE_ARRAY UTF8|DECIMAL\S+ (INT..|FIXED_LEN_BYTE_ARRAY)|TIMESTAMP INT64 TIMESTAMP_MICROS)\b/;
const OWN_PAGES = /^SNAPPY(, (PLAIN|(PLAIN|RLE)_DICTIONARY|RLE))+$/;
/** Of the rows that a rewrite would give a group. At half, every later scan takes a tenth longer. */
const MIN_GROUP_SHARE = 0.8;
/** The writer's footers have no bounds for a longer string either. */
const MAX_BOUND_BYTES = 256;

/** A row group ends at whichever it reaches first. */
export interface GroupSize {
  readonly rows: number;
  readonly bytes: number;
}

/** Undefined where the original's form is not ours, or its row groups are small, or far above `size`. */
export async function copyParquet(
  engine: DuckDbEngine,
  original: string,
  { columns, directory }: WriteRequest,
  size: GroupSize,
  signal: AbortSignal | undefined,
): Promise<ParquetFile | undefined> {
  const from = `${pathSql(original)} ${USERS_PARQUET}`;
  const chunks = await engine.query(
    `SELECT sum(total_compressed_size),
         max(row_group_num_rows) <= ${2 * size.rows} AND max(row_group_bytes) <= ${size.bytes}
           AND bool_and(regexp_matches(compression || ', ' || encodings, '${OWN_PAGES.source}'))
       FROM parquet_metadata(${from}) GROUP BY column_id ORDER BY column_id`,
    signal,
  );
  if (!chunks.every(([, fits]) => fits)) return undefined;
  const [[[writer, rows, groups]], sparkKeys, fields] = await Promise.all([
    engine.query(`SELECT created_by, num_rows, num_row_groups FROM parquet_file_metadata(${from})`, signal),
    // Arrow keeps these of a file that it has read, and by them Spark would shift ancient dates to another calendar.
    engine.query(`SELECT 1 FROM parquet_kv_metadata(${from}) WHERE key::VARCHAR LIKE 'org.apache.spark.%'`, signal),
    engine.query(
      `SELECT name, concat_ws(' ', duckdb_type, type, converted_type), repetition_type = 'REPEATED'
       FROM parquet_schema(${from}) OFFSET 1`,
      signal,
    ),
  ]);
  const isOurs =
    TRUSTED_WRITER.test(String(writer)) &&
    sparkKeys.length === 0 &&
    fields.length === columns.length &&
    fields.every(
      ([name, type, isList], i) => !isList && name === columns[i].name && isOwnType(type as string, columns[i]),
    ) &&
    Number(groups) <= Math.ceil(Number(rows) / (MIN_GROUP_SHARE * size.rows));
  if (!isOurs || rows === 0n) return undefined;

  const path = `${directory}/copy.parquet`;
  const copy = createWriteStream(path);
  await pipeline(createReadStream(original, { highWaterMark: 1 << 22 }), copy, { signal }).catch((error: Error) => {
    signal?.throwIfAborted();
    throw failedWrite(path, error.message);
  });
  const summaries = await summarize(engine, path, columns, signal);
  // Arrow leaves NaN out of a footer's bounds, and a scan would then skip it.
  if (summaries.some(({ max }) => Number.isNaN(max))) return rm(path).then(() => undefined);
  return {
    path,
    rows: Number(rows),
    bytes: copy.bytesWritten,
    bucket: undefined,
    columns: summaries.map((summary, i) => ({ ...summary, bytes: Number(chunks[i][0]) })),
  };
}

function isOwnType(stored: string, { type }: TableColumn): boolean {
  return OWN_TYPE.test(stored) && stored.startsWith(typeSql(type));
}

/** The hash keeps DuckDB from answering by the footer. It decodes every value, so a damaged page is found now. */
async function summarize(
  engine: DuckDbEngine,
  path: string,
  columns: readonly TableColumn[],
  signal: AbortSignal | undefined,
): Promise<Omit<ColumnSummary, "bytes">[]> {
  const names = columns.map(({ name }) => quoteIdentifier(name));
  const items = names.map((name) => `count(*) - count(${name}), min(${name}), max(${name})`);
  const [found] = await engine.query(
    `SELECT ${items.join(", ")}, max(hash(${names[0]})) FROM read_parquet(${pathSql(path)}, hive_partitioning = false, can_have_nan = true)`,
    signal,
  );
  return columns.map((_, i) => {
    const [nulls, min, max] = found.slice(3 * i, 3 * i + 3);
    return [min, max].some(isLong)
      ? { nulls: Number(nulls), min: null, max: null }
      : { nulls: Number(nulls), min, max };
  });
}

function isLong(bound: Value): boolean {
  return typeof bound === "string" && Buffer.byteLength(bound) > MAX_BOUND_BYTES;
}
