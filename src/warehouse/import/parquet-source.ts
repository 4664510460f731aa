import { USERS_PARQUET } from "../../engines/duckdb/footer-cache.js";
import { parquetSource, pathSql } from "../../engines/duckdb/scan-source.js";
import { ScoriaError } from "../../syntax/error.js";
import { parseTypeText } from "../../types/text.js";
import * as types from "../../types/type.js";
import type { SqlType } from "../../types/type.js";
import { drawnSql } from "../statistics/sample.js";
import type { PlainFile } from "./plain-file.js";
import { columnName, type ImportContext, isFileToBlame, type Source, type SourceColumn } from "./source.js";

/** DuckDB's types whose names are not ours. An unsigned integer takes the next type that holds it. */
const TYPES: ReadonlyMap<string, SqlType> = new Map([
  ["INTEGER", types.INT],
  ["UTINYINT", types.SMALLINT],
  ["USMALLINT", types.INT],
  ["UINTEGER", types.BIGINT],
  ["UBIGINT", types.decimal(20, 0)],
  ["VARCHAR", types.STRING],
  ["BLOB", types.BINARY],
  ["TIMESTAMP_NS", types.TIMESTAMP],
]);

/** A larger file keeps all threads busy, and two readers of it might not fit in memory. */
const SMALL = { bytes: 64 << 20, memoryShare: 1 / 64 };

export async function parquetFileSource(context: ImportContext, { path, bytes }: PlainFile): Promise<Source> {
  const reader = `${parquetSource([path])} ${USERS_PARQUET}`;
  const [described, [[counted]]] = await Promise.all([
    context.query(`SELECT column_name, column_type FROM (DESCRIBE FROM ${reader})`),
    context.query(`SELECT count(*) FROM ${reader}`),
  ]).catch((error: unknown) => {
    throw isFileToBlame(error)
      ? new ScoriaError(`${context.file} is not a whole Parquet file: ${error.message}`)
      : error;
  });
  const from = `${reader} AS file(${described.map((_, i) => `f${i}`).join(", ")})`;
  const headings = await ownNames(
    context,
    path,
    described.map(([heading]) => heading as string),
  );
  const columns: SourceColumn[] = [];
  for (const [i, [, engineType]] of described.entries()) {
    const name = columnName(headings[i], i);
    const typed = await typedValue(context, from, name, `f${i}`, engineType as string);
    columns.push({ name, typed, text: `CAST(${typed.sql} AS VARCHAR)` });
  }
  const rows = Number(counted);
  const isSmall = bytes <= Math.min(SMALL.bytes, SMALL.memoryShare * context.bytesPerThread);
  return {
    from,
    columns,
    expectedRows: rows,
    original: path,
    drawn: (count) =>
      isSmall && count > 0 && count < rows
        ? `(FROM ${from} WHERE ${drawnSql("file.file_row_number", count, rows, rows)})`
        : undefined,
    separator: ".",
    place: (record) => Promise.resolve(`row ${record}`),
  };
}

/** DuckDB calls the second of `a` and `A` `A_1`. */
async function ownNames(context: ImportContext, path: string, names: string[]): Promise<string[]> {
  const suffix = /_\d+$/;
  if (!names.some((name) => suffix.test(name))) return names;
  const stored = (await context.query(`SELECT name FROM parquet_schema(${pathSql(path)}) ${USERS_PARQUET}`)).flat();
  return names.map((name) => (stored.includes(name) ? name : name.replace(suffix, "")));
}

async function typedValue(
  context: ImportContext,
  from: string,
  name: string,
  field: string,
  engineType: string,
): Promise<{ type: SqlType; sql: string }> {
  if (/^TIMESTAMP(_MS|_S| WITH TIME ZONE)?$/.test(engineType)) {
    const zoned = engineType.endsWith("ZONE");
    if (zoned) context.note(`Column ${name} holds instants, which are stored as UTC times.`);
    // Most writers use microseconds whatever they hold, and DATETIME has the wider range of years.
    const [[fine]] = await context.query(`SELECT bool_or(epoch_us(${field}) % 1000 <> 0) FROM ${from}`);
    return { type: fine ? types.TIMESTAMP : types.DATETIME, sql: zoned ? `make_timestamp(epoch_us(${field}))` : field };
  }
  const type = TYPES.get(engineType) ?? parseTypeText(engineType);
  if (type !== undefined) return { type, sql: field };
  const nested = /^(STRUCT|MAP)\b|\]$/.test(engineType);
  context.note(`Column ${name} has the type ${engineType}, which is stored as ${nested ? "JSON " : ""}text.`);
  return { type: types.STRING, sql: `CAST(${nested ? `to_json(${field})` : field} AS VARCHAR)` };
}
