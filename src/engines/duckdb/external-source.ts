// The files of an external table, as DuckDB reads them.
import type { TableColumn } from "../../catalog/table.js";
import { type ExternalScan, NOT_AN_OBJECT, unlessFraction } from "../external-scan.js";
import { DUCKDB_SQL } from "../sql/dialect.js";
import { quoteIdentifier, quoteString, typeSql } from "../sql/scalars.js";
import { USERS_PARQUET } from "./footer-cache.js";

/** MaxCompute's limit on a cell. With more, DuckDB would give each thread a longer part of a file. */
export const MAX_CSV_LINE_BYTES = 8 << 20;

/** The backticks keep it apart from the files' own columns. */
const PATH = "`path`";

/** A FROM item with the table's columns by name. `list` is the SQL for the paths. */
export function externalSource(scan: ExternalScan, list: string): string {
  const { format, paths, columns, levels } = scan;
  const listOf = (texts: readonly string[]): string => `[${texts.map((text) => quoteString(text)).join(", ")}]`;
  const field = (column: TableColumn): string => {
    if (format.kind === "json") return `fields[list_position(keys, ${quoteString(column.name)})]`;
    const value = `external_files.${quoteIdentifier(column.name)}`;
    return format.kind === "parquet" ? unlessFraction(value, column, DUCKDB_SQL) : value;
  };
  const position = `list_position(${listOf(paths)}, ${quoteIdentifier(PATH)})`;
  const items = [
    ...columns.map((column) => typed(field(column), column)),
    ...levels.map(({ column, texts }) => typed(`${listOf(texts)}[${position}]`, column)),
  ];
  return `(SELECT ${items.join(", ")} FROM ${reader(scan, list)} AS external_files)`;
}

function typed(value: string, { name, type }: TableColumn): string {
  const cast = `CAST(${value} AS ${typeSql(type)})`;
  return `${type.kind === "CHAR" ? `rtrim(${cast})` : cast} AS ${quoteIdentifier(name)}`;
}

function reader({ format, columns }: ExternalScan, list: string): string {
  const files = `${list}, hive_partitioning = false, filename = ${quoteString(PATH)}`;
  // Otherwise every file is cast to the types of the first, which may lose digits.
  // Most writers leave NaN out of a column's bounds, by which DuckDB would then skip rows.
  if (format.kind === "parquet")
    return `read_parquet(${files}, union_by_name = true, can_have_nan = true) ${USERS_PARQUET}`;
  if (format.kind === "json") {
    // Column names ignore case, and the reader's own matching of keys does not.
    return `(SELECT list_transform(json_keys(json), lambda k: lower(k)) AS keys, json_extract_string(json, '$.*') AS fields,
      ${quoteIdentifier(PATH)} FROM read_json_objects(${files}, format = 'newline_delimited')
      WHERE CASE WHEN json_type(json) = 'OBJECT' THEN true ELSE error(${quoteString(NOT_AN_OBJECT)} || left(json, 60)) END)`;
  }
  const [delimiter, quote] = [format.delimiter, format.quote].map((text) => quoteString(text));
  return `read_csv(${files}, columns = {${columns.map(({ name }) => `${quoteString(name)}: 'VARCHAR'`).join(", ")}},
    auto_detect = false, delim = ${delimiter}, quote = ${quote}, escape = ${quote}, header = ${format.header},
    max_line_size = ${MAX_CSV_LINE_BYTES}, buffer_size = ${4 * MAX_CSV_LINE_BYTES})`;
}
