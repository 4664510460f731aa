// SELECT TRANSFORM. A command reads and writes lines, which SQL around its pipe joins and splits.
import { codeOf, type Resource } from "../../catalog/declaration.js";
import type { UserTableFunction } from "../../catalog/user-function.js";
import { castExplicit, resolveScalar } from "../../functions/index.js";
import { tablePipe } from "../../plan/relation.js";
import { FALSE, literal, type Scalar } from "../../plan/scalar.js";
import type { RowFormat, Select } from "../../syntax/ast.js";
import { ScoriaError } from "../../syntax/error.js";
import { BIGINT, isComplex, STRING } from "../../types/type.js";
import { arrivalOf } from "../arrival.js";
import { bindTypeName } from "../constants.js";
import { at, type Context, rejectRepeats, type Rows, type Surroundings } from "../context.js";
import { Layer } from "../layer.js";
import { bindSelect } from "../select.js";
import { findResource } from "./resources.js";

type Transform = NonNullable<Select["transform"]>;

const DEFAULT_COLUMNS = ["key", "value"];

export function bindTransform(surroundings: Surroundings, select: Select, transform: Transform): Rows {
  const { context } = surroundings;
  const input = bindSelect(surroundings, select, []);
  const listed = transform.columns ?? [];
  rejectRepeats(
    listed.map(({ name }) => name),
    "Column",
  );
  const names = transform.columns?.map(({ name }) => name.text) ?? DEFAULT_COLUMNS;
  const fn = commandOf(context, transform);
  const below = new Layer(context, input.relation);
  const given = below.column(
    at(transform.span, () => lineOf(context, input.columns, transform.inputFormat)),
    "line",
  );
  const line = context.columns.create("line", STRING);
  const above = new Layer(context, tablePipe(below.build(), fn, [given], [line], arrivalOf(input)));
  const columns = fieldsOf(context, line, transform).map((field, i) => {
    const type = listed[i]?.type;
    const value =
      type && at(type.span, () => castExplicit(field, bindTypeName(type, context.settings), context.functions));
    return above.column(value ?? field, names[i]);
  });
  return { relation: above.build(), columns, names, order: [] };
}

function text(value: string): Scalar {
  return literal(value, STRING);
}

/** Nothing in a field is escaped. */
function lineOf({ functions }: Context, values: readonly Scalar[], { separator, nullText }: RowFormat): Scalar {
  const fields = values.map((value) => {
    const field = isComplex(value.type) ? resolveScalar("to_json", [value], functions) : value;
    return resolveScalar("coalesce", [castExplicit(field, STRING, functions), text(nullText)], functions);
  });
  return fields.length < 2
    ? (fields[0] ?? text(""))
    : resolveScalar("concat_ws", [text(separator), ...fields], functions);
}

/** A missing field is NULL. Further ones are dropped, except that the default `value` takes the rest of its line. */
function fieldsOf({ functions }: Context, line: Scalar, { columns, outputFormat }: Transform): Scalar[] {
  const apply = (name: string, ...args: Scalar[]): Scalar => resolveScalar(name, args, functions);
  const whole = (value: number): Scalar => literal(BigInt(value), BIGINT);
  const { separator, nullText } = outputFormat;
  const pieces = apply("split", line, text(separator.replace(/[$()*+.?[\\\]^{|}]/, "\\$&")), FALSE);
  const fields = (columns ?? DEFAULT_COLUMNS).map((_, i) => apply("index", pieces, whole(i)));
  if (columns === undefined) {
    const start = apply("nullif", apply("instr", line, text(separator)), whole(0));
    fields[1] = apply("substr", line, apply("+", start, whole(1)));
  }
  return fields.map((field) => apply("nullif", field, text(nullText)));
}

function commandOf(context: Context, { command, resources }: Transform): UserTableFunction {
  const listed = resources.map(({ text: name, span }) => {
    const found = findResource(context, name);
    if (found !== undefined) return found;
    throw new ScoriaError(`There is no resource ${name}`, span, `Add it first: ADD FILE ${name};`);
  });
  // Hive's scripts list none, and count on what they have added.
  const mentioned = command.text.match(/[^\s'"/]+/g) ?? [];
  const implied = [...context.settings.resources, ...mentioned].flatMap((name) => findResource(context, name) ?? []);
  const files = new Map<string, Resource>([...listed, ...implied].map((file) => [file.name, file]));
  return {
    kind: "table",
    name: "transform",
    language: "command",
    code: codeOf(command.text, "", [...files.values()]),
    args: [STRING],
    columns: [{ name: "line", type: STRING }],
    annotations: {},
  };
}
