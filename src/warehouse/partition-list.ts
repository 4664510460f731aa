// A table's segments as the optimizer sees them.
import type { DataFile, FileProofs, Partition } from "../catalog/table.js";
import { compareValues, countWhile, type Value } from "../types/value.js";
import type { Segment } from "./stored-table.js";

/** Each moves the rest of the list. For more, to build it afresh is quicker. */
const MAX_SPLICED = 200;

/** In the order of their values. */
export function partitionsOf(segments: readonly Segment[]): Partition[] {
  const partitions: { values: readonly Value[]; rows: number; bytes: number; files: DataFile[] }[] = [];
  for (const segment of segments.toSorted(comparePartitions)) {
    const { values, rows, bytes, file } = segment;
    const files = file === null ? [] : [new SegmentFile(file, segment)];
    const last = partitions.at(-1);
    if (last === undefined || comparePartitions(last, segment) !== 0) partitions.push({ values, rows, bytes, files });
    else {
      last.rows += rows;
      last.bytes += bytes;
      last.files.push(...files);
    }
  }
  return partitions;
}

/** Those of a version with these `segments`, which differs from an earlier one only where the `changed` ones lie. */
export function partitionsAfter(
  before: readonly Partition[],
  changed: readonly Segment[],
  segments: readonly Segment[],
): Partition[] {
  if (changed.length > MAX_SPLICED) return partitionsOf(segments);
  const partitions = before.slice();
  for (const segment of changed) {
    const at = placeOf(segment, partitions);
    if (at < partitions.length && comparePartitions(partitions[at], segment) === 0) partitions.splice(at, 1);
  }
  const keys = partitionKeysOf(changed);
  for (const partition of partitionsOf(segments.filter(({ partitionKey }) => keys.has(partitionKey))))
    partitions.splice(placeOf(partition, partitions), 0, partition);
  return partitions;
}

export function partitionKeysOf(segments: readonly Segment[]): Set<string> {
  return new Set(segments.map(({ partitionKey }) => partitionKey));
}

/** Of the first that is not lower. */
function placeOf(wanted: Pick<Partition, "values">, partitions: readonly Partition[]): number {
  return countWhile(partitions, (partition) => comparePartitions(partition, wanted) < 0);
}

/** The optimizer's view of a segment. Most queries never ask for its columns. */
class SegmentFile implements DataFile {
  readonly rows: number;
  readonly bytes: number;
  readonly bucket: number | undefined;
  private proofs: readonly FileProofs[] | undefined = undefined;

  constructor(
    readonly path: string,
    private readonly segment: Segment,
  ) {
    this.rows = segment.rows;
    this.bytes = segment.bytes;
    this.bucket = segment.bucket;
  }

  get columns(): readonly FileProofs[] {
    return (this.proofs ??= this.segment.columns.map(({ nulls, min, max }) => ({
      notNull: nulls === 0,
      allNull: nulls === this.rows,
      nulls,
      min,
      max,
    })));
  }
}

export function comparePartitions(a: Pick<Partition, "values">, b: Pick<Partition, "values">): number {
  for (let level = 0; level < a.values.length; level++) {
    const order = compareValues(a.values[level]!, b.values[level]!);
    if (order !== 0) return order;
  }
  return 0;
}
