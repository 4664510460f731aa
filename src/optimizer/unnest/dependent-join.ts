import type { BitSet } from "../../plan/bit-set.js";
import { hidesRight, outerColumnsOf, outputsOf, treeTraitsOf } from "../../plan/properties.js";
import {
  aggregate,
  type Aggregate,
  compute,
  filter,
  join,
  type JoinKind,
  read,
  type Relation,
} from "../../plan/relation.js";
import { type Column, type ColumnFactory, VOLATILE } from "../../plan/scalar.js";
import { renamed, renaming, withInputs } from "../../plan/traverse.js";
import type { RuleSwitches } from "../rule.js";
import { type Bound, Decorrelator, nullSafeEqualities } from "./decorrelate.js";
import { hoist, hoistThroughGrouping } from "./hoist.js";
import { readingSigns, zeroSignsReadBy } from "./zero-signs.js";

/** Builds joins whose right side may read the left. `decorrelate.ts` explains how. */
export class DependentJoins {
  constructor(
    readonly columns: ColumnFactory,
    private readonly switches: RuleSwitches,
    /** The joins made here that only add columns to the rows of their left input. */
    private readonly attachments = new Set<Relation>(),
    private readonly reached?: Column,
  ) {}

  /** Its domains leave out the left rows in which the column is not true. What such a row gets must go unread. */
  onlyFor(reached: Column | undefined): DependentJoins {
    return new DependentJoins(this.columns, this.switches, this.attachments, reached);
  }

  join(kind: Exclude<JoinKind, "full">, left: Relation, right: Relation): Relation {
    const outer = outerColumnsOf(right).intersect(outputsOf(left));
    if (outer.isEmpty) return this.attach(join(kind, left, right, []));
    const hoisted = hoist(right, outer, this.columns);
    if (hoisted !== undefined && this.switches.permit("HoistCorrelation")) {
      return this.attach(join(kind, left, hoisted.relation, hoisted.conjuncts));
    }
    return this.throughDomain(kind, left, outer, right, (domain, reader) => domain.bind(reader));
  }

  /** Gives each left row the calls of an aggregate without keys; or NULLs where it had no input, for the caller to mend. */
  joinTotals(left: Relation, totals: Aggregate): Relation {
    const outer = outerColumnsOf(totals).intersect(outputsOf(left));
    if (outer.isEmpty) return this.attach(join("inner", left, totals, []));
    const hoisted = hoistThroughGrouping(totals, outer, this.columns);
    if (hoisted !== undefined && this.switches.permit("HoistCorrelation")) {
      return this.attach(join("left", left, hoisted.relation, hoisted.conjuncts));
    }
    return this.throughDomain("left", left, outer, totals, (domain, reader) => {
      const { relation, binding } = domain.bind(reader.inputs[0]);
      const { calls } = renamed(reader, [relation], renaming(domain.outer, binding)) as Aggregate;
      return { relation: aggregate(relation, binding, calls), binding };
    });
  }

  private throughDomain(
    kind: JoinKind,
    left: Relation,
    outer: BitSet,
    right: Relation,
    bind: (domain: Decorrelator, reader: Relation) => Bound,
  ): Relation {
    const { host, source } = this.domainSource(left, outer);
    const outerColumns = this.columns.all(outer);
    const wanted = this.reached === undefined ? source : filter(source, [this.reached]);
    const signs = zeroSignsReadBy(right, outerColumns, this.columns);
    const keys = [...outerColumns, ...signs.map(({ column }) => column)];
    const bound = bind(new Decorrelator(compute(wanted, signs), keys, this.columns), readingSigns(right, signs));
    const values = [...outerColumns, ...signs.map(({ value }) => value)];
    const keeping = kind === "inner" && this.reached !== undefined ? "left" : kind;
    return this.attach(join(keeping, host, bound.relation, nullSafeEqualities(values, bound.binding)));
  }

  /** Looks below the subqueries already joined, or each would copy all those before it. `host` replaces `left`. */
  private domainSource(left: Relation, outer: BitSet): { host: Relation; source: Relation } {
    if (this.attachments.has(left) && outer.isSubsetOf(outputsOf(left.inputs[0]))) {
      const { host, source } = this.domainSource(left.inputs[0], outer);
      return { host: this.attach(withInputs(left, [host, left.inputs[1]])), source };
    }
    const source = this.copyable(left);
    return { host: source, source };
  }

  private attach(node: Relation): Relation {
    if (node.kind === "join" && !hidesRight(node)) this.attachments.add(node);
    return node;
  }

  /** The relation in a form whose copies all give the same rows, and share the work where that pays. */
  copyable(relation: Relation): Relation {
    if (relation.kind === "read") return relation;
    if (!outerColumnsOf(relation).isEmpty && (treeTraitsOf(relation) & VOLATILE) === 0) return relation;
    const columns = this.columns.all(outputsOf(relation));
    return read({ name: "subquery input", relation }, columns, columns);
  }
}
