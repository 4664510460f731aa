import {
  roomBetween,
  type ColumnStatistics,
  type Inclusion,
  type Sample,
  type StoredSample,
  type TableProofs,
  type TableStatistics,
} from "../../catalog/statistics.js";
import { dataColumnCount, type Partition, type TableSchema } from "../../catalog/table.js";
import type { ColumnSummary } from "../../engines/table-writer.js";
import type { Value } from "../../types/value.js";
import { NO_VALUES } from "../../engines/summaries.js";
import { sampleInPlace } from "./sample.js";
import { stampOfRows } from "../stamps.js";
import type { Segment } from "../stored-table.js";
import { widthByFooters } from "./widths.js";

/** Column positions. The first is a data column, and any others are all of the partition columns. */
export type Key = readonly number[];

/** How a column's non-NULL values are spread. These are estimates, which may lag a little behind the data. */
export interface Distribution {
  readonly distinct: number;
  /** What the sample alone made of `distinct`. As that changes with later writes, `distinct` changes in proportion. */
  readonly distinctBySample: number;
  readonly width: number;
  readonly frequent: readonly { readonly value: NonNullable<Value>; readonly share: number }[];
  readonly histogram: readonly NonNullable<Value>[];
}

/** What the catalog keeps of a table version's statistics, in a form that a later write can build on. */
export interface Profile {
  /** Exact, as are the keys. */
  readonly totals: readonly ColumnSummary[];
  readonly keys: readonly Key[];
  /** Only an import or ANALYZE looks for them. */
  readonly inclusions?: readonly Inclusion[];
  /** A table without rows has none, nor has one whose columns are surveyed on demand. */
  readonly sample: StoredSample | undefined;
  /** The rows of the latter's sample in place, once that has been read. */
  readonly sampledRows?: number;
  /** Empty for a table without rows. Null for a column that is yet to be surveyed. */
  readonly distributions: readonly (Distribution | null)[];
  /** Rows added or removed since the distributions were made. */
  readonly staleRows: number;
}

const NO_DISTRIBUTION: Distribution = { distinct: 0, distinctBySample: 0, width: 8, frequent: [], histogram: [] };

export function emptyProfile(table: TableSchema): Profile {
  return { totals: table.columns.map(() => NO_VALUES), keys: [], sample: undefined, distributions: [], staleRows: 0 };
}

export function isOnDemand({ sample, distributions }: Profile): boolean {
  return sample === undefined && distributions.length > 0;
}

/** The optimizer's view of a profile. */
export function statisticsOf(
  table: TableSchema,
  segments: readonly Segment[],
  partitions: readonly Partition[],
  profile: Profile,
): TableStatistics {
  const { totals, keys, inclusions = [], sampledRows, distributions } = profile;
  const sample: Sample | undefined =
    sampledRows === undefined ? profile.sample : sampleInPlace(table, segments, sampledRows);
  const filled = partitions.filter((partition) => partition.rows > 0);
  const rows = filled.reduce((sum, partition) => sum + partition.rows, 0);
  const bytes = filled.reduce((sum, partition) => sum + partition.bytes, 0);

  const columns = totals.map((total, i): ColumnStatistics => {
    const present = rows - total.nulls;
    const unsurveyed = distributions.at(i) === null;
    const {
      width,
      frequent,
      histogram,
      distinct: estimate,
    } = unsurveyed
      ? { ...NO_DISTRIBUTION, distinct: present, width: widthByFooters(total, present, table.columns[i].type) }
      : (distributions.at(i) ?? NO_DISTRIBUTION);
    const level = i - dataColumnCount(table);
    let distinct = Math.min(Math.max(1, Math.round(estimate)), present, roomBetween(total));
    if (level >= 0)
      distinct = table.partitionLevels === 1 ? filled.length : new Set(filled.map(({ values }) => values[level])).size;
    else if (keys.some((key) => key.length === 1 && key[0] === i)) distinct = present;
    return {
      nulls: total.nulls,
      distinct,
      min: total.min ?? histogram.at(0) ?? null,
      max: total.max ?? histogram.at(-1) ?? null,
      width,
      bytes: total.bytes,
      frequent: frequent.map(({ value, share }) => ({ value, rows: Math.round(share * present) })),
      histogram,
      ...(unsurveyed && { unsurveyed }),
    };
  });
  const proven = totals.map(({ nulls, min, max }) => ({ notNull: nulls === 0, min, max }));
  let stamp: string | undefined;
  const proofs: TableProofs = {
    rows,
    columns: proven,
    keys,
    inclusions,
    get stamp() {
      return (stamp ??= stampOfRows(table, partitions));
    },
  };
  return { rows, bytes, columns, proofs, sample };
}
