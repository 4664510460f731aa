/**
 * Turns a dependent join, whose right side reads columns of its left, into ordinary joins. After Neumann and Kemper,
 * "Unnesting Arbitrary Queries" (2015).
 *
 * Most subqueries are correlated only through conjuncts that can be hoisted into the join:
 *
 *     t WHERE EXISTS (s WHERE s.k = t.k)          t SEMI JOIN s ON s.k = t.k
 *     (SELECT MAX(x) FROM s WHERE s.k = t.k)      t LEFT JOIN (SELECT k, MAX(x) FROM s GROUP BY k) ON s.k = t.k
 *
 * For all others, take the domain D: the distinct values of the outer columns. Evaluate the right side once for all of
 * D, by joining D to its leaves and carrying D's columns up through each operator: they become further grouping keys,
 * window partitions and join keys, and a LIMIT becomes a row number. Then join the result back to the left side, with
 * NULL equal to NULL, since a subquery has an answer for a NULL too.
 *
 * An aggregate without keys gives a row for no input, and one with keys does not. That is the COUNT bug; both routes
 * repair it with an outer join.
 *
 * Inner subqueries are unnested first. Their references to queries further out stay in the tree as ordinary scalars,
 * and are removed in turn when the subquery that holds them is. Until then a shared result may have such references too.
 */
import { ROW_NUMBER } from "../../functions/index.js";
import { BitSet } from "../../plan/bit-set.js";
import { coalesce, compare } from "../../plan/logic.js";
import { isRowWise, isTablePipe } from "../../plan/pipes.js";
import { hasGrandTotal, outerColumnsOf } from "../../plan/properties.js";
import {
  type Aggregate,
  aggregate,
  aggregateCall,
  compute,
  filter,
  type Join,
  join,
  type Limit,
  type Pipe,
  pipe,
  type Read,
  read,
  type Relation,
  type SharedResult,
  union,
  window,
  windowCall,
} from "../../plan/relation.js";
import { type Column, type ColumnFactory, literal, type Scalar, substitute, TRUE } from "../../plan/scalar.js";
import { copy, renamed, renaming } from "../../plan/traverse.js";
import { ScoriaError } from "../../syntax/error.js";
import { BIGINT, BOOLEAN } from "../../types/type.js";
import { groupedAlsoBy, skippingPadding } from "../grand-total.js";

/** A relation evaluated for every value of the domain, with the columns that say for which. */
export interface Bound {
  readonly relation: Relation;
  readonly binding: readonly Column[];
}

export function nullSafeEqualities(left: readonly Scalar[], right: readonly Column[]): Scalar[] {
  return left.map((value, i) => compare("<=>", value, right[i]));
}

export class Decorrelator {
  private readonly outerIds: BitSet;
  private readonly boundShares = new Map<SharedResult, Bound & SharedResult>();

  /** `source` gives the `outer` columns, and may be copied freely. */
  constructor(
    private readonly source: Relation,
    readonly outer: readonly Column[],
    private readonly columns: ColumnFactory,
  ) {
    this.outerIds = BitSet.ofIds(outer);
  }

  bind(node: Relation): Bound {
    if (!this.isCorrelated(node)) {
      const domain = this.domain();
      return { relation: join("inner", node, domain.relation, []), binding: domain.binding };
    }
    if (node.kind === "join") return this.bindJoin(node);
    if (node.kind === "read") return this.bindRead(node);
    if (node.kind === "union") {
      const branches = node.inputs.map((input) => this.bind(input));
      const binding = this.outer.map((column) => this.columns.like(column));
      const sources = branches.map((branch, i) => node.sources[i].concat(branch.binding));
      const inputs = branches.map(({ relation }) => relation);
      return { relation: union(inputs, node.columns.concat(binding), sources), binding };
    }
    const plain = this.bind(node.inputs[0]);
    if (node.kind === "aggregate" && hasGrandTotal(node)) return this.bindGrandTotal(node, plain);
    const { relation: input, binding } = plain;
    const bound = renamed(node, [input], renaming(this.outer, binding));
    switch (bound.kind) {
      case "aggregate":
        return { relation: groupedAlsoBy(bound, binding), binding };
      case "window":
        return { relation: window(input, binding.concat(bound.partition), bound.order, bound.calls), binding };
      case "pipe":
        return { relation: pipedApart(bound, binding), binding };
      case "limit":
        return { relation: this.limitEach(bound, binding), binding };
      default:
        return { relation: bound, binding };
    }
  }

  private isCorrelated(node: Relation): boolean {
    return outerColumnsOf(node).intersects(this.outerIds);
  }

  private domain(): Bound {
    const fresh = new Map<number, Column>();
    const copied = copy(this.source, this.columns, fresh);
    const binding = this.outer.map(({ id }) => fresh.get(id)!);
    return { relation: aggregate(copied, binding, []), binding };
  }

  /** All readers keep one result, so that they agree on its volatile values. */
  private bindRead({ shared, columns, sources }: Read): Bound {
    const bound = this.boundShares.get(shared) ?? { name: shared.name, ...this.bind(shared.relation) };
    this.boundShares.set(shared, bound);
    const binding = bound.binding.map((column) => this.columns.like(column));
    return { relation: read(bound, columns.concat(binding), sources.concat(bound.binding)), binding };
  }

  private bindJoin({ joinKind, inputs: [leftInput, rightInput], conjuncts }: Join): Bound {
    // A side needs the domain if it reads it, or if its unmatched rows must come out once for each value.
    const bindsRight = this.isCorrelated(rightInput) || joinKind === "full";
    const bindsLeft = this.isCorrelated(leftInput) || joinKind !== "inner" || !bindsRight;
    const left = bindsLeft ? this.bind(leftInput) : undefined;
    const right = bindsRight ? this.bind(rightInput) : undefined;
    const { binding } = (left ?? right)!;
    const toBinding = renaming(this.outer, binding);
    const condition = conjuncts.map((conjunct) => substitute(conjunct, toBinding));
    const sameValue = left && right ? nullSafeEqualities(left.binding, right.binding) : [];
    const relation = join(
      joinKind,
      left?.relation ?? leftInput,
      right?.relation ?? rightInput,
      condition.concat(sameValue),
    );
    if (joinKind !== "full") return { relation, binding };
    const either = binding.map((column, i) => ({
      column: this.columns.like(column),
      value: coalesce([column, right!.binding[i]]),
    }));
    return { relation: compute(relation, either), binding: either.map(({ column }) => column) };
  }

  /** Pads the input so that each value of the domain has a row, and has the calls skip the padding. */
  private bindGrandTotal(node: Aggregate, input: Bound): Bound {
    const { relation: domain, binding } = this.domain();
    const isReal = this.columns.create("real", BOOLEAN);
    const marked = compute(input.relation, [{ column: isReal, value: TRUE }]);
    const padded = join("left", domain, marked, nullSafeEqualities(binding, input.binding));
    const bound = renamed(node, [padded], renaming(this.outer, input.binding)) as Aggregate;
    return { relation: skippingPadding(bound, isReal, binding, this.columns), binding };
  }

  private limitEach({ inputs: [input], order, count, offset }: Limit, binding: readonly Column[]): Relation {
    const position = this.columns.create("position", BIGINT);
    const numbered = window(input, binding, order, [windowCall(aggregateCall(position, ROW_NUMBER, []))]);
    const conjuncts = offset > 0 ? [compare(">", position, literal(BigInt(offset), BIGINT))] : [];
    if (count < Infinity) conjuncts.push(compare("<=", position, literal(BigInt(offset + count), BIGINT)));
    return filter(numbered, conjuncts);
  }
}

/**
 * Each value of the domain has sorted rows of its own. Its columns have to come out beside each row, which among table
 * functions only one of single rows can arrange.
 */
function pipedApart(node: Pipe, binding: readonly Column[]): Relation {
  const { inputs, body, partition, order } = node;
  if (!isTablePipe(node) || node.body.carries)
    return partition === undefined ? node : pipe(inputs[0], body, { partition: binding.concat(partition), order });
  if (partition === undefined && isRowWise(node)) return pipe(inputs[0], { ...node.body, carries: true });
  throw new ScoriaError(
    `The rows given to ${node.body.fn.name} depend on an enclosing query.`,
    undefined,
    "Call it in a WITH clause, and correlate the subquery with its result.",
  );
}
