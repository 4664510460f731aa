// Each loop adds one column's fields to the lines from the row `first` up to `last`.
import { formatValue } from "../../types/text.js";
import { DATE, DATETIME, DOUBLE } from "../../types/type.js";
import type { LineStyle } from "../lines.js";
import { isPlainDay, SECONDS_A_DAY, writeDate, writeInteger, writeMoment, writeShort } from "./digit-writing.js";
import { closeField, openField, type OpenLines } from "./open-lines.js";
import { LONGEST_ESCAPE, type SpecialBytes } from "./special-bytes.js";
import { INLINED_BYTES, isAbsent, type Presence, type StringCursor, WORDS } from "./string-cursor.js";

/** A longer string is not given room for the worst. */
const MAX_ESCAPED_BYTES = 4096;

/** What the columns of a result share. */
export interface Page {
  readonly lines: OpenLines;
  readonly style: LineStyle;
  readonly special: SpecialBytes;
}

/** For the rows that are not NULL. V8 makes a far quicker loop of arguments than of a closure's variables. */
export type Loop<Values> = (page: Page, values: Values, present: Presence, first: number, last: number) => void;

export function writeNulls({ lines, style }: Page, present: Presence, first: number, last: number): void {
  const field = `${style.field(null)},`;
  for (let row = first; row < last; row++) if (isAbsent(present, row)) lines.add(row, field);
}

export const writeIntegers: Loop<Int32Array> = ({ lines: { view, ends }, style }, values, present, first, last) => {
  const quotes = style.quote.length;
  for (let row = first; row < last; row++) {
    if (isAbsent(present, row)) continue;
    ends[row] = closeField(view, writeInteger(view, openField(view, ends[row], quotes), values[row]), quotes);
  }
};

export const writeDecimals: Loop<Float64Array> = ({ lines: { view, ends }, style }, values, present, first, last) => {
  const quotes = style.quote.length;
  for (let row = first; row < last; row++) {
    if (isAbsent(present, row)) continue;
    ends[row] = closeField(view, writeShort(view, openField(view, ends[row], quotes), values[row], 0), quotes);
  }
};

interface Doubles {
  readonly numbers: Float64Array;
  /** DuckDB's, at least for those that have over four decimals. They are fetched only if there is one. */
  texts(): StringCursor;
}

export const writeDoubles: Loop<Doubles> = ({ lines, style, special }, { numbers, texts }, present, first, last) => {
  const { ends } = lines;
  const quotes = style.quote.length;
  for (let row = first; row < last; row++) {
    if (isAbsent(present, row)) continue;
    const { view } = lines;
    const value = numbers[row];
    const hasNoExponent = (Math.abs(value) >= 1e-3 && Math.abs(value) < 1e7) || Object.is(value, 0);
    if (hasNoExponent && Math.floor(value * 1e4 + 0.5) / 1e4 === value) {
      ends[row] = closeField(view, writeShort(view, openField(view, ends[row], quotes), value, 1), quotes);
      continue;
    }
    const cursor = texts();
    if (hasNoExponent && !cursor.isNull(row)) {
      const start = openField(view, ends[row], quotes);
      special.copy(cursor.moveTo(row), view, start);
      ends[row] = closeField(view, start + cursor.to - cursor.from, quotes);
    } else lines.put(row, style.field(formatValue(value, DOUBLE)));
  }
};

export const writeDates: Loop<Int32Array> = ({ lines, style }, values, present, first, last) => {
  const { ends } = lines;
  const quotes = style.quote.length;
  for (let row = first; row < last; row++) {
    if (isAbsent(present, row)) continue;
    const { view } = lines;
    const days = values[row];
    if (!isPlainDay(days)) lines.put(row, style.field(formatValue(BigInt(days), DATE)));
    else ends[row] = closeField(view, writeDate(view, openField(view, ends[row], quotes), days), quotes);
  }
};

/** Of microseconds, each as its low and its high word. A double would round those after the year 2255. */
export const writeMoments: Loop<Int32Array> = ({ lines, style }, words, present, first, last) => {
  const { ends } = lines;
  const quotes = style.quote.length;
  for (let row = first; row < last; row++) {
    if (isAbsent(present, row)) continue;
    const { view } = lines;
    const high = words[2 * row + 1];
    const seconds = high * 4294 + Math.floor((high * (2 ** 32 - 4294e6) + (words[2 * row] >>> 0)) / 1e6);
    if (!isPlainDay(seconds / SECONDS_A_DAY))
      lines.put(row, style.field(formatValue(BigInt(seconds) * 1000n, DATETIME)));
    else ends[row] = closeField(view, writeMoment(view, openField(view, ends[row], quotes), seconds), quotes);
  }
};

interface Strings {
  readonly cursor: StringCursor;
  /** No other needs quotes. */
  readonly isUsersText: boolean;
}

export const writeStrings: Loop<Strings> = (page, { cursor, isUsersText }, present, first, last) => {
  const { lines, style, special } = page;
  const { ends } = lines;
  const { words } = cursor;
  const quotes = style.quote.length;
  for (let row = first; row < last; row++) {
    if (isAbsent(present, row)) continue;
    const { view } = lines;
    const start = openField(view, ends[row], quotes);
    const at = WORDS * row;
    const size = words[at];
    const prefix = words[at + 1];
    let hasSpecial: boolean;
    if (size > INLINED_BYTES) hasSpecial = special.copy(cursor.moveTo(row), view, start);
    else {
      view.setInt32(start, prefix, true);
      view.setInt32(start + 4, words[at + 2], true);
      view.setInt32(start + 8, words[at + 3], true);
      hasSpecial = size === 0 || special.areIn(prefix, words[at + 2], words[at + 3], size);
    }
    if (isUsersText && (hasSpecial || special.first[prefix & 255] !== 0))
      writeSpecial(page, cursor.moveTo(row), row, special.first[prefix & 255] !== 0);
    else ends[row] = closeField(view, start + size, quotes);
  }
};

function writeSpecial({ lines, style, special }: Page, string: StringCursor, row: number, isSuspect: boolean): void {
  const size = string.to - string.from;
  if (isSuspect || size > MAX_ESCAPED_BYTES) return lines.put(row, style.field(string.text));
  lines.makeRoom(row, LONGEST_ESCAPE * size);
  lines.ends[row] = closeField(lines.view, special.quote(string, lines.view, lines.ends[row]), 0);
}
