import { closeSync, createReadStream, openSync, type ReadStream, writeFileSync } from "node:fs";
import { join } from "node:path";
import { buffer } from "node:stream/consumers";
import { makeTemporaryDirectory, removeTemporaryDirectory } from "../engines/duckdb/temporary-directory.js";
import { headingOf, linesOf } from "../engines/lines.js";
import type { Batch, ResultColumn, Row } from "../runtime/result.js";
import type { ResultSummary, RowBlock } from "./protocol.js";
import { rowsOfSpreadsheet } from "./spreadsheet.js";

/** So that the page gets a block quickly, however wide the rows are. The engine's own lines come in such pieces too. */
const BLOCK_CHARACTERS = 256 * 1024;
const READ_BYTES = 2 ** 20;
export const MAX_FILE_BYTES = 2 * 2 ** 30;

interface StoredBlock {
  readonly firstRow: number;
  readonly position: number;
  readonly bytes: number;
}

interface StoredResult {
  readonly columns: readonly ResultColumn[];
  readonly blocks: StoredBlock[];
  rows: number;
  keptRows: number;
}

/** The results of one run, in a temporary file. Memory holds only where each block of rows lies. */
export class ResultFile {
  private readonly directory = makeTemporaryDirectory();
  private readonly path = join(this.directory, "rows");
  private readonly results: StoredResult[] = [];
  private bytes = 0;

  /** Rows beyond `maxBytes` are counted and dropped, so that the script still ends and commits. */
  constructor(private readonly maxBytes = MAX_FILE_BYTES) {}

  get summaries(): ResultSummary[] {
    return this.results.map(({ columns, rows, keptRows }) => ({ columns, rows, keptRows }));
  }

  /** The batches of a result come together. Their `lines` are those for a spreadsheet. */
  async fill(batches: AsyncIterable<Batch> | Iterable<Batch>): Promise<void> {
    const file = openSync(this.path, "w");
    try {
      for await (const batch of batches) this.append(file, batch);
    } finally {
      closeSync(file);
    }
  }

  /** The kept rows of a result under its column names, as a file for a spreadsheet. */
  async *csv(resultIndex: number): AsyncGenerator<Uint8Array> {
    const { columns, blocks } = this.results[resultIndex];
    yield headingOf(
      columns.map(({ name }) => name),
      "spreadsheet",
    );
    if (blocks.length > 0) yield* this.bytesOf(blocks[0], blocks.at(-1)!);
  }

  /** The block that holds a row, if that row was kept. */
  async blockAt(resultIndex: number, row: number): Promise<RowBlock | undefined> {
    const result = this.results.at(resultIndex);
    if (result === undefined || row >= result.keptRows) return undefined;
    const block = result.blocks.findLast(({ firstRow }) => firstRow <= row)!;
    return { firstRow: block.firstRow, rows: rowsOfSpreadsheet((await buffer(this.bytesOf(block, block))).toString()) };
  }

  /** The kept rows from `start` up to `end`, a block at a time. */
  async *read(resultIndex: number, start: number, end: number): AsyncGenerator<Row[]> {
    for (let row = start; row < end;) {
      const block = await this.blockAt(resultIndex, row);
      if (block === undefined) return;
      yield block.rows.slice(row - block.firstRow, end - block.firstRow);
      row = block.firstRow + block.rows.length;
    }
  }

  remove(): void {
    removeTemporaryDirectory(this.directory);
  }

  /** To hand a block to another thread takes longer than to write it. */
  private append(file: number, { resultIndex, columns, rows, lines }: Batch): void {
    const result = this.results.at(resultIndex) ?? { columns, blocks: [], rows: 0, keptRows: 0 };
    // Every result keeps its start, also one that follows a huge one.
    if (this.bytes < this.maxBytes || result.rows === 0) {
      const blocks = lines ? [lines] : blocksOf(rows).map((block) => linesOf(block, "spreadsheet"));
      for (const { bytes, count } of blocks) {
        writeFileSync(file, bytes);
        result.blocks.push({ firstRow: result.keptRows, position: this.bytes, bytes: bytes.length });
        result.keptRows += count;
        this.bytes += bytes.length;
      }
    }
    this.results[resultIndex] = result;
    result.rows += lines?.count ?? rows.length;
  }

  private bytesOf({ position: start }: StoredBlock, last: StoredBlock): ReadStream {
    return createReadStream(this.path, { start, end: last.position + last.bytes - 1, highWaterMark: READ_BYTES });
  }
}

function blocksOf(rows: readonly Row[]): Row[][] {
  const blocks: Row[][] = [];
  let characters = Infinity;
  for (const row of rows) {
    if (characters >= BLOCK_CHARACTERS) {
      blocks.push([]);
      characters = 0;
    }
    blocks.at(-1)!.push(row);
    for (const value of row) characters += (value?.length ?? 0) + 1;
  }
  return blocks;
}
