// Where computed values enter the plan.
import { onlyWhere } from "../plan/branches.js";
import { outputsOf } from "../plan/properties.js";
import {
  aggregateCall,
  type AggregateCall,
  type Assignment,
  compute,
  type Relation,
  sortKey,
  type SortKey,
  values,
} from "../plan/relation.js";
import {
  BARRIER,
  canFail,
  type Column,
  HAS_SUBQUERY,
  isVolatile,
  mapSame,
  type Scalar,
  ScalarMap,
} from "../plan/scalar.js";
import { type Stream, withArrival } from "./arrival.js";
import type { Block } from "./block.js";
import type { Context } from "./context.js";

/** The FROM of a SELECT that has none. */
export function singleRow(): Relation {
  return values([], [[]]);
}

/** Gathers the values that the next operator needs as columns into one Compute. */
export class Layer {
  private readonly assignments: Assignment[] = [];
  /** What several of the others read, and may be evaluated only once. */
  private readonly beforehand: Assignment[] = [];
  private readonly readers: Scalar[] = [];
  private computed: ScalarMap<Column> | undefined = undefined;

  /** Without a block, no scalar may read an outer column or a deferred value. */
  constructor(
    private readonly context: Context,
    private readonly input: Relation,
    private readonly block?: Block,
  ) {}

  /** An outer column is copied, since an outer join or a grouping set above may have to turn it to NULL. */
  column(value: Scalar, name?: string): Column {
    this.readers.push(value);
    if (value.kind === "column" && !this.isOuter(value)) return value;
    this.computed ??= new ScalarMap();
    let column = this.computed.get(value);
    if (column === undefined) {
      column = this.context.columns.like(value, name);
      this.assignments.push({ column, value });
      if (!isVolatile(value)) this.computed.set(value, column);
    }
    return column;
  }

  /** A column that no other value shares. */
  copy(value: Scalar, name: string): Column {
    const column = this.context.columns.like(value, name);
    this.readers.push(value);
    this.assignments.push({ column, value });
    return column;
  }

  private isOuter(column: Column): boolean {
    if (this.block?.outer === undefined) return false;
    return !outputsOf(this.input).has(column.id) && this.block.deferred.readBy([column]).length === 0;
  }

  /** For a place that takes any scalar but a subquery, or user code that may need its rows in order. */
  operand(value: Scalar): Scalar {
    if ((value.traits & (HAS_SUBQUERY | BARRIER)) !== 0) return this.column(value);
    this.readers.push(value);
    return value;
  }

  /** Drops a key that repeats an earlier one, as it can break no tie. */
  sortKeys(keys: readonly SortKey[]): SortKey[] {
    const byColumn = new Map<Column, SortKey>();
    for (const { value, descending, nullsFirst } of keys) {
      const column = this.column(value);
      if (!byColumn.has(column)) byColumn.set(column, sortKey(column, descending, nullsFirst));
    }
    return [...byColumn.values()];
  }

  call({ column, fn, args, distinct, filter, order }: AggregateCall): AggregateCall {
    // A volatile argument is computed below the call, where the FILTER would no longer keep it from failing.
    const needsGuard = (arg: Scalar): boolean => isVolatile(arg) && canFail(arg);
    const condition = filter && args.some(needsGuard) ? this.repeatable(filter) : filter;
    const operands = mapSame(args, (arg) =>
      this.operand(condition && needsGuard(arg) ? onlyWhere([condition], arg) : arg),
    );
    const keys = order.length === 0 ? order : this.sortKeys(order);
    return aggregateCall(column, fn, operands, distinct, condition && this.operand(condition), keys);
  }

  private repeatable(value: Scalar): Scalar {
    if (!isVolatile(value) && (value.traits & HAS_SUBQUERY) === 0) return value;
    const column = this.context.columns.like(value);
    this.readers.push(value);
    this.beforehand.push({ column, value });
    return column;
  }

  /** Functions that may remember earlier rows get them as they come `from` a subquery. */
  build(from?: Stream): Relation {
    const input = this.block?.deferred.provide(this.input, this.readers) ?? this.input;
    return withArrival(compute(compute(input, this.beforehand), this.assignments), from);
  }
}
