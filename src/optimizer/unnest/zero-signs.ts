// A subquery has one answer for each distinct outer value, and 0.0 and -0.0 count as one. So their sign joins the domain.
import { holdsFloats, withZeroSigns, zeroSignsOf } from "../../functions/signed-zero.js";
import { mayTellEqualsApart } from "../../plan/equal-values.js";
import { outerColumnsOf } from "../../plan/properties.js";
import { type Assignment, read, type Relation, type SharedResult } from "../../plan/relation.js";
import { type Column, type ColumnFactory, substitute } from "../../plan/scalar.js";
import { mapExpressions, scalarsOf, transformUp } from "../../plan/traverse.js";

export interface ZeroSign extends Assignment {
  readonly of: Column;
}

/** One for each of the `keys` whose zeros `reader` may tell apart. */
export function zeroSignsReadBy(reader: Relation, keys: readonly Column[], columns: ColumnFactory): ZeroSign[] {
  return keys
    .filter((key) => holdsFloats(key.type) && tellsApart(reader, key))
    .map((of) => {
      const value = zeroSignsOf(of);
      return { of, value, column: columns.like(value, "minus_zero") };
    });
}

function tellsApart(reader: Relation, key: Column): boolean {
  if (reader.kind === "read") return outerColumnsOf(reader).has(key.id) && tellsApart(reader.shared.relation, key);
  return (
    scalarsOf(reader).some((scalar) => scalar.columns.has(key.id) && mayTellEqualsApart(scalar)) ||
    reader.inputs.some((input) => tellsApart(input, key))
  );
}

/** `reader`, taking the signs from their own columns. */
export function readingSigns(reader: Relation, signs: readonly ZeroSign[]): Relation {
  if (signs.length === 0) return reader;
  const signed = new Map(signs.map(({ of, column }) => [of.id, withZeroSigns(of, column)]));
  const shares = new Map<SharedResult, SharedResult>();
  const rewrite = (node: Relation): Relation => {
    if (node.kind !== "read" || outerColumnsOf(node).isEmpty)
      return mapExpressions(node, (scalar) => substitute(scalar, signed));
    const { shared } = node;
    if (!shares.has(shared)) shares.set(shared, { ...shared, relation: transformUp(shared.relation, rewrite) });
    return read(shares.get(shared)!, node.columns, node.sources);
  };
  return transformUp(reader, rewrite);
}
