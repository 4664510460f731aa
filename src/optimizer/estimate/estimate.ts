// Guesses about a relation. Nothing here may justify a rewrite: proofs live in plan/properties.ts.
import type { StoredColumn } from "../../catalog/inclusions.js";
import type { ColumnStatistics } from "../../catalog/statistics.js";
import type { Scan } from "../../plan/relation.js";
import type { Column } from "../../plan/scalar.js";
import type { Range } from "../../types/range.js";
import type { SqlType } from "../../types/type.js";
import type { Value } from "../../types/value.js";
import type { Constraint } from "../constraint.js";
import type { SampledColumn } from "./sampled-column.js";
import type { JoinedSamples } from "./sampled-joins.js";
import type { SampledRows } from "./sampled-rows.js";

/** Where some columns' rows come from: a table, or the result of an aggregate or union. Joins only recombine them. */
export interface Origin {
  /** Left by the filters right above it. */
  readonly rows: number;
  /** Before those filters. */
  readonly total: number;
  readonly scan: Scan | undefined;
  /** The rows of the scan's sample that those filters keep. */
  readonly sample: SampledRows | undefined;
  /** Of the whole table, beside an unfiltered scan of some of its partitions. */
  readonly unpruned?: Estimate;
}

const NONE: readonly never[] = [];

/** The one column that a value is computed from. */
export interface Basis {
  readonly column: Column;
  readonly distinct: number;
  /** The stretches of that column's values, on each of which the computed value stays the same. */
  readonly stretches: number;
}

export class ColumnEstimate {
  /** The values present, not counting NULL. */
  distinct: number;
  /** The values that those were drawn from. A filter on another column thins `distinct`, but leaves this. */
  domain: number;
  /** Nothing is known of its values, so `distinct` is just the most that there could be. */
  unknown = false;
  /** A sample of the very rows has shown no common value, whatever `degree` allows. */
  even = false;
  /** The least share of the rows that a constant which someone asks for is taken to have. */
  askedShare = 0;
  nullShare = 0;
  /** The values that many rows have, with their shares of the rows, most common first. */
  common: readonly { readonly value: Value; readonly share: number }[] = NONE;
  /** A pessimistic bound on the rows that share one value. */
  degree = Infinity;
  /** A pessimistic bound on how often joins have repeated one row of its origin. */
  repeats = 1;
  /** Bytes in memory. */
  width: number;
  origin: Origin;
  /** Of a grouping key, its origin before any aggregate. */
  ungrouped: Origin | undefined = undefined;
  /** The column of a table that its values come from. */
  stored: StoredColumn | undefined = undefined;
  /** Of the stored column, with the number of its rows that are not NULL. */
  statistics: ColumnStatistics | undefined = undefined;
  storedRows = 0;
  /** Where values probably lie, if statistics do not say, or say more. */
  span: Range | undefined = undefined;
  /** What filters below have already required of it. */
  constraint: Constraint | undefined = undefined;
  /** Sampled rows that hold the values that it may have, and its part of that sample. Both are set, or neither. */
  source: SampledRows | undefined = undefined;
  sampled: SampledColumn | undefined = undefined;

  /** The filtered keys that joins below have matched it with, and so have thinned its values. */
  choices: readonly ColumnEstimate[] = NONE;
  /** Of a union's column, what each branch gives. */
  parts: readonly ColumnEstimate[] = NONE;
  /** It is the least or greatest value of its group. */
  extreme = false;
  /** It is the value of a row nearby, and so far from independent of this row's. */
  nearby = false;
  basis: Basis | undefined = undefined;

  constructor(origin: Origin, distinct: number, width: number) {
    this.distinct = this.domain = Math.max(distinct, 1);
    this.width = width;
    this.origin = origin;
  }

  /** To be changed before anyone else sees it. */
  copy(): ColumnEstimate {
    const copy = new ColumnEstimate(this.origin, this.distinct, this.width);
    copy.domain = this.domain;
    copy.unknown = this.unknown;
    copy.even = this.even;
    copy.askedShare = this.askedShare;
    copy.nullShare = this.nullShare;
    copy.common = this.common;
    copy.ungrouped = this.ungrouped;
    copy.repeats = this.repeats;
    copy.degree = this.degree;
    copy.stored = this.stored;
    copy.statistics = this.statistics;
    copy.storedRows = this.storedRows;
    copy.span = this.span;
    copy.constraint = this.constraint;
    copy.choices = this.choices;
    copy.parts = this.parts;
    copy.extreme = this.extreme;
    copy.nearby = this.nearby;
    copy.basis = this.basis;
    copy.source = this.source;
    copy.sampled = this.sampled;
    return copy;
  }

  /** Keeps the values of fewer sampled rows, which shows what a condition on a correlated column leaves of this one. */
  narrowTo(rows: SampledRows): void {
    if (rows === this.source || this.sampled === undefined) return;
    this.source = rows;
    if (rows.tellsValues) this.distinct = Math.max(Math.min(this.distinct, rows.distinct([this.sampled])), 1);
  }
}

/** Keeps products of a hundred sizes finite. */
const MAX_ROWS = 1e30;

export class Estimate {
  readonly rows: number;
  /** A pessimistic upper bound on `rows`, for choices that an underestimate would make dangerous. */
  readonly bound: number;
  private readonly columns = new Map<number, ColumnEstimate>();

  /** `origin` is given when every column has that one. Columns are estimated only when asked for. */
  constructor(
    rows: number,
    bound: number,
    readonly origin: Origin | undefined,
    private readonly describe: (column: Column) => ColumnEstimate,
    /** The joins below whose sizes came from samples, if their rows have not been regrouped since. */
    readonly joined: readonly JoinedSamples[] = NONE,
  ) {
    this.bound = Math.min(bound, MAX_ROWS);
    // Below one row, every plan above would look free.
    this.rows = Math.min(Math.max(rows, 1), this.bound);
  }

  column(column: Column): ColumnEstimate {
    let estimate = this.columns.get(column.id);
    if (estimate === undefined) this.columns.set(column.id, (estimate = this.describe(column)));
    return estimate;
  }
}

export function freshOrigin(rows: number): Origin {
  return { rows, total: rows, scan: undefined, sample: undefined };
}

/** Bytes in memory, for a column without statistics. */
export function widthOfType({ kind, precision }: SqlType): number {
  switch (kind) {
    case "VOID":
    case "BOOLEAN":
    case "TINYINT":
      return 1;
    case "SMALLINT":
    case "INT":
    case "FLOAT":
    case "DATE":
      return 4;
    case "BIGINT":
    case "DOUBLE":
    case "DATETIME":
    case "TIMESTAMP":
      return 8;
    case "DECIMAL":
      return precision > 18 ? 16 : 8;
    default:
      return 24;
  }
}

/** How many of `distinct` equally frequent values remain when `share` of their `rows` are kept at random. */
export function distinctKept(distinct: number, rows: number, share: number): number {
  if (share >= 1 || distinct === 0) return distinct;
  return Math.max(distinct * (1 - (1 - share) ** Math.max(rows / distinct, 1)), 1);
}
