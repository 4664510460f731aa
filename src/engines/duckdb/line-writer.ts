// A result as lines. SQL could join them too, but DuckDB streams with few of its threads, beside which this one would
// idle, and each column's expressions would take 0.7 ms to set up.
import type { DuckDBDataChunk } from "@duckdb/node-api";
import type { Column } from "../../plan/scalar.js";
import { LINE_STYLES, type LineFormat, type Lines } from "../lines.js";
import { type LineColumn, lineColumnOf } from "./line-columns.js";
import type { Page } from "./line-loops.js";
import { OpenLines } from "./open-lines.js";
import { SpecialBytes } from "./special-bytes.js";

/** A piece ends with the row whose room reaches about this size. */
const PIECE_BYTES = 384 * 1024;
/** So many lines stay in the processor's nearest cache from one column to the next. */
const BAND_ROWS = 128;
/** A field has `null` or two quotes, and a comma. A line has its start and end, and words that run past that. */
const ROOM = { field: 5, line: 16 };

export class LineWriter {
  private readonly columns: readonly LineColumn[];
  private readonly page: Page;

  constructor(columns: readonly Column[], format: LineFormat, expectedRows: number) {
    const style = LINE_STYLES[format];
    this.columns = columns.map((column, i) => lineColumnOf(column, `o${i}`, expectedRows));
    this.page = { lines: new OpenLines(), style, special: new SpecialBytes(style) };
  }

  /** What `piecesOf` reads, of a query whose columns are `o0, o1, …`. It keeps the order of the rows. */
  sqlOver(query: string): string {
    return `SELECT ${this.columns.flatMap(({ items }) => items).join(", ")} FROM (${query})`;
  }

  piecesOf(chunk: DuckDBDataChunk): Lines[] {
    const { columns, page } = this;
    const { lines, style } = page;
    const { rowCount } = chunk;
    lines.reset(
      rowCount,
      columns.reduce((sum, { room }) => sum + room + ROOM.field, ROOM.line),
    );
    let items = 0;
    const writers = columns.map((column) => {
      const first = items;
      items += column.items.length;
      return column.writerOf(page, (item) => chunk.getColumnVector(first + item));
    });
    const pieces: Lines[] = [];
    for (let first = 0; first < rowCount;) {
      const last = lines.open(first, rowCount, PIECE_BYTES, style.start);
      for (let row = first; row < last; row += BAND_ROWS)
        for (const write of writers) write(row, Math.min(row + BAND_ROWS, last));
      pieces.push({ bytes: lines.join(first, last, style.end), count: last - first });
      first = last;
    }
    return pieces;
  }
}
