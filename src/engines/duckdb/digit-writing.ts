// Numbers and times as `formatValue` spells them, straight into bytes. Each function gives where its text ends. It writes
// whole words, which may run past that.
import { formatValue } from "../../types/text.js";
import { DATE } from "../../types/type.js";

/** A short number is no larger than this, and has four decimals at most. */
export const SHORT_LIMIT = 2e9;
export const SECONDS_A_DAY = 86_400;
/** The text of a date between these has ten bytes. */
const PLAIN_DAYS = { low: -719_000, high: 2_932_000 };

const [MINUS, POINT, SPACE, COLON] = Buffer.from("-. :");

/** The four digits of each number, the first in the lowest byte. */
const DIGITS = new Int32Array(1e4).map(
  (_, n) => 0x30_30_30_30 | (n / 1000) | (((n / 100) % 10) << 8) | (((n / 10) % 10) << 16) | ((n % 10) << 24),
);

/** Four words for each remainder of a day's number: the text of the last such day, and how far above the lowest it is. */
const DATES = new Int32Array(4 << 16);
const DATE_BYTES = Buffer.from(DATES.buffer);

export function writeInteger(view: DataView, at: number, value: number): number {
  if (value < 0) view.setUint8(at++, MINUS);
  return writeWhole(view, at, value < 0 ? -value : value);
}

export function writeShort(view: DataView, start: number, value: number, leastDecimals: 0 | 1): number {
  if (value < 0) view.setUint8(start++, MINUS);
  const size = Math.abs(value);
  const whole = size | 0;
  const at = writeWhole(view, start, whole);
  const fraction = DIGITS[((size - whole) * 1e4 + 0.5) | 0];
  const decimals = 4 - (Math.clz32((fraction & 0x0f_0f_0f_0f) | leastDecimals) >> 3);
  view.setUint8(at, POINT);
  view.setInt32(at + 1, fraction, true);
  return decimals === 0 ? at : at + 1 + decimals;
}

function writeWhole(view: DataView, start: number, whole: number): number {
  const high = (whole / 1e4) | 0;
  const low = whole - high * 1e4;
  const leading = high === 0 ? low : high < 1e4 ? high : (high / 1e4) | 0;
  const digits = DIGITS[leading];
  const significant = (digits & 0x0f_0f_0f_0f) | (1 << 24);
  const zeros = (31 - Math.clz32(significant & -significant)) >> 3;
  view.setInt32(start, digits >> (8 * zeros), true);
  let at = start + 4 - zeros;
  if (high === 0) return at;
  if (high >= 1e4) view.setInt32((at += 4) - 4, DIGITS[high % 1e4], true);
  view.setInt32(at, DIGITS[low], true);
  return at + 4;
}

export function isPlainDay(days: number): boolean {
  return days > PLAIN_DAYS.low && days < PLAIN_DAYS.high;
}

/** Of a plain day. */
export function writeDate(view: DataView, at: number, days: number): number {
  const slot = 4 * (days & 0xff_ff);
  if (DATES[slot + 3] !== days - PLAIN_DAYS.low) rememberDate(slot, days);
  view.setInt32(at, DATES[slot], true);
  view.setInt32(at + 4, DATES[slot + 1], true);
  view.setInt32(at + 8, DATES[slot + 2], true);
  return at + 10;
}

function rememberDate(slot: number, days: number): void {
  DATE_BYTES.write(formatValue(BigInt(days), DATE)!, 4 * slot, "latin1");
  DATES[slot + 3] = days - PLAIN_DAYS.low;
}

/** Of a second in a plain day. */
export function writeMoment(view: DataView, start: number, sinceEpoch: number): number {
  const days = Math.floor(sinceEpoch / SECONDS_A_DAY) | 0;
  const seconds = (sinceEpoch - days * SECONDS_A_DAY) | 0;
  const at = writeDate(view, start, days);
  view.setInt32(at, SPACE | (twoDigits(seconds / 3600) << 8) | (COLON << 24), true);
  view.setInt32(at + 4, twoDigits(((seconds / 60) | 0) % 60) | (COLON << 16), true);
  view.setInt16(at + 7, twoDigits(seconds % 60), true);
  return at + 9;
}

function twoDigits(number: number): number {
  return DIGITS[number | 0] >> 16;
}
