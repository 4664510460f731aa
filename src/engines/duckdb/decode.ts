import type {
  DuckDBBlobValue,
  DuckDBDataChunk,
  DuckDBDateValue,
  DuckDBDecimalValue,
  DuckDBListVector,
  DuckDBMapVector,
  DuckDBMaterializedResult,
  DuckDBStructVector,
  DuckDBTimestampNanosecondsValue,
  DuckDBTimestampValue,
  DuckDBType,
  DuckDBVarCharVector,
  DuckDBVector,
} from "@duckdb/node-api";
import { formatArray, formatMap, formatStruct, parseTypeText } from "../../types/text.js";
import { arrayOf, BINARY, DATETIME, mapOf, type SqlType, STRING, structOf, TIMESTAMP } from "../../types/type.js";
import type { Value } from "../../types/value.js";
import { loadDriver } from "./driver.js";
import { StringCursor } from "./string-cursor.js";

type Reader = (row: number) => Value;

/** The rows of a chunk, with each value passed through `convert`. */
export function decodeChunk<T>(chunk: DuckDBDataChunk, convert: (value: Value, column: number) => T): T[][] {
  const { rowCount, columnCount } = chunk;
  const rows: T[][] = [];
  for (let row = 0; row < rowCount; row++) rows.push([]);
  for (let column = 0; column < columnCount; column++) {
    const read = sequentialReaderOf(chunk.getColumnVector(column));
    for (let row = 0; row < rowCount; row++) rows[row].push(convert(read(row), column));
  }
  return rows;
}

/** A whole result, a column at a time. */
export function decodeColumns(result: DuckDBMaterializedResult): Value[][] {
  const columns = Array.from({ length: result.columnCount }, (): Value[] => []);
  for (let i = 0; i < result.chunkCount; i++) {
    const chunk = result.getChunk(i);
    const { rowCount } = chunk;
    columns.forEach((values, column) => {
      const read = sequentialReaderOf(chunk.getColumnVector(column));
      for (let row = 0; row < rowCount; row++) values.push(read(row));
    });
  }
  return columns;
}

/** It is for reading every row, in order. */
function sequentialReaderOf(vector: DuckDBVector): Reader {
  if (vector.type.typeId !== loadDriver().DuckDBTypeId.VARCHAR) return readerOf(vector);
  const cursor = new StringCursor(vector as DuckDBVarCharVector);
  return (row) => (cursor.isNull(row) ? null : cursor.moveTo(row).text);
}

export function readerOf(vector: DuckDBVector): Reader {
  const { DuckDBTypeId: Id } = loadDriver();
  const mapped =
    <Item>(toValue: (item: Item) => Value): Reader =>
    (row) => {
      const item = vector.getItem(row);
      return item === null ? null : toValue(item as Item);
    };
  switch (vector.type.typeId) {
    case Id.SQLNULL:
      return () => null;
    case Id.BOOLEAN:
    case Id.BIGINT:
    case Id.UBIGINT:
    case Id.HUGEINT:
    case Id.FLOAT:
    case Id.DOUBLE:
      return (row) => vector.getItem(row) as Value;
    case Id.TINYINT:
    case Id.SMALLINT:
    case Id.INTEGER:
      return mapped<number>(BigInt);
    case Id.DECIMAL:
      return mapped<DuckDBDecimalValue>(({ value }) => value);
    case Id.VARCHAR:
      return stringReader(vector);
    case Id.BLOB:
      return mapped<DuckDBBlobValue>(({ bytes }) => Buffer.from(bytes).toString("hex").toUpperCase());
    case Id.DATE:
      return mapped<DuckDBDateValue>(({ days }) => BigInt(days));
    case Id.TIMESTAMP:
      return mapped<DuckDBTimestampValue>(({ micros }) => (micros < 0n ? micros - 999n : micros) / 1000n);
    case Id.TIMESTAMP_NS:
      return mapped<DuckDBTimestampNanosecondsValue>(({ nanos }) => nanos);
    case Id.LIST:
    case Id.MAP:
    case Id.STRUCT:
      return complexReader(vector);
    default:
      throw new Error(`DuckDB returned a column of the unexpected type ${vector.type}`);
  }
}

function complexReader(vector: DuckDBVector): Reader {
  const type = shownType(vector.type);
  if (type.kind === "STRUCT") {
    const struct = vector as DuckDBStructVector;
    const fields = fieldReaders(struct);
    return (row) =>
      struct["validity"].itemValid(row)
        ? formatStruct(
            fields.map((read) => read(row)),
            type,
          )
        : null;
  }
  const isMap = type.kind === "MAP";
  const list: DuckDBListVector = isMap ? (vector as DuckDBMapVector)["listVector"] : vector;
  const readers = isMap ? fieldReaders(list.childVector as DuckDBStructVector) : [readerOf(list.childVector)];
  return (row) => {
    if (!list["validity"].itemValid(row)) return null;
    const first = list.getEntryOffset(row);
    const entries = Array.from({ length: list.getEntryLength(row) }, (_, i) => readers.map((read) => read(first + i)));
    return isMap ? formatMap(entries, type) : formatArray(entries.flat(), type);
  };
}

function fieldReaders(struct: DuckDBStructVector): Reader[] {
  return (struct["entryVectors"] as DuckDBVector[]).map(readerOf);
}

/** A type of ours whose values are shown as those of the engine's type should be. */
function shownType(type: DuckDBType): SqlType {
  const { DuckDBTypeId: Id } = loadDriver();
  switch (type.typeId) {
    case Id.LIST:
      return arrayOf(shownType(type.valueType));
    case Id.MAP:
      return mapOf(shownType(type.keyType), shownType(type.valueType));
    case Id.STRUCT:
      return structOf(type.entryNames, type.entryTypes.map(shownType));
    case Id.BLOB:
      return BINARY;
    case Id.TIMESTAMP:
      return DATETIME;
    case Id.TIMESTAMP_NS:
      return TIMESTAMP;
    default:
      return parseTypeText(String(type)) ?? STRING;
  }
}

/** Of a vector of strings or blobs. */
export function bytesReader(vector: DuckDBVector): (row: number) => Uint8Array | null {
  const raw = (vector as DuckDBVarCharVector)["vector"];
  const blobs = loadDriver().DuckDBBlobVector.fromRawVector(raw, vector.itemCount);
  return (row) => blobs.getItemBytes(row);
}

const utf8 = new TextDecoder("utf-8", { ignoreBOM: true });

/** The driver's own decoding drops a leading U+FEFF, so strings are read as the bytes that they are. */
export function stringReader(vector: DuckDBVector): Reader {
  const read = bytesReader(vector);
  return (row) => {
    const bytes = read(row);
    return bytes === null ? null : utf8.decode(bytes);
  };
}
