// A result as lines. DuckDB turns the values into text, and their bytes are copied into lines here; only the few that
// need quotes or escapes become JavaScript strings. SQL could join the lines too, but a stream has just one of DuckDB's
// threads, beside which this one would idle, and each column's expressions would take 0.7 ms to set up.
import type { DuckDBDataChunk, DuckDBVarCharVector, DuckDBVector } from "@duckdb/node-api";
import { textSql } from "../../functions/duckdb/text.js";
import type { Column } from "../../plan/scalar.js";
import { formatValue } from "../../types/text.js";
import { DOUBLE, isComplex, isString, type SqlType } from "../../types/type.js";
import { LINE_STYLES, type LineFormat, type Lines, type LineStyle } from "../lines.js";
import { readerOf } from "./decode.js";
import { INLINED_BYTES, StringCursor, WORDS } from "./string-cursor.js";

/** A piece ends with the row that reaches about this size. */
const PIECE_BYTES = 256 * 1024;
/** The cursors of more columns do not fit in the processor's cache, so wider rows are written a band at a time. */
const BAND = { columns: 100, rows: 32 };
/** In days. For the years 1 to 9999, a cast gives the text of a date, and sooner. */
const PLAIN_DATES = { low: -719_000, high: 2_932_000 };

/** With a point and a fraction, so many bytes leave at most seven whole digits. */
const SHORT_DOUBLE = 9;
/** In each byte of a word, the bit that letters have and that digits, signs and points lack. */
const LETTERS = 0x40_40_40_40;

/** With two quotes and a comma. */
const ROOM_FOR_INLINED = INLINED_BYTES + 3;

const SPECIAL = 1;
const SPECIAL_IF_FIRST = 2;
const [COMMA, QUOTE, MINUS, POINT, ZERO, NINE] = Buffer.from(',"-.09');

/** DuckDB's text for these is not the one that a result shows, or is slow to make. */
function isDecoded(type: SqlType): boolean {
  return isComplex(type) || type.kind === "BINARY" || type.kind === "FLOAT";
}

function fieldSql({ type, range }: Column, position: number): string {
  const value = `o${position}`;
  if (isDecoded(type)) return value;
  const isPlainDate = type.kind === "DATE" && range.low > PLAIN_DATES.low && range.high < PLAIN_DATES.high;
  return isPlainDate || type === DOUBLE ? `${value}::VARCHAR` : textSql(value, type);
}

/** One column of a chunk. It has either a cursor or a way to decode. */
interface Field {
  readonly isText: boolean;
  readonly isDouble: boolean;
  readonly cursor: StringCursor | undefined;
  readonly decode: ((row: number) => string | null) | undefined;
}

export class LineWriter {
  private readonly style: LineStyle;
  /** On each side of a copied value. */
  private readonly quotes: number;
  private readonly nullField: string;
  /** For each byte, whether it keeps a string from being copied as it is. */
  private readonly flags: Uint8Array;
  private buffer = Buffer.alloc(2 * PIECE_BYTES);
  private view = new DataView(this.buffer.buffer);
  private capacity = this.buffer.length;
  private length = 0;

  constructor(
    private readonly columns: readonly Column[],
    format: LineFormat,
  ) {
    const { quote, field, specialByte, specialFirstByte } = (this.style = LINE_STYLES[format]);
    this.quotes = quote.length;
    this.nullField = field(null);
    this.flags = new Uint8Array(256).map((_, byte) => {
      const character = String.fromCharCode(byte);
      return specialByte.test(character) ? SPECIAL : specialFirstByte?.test(character) ? SPECIAL_IF_FIRST : 0;
    });
  }

  /** What `piecesOf` reads, of a query whose columns are `o0, o1, …`. It keeps the order of the rows. */
  sqlOver(query: string): string {
    return `SELECT ${this.columns.map(fieldSql).join(", ")} FROM (${query})`;
  }

  piecesOf(chunk: DuckDBDataChunk): Lines[] {
    const fields = this.columns.map(({ type }, i) => fieldOf(chunk.getColumnVector(i), type));
    const bands = Array.from({ length: Math.ceil(fields.length / BAND.columns) }, (_, i) =>
      fields.slice(i * BAND.columns, (i + 1) * BAND.columns),
    );
    const pieces: Lines[] = [];
    for (let row = 0; row < chunk.rowCount; row += pieces.at(-1)!.count)
      pieces.push(this.pieceOf(bands, row, chunk.rowCount));
    return pieces;
  }

  private pieceOf(bands: readonly (readonly Field[])[], first: number, rowCount: number): Lines {
    const { start, end } = this.style;
    let last = bands.length === 1 ? rowCount : Math.min(rowCount, first + BAND.rows);
    const bounds = [(this.length = 0)];
    bands.forEach((band, i) => {
      for (let row = first; row < last; row++) {
        this.writeAscii(i === 0 ? start : "");
        this.writeFields(band, row);
        this.writeAscii(i === bands.length - 1 ? end : ",");
        bounds.push(this.length);
        if (i === 0 && this.length * bands.length >= PIECE_BYTES) last = row + 1;
      }
    });
    const count = last - first;
    if (bands.length === 1) return { bytes: Buffer.from(this.buffer.subarray(0, this.length)), count };
    const bytes = Buffer.allocUnsafe(this.length);
    for (let row = 0, at = 0; row < count; row++) {
      for (let part = row; part < bounds.length - 1; part += count)
        at += this.buffer.copy(bytes, at, bounds[part], bounds[part + 1]);
    }
    return { bytes, count };
  }

  /** Most values lie within three words, which show at a glance that they can be copied. A call for that would add a quarter. */
  private writeFields(fields: readonly Field[], row: number): void {
    const { flags, quotes } = this;
    const at = WORDS * row;
    for (let i = 0; i < fields.length; i++) {
      const field = fields[i];
      const { cursor } = field;
      const { view, length } = this;
      if (cursor !== undefined && !cursor.isNull(row) && length + ROOM_FOR_INLINED <= this.capacity) {
        const { words } = cursor;
        const size = words[at];
        const first = words[at + 1] | 0;
        const second = words[at + 2] | 0;
        const third = words[at + 3] | 0;
        const isCopied = field.isDouble
          ? size <= SHORT_DOUBLE && (first & 255) > ZERO && ((first | second | third) & LETTERS) === 0
          : size <= INLINED_BYTES &&
            (!field.isText ||
              (size > 0 &&
                flags[first & 255] === 0 &&
                ((flagsOf(first, flags) | flagsOf(second, flags) | flagsOf(third, flags)) & SPECIAL) === 0));
        if (isCopied) {
          view.setUint8(length, QUOTE);
          view.setInt32(length + quotes, first, true);
          view.setInt32(length + quotes + 4, second, true);
          view.setInt32(length + quotes + 8, third, true);
          view.setUint8(length + quotes + size, QUOTE);
          view.setUint8(length + size + 2 * quotes, COMMA);
          this.length = length + size + 2 * quotes + 1;
          continue;
        }
      }
      this.writeField(field, row);
    }
    this.length--;
  }

  private writeField({ isText, isDouble, cursor, decode }: Field, row: number): void {
    const { style } = this;
    if (cursor === undefined) this.write(style.field(decode!(row)));
    else if (cursor.isNull(row)) this.writeAscii(this.nullField);
    else {
      cursor.moveTo(row);
      if (isText && !isOrdinary(cursor, this.flags)) this.write(style.field(cursor.text));
      else if (isDouble && !isPlainDouble(cursor)) this.write(style.field(doubleText(cursor.text)));
      else this.copy(cursor);
    }
    this.view.setUint8(this.length++, COMMA);
  }

  /** By whole words, which may run past the value's end into room that is yet to be written. */
  private copy({ view: source, from, to }: StringCursor): void {
    const size = to - from;
    this.reserve(size + INLINED_BYTES);
    const { view, quotes } = this;
    let start = this.length;
    if (quotes > 0) view.setUint8(start++, QUOTE);
    view.setInt32(start, source.getInt32(from, true), true);
    view.setInt32(start + 4, source.getInt32(from + 4, true), true);
    view.setInt32(start + 8, source.getInt32(from + 8, true), true);
    if (size > INLINED_BYTES) {
      for (let at = INLINED_BYTES; at < size - 4; at += 4)
        view.setInt32(start + at, source.getInt32(from + at, true), true);
      view.setInt32(start + size - 4, source.getInt32(to - 4, true), true);
    }
    this.length = start + size;
    if (quotes > 0) view.setUint8(this.length++, QUOTE);
  }

  private write(text: string): void {
    this.reserve(Buffer.byteLength(text));
    this.length += this.buffer.write(text, this.length);
  }

  private writeAscii(text: string): void {
    this.reserve(text.length);
    for (let i = 0; i < text.length; i++) this.view.setUint8(this.length++, text.charCodeAt(i));
  }

  /** Leaves room for quotes and a comma too. */
  private reserve(bytes: number): void {
    const needed = this.length + bytes + 3;
    if (needed <= this.capacity) return;
    this.buffer = Buffer.concat([this.buffer], (this.capacity = 2 * needed));
    this.view = new DataView(this.buffer.buffer, this.buffer.byteOffset);
  }
}

function fieldOf(vector: DuckDBVector, type: SqlType): Field {
  const read = isDecoded(type) ? readerOf(vector) : undefined;
  return {
    isText: isString(type),
    isDouble: type === DOUBLE,
    cursor: read === undefined ? new StringCursor(vector as DuckDBVarCharVector) : undefined,
    decode: read && ((row) => formatValue(read(row), type)),
  };
}

function flagsOf(word: number, flags: Uint8Array): number {
  return flags[word & 255] | flags[(word >> 8) & 255] | flags[(word >> 16) & 255] | flags[word >>> 24];
}

function isOrdinary({ view, from, to }: StringCursor, flags: Uint8Array): boolean {
  if (from === to || flags[view.getUint8(from)] !== 0) return false;
  let seen = 0;
  let at = from;
  for (; at + 4 <= to; at += 4) seen |= flagsOf(view.getInt32(at, true), flags);
  for (; at < to; at++) seen |= flags[view.getUint8(at)];
  return (seen & SPECIAL) === 0;
}

/** Whether DuckDB's text for a DOUBLE is ours: it is of 0, or of a size from 0.001 to below 10^7. */
function isPlainDouble({ view, from, to }: StringCursor): boolean {
  const first = view.getUint8(from) === MINUS ? from + 1 : from;
  let point = first;
  for (let at = first; at < to; at++) {
    const byte = view.getUint8(at);
    // An exponent, `inf` or `nan`.
    if (byte > NINE) return false;
    if (byte === POINT) point = at;
  }
  if (view.getUint8(first) !== ZERO || to - first < "0.000".length) return point - first <= 7;
  return view.getUint8(first + 2) !== ZERO || view.getUint8(first + 3) !== ZERO || view.getUint8(first + 4) !== ZERO;
}

function doubleText(duckDbText: string): string | null {
  return formatValue(Number(duckDbText.replace("inf", "Infinity")), DOUBLE);
}
