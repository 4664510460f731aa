import type { SqlType } from "./type.js";

/**
 * A constant, read together with its type:
 * - `bigint`: the integers, DECIMAL (unscaled), and DATE, DATETIME and TIMESTAMP (days, milliseconds and nanoseconds
 *   of wall-clock time since 1970);
 * - `number`: FLOAT and DOUBLE;
 * - `string`: the string types, and BINARY in upper-case hex.
 *
 * A plan holds no ARRAY, MAP or STRUCT constant but NULL. In a result, such a value is the `string` that is shown.
 */
export type Value = null | boolean | number | bigint | string;

/** Orders two values of one type as the engines do: strings by code point, NaN above every number. */
export function compareValues(a: NonNullable<Value>, b: NonNullable<Value>): number {
  if (a === b) return 0;
  if (typeof a === "string") return compareCodePoints(a, b as string);
  if (a < b) return -1;
  if (a > b) return 1;
  return Number(Number.isNaN(a)) - Number(Number.isNaN(b));
}

/** Sorts values of one type in place. */
export function ascending(values: NonNullable<Value>[]): NonNullable<Value>[] {
  const sorted = inOrder(values);
  for (let i = 0; i < values.length; i++) values[i] = sorted[i];
  return values;
}

/** Perhaps in place. A built-in sort is much quicker than one that calls back. */
export function inOrder(values: NonNullable<Value>[]): ArrayLike<NonNullable<Value>> {
  if (values.every((value) => typeof value === "number")) return sortedIn(new Float64Array(values.length), values);
  if (values.every(isInt64)) return sortedIn(new BigInt64Array(values.length), values);
  // Strings come out of it by UTF-16 unit, which leaves the second sort little to do.
  return (typeof values[0] === "string" ? values.sort() : values).sort(compareValues);
}

/** By halving, so `holds` must be true of the first items only. */
export function countWhile<T>(sorted: readonly T[], holds: (item: T) => boolean): number {
  let [low, high] = [0, sorted.length];
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (holds(sorted[middle])) low = middle + 1;
    else high = middle;
  }
  return low;
}

function isInt64(value: Value): value is bigint {
  return typeof value === "bigint" && BigInt.asIntN(64, value) === value;
}

/** A plain loop copies several times faster than `from` does. */
function sortedIn<T>(buffer: { [i: number]: T; sort(): ArrayLike<T> }, values: T[]): ArrayLike<T> {
  for (let i = 0; i < values.length; i++) buffer[i] = values[i];
  return buffer.sort();
}

function compareCodePoints(a: string, b: string): number {
  const shared = Math.min(a.length, b.length);
  for (let i = 0; i < shared; i++) {
    if (a.charCodeAt(i) !== b.charCodeAt(i)) return a.codePointAt(i)! - b.codePointAt(i)!;
  }
  return a.length - b.length;
}

/** The nearest double to a numeric or temporal value. It serves estimates and bounds, never results. */
export function approximate(value: number | bigint, type: SqlType): number {
  return type.scale === 0 ? Number(value) : Number(value) / 10 ** type.scale;
}
