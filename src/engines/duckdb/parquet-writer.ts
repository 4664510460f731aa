import { symlink } from "node:fs/promises";
import { sep } from "node:path";
import type { TableColumn } from "../../catalog/table.js";
import { ScoriaError } from "../../syntax/error.js";
import { parseValue } from "../../types/text.js";
import { isString, type SqlType } from "../../types/type.js";
import type { Value } from "../../types/value.js";
import type { QueryWatcher } from "../plan-runner.js";
import { quoteIdentifier, quoteString } from "../sql/scalars.js";
import type { ColumnSummary, ParquetFile, WriteRequest } from "../table-writer.js";
import { primitiveColumns, withComplexSummaries } from "./complex-summaries.js";
import type { DuckDbEngine } from "./engine.js";
import { copyParquet, type GroupSize } from "./parquet-copy.js";
import { parquetSource } from "./scan-source.js";
import { copySplit, unusedPrefix } from "./split-copy.js";
import { makeTemporaryDirectory, removeTemporaryDirectory } from "./temporary-directory.js";

const GROUP_ROWS = { small: 122_880, large: 245_760 };

/** A row group cannot spill while it is encoded, nor its pages while they are read. So wide rows make shorter groups. */
const GROUP_MEMORY_SHARE = 1 / 8;

/**
 * DuckDB scans large row groups a tenth faster, but gives each to one thread, in writing as in reading. So they are for
 * a compact write of at least two.
 */
function groupSizeOf({ compact, expectedRows = Infinity }: WriteRequest, { bytesPerThread }: DuckDbEngine): GroupSize {
  const rows = compact && expectedRows >= 2 * GROUP_ROWS.large ? GROUP_ROWS.large : GROUP_ROWS.small;
  return { rows, bytes: Math.floor(GROUP_MEMORY_SHARE * bytesPerThread) };
}

/**
 * A dictionary that overflows is wasted work, and DuckDB's own limit grows with the group, to a fifth of its rows. On
 * 290,000 rows of 41 columns, small groups with small dictionaries took 40% less time and 20% more space.
 */
function formatOf({ rows, bytes }: GroupSize, { expectedRows = Infinity }: WriteRequest): string {
  const dictionary = rows === GROUP_ROWS.small ? 4096 : 16_384;
  const limit = dictionary < expectedRows / 5 ? `, DICTIONARY_SIZE_LIMIT ${dictionary}` : "";
  return `FORMAT parquet, COMPRESSION snappy, ROW_GROUP_SIZE_BYTES ${bytes}, ROW_GROUP_SIZE ${rows}${limit}`;
}

/** One column's entry in what COPY returns. */
interface Footer {
  readonly null_count: string;
  readonly column_size_bytes: string;
  readonly min?: string;
  readonly max?: string;
  readonly min_is_exact?: string;
  readonly max_is_exact?: string;
  readonly has_nan?: string;
}

/** A request that splits nothing makes one file, in the query's order. */
export async function writeParquet(
  engine: DuckDbEngine,
  request: WriteRequest,
  signal: AbortSignal | undefined,
): Promise<ParquetFile[]> {
  const { select, columns, directory, splitBy, bucket, original } = request;
  const isWhole = splitBy.length === 0 && bucket === undefined;
  if (!isWhole && sep === "/" && directory.includes("\\")) return writeThroughLink(engine, request, signal);
  const groupSize = groupSizeOf(request, engine);
  if (isWhole && original !== undefined) {
    const copied = await copyParquet(engine, original, request, groupSize, signal);
    if (copied !== undefined) return [copied];
  }
  const bucketSql = bucket === undefined ? "NULL" : `partition_keys['${unusedPrefix(columns)}${splitBy.length}']`;
  const written: Value[][] = [];
  const copy = async (sql: string, watcher?: QueryWatcher): Promise<void> => {
    const report = `WITH written AS (${sql})
      SELECT filename, count, file_size_bytes, ${bucketSql}, to_json(column_statistics) FROM written WHERE count > 0
      ORDER BY map_values(partition_keys), length(filename), filename`;
    for (const file of await engine.query(report, signal, watcher)) written.push(file);
  };
  const format = `${formatOf(groupSize, request)}, RETURN_STATS${isWhole && request.hints?.inAnyOrder ? ", PRESERVE_ORDER false" : ""}`;
  if (isWhole)
    await copy(`COPY (${select}) TO ${quoteString(`${directory}/data_0.parquet`)} (${format})`, request.watcher);
  else await copySplit(engine, request, format, copy, signal);
  const primitives = primitiveColumns(columns);
  const files: ParquetFile[] = [];
  for (const [path, rows, bytes, number, json] of written) {
    const footers = JSON.parse(json as string) as Record<string, Footer>;
    const summaries = primitives.map(({ name, type }) => summarize(footers[`"${name.replaceAll('"', '""')}"`], type));
    const file = {
      path: path as string,
      rows: Number(rows),
      bytes: Number(bytes),
      bucket: number === null ? undefined : Number(number),
      columns: summaries,
    };
    files.push(await withMissingBounds(engine, file, primitives, signal));
  }
  return withComplexSummaries(engine, files, columns, signal);
}

/** In the folder of a write to many files, DuckDB takes a backslash for a slash. */
async function writeThroughLink(
  engine: DuckDbEngine,
  request: WriteRequest,
  signal: AbortSignal | undefined,
): Promise<ParquetFile[]> {
  const scratch = makeTemporaryDirectory();
  const link = `${scratch}/link`;
  try {
    if (link.includes("\\")) throw new ScoriaError("DuckDB cannot write under a backslash, and TMPDIR has one too");
    await symlink(request.directory, link);
    const files = await writeParquet(engine, { ...request, directory: link }, signal);
    return files.map((file) => ({ ...file, path: request.directory + file.path.slice(link.length) }));
  } finally {
    removeTemporaryDirectory(scratch);
  }
}

function summarize(footer: Footer, type: SqlType): ColumnSummary {
  const exact = footer.min_is_exact === "true" && footer.max_is_exact === "true" && footer.has_nan !== "true";
  const min = exact ? boundOf(footer.min!, type) : null;
  const max = exact ? boundOf(footer.max!, type) : null;
  const known = min !== null && max !== null;
  const nulls = Number(footer.null_count);
  return { nulls, bytes: Number(footer.column_size_bytes), min: known ? min : null, max: known ? max : null };
}

function boundOf(text: string, type: SqlType): Value {
  if (isString(type) || type.kind === "BINARY") return text;
  return type.kind === "BOOLEAN" ? text === "1" : (parseValue(text, type) ?? null);
}

/** A footer has no bounds for a column with a NaN, or with a row group of NULLs. Those of long strings stay unknown. */
async function withMissingBounds(
  engine: DuckDbEngine,
  file: ParquetFile,
  columns: readonly TableColumn[],
  signal: AbortSignal | undefined,
): Promise<ParquetFile> {
  const missing = columns.flatMap(({ type }, i) => {
    const { nulls, min } = file.columns[i];
    return min === null && nulls < file.rows && !isString(type) && type.kind !== "BINARY" ? [i] : [];
  });
  if (missing.length === 0) return file;
  const items = missing.map((i) => quoteIdentifier(columns[i].name)).map((name) => `min(${name}), max(${name})`);
  const [bounds] = await engine.query(`SELECT ${items.join(", ")} FROM ${parquetSource([file.path])}`, signal);
  const summaries = file.columns.slice();
  missing.forEach((column, i) => {
    summaries[column] = { ...summaries[column], min: bounds[2 * i], max: bounds[2 * i + 1] };
  });
  return { ...file, columns: summaries };
}
