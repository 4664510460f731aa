// The state of a block's aggregation.
//
// Whether a block aggregates is known only once all its clauses are bound. So each use of a column that is no key is
// noted, and struck out when it proves to lie within an aggregate or a key expression. Any that remain are errors.
import { sameCall } from "../plan/equal-trees.js";
import { aggregate, type AggregateCall, type Relation, values } from "../plan/relation.js";
import { type Column, type Scalar, ScalarMap, substitute, TRUE } from "../plan/scalar.js";
import type { Expression } from "../syntax/ast.js";
import { ScoriaError, type Span } from "../syntax/error.js";
import type { Stream } from "./arrival.js";
import type { Block } from "./block.js";
import { Layer } from "./layer.js";

/** A call before it has a column. */
export type CallShape = Omit<AggregateCall, "column">;

function followsInput({ fn, distinct, order }: CallShape): boolean {
  return (fn.name === "wm_concat" || fn.name === "collect_list") && !distinct && order.length === 0;
}

function spellingOf(node: Expression): string {
  return JSON.stringify(node, (key, value: unknown) => (key === "span" ? undefined : value));
}

export class Groups {
  /** The block has GROUP BY or HAVING. */
  isDeclared = false;
  readonly keys = new Set<Column>();
  sets: readonly (readonly Column[])[] | undefined = undefined;
  private readonly calls: AggregateCall[] = [];
  private readonly callsByOperand = new ScalarMap<AggregateCall[]>();
  private readonly computedKeys = new ScalarMap<Column>();
  private readonly keyValues = new Map<number, Scalar>();
  private readonly readByKeys = new Set<number>();
  /** Keys that are volatile or hold a subquery never equal another scalar, so they are matched as written. */
  private readonly spelledKeys: { readonly kind: string; readonly spelling: string; readonly column: Column }[] = [];
  private readonly uses: { readonly name: string; readonly span: Span }[] = [];

  get isAggregated(): boolean {
    return this.isDeclared || this.calls.length > 0;
  }

  addKey(column: Column, value: Scalar): void {
    this.keys.add(column);
    if (value === column) return;
    this.computedKeys.set(value, column);
    this.keyValues.set(column.id, value);
    for (const id of value.columns.members()) this.readByKeys.add(id);
  }

  addSpelledKey(column: Column, node: Expression): void {
    this.keys.add(column);
    this.spelledKeys.push({ kind: node.kind, spelling: spellingOf(node), column });
  }

  keySpelledAs(node: Expression): Column | undefined {
    if (this.spelledKeys.length === 0 || !this.spelledKeys.some(({ kind }) => kind === node.kind)) return undefined;
    const written = spellingOf(node);
    return this.spelledKeys.find(({ spelling }) => spelling === written)?.column;
  }

  /** The key that computes `value`, whose parts may already have been replaced by smaller keys. */
  keyComputing(value: Scalar): Column | undefined {
    return this.keyValues.size === 0 ? undefined : this.computedKeys.get(substitute(value, this.keyValues));
  }

  /** Nothing above the aggregation can read this column of its input. */
  hides(column: Column): boolean {
    return this.isAggregated && !this.keys.has(column) && !this.readByKeys.has(column.id);
  }

  noteUse(column: Column, name: string, span: Span): void {
    if (!this.keys.has(column)) this.uses.push({ name, span });
  }

  /** Strikes out the uses within the expression that has just been bound. */
  cover({ start, end }: Span): void {
    const { uses } = this;
    while (uses.length > 0 && uses.at(-1)!.span.start >= start && uses.at(-1)!.span.end <= end) uses.pop();
  }

  /** The column of an equal call, or else a new one. */
  intern(shape: CallShape, createColumn: () => Column): Column {
    const operand = shape.filter ?? shape.args.at(-1) ?? TRUE;
    const similar = this.callsByOperand.get(operand) ?? [];
    const equal = similar.find((other) => sameCall(other, shape));
    if (equal !== undefined) return equal.column;
    const { fn, args, distinct, filter, order } = shape;
    const call = { column: createColumn(), fn, args, distinct, filter, order };
    if (similar.push(call) === 1) this.callsByOperand.set(operand, similar);
    this.calls.push(call);
    return call.column;
  }

  /** The aggregates that list their values keep the order of a sorted subquery. */
  build(block: Block, from: Stream | undefined): Relation {
    if (!this.isAggregated) return block.input;
    if (this.uses.length > 0) {
      const [{ name, span }] = this.uses;
      const hint = `Add it to GROUP BY, or aggregate it, as in max(${name}).`;
      throw new ScoriaError(`Column ${name} is neither in GROUP BY nor inside an aggregate`, span, hint);
    }
    if (this.keys.size === 0 && this.calls.length === 0) return values([], this.sets?.map(() => []) ?? [[]]);
    const layer = new Layer(block.context, block.input, block);
    const order = from?.order ?? [];
    const calls = this.calls.map((call) => layer.call(followsInput(call) ? { ...call, order } : call));
    return aggregate(layer.build(from), [...this.keys], calls, this.sets);
  }
}
