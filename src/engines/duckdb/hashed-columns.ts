// To count equal values takes only their hashes, which stay in typed arrays. Decoding every value would take several
// times as long, most of it in the garbage collector.
import type {
  DuckDBDataChunk,
  DuckDBDoubleVector,
  DuckDBMaterializedResult,
  DuckDBUBigIntVector,
} from "@duckdb/node-api";
import type { Value } from "../../types/value.js";
import { readerOf } from "./decode.js";

export interface HashedColumn {
  /** Two 32-bit words a row. */
  readonly hashes: Int32Array;
  /** The rows that are not NULL. */
  readonly present: readonly number[];
  valueAt(row: number): Value;
  /** The rows of the values at these places in their order, if the vectors hold numbers that sort as the values do. */
  rowsRanked(ranks: readonly number[]): number[] | undefined;
}

/** Of a result in which each column is followed by its `hash`. A chunk owns its data, and so outlives the result. */
export function hashedColumns(result: DuckDBMaterializedResult): HashedColumn[] {
  const chunks = Array.from({ length: result.chunkCount }, (_, i) => result.getChunk(i));
  const starts = [0];
  const chunkOfRow = new Int32Array(result.rowCount);
  chunks.forEach(({ rowCount }, i) => chunkOfRow.fill(i, starts[i], (starts[i + 1] = starts[i] + rowCount)));
  return Array.from({ length: result.columnCount / 2 }, (_, column) => {
    const readers = chunks.map((chunk) => readerOf(chunk.getColumnVector(2 * column)));
    const hashes = new BigUint64Array(chunkOfRow.length);
    chunks.forEach((chunk, i) =>
      hashes.set((chunk.getColumnVector(2 * column + 1) as DuckDBUBigIntVector)["items"], starts[i]),
    );
    const present = presentRows(chunks, 2 * column);
    return {
      hashes: new Int32Array(hashes.buffer),
      present,
      rowsRanked(ranks) {
        const numbers = presentNumbers(chunks, 2 * column, present, starts);
        const sorted = numbers?.toSorted();
        return sorted && ranks.map((rank) => present[placeOf(sorted[rank], numbers!)]);
      },
      valueAt: (row) => readers[chunkOfRow[row]](row - starts[chunkOfRow[row]]),
    };
  });
}

function presentRows(chunks: readonly DuckDBDataChunk[], column: number): number[] {
  const present: number[] = [];
  let start = 0;
  for (const chunk of chunks) {
    const { rowCount } = chunk;
    const validity = (chunk.getColumnVector(column) as DuckDBUBigIntVector)["validity"];
    for (let row = 0; row < rowCount; row++) if (validity.itemValid(row)) present.push(start + row);
    start += rowCount;
  }
  return present;
}

/** The array may be of any kind, such as a `BigInt64Array`, whose items serve only to be compared. */
function presentNumbers(
  chunks: readonly DuckDBDataChunk[],
  column: number,
  present: readonly number[],
  starts: readonly number[],
): Float64Array | undefined {
  const parts = chunks.map((chunk) => (chunk.getColumnVector(column) as DuckDBDoubleVector)["items"] as unknown);
  if (!ArrayBuffer.isView(parts[0])) return undefined;
  const numbers = new (parts[0].constructor as Float64ArrayConstructor)(starts.at(-1)!);
  parts.forEach((part, i) => numbers.set(part as Float64Array, starts[i]));
  if (present.length < numbers.length) present.forEach((row, i) => (numbers[i] = numbers[row]));
  return numbers.subarray(0, present.length);
}

function placeOf(number: number, numbers: Float64Array): number {
  return Number.isNaN(number) ? numbers.findIndex(Number.isNaN) : numbers.indexOf(number);
}
