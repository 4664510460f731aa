// One stage of a physical plan as SQL: all that the engines have in common.
import { BitSet } from "../../plan/bit-set.js";
import { startsWith } from "../../plan/partitioning.js";
import type { Operator, PhysicalNode, Stage } from "../../plan/physical.js";
import { isScalarAggregate, outputsOf } from "../../plan/properties.js";
import type {
  Aggregate,
  AggregateCall,
  Compute,
  Filter,
  Generate,
  Limit,
  Pipe,
  Read,
  Relation,
  Scan,
  SortKey,
  Union,
  Values,
  Window,
} from "../../plan/relation.js";
import {
  canFail,
  CALLS_USER_CODE,
  CAN_FAIL,
  type Column,
  columnsOf,
  isVolatile,
  sameScalar,
  type Scalar,
  VOLATILE,
} from "../../plan/scalar.js";
import { operandsOf, scalarsOf, sortValues } from "../../plan/traverse.js";
import { and } from "../../plan/logic.js";
import { groupByClause, limitClause, overClause } from "./clauses.js";
import { filterConjuncts } from "./disjunctions.js";
import { withRoomForTotal } from "./duckdb-undercounts.js";
import { Clause, columnName, hasLambda, type Scope, type Select } from "./select.js";
import { topRows } from "./top-rows.js";

export type JoinOperator = Extract<Operator, { keys: unknown }>;

/** In each method, `live` are the columns that the caller will mention. */
export abstract class StageWriter {
  constructor(protected readonly scope: Scope) {}

  /** The FROM item of a table or a spool, without an alias. */
  protected abstract source(node: Scan | Read): string;
  /** Adds the generated columns to a SELECT that has no clause after WHERE. `args` are the arguments as SQL. */
  protected abstract addGenerated(select: Select, node: Generate, args: readonly string[]): void;
  protected abstract pipe(node: Pipe, input: PhysicalNode, live: BitSet, order: readonly SortKey[]): Select;
  protected abstract join(operator: JoinOperator, inputs: readonly PhysicalNode[], live: BitSet): Select;

  stage({ root, columns, order }: Stage, nameAt: (position: number) => string): string {
    const selected = BitSet.ofIds(columns);
    const live = selected.union(columnsOf(sortValues(order)));
    let select = this.node(root, live);
    if (selected.size < columns.length) select = this.scope.upTo(Clause.Limit, select, live, selected);
    if (!startsWith(select.sortedBy, order, sameScalar)) select = this.sorted(select, order, live);
    return select.text(columns.map(({ id }, i) => `${this.scope.exported(select, id)} AS ${nameAt(i)}`));
  }

  protected node({ operator, inputs }: PhysicalNode, live: BitSet): Select {
    const [input] = inputs;
    const { scope } = this;
    switch (operator.op) {
      case "Scan": {
        const { columns, table, ordinals } = operator.logical;
        const nameAt = (i: number): string => scope.dialect.quoteIdentifier(table.columns[ordinals[i]].name);
        return scope.table(this.source(operator.logical), columns, nameAt);
      }
      case "ReadSpool": {
        const { columns, sources } = operator.logical;
        return scope.table(this.source(operator.logical), columns, (i) => columnName(sources[i].id));
      }
      case "Values":
        return this.values(operator.logical);
      case "Filter":
        return this.filter(operator.logical, input, live);
      case "Compute":
        return this.compute(operator.logical, input, live);
      case "Generate":
        return this.generate(operator.logical, input, live);
      case "Pipe":
        return this.pipe(operator.logical, input, live, comesFromPipe(input) ? [] : operator.takes);
      case "HashJoin":
      case "NestedLoopJoin":
      case "MergeJoin":
        return this.join(operator, inputs, live);
      // The engines split these themselves.
      case "HashAggregate":
        return operator.logical.phase === "partial"
          ? this.node(input, live)
          : this.aggregate(operator.logical, input, live);
      case "Limit":
      case "TopN":
        return operator.logical.phase === "partial"
          ? this.node(input, live)
          : this.limit(operator.logical, input, live);
      case "Window":
        return this.window(operator.logical, input, live);
      case "TopNPerGroup":
        return operator.logical.phase === "partial"
          ? this.node(input, live)
          : this.topPerGroup(operator.logical, input, live);
      case "UnionAll":
        return this.union(operator.logical, inputs, live);
      // Whatever needs an order says so itself.
      case "Sort":
      case "Exchange":
      case "WriteSpool":
        return this.node(input, live);
    }
  }

  protected values({ columns, rows }: Values): Select {
    const { scope } = this;
    if (columns.length === 0) return scope.table(`range(${rows.length})`, [], String);
    const names = columns.map(({ id }) => columnName(id));
    const cells = rows.map((row) => row.map((cell) => scope.writer.bare(cell)).join(", "));
    const nulls = (): string => columns.map(({ type }) => scope.dialect.literalSql(null, type)).join(", ");
    // Spark's VALUES takes only what it can fold.
    const computed =
      scope.dialect.name === "spark" &&
      rows.some((row, i) => row.some(isVolatile) || row.some(canFail) || hasLambda(cells[i]));
    const body =
      rows.length === 0
        ? `SELECT ${nulls()} LIMIT 0`
        : computed
          ? `SELECT ${cells.join(" UNION ALL SELECT ")}`
          : `VALUES (${cells.join("), (")})`;
    const select = scope.table(`(${body})`, columns, (i) => names[i]);
    select.from += `(${names.join(", ")})`;
    return select;
  }

  private filter({ conjuncts }: Filter, input: PhysicalNode, live: BitSet): Select {
    const { scope } = this;
    const mentioned = columnsOf(conjuncts);
    const below = live.union(mentioned);
    scope.predicatesAbove++;
    let select = scope.upTo(Clause.GroupBy, this.node(input, below), below, mentioned);
    if (scope.mentionsFallible(select, mentioned)) select = scope.nested(select, below);
    const safe = conjuncts.filter((conjunct) => !isAnchored(conjunct));
    select = this.where(select, safe, below);
    const risky = conjuncts.filter(isAnchored);
    if (risky.length > 0) {
      // DuckDB moves no filter that can fail into a subquery, so whatever is in there shields it. Spark merges the two.
      if (select.reached > Clause.From || select.isJoin) select = scope.nested(select, below);
      const merged = scope.dialect.name === "spark" && safe.length > 0 ? [and(safe)] : [];
      const guards = merged
        .concat(risky.slice(0, -1))
        .map((guard) => `WHEN (${scope.writer.bare(guard)}) IS NOT TRUE THEN FALSE `);
      const last = scope.writer.write(risky[risky.length - 1]);
      select.where.push(guards.length === 0 ? last : `CASE ${guards.join("")}ELSE ${last} END`);
      select.reached = Clause.Where;
      select.anchored = true;
    }
    scope.predicatesAbove--;
    return select;
  }

  private where(select: Select, conjuncts: readonly Scalar[], live: BitSet): Select {
    if (conjuncts.length === 0) return select;
    const sql = this.scope.conjunction(
      this.scope.dialect.name === "duckdb" ? conjuncts.flatMap(filterConjuncts) : conjuncts,
    );
    if (select.reached < Clause.GroupBy) {
      select.where.push(sql);
      select.reached = Clause.Where;
    } else if (hasLambda(sql)) return this.where(this.scope.nested(select, live), conjuncts, live);
    else select.having.push(sql);
    return select;
  }

  private compute(node: Compute, input: PhysicalNode, live: BitSet): Select {
    const { scope } = this;
    const assignments = node.assignments.filter(({ column }) => live.has(column.id));
    const mentioned = columnsOf(assignments.map(({ value }) => value));
    const below = wantedOf(node.inputs[0], live, mentioned);
    let select = this.node(input, below);
    if (assignments.length === 0) return select;
    select = scope.upTo(Clause.Window, select, below, mentioned);
    const write = (): string[] => assignments.map(({ value }) => scope.writer.write(value));
    let written = write();
    if (select.reached >= Clause.GroupBy && written.some(hasLambda)) {
      select = scope.nested(select, below);
      written = write();
    }
    assignments.forEach(({ column, value }, i) => scope.inline(select, column, written[i], value));
    return select;
  }

  /** It has a SELECT to itself, so that its arguments are evaluated once, and only for the rows that reach it. */
  private generate(node: Generate, input: PhysicalNode, live: BitSet): Select {
    const { scope } = this;
    const below = wantedOf(node.inputs[0], live, columnsOf(node.args));
    const select = scope.nested(this.node(input, below), below);
    select.sortedBy = [];
    this.addGenerated(
      select,
      node,
      node.args.map((arg) => scope.writer.write(arg)),
    );
    // An unread column may still be the longest of DuckDB's lists.
    return scope.nested(select, live.union(BitSet.ofIds(node.columns)));
  }

  private aggregate(node: Aggregate, input: PhysicalNode, live: BitSet): Select {
    const { scope } = this;
    const wanted = node.calls.filter(({ column }) => live.has(column.id));
    if (wanted.length === 0 && isScalarAggregate(node)) return scope.table("range(1)", [], String);
    const keys = BitSet.ofIds(node.keys);
    const below = keys.union(columnsOf(wanted.flatMap(operandsOf)));
    let select = scope.upTo(Clause.Where, this.node(input, below), below, below);
    // Grouping sets tell keys apart by their text, and a filter on a key moves below the aggregate.
    const namesKeys =
      node.sets === undefined ? scope.mentionsFallible(select, keys) : scope.mentionsInlined(select, keys);
    if (namesKeys || select.coalesced) select = scope.nested(select, below);
    // An engine partitions the groups on its keys in the order written.
    const shuffled = node.phase === "final" && node.sets === undefined ? input.delivered.distribution.keys : [];
    Object.assign(select, groupByClause(shuffled.length > 0 ? shuffled : node.keys, node.sets, scope.writer));
    select.reached = Clause.GroupBy;
    select.sortedBy = [];
    for (const call of wanted) scope.inlineCall(select, this.callOver(node.inputs[0], call));
    // Spark finds the keys of grouping sets only in the select list, not in HAVING or ORDER BY.
    return node.sets !== undefined && scope.dialect.name === "spark" ? scope.nested(select, live) : select;
  }

  private window(node: Window, input: PhysicalNode, live: BitSet): Select {
    const { scope } = this;
    const calls = node.calls.filter(({ column }) => live.has(column.id));
    if (calls.length === 0) return this.node(input, live);
    const mentioned = columnsOf(calls.flatMap(operandsOf).concat(node.partition, sortValues(node.order)));
    const below = wantedOf(node.inputs[0], live, mentioned);
    let select = this.node(input, below);
    if (select.reached > Clause.Where || select.coalesced || scope.mentionsInlined(select, below))
      select = scope.nested(select, below);
    select.reached = Clause.Window;
    select.sortedBy = [];
    for (const call of calls)
      scope.inlineCall(select, this.callOver(node.inputs[0], call), overClause(node, call, scope.writer));
    return select;
  }

  private callOver(input: Relation, call: AggregateCall): AggregateCall {
    return this.scope.dialect.name === "spark" ? call : withRoomForTotal(call, input);
  }

  private topPerGroup(node: Window, input: PhysicalNode, live: BitSet): Select {
    const { scope } = this;
    const ranked = columnsOf(node.calls.map(({ column }) => column));
    const below = wantedOf(node.inputs[0], live, columnsOf(scalarsOf(node))).minus(ranked);
    // An engine partitions the groups on their keys in the order written.
    const shuffled = node.phase === "final" ? input.delivered.distribution.keys : [];
    const groups = shuffled.length > 0 ? shuffled : node.partition;
    return topRows(node, groups, scope.nested(this.node(input, below), below), live.intersect(below), scope);
  }

  private limit(node: Limit, input: PhysicalNode, live: BitSet): Select {
    const { order } = node;
    const below = live.union(columnsOf(sortValues(order)));
    const select = this.sorted(this.node(input, below), order, below);
    select.tail = limitClause(node, this.scope.writer);
    select.reached = Clause.Limit;
    return select;
  }

  protected sorted(input: Select, order: readonly SortKey[], live: BitSet): Select {
    const keys = columnsOf(sortValues(order));
    // Spark takes no window call in ORDER BY, and after a HAVING finds there only what is selected.
    const hidden = this.scope.dialect.name === "spark" && input.having.length > 0 && order.length > 0;
    const last = hidden ? Clause.Where : this.scope.mentionsInlined(input, keys) ? Clause.GroupBy : Clause.Window;
    const select = this.scope.upTo(last, input, live, keys);
    if (order.length > 0) {
      select.orderBy = this.scope.writer.sortKeys(order);
      select.sortedBy = order;
    }
    return select;
  }

  private union({ columns, sources }: Union, inputs: readonly PhysicalNode[], live: BitSet): Select {
    const isLive = (_: unknown, position: number): boolean => live.has(columns[position].id);
    const kept = columns.filter(isLive);
    const branches = inputs.map((input, branch) => {
      const given = sources[branch].filter(isLive);
      return this.branch(this.node(input, BitSet.ofIds(given)), given, kept);
    });
    return this.unionOf(branches, kept);
  }

  /** The text of one branch of a union, in which `given` stand for `columns`. */
  protected branch(
    input: Select,
    given: readonly Pick<Column, "id">[],
    columns: readonly Pick<Column, "id">[],
  ): string {
    const { scope } = this;
    const below = BitSet.ofIds(given);
    const select = below.size < given.length ? scope.upTo(Clause.Limit, input, below, below) : input;
    const text = select.text(given.map(({ id }, i) => `${scope.exported(select, id)} AS ${columnName(columns[i].id)}`));
    return select.tail === "" && select.orderBy === undefined ? text : `(${text})`;
  }

  protected unionOf(branches: readonly string[], columns: readonly Pick<Column, "id">[]): Select {
    return this.scope.table(`(${branches.join(" UNION ALL ")})`, columns, (i) => columnName(columns[i].id));
  }
}

export function wantedOf(input: Relation, live: BitSet, mentioned: BitSet): BitSet {
  return live.union(mentioned).intersect(outputsOf(input));
}

/** Such rows are already in the order that the plan asks of them, or it would hold a Sort. */
function comesFromPipe({ operator: { op }, inputs }: PhysicalNode): boolean {
  return op === "Pipe" || ((op === "Filter" || op === "Compute") && comesFromPipe(inputs[0]));
}

/** Whether it matters which rows the conjunct is evaluated on. */
function isAnchored({ traits }: Scalar): boolean {
  return (traits & (CAN_FAIL | VOLATILE | CALLS_USER_CODE)) !== 0;
}
