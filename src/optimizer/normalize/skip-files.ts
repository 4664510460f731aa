// Each file's bounds and bucket serve as an index.
import { bucketOf } from "../../catalog/buckets.js";
import type { DataFile, Table } from "../../catalog/table.js";
import { AND, argsOf, IS_NOT_NULL, IS_NULL, OR } from "../../plan/logic.js";
import { filter, type Scan, scan } from "../../plan/relation.js";
import type { Scalar } from "../../plan/scalar.js";
import { filesOf } from "../../plan/scans.js";
import { compareValues, countWhile, type Value } from "../../types/value.js";
import { admits, type Constraint, gatherConstraints, isWithin } from "../constraint.js";
import { rewriteRule } from "../rule.js";

/** False only if no row of the file can pass. */
type FileTest = (file: DataFile) => boolean;

/** In nodes. Every arm of an OR is tried on every file. */
const MAX_DISJUNCTION_SIZE = 2000;
/** More combinations of key values than this are likely to reach every bucket. */
const MAX_KEYS = 20_000;

/** The filter stays, since a file that is read may still hold rows that fail it. */
export const skipFiles = rewriteRule("SkipFiles", "filter", ({ inputs: [below], conjuncts }) => {
  if (below.kind !== "scan" || below.table.statistics.proofs === undefined) return undefined;
  const files = filesOf(below);
  const test = files.length > 1 ? testOfAll(below, conjuncts) : undefined;
  const left = test === undefined ? files : files.filter(test);
  if (left.length === files.length) return undefined;
  const { table, alias, columns, ordinals, partitions } = below;
  return filter(scan(table, alias, columns, ordinals, partitions, left), conjuncts);
});

/** Undefined if the conjuncts say nothing that a file could contradict. */
function testOfAll(node: Scan, conjuncts: readonly Scalar[]): FileTest | undefined {
  const { constrained, rest } = gatherConstraints(conjuncts);
  const tests: FileTest[] = [];
  const listed = new Map<number, readonly Value[]>();
  for (const { constraint } of constrained) {
    const ordinal = ordinalOf(node, constraint.column);
    if (ordinal === undefined) continue;
    tests.push(boundsTest(ordinal, constraint));
    if (constraint.allowed !== undefined) listed.set(ordinal, [...constraint.allowed]);
  }
  for (const conjunct of rest) {
    const absent = ordinalOf(node, argsOf(conjunct, IS_NULL)?.[0]);
    const present = ordinalOf(node, argsOf(conjunct, IS_NOT_NULL)?.[0]);
    if (absent !== undefined) {
      tests.push(({ columns }) => !columns[absent].notNull);
      listed.set(absent, [null]);
    } else if (present !== undefined) tests.push(({ columns }) => !columns[present].allNull);
    else {
      const test = testOfAny(node, conjunct);
      if (test !== undefined) tests.push(test);
    }
  }
  // Buckets go first, as they need no bounds to be decoded.
  const buckets = bucketsOf(node.table, listed);
  if (buckets !== undefined) tests.unshift(({ bucket }) => buckets.has(bucket!));
  return tests.length === 0 ? undefined : (file) => tests.every((test) => test(file));
}

function testOfAny(node: Scan, predicate: Scalar): FileTest | undefined {
  const arms = argsOf(predicate, OR);
  if (arms === undefined || predicate.size > MAX_DISJUNCTION_SIZE) return undefined;
  const tests = arms.map((arm) => testOfAll(node, argsOf(arm, AND) ?? [arm]));
  return tests.every((test) => test !== undefined) ? (file) => tests.some((test) => test(file)) : undefined;
}

/** Undefined for anything but a column of the scan. */
function ordinalOf({ columns, ordinals }: Scan, scalar: Scalar | undefined): number | undefined {
  return scalar?.kind === "column" ? ordinals[columns.indexOf(scalar)] : undefined;
}

/** NaN needs no care: it is the highest value both in bounds and in comparisons. */
function boundsTest(ordinal: number, constraint: Constraint): FileTest {
  const { low, high, allowed } = constraint;
  const candidates = allowed && [...allowed].sort(compareValues);
  return ({ columns }) => {
    const { allNull, min, max } = columns[ordinal];
    if (min === null || max === null) return !allNull;
    if (compareValues(min, max) === 0) return admits(constraint, min);
    if (candidates === undefined) return isWithin(max, low, 1) && isWithin(min, high, -1);
    const nearest = leastFrom(candidates, min);
    return nearest !== undefined && compareValues(nearest, max) <= 0;
  };
}

function leastFrom<T extends NonNullable<Value>>(sorted: readonly T[], floor: T): T | undefined {
  return sorted.at(countWhile(sorted, (value) => compareValues(value, floor) < 0));
}

/** The buckets that can hold a row, if every column of the layout has its possible values `listed`. */
function bucketsOf({ layout, columns }: Table, listed: ReadonlyMap<number, readonly Value[]>): Set<number> | undefined {
  if (layout === undefined || layout.kind === "range") return undefined;
  let keys: Value[][] = [[]];
  for (const ordinal of layout.columns) {
    const values = listed.get(ordinal);
    if (values === undefined || keys.length * values.length > MAX_KEYS) return undefined;
    keys = keys.flatMap((key) => values.map((value) => [...key, value]));
  }
  const types = layout.columns.map((ordinal) => columns[ordinal].type);
  return new Set(keys.map((key) => bucketOf(layout, key, types)));
}
