import type { Sample } from "../../catalog/statistics.js";
import type { TableColumn } from "../../catalog/table.js";
import { quoteIdentifier } from "../sql/scalars.js";
import { type Locate, needsConversion, parquetSource, storedSource } from "./scan-source.js";

/** A FROM item with the sample's rows, under the table's column names. */
export function sampleSource(sample: Sample, locate: Locate): string {
  if ("file" in sample) return parquetSource([locate(sample.file)]);
  const { files, columns, share } = sample;
  const paths = files.map(locate);
  if (share === 1) return storedSource(paths, columns);
  // The offset keeps tables of different sizes from being sampled at the same positions.
  const drawn = lowestSql(`hash(pool.position + ${Math.round(share * 2 ** 39)})`, share);
  return `(SELECT ${poolItems(columns)} FROM ${poolSql(paths, columns)} WHERE ${drawn})`;
}

/**
 * A FROM item named `pool`, with the columns c0, c1, … and each row's `position`. Renaming the columns uncovers DuckDB's
 * `file_index` and `file_row_number`, should the table have such names. A conversion hides them.
 */
export function poolSql(paths: readonly string[], columns: readonly TableColumn[]): string {
  // A test of the row's number alone goes into the scan, which then decodes less.
  const start = paths.length === 1 ? "" : `stored.file_index::BIGINT * ${2 ** 40} + `;
  const position = paths.some((path) => needsConversion(path, columns))
    ? "row_number() OVER ()"
    : `${start}stored.file_row_number`;
  const stored = `${storedSource(paths, columns)} AS stored(${columns.map((_, i) => `c${i}`).join(", ")})`;
  return `(SELECT *, ${position} AS position FROM ${stored}) AS pool`;
}

/** Gives a pool's columns their names back. */
export function poolItems(columns: readonly TableColumn[]): string {
  return columns.map(({ name }, i) => `pool.c${i} AS ${quoteIdentifier(name)}`).join(", ");
}

/** Passes about this share of the rows: those of the lowest hashes. */
export function lowestSql(hash: string, share: number): string {
  return share >= 1 ? "TRUE" : `${hash} < ${BigInt(Math.floor(share * 2 ** 64))}::UBIGINT`;
}
