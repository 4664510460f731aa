import type { Sample } from "../../catalog/statistics.js";
import type { TableColumn, TableSchema } from "../../catalog/table.js";
import type { HashedColumn } from "../../engines/duckdb/hashed-columns.js";
import { sampleSource } from "../../engines/duckdb/sample-source.js";
import { quoteIdentifier } from "../../engines/sql/scalars.js";
import type { ColumnSummary } from "../../engines/table-writer.js";
import { isComplex, type SqlType, variesInWidth } from "../../types/type.js";
import { compareValues, inOrder, type Value } from "../../types/value.js";
import type { Workspace } from "../workspace.js";
import { type EqualRows, equalRows } from "./equal-rows.js";
import type { Distribution } from "./profile.js";
import { GOLDEN_RATIO } from "./sample.js";
import { fixedWidth, LONG_STRING, widthOf } from "./widths.js";

type Present = NonNullable<Value>;

const HISTOGRAM_BUCKETS = 64;
const MAX_FREQUENT_VALUES = 100;
/** Strings are slow to fetch, sort and measure, so this many stand for the rest. */
const STRINGS_EXAMINED = 1024;

export async function tallySample(workspace: Workspace, { columns }: TableSchema, sample: Sample): Promise<Tally[]> {
  const sql = `SELECT ${columns.map(itemsOf).join(", ")} FROM ${sampleSource(sample, workspace.locate)}`;
  return (await workspace.queryHashed(sql)).map((column, i) => new Tally(column, columns[i].type));
}

/** A long text is cut, but hashed whole. */
function itemsOf({ name, type }: TableColumn): string {
  const value = quoteIdentifier(name);
  if (!variesInWidth(type)) return `${value}, hash(${value})`;
  const text = type.kind === "BINARY" ? `hex(${value})` : `${value}::VARCHAR`;
  return `left(${text}, ${LONG_STRING + 1}), hash(${text})`;
}

/** How often each value of one column occurs in a sample. */
export class Tally {
  private readonly equal: EqualRows;
  /** Of a column of text, the values that stand for all. */
  readonly examined: readonly string[];
  private readonly quantiles: readonly Present[];
  /** How many values occur once, and how many twice. */
  private readonly once: number = 0;
  private readonly twice: number = 0;
  /** Of rows with equal values. */
  private readonly pairs: number = 0;

  constructor(
    private readonly column: HashedColumn,
    private readonly type: SqlType,
  ) {
    this.equal = equalRows(column);
    for (const count of this.equal.counts) {
      if (count === 1) this.once++;
      else if (count === 2) this.twice++;
      this.pairs += (count * (count - 1)) / 2;
    }
    this.examined = variesInWidth(type) ? (thinned(column.present).map(column.valueAt) as string[]) : [];
    // A complex value is tallied as text, which can be counted but is no value of the column.
    this.quantiles = isComplex(type) || this.size === 0 ? [] : quantilesOf(column, this.examined);
  }

  /** Of the sample. */
  get rows(): number {
    return this.equal.groupOfRow.length;
  }

  private get size(): number {
    return this.column.present.length;
  }

  get seen(): number {
    return this.equal.counts.length;
  }

  /** No value, NULL included, occurs twice. */
  get unique(): boolean {
    return this.seen === this.size && this.rows - this.size <= 1;
  }

  /** The same for two rows only if their values are. */
  groupAt(row: number): number {
    return this.equal.groupOfRow[row];
  }

  /** Row by row. Undefined if reading has cut one, or made text of one. */
  verbatimValues(): Value[] | undefined {
    if (isComplex(this.type)) return undefined;
    const distinct = Array.from(this.equal.firstRows, this.column.valueAt);
    return distinct.some(isCut) ? undefined : Array.from(this.equal.groupOfRow, (group) => distinct[group] ?? null);
  }

  /** The column's distinct values, if none is rare in the sample, so that hardly any row has one that it missed. */
  get wholeCount(): number | undefined {
    return this.size > 0 && this.once + this.twice === 0 ? this.seen : undefined;
  }

  /** Haas and Stokes's Duj1 estimate of the distinct values among `present` rows. */
  estimateDistinct(present: number): number {
    if (this.size === 0) return 0;
    const { once } = this;
    return (this.size * this.seen) / (this.size - once + (once * this.size) / present);
  }

  /**
   * The distinct values that `present` rows all but surely have. Pairs of equal values in the sample bound those in the
   * table, and each of these takes away one value at most.
   */
  leastDistinct(present: number): number {
    const { pairs } = this;
    const mostPairs = (pairs + 2 * Math.sqrt(pairs) + 3) * (present / Math.max(this.size - 1, 1)) ** 2;
    return Math.max(this.seen, present - mostPairs);
  }

  /** For a column of `rows` rows in all, of which this is a sample. */
  distribution(total: ColumnSummary, rows: number, distinct: number): Distribution {
    const present = rows - total.nulls;
    return {
      distinct,
      distinctBySample: this.estimateDistinct(present),
      width: this.width(present === 0 ? 0 : total.bytes / present),
      frequent: isComplex(this.type) ? [] : this.frequent(distinct, this.size === present),
      histogram: this.histogram(total),
    };
  }

  private width(storedWidth: number): number {
    const { examined, type } = this;
    if (!variesInWidth(type)) return fixedWidth(type);
    const bytes = examined.reduce((sum, value) => sum + widthOf(value, type), 0);
    return Math.max(bytes / Math.max(1, examined.length), examined.some(isCut) ? storedWidth : 0);
  }

  private frequent(distinct: number, exact: boolean): Distribution["frequent"] {
    const average = this.size / distinct;
    // Sampling alone lifts some of many equally common values a few standard deviations above the average.
    const noise = exact ? 0 : 5 * Math.sqrt(average) + 3;
    const threshold = distinct <= MAX_FREQUENT_VALUES ? 0 : Math.max(1.5 * average, average + noise);
    const { counts, firstRows } = this.equal;
    const frequent: Distribution["frequent"][number][] = [];
    counts.forEach((count, group) => {
      if (count > threshold) frequent.push({ value: this.column.valueAt(firstRows[group])!, share: count / this.size });
    });
    return frequent
      .filter(({ value }) => !isCut(value))
      .sort((a, b) => b.share - a.share || compareValues(a.value, b.value))
      .slice(0, MAX_FREQUENT_VALUES);
  }

  private histogram({ min, max }: ColumnSummary): readonly Present[] {
    const { quantiles } = this;
    // A sample seldom holds the extremes.
    return quantiles.length === 0 || min === null || max === null ? quantiles : [min, ...quantiles.slice(1, -1), max];
  }
}

/** Of the `examined` values, if there are any. */
function quantilesOf(column: HashedColumn, examined: readonly string[]): Present[] {
  const last = (examined.length || column.present.length) - 1;
  const buckets = Math.max(1, Math.min(HISTOGRAM_BUCKETS, last));
  const ranks = Array.from({ length: buckets + 1 }, (_, i) => Math.floor((i * last) / buckets));
  const rows = column.rowsRanked(ranks);
  if (rows !== undefined) return rows.map(column.valueAt) as Present[];
  const sorted = inOrder(examined.length > 0 ? [...examined] : (column.present.map(column.valueAt) as Present[]));
  return ranks.map((rank) => sorted[rank]);
}

/** Steps of the golden ratio fall in with no period that the rows may have. */
function thinned(rows: readonly number[]): readonly number[] {
  if (rows.length <= STRINGS_EXAMINED) return rows;
  return Array.from({ length: STRINGS_EXAMINED }, (_, i) => rows[Math.floor(((i * GOLDEN_RATIO) % 1) * rows.length)]);
}

function isCut(value: Value): boolean {
  return typeof value === "string" && value.length > LONG_STRING;
}
