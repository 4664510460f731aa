import { ascending, compareValues, countWhile, type Value } from "../../types/value.js";
import { type Bound, isWithin, type Limits } from "../constraint.js";

type Present = NonNullable<Value>;

/** How many values a sample shows, and how many of them exactly once and twice. */
export interface Occurrences {
  readonly seen: number;
  readonly once: number;
  readonly twice: number;
}

const encoded = new WeakMap<readonly Value[], SampledColumn>();
let columnsMade = 0;

/** A Map finds a number several times faster than a bigint. */
function keyOf(value: Present): Present {
  if (typeof value !== "bigint") return value;
  const near = Number(value);
  return Number.isSafeInteger(near) ? near : value;
}

/** One column of a table's sample, as small integers that keep the values' order. */
export class SampledColumn {
  readonly id = columnsMade++;
  /** Ascending, each once. A value's position is its code, and NULL has the next one. */
  readonly values: readonly Present[];
  /** By row. */
  readonly codes: Int32Array;
  /** By code. */
  readonly counts: Int32Array;
  /** The count of the commonest value. */
  readonly top: number;
  /** Of all rows, by the ids of the columns that are counted together, of which this is the oldest. */
  readonly combinations = new Map<string, Occurrences>();

  static of(rows: readonly Value[]): SampledColumn {
    let column = encoded.get(rows);
    if (column === undefined) encoded.set(rows, (column = new SampledColumn(rows)));
    return column;
  }

  private constructor(rows: readonly Value[]) {
    const arrivals = new Map<Present, number>();
    const distinct: Present[] = [];
    const codes = new Int32Array(rows.length);
    for (let row = 0; row < rows.length; row++) {
      const value = rows[row];
      let arrival = value === null ? -1 : arrivals.get(keyOf(value));
      if (arrival === undefined) arrivals.set(keyOf(value!), (arrival = distinct.push(value!) - 1));
      codes[row] = arrival;
    }
    const values = (this.values = ascending(distinct));
    const codeOf = new Int32Array(values.length);
    for (let code = 0; code < values.length; code++) codeOf[arrivals.get(keyOf(values[code]))!] = code;
    const counts = (this.counts = new Int32Array(values.length + 1));
    for (let row = 0; row < rows.length; row++)
      counts[(codes[row] = codes[row] < 0 ? values.length : codeOf[codes[row]])]++;
    this.codes = codes;
    this.top = this.counts.subarray(0, -1).reduce((most, count) => Math.max(most, count), 0);
  }

  get nullCode(): number {
    return this.values.length;
  }

  /** By code, 1 where the constraint admits the value. */
  admitted({ low, high, allowed, excluded }: Limits): Uint8Array {
    const admitted = new Uint8Array(this.counts.length);
    const [from, to] = this.between(low, high);
    if (allowed === undefined) admitted.fill(1, from, to);
    const mark = (value: Present, flag: number): void => {
      const code = countWhile(this.values, (known) => compareValues(known, value) < 0);
      if (code >= from && code < to && this.values[code] === value) admitted[code] = flag;
    };
    for (const value of allowed ?? []) mark(value, 1);
    for (const value of excluded) mark(value, 0);
    return admitted;
  }

  /** The first code within the bounds, and the first beyond them. */
  between(low: Bound | undefined, high: Bound | undefined): [number, number] {
    return [
      countWhile(this.values, (value) => !isWithin(value, low, 1)),
      countWhile(this.values, (value) => isWithin(value, high, -1)),
    ];
  }

  /** For each of its values, the code that a column of the same type has for it, or -1. */
  codesIn(other: SampledColumn): Int32Array {
    const codes = new Int32Array(this.values.length);
    for (let code = 0, theirs = 0; code < codes.length; code++) {
      while (theirs < other.nullCode && compareValues(other.values[theirs], this.values[code]) < 0) theirs++;
      codes[code] = other.values[theirs] === this.values[code] ? theirs : -1;
    }
    return codes;
  }
}
