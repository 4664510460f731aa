// Proven facts about a relation. Each is derived from the inputs on first use and kept with the node.
import { UNBOUNDED } from "../types/range.js";
import { BOOLEAN } from "../types/type.js";
import { BitSet, mix, unionAll } from "./bit-set.js";
import { isNeverNull, rejectsNulls } from "./nulls.js";
import { carriesInput, copiedColumnsOf, traitsOfPipe } from "./pipes.js";
import type { Aggregate, Join, Pipe, Relation, Scan } from "./relation.js";
import {
  CAN_FAIL,
  type Column,
  columnsOf,
  HAS_SUBQUERY,
  type Scalar,
  type Subquery,
  traitsOf,
  traitsOfUserCode,
  VOLATILE,
} from "./scalar.js";
import { definedBy, scalarsOf } from "./traverse.js";

/** The columns that operators above may read. */
export function outputsOf(node: Relation): BitSet {
  return (node.derived.outputs ??= deriveOutputs(node));
}

function deriveOutputs(node: Relation): BitSet {
  const defined = BitSet.ofIds(definedBy(node));
  switch (node.kind) {
    case "scan":
    case "values":
    case "read":
    case "union":
      return defined;
    case "aggregate":
      return BitSet.ofIds(node.keys).union(defined);
    case "pipe":
      return defined.union(inheritedBy(node));
    case "join":
      return hidesRight(node) ? outputsOf(node.inputs[0]) : outputsOf(node.inputs[0]).union(outputsOf(node.inputs[1]));
    case "filter":
    case "compute":
    case "generate":
    case "window":
    case "limit":
      return outputsOf(node.inputs[0]).union(defined);
  }
}

/** The input's columns that are still visible above a pipe. */
export function inheritedBy(node: Pipe): BitSet {
  if (carriesInput(node)) return outputsOf(node.inputs[0]);
  return node.body.kind === "aggregate" ? BitSet.ofIds(node.body.keys) : BitSet.EMPTY;
}

export function hidesRight({ joinKind }: Pick<Join, "joinKind">): boolean {
  return joinKind === "semi" || joinKind === "anti";
}

/** Whether the rows of this input that match nothing come out all the same. */
export function keepsUnmatched({ joinKind, inputs }: Join, input: Relation): boolean {
  return joinKind === "full" || (input === inputs[0] && (joinKind === "left" || joinKind === "anti"));
}

/** The columns that an outer join or a grouping set may have replaced with NULL. */
export function paddedColumnsOf(node: Relation): BitSet {
  if (node.kind === "join" ? node.joinKind === "full" : node.kind === "aggregate" && node.sets !== undefined)
    return outputsOf(node);
  const padded = (input: Relation, side: number): BitSet =>
    node.kind === "join" && node.joinKind === "left" && side === 1 ? outputsOf(input) : paddedColumnsOf(input);
  return unionAll(node.inputs.map(padded));
}

/** The columns that the tree reads from an enclosing query. */
export function outerColumnsOf(node: Relation): BitSet {
  if (node.kind === "read") return outerColumnsOf(node.shared.relation);
  if (node.derived.outer === undefined) {
    const own = columnsOf(scalarsOf(node)).minus(unionAll(node.inputs.map(outputsOf)));
    node.derived.outer = own.union(unionAll(node.inputs.map(outerColumnsOf)));
  }
  return node.derived.outer;
}

/** The traits of the operator's scalars, and of the user code that it runs. */
export function ownTraitsOf(node: Relation): number {
  let traits = traitsOf(scalarsOf(node));
  if (node.kind === "pipe") return traits | traitsOfPipe(node);
  if (node.kind === "aggregate" || node.kind === "window")
    for (const { fn } of node.calls) if (fn.user !== undefined) traits |= traitsOfUserCode(fn.user) | CAN_FAIL;
  return traits;
}

/** The traits of all operators in the tree. A shared result is evaluated apart, so its readers have none. */
export function treeTraitsOf(node: Relation): number {
  if (node.derived.traits < 0) {
    let traits = ownTraitsOf(node);
    for (const input of node.inputs) traits |= treeTraitsOf(input);
    node.derived.traits = traits;
  }
  return node.derived.traits;
}

/** Whether two evaluations must give the same rows. */
export function isRepeatable(node: Relation): boolean {
  return (treeTraitsOf(node) & VOLATILE) === 0 && !breaksTies(node) && node.inputs.every(isRepeatable);
}

/** Whatever takes rows in groups or in order may break ties either way. */
export function breaksTies(node: Relation): boolean {
  if (node.kind === "pipe") return node.partition !== undefined;
  if (node.kind === "aggregate") return node.calls.some(({ fn }) => fn.orderSensitive);
  if (node.kind === "window") return node.calls.some(({ fn, frame }) => fn.orderSensitive || frame?.unit === "rows");
  return node.kind === "limit";
}

export function subquery(mode: Subquery["mode"], relation: Relation, body: Scalar): Subquery {
  const columns = outerColumnsOf(relation).union(body.columns.minus(outputsOf(relation)));
  const scalar = mode === "scalar";
  const traits = treeTraitsOf(relation) | body.traits | HAS_SUBQUERY | (scalar ? CAN_FAIL : 0);
  const [type, range] = scalar ? [body.type, body.range] : [BOOLEAN, UNBOUNDED];
  return { kind: "subquery", type, hash: mix(3, body.hash), columns, traits, range, size: 1, mode, relation, body };
}

export function notNullOf(node: Relation): BitSet {
  return (node.derived.notNull ??= deriveNotNull(node));
}

function deriveNotNull(node: Relation): BitSet {
  const those = (columns: readonly Column[], test: (position: number) => boolean): BitSet =>
    BitSet.ofIds(columns.filter((_, i) => test(i)));
  switch (node.kind) {
    case "scan":
      return those(node.columns, (i) => isStoredNotNull(node, node.ordinals[i]));
    case "values":
      return those(node.columns, (i) => node.rows.every((row) => isNeverNull(row[i], BitSet.EMPTY)));
    case "read":
      return those(node.columns, (i) => notNullOf(node.shared.relation).has(node.sources[i].id));
    case "union":
      return those(node.columns, (i) => node.inputs.every((input, n) => notNullOf(input).has(node.sources[n][i].id)));
    case "filter":
      return notNullOf(node.inputs[0]).union(notNullAfter(node.conjuncts));
    case "generate":
    case "limit":
      return notNullOf(node.inputs[0]);
    case "pipe": {
      const below = notNullOf(node.inputs[0]);
      const [defined, copied] = [definedBy(node), copiedColumnsOf(node)];
      const kept = those(defined, (i) => copied.get(defined[i].id)?.columns.isSubsetOf(below) === true);
      return below.intersect(inheritedBy(node)).union(kept);
    }
    case "compute": {
      const below = notNullOf(node.inputs[0]);
      return below.union(those(definedBy(node), (i) => isNeverNull(node.assignments[i].value, below)));
    }
    case "window":
      return notNullOf(node.inputs[0]).union(those(definedBy(node), (i) => node.calls[i].fn.neverNull));
    case "aggregate": {
      const keys = notNullOf(node.inputs[0]).intersect(keysInEverySet(node));
      return keys.union(those(definedBy(node), (i) => node.calls[i].fn.neverNull));
    }
    case "join":
      return notNullOfJoin(node);
  }
}

function isStoredNotNull({ table }: Scan, ordinal: number): boolean {
  return table.columns[ordinal].notNull === true || table.statistics.proofs?.columns[ordinal].notNull === true;
}

function notNullOfJoin(node: Join): BitSet {
  const [left, right] = node.inputs;
  switch (node.joinKind) {
    case "inner":
      return notNullOf(left).union(notNullOf(right)).union(notNullAfter(node.conjuncts));
    case "semi":
      return notNullOf(left).union(notNullAfter(node.conjuncts));
    case "left":
    case "anti":
      return notNullOf(left);
    case "full":
      return BitSet.EMPTY;
  }
}

/** The columns that are not NULL in any row that passes the conjuncts. */
export function notNullAfter(conjuncts: readonly Scalar[]): BitSet {
  const rejected: BitSet[] = [];
  for (const conjunct of conjuncts) {
    for (const id of conjunct.columns.members()) {
      const column = BitSet.single(id);
      if (rejectsNulls(conjunct, column)) rejected.push(column);
    }
  }
  return unionAll(rejected);
}

/** The keys that no grouping set replaces with NULL. */
export function keysInEverySet({ keys, sets }: Aggregate): BitSet {
  return (sets ?? []).reduce((common, set) => common.intersect(BitSet.ofIds(set)), BitSet.ofIds(keys));
}

/** Whether it gives a row even when its input has none. */
export function hasGrandTotal({ keys, sets }: Aggregate): boolean {
  return sets === undefined ? keys.length === 0 : sets.some((set) => set.length === 0);
}

export function isScalarAggregate(node: Relation): node is Aggregate & { readonly sets: undefined } {
  return node.kind === "aggregate" && node.keys.length === 0 && node.sets === undefined && node.phase !== "partial";
}

export function hasExactlyOneRow(node: Relation): boolean {
  if (node.kind === "compute" || node.kind === "window") return hasExactlyOneRow(node.inputs[0]);
  if (node.kind === "join")
    return node.joinKind === "inner" && node.conjuncts.length === 0 && node.inputs.every(hasExactlyOneRow);
  return node.kind === "values" ? node.rows.length === 1 : isScalarAggregate(node);
}

/** A proven limit on the number of rows; Infinity when there is none. */
export function maxRowsOf(node: Relation): number {
  if (node.derived.maxRows < 0) node.derived.maxRows = deriveMaxRows(node);
  return node.derived.maxRows;
}

function deriveMaxRows(node: Relation): number {
  switch (node.kind) {
    case "scan":
      return node.table.statistics.proofs?.rows ?? Infinity;
    case "values":
      return node.rows.length;
    case "read":
      return maxRowsOf(node.shared.relation);
    case "filter":
    case "compute":
    case "window":
      return maxRowsOf(node.inputs[0]);
    case "generate":
      return maxRowsOf(node.inputs[0]) && maxRowsOf(node.inputs[0]) * (node.fn.rows ?? Infinity);
    case "pipe":
      return node.body.kind !== "table" ? maxRowsOf(node.inputs[0]) : Infinity;
    case "limit":
      return Math.min(node.phase === "partial" ? Infinity : node.count, maxRowsOf(node.inputs[0]));
    case "union":
      return node.inputs.reduce((sum, input) => sum + maxRowsOf(input), 0);
    case "aggregate":
      if (isScalarAggregate(node)) return 1;
      return Math.max(maxRowsOf(node.inputs[0]), hasGrandTotal(node) ? 1 : 0) * (node.sets?.length ?? 1);
    case "join": {
      const [left, right] = node.inputs.map(maxRowsOf);
      const pairs = left === 0 || right === 0 ? 0 : left * right;
      if (node.joinKind === "inner") return pairs;
      if (node.joinKind === "full") return Math.max(pairs, left + right);
      return node.joinKind === "left" ? Math.max(pairs, left) : left;
    }
  }
}
