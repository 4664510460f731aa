// The stream of rows that users' functions and commands are promised.
import { outputsOf, ownTraitsOf } from "../plan/properties.js";
import { type Pipe, pipe, type Relation } from "../plan/relation.js";
import { BARRIER } from "../plan/scalar.js";
import type { Rows } from "./context.js";

/** Rows, with the ORDER BY, SORT BY and DISTRIBUTE BY of the subquery that they come from. */
export type Stream = Pick<Rows, "relation" | "order" | "distributedBy">;

/** Code that may remember earlier rows gets them as the subquery placed them. With only an order, one worker gets all. */
export function arrivalOf({ relation, order, distributedBy }: Stream): Pick<Pipe, "partition" | "order"> | undefined {
  if (distributedBy === undefined && order.length === 0) return undefined;
  const visible = outputsOf(relation);
  return { partition: distributedBy?.filter(({ id }) => visible.has(id)) ?? [], order };
}

/** Says how the scalar functions of a block that may remember earlier rows are to get those of its FROM clause. */
export function withArrival(block: Relation, from: Stream | undefined): Relation {
  const arrival = from && arrivalOf(from);
  if (arrival === undefined || !remembersAbove(block, from!.relation)) return block;
  return pipe(block, { kind: "calls", calls: [] }, arrival);
}

/** It looks at every operator, since a value that is mentioned twice is computed below the one that reads it. */
function remembersAbove(node: Relation, source: Relation): boolean {
  if (node === source || node.kind === "pipe" || node.inputs.length === 0) return false;
  return (ownTraitsOf(node) & BARRIER) !== 0 || remembersAbove(node.inputs[0]!, source);
}
