// DuckDB reads a typed column much faster than it reads text, tests it and casts it. But its readers are lenient: they
// take 007, 1.5, 1_000 and 0x1F for integers. So beside such a read, regular expressions go over the file's bytes and
// prove that every value is in a form on which DuckDB and our spellings agree. That pass also draws the sample, which
// spares reading the written file whole.
import { open } from "node:fs/promises";
import { BadInput } from "../../engines/duckdb/errors.js";
import { Reservoir } from "./reservoir.js";

/**
 * In parts, over the bytes as Latin-1. None may match a text in two ways, or each such column would double the time that
 * a record takes to fail.
 */
export type RecordPattern = readonly string[];

export interface Grammar {
  readonly header?: RecordPattern;
  readonly record: RecordPattern;
  /** What may follow the last record. */
  readonly end: RegExp;
}

/** A record that is longer counts as one that does not fit. */
export const MAX_RECORD_BYTES = 1 << 20;
/** Longer strings lie outside V8's young heap, and many of them bring on full collections. */
const SLICE_BYTES = 1 << 16;
/** V8 refuses an expression for 1,200 columns as too large. */
const PARTS_IN_AN_EXPRESSION = 40;

/** Fails unless the whole file follows the grammar. Gives a uniform draw of so many records, as a `Reservoir` does. */
export async function checkText(
  path: string,
  grammar: Grammar,
  sampleRows: number,
  signal: AbortSignal,
): Promise<readonly string[] | undefined> {
  const record = compile(grammar.record);
  let next = grammar.header === undefined ? record : compile(grammar.header);
  const window = Buffer.allocUnsafe(MAX_RECORD_BYTES + 1);
  const file = await open(path);
  try {
    const { size } = await file.stat();
    const drawn = new Reservoir(sampleRows, size);
    /** Where the whole records end with which a part of the window begins. */
    const pass = (from: number, to: number): number => {
      const text = window.toString("latin1", from, to);
      let at = 0;
      for (let end; (end = endOfMatch(next, text, at)) > at; at = end) {
        if (next === record) drawn.offer(window, from + at, from + end);
        next = record;
      }
      return from + at;
    };
    for (let position = 0; ;) {
      signal.throwIfAborted();
      let { bytesRead: filled } = await file.read(window, 0, MAX_RECORD_BYTES, position);
      const isLast = position + filled >= size;
      if (isLast) filled += window.write("\n", filled);
      let at = 0;
      for (let end; (end = pass(at, Math.min(at + SLICE_BYTES, filled))) > at;) at = end;
      at = pass(at, filled);
      if (isLast && grammar.end.test(window.toString("latin1", at, filled))) return drawn.records;
      if (isLast || at === 0) throw new BadInput("The text is not plain throughout");
      position += at;
    }
  } finally {
    await file.close();
  }
}

function compile(parts: RecordPattern): RegExp[] {
  const expressions: RegExp[] = [];
  for (let i = 0; i < parts.length; i += PARTS_IN_AN_EXPRESSION)
    expressions.push(new RegExp(parts.slice(i, i + PARTS_IN_AN_EXPRESSION).join(""), "y"));
  return expressions;
}

function endOfMatch(expressions: readonly RegExp[], text: string, start: number): number {
  let at = start;
  for (const expression of expressions) {
    expression.lastIndex = at;
    if (!expression.test(text)) return -1;
    at = expression.lastIndex;
  }
  return at;
}
