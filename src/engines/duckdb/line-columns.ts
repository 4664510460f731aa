// The form in which each kind of column comes from DuckDB. To make text of a number or a date takes DuckDB several times
// as long as it takes us, so those come as they are.
import type { DuckDBDoubleVector, DuckDBVarCharVector, DuckDBVector } from "@duckdb/node-api";
import { textSql } from "../../functions/duckdb/text.js";
import type { Column } from "../../plan/scalar.js";
import { formatValue } from "../../types/text.js";
import { DATE, DATETIME, DOUBLE, isComplex, isInteger, isString, type SqlType } from "../../types/type.js";
import { readerOf } from "./decode.js";
import { SHORT_LIMIT } from "./digit-writing.js";
import {
  type Loop,
  type Page,
  writeDates,
  writeDecimals,
  writeDoubles,
  writeIntegers,
  writeMoments,
  writeNulls,
  writeStrings,
} from "./line-loops.js";
import { presenceOf, StringCursor, WORDS } from "./string-cursor.js";

/** DuckDB takes as long to set up a test for short doubles as to make text of so many. */
const ROWS_WORTH_A_TEST = 4000;

/** Adds a field to each line from the row `first` up to `last`. */
export type FieldWriter = (first: number, last: number) => void;

export interface LineColumn {
  /** What DuckDB is to give. */
  readonly items: readonly string[];
  /** The most bytes of a value, beyond those that `writerOf` adds to the rooms. */
  readonly room: number;
  writerOf(page: Page, vectorOf: (item: number) => DuckDBVector): FieldWriter;
}

/** `value` is SQL for the column. */
export function lineColumnOf({ type, range }: Column, value: string, expectedRows: number): LineColumn {
  if (type === DOUBLE) {
    const text = `${value}::VARCHAR`;
    const isLong = `floor(${value} * 1e4 + 5e-1) / 1e4 <> ${value}`;
    const long = expectedRows < ROWS_WORTH_A_TEST ? text : `CASE WHEN ${isLong} THEN ${text} END`;
    return columnOf([`${value}::DOUBLE`, long], 24, writeDoubles, (vector, vectorOf) => {
      let texts: StringCursor | undefined;
      return { numbers: itemsOf<Float64Array>(vector), texts: () => (texts ??= cursorOf(vectorOf(1))) };
    });
  }
  if (type === DATE) return columnOf([`${value}::DATE`], 10, writeDates, itemsOf<Int32Array>);
  if (type === DATETIME) return columnOf([`${value}::TIMESTAMP`], 19, writeMoments, halvesOf);
  // DuckDB's text for these is not the one that a result shows, or is slow to make.
  if (isComplex(type) || type.kind === "BINARY" || type.kind === "FLOAT")
    return { items: [value], room: 0, writerOf: (page, vectorOf) => decodingWriter(page, vectorOf(0), type) };
  const isShort = Math.max(-range.low, range.high) <= SHORT_LIMIT;
  if (isShort && isInteger(type)) return columnOf([`${value}::INTEGER`], 11, writeIntegers, itemsOf<Int32Array>);
  if (isShort && type.kind === "DECIMAL" && type.scale <= 4)
    return columnOf([`${value}::DOUBLE`], 16, writeDecimals, itemsOf<Float64Array>);
  const isUsersText = isString(type);
  const item = isUsersText ? `${value}::VARCHAR` : textSql(value, type);
  return columnOf([item], 0, writeStrings, (vector, _, { lines }) => {
    const cursor = cursorOf(vector);
    addSizes(cursor, lines.rooms, vector.itemCount);
    return { cursor, isUsersText };
  });
}

function columnOf<Values>(
  items: readonly string[],
  room: number,
  loop: Loop<Values>,
  valuesOf: (vector: DuckDBVector, vectorOf: (item: number) => DuckDBVector, page: Page) => Values,
): LineColumn {
  const writerOf: LineColumn["writerOf"] = (page, vectorOf) => {
    const vector = vectorOf(0);
    const [values, present] = [valuesOf(vector, vectorOf, page), presenceOf(vector)];
    return (first, last) => {
      if (present !== undefined) writeNulls(page, present, first, last);
      loop(page, values, present, first, last);
    };
  };
  return { items, room, writerOf };
}

function itemsOf<Items>(vector: DuckDBVector): Items {
  return (vector as DuckDBDoubleVector)["items"] as Items;
}

function halvesOf(vector: DuckDBVector): Int32Array {
  const { buffer, byteOffset, length } = itemsOf<BigInt64Array>(vector);
  return new Int32Array(buffer, byteOffset, 2 * length);
}

function cursorOf(vector: DuckDBVector): StringCursor {
  return new StringCursor(vector as DuckDBVarCharVector);
}

function addSizes(cursor: StringCursor, rooms: Int32Array, rows: number): void {
  const { words } = cursor;
  for (let row = 0; row < rows; row++) if (!cursor.isNull(row)) rooms[row] += words[WORDS * row];
}

function decodingWriter({ lines, style }: Page, vector: DuckDBVector, type: SqlType): FieldWriter {
  const read = readerOf(vector);
  const fields = Array.from({ length: vector.itemCount }, (_, row) => style.field(formatValue(read(row), type)));
  // So that large values make short pieces.
  fields.forEach(({ length }, row) => (lines.rooms[row] += length));
  return (first, last) => {
    for (let row = first; row < last; row++) lines.put(row, fields[row]);
  };
}
