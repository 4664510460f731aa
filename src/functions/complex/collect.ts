// The aggregates that gather values.
import {
  type AggregateFunction,
  type AggregateTemplate,
  type AggregateWriter,
  both,
  type SqlWriter,
} from "../../plan/function.js";
import { coalesce } from "../../plan/logic.js";
import type { Scalar } from "../../plan/scalar.js";
import { arrayOf, BIGINT, isFloating, structOf } from "../../types/type.js";
import { aggregateFunction } from "../aggregate-function.js";
import { type AggregateBuiltin, GROUPABLE } from "../aggregates.js";
import type { FunctionEnvironment } from "../environment.js";
import { ANY, type Parameter } from "../signature.js";
import { castSql } from "../sql/syntax.js";
import { distinctFloatsSql, distinctSql, emptyArray } from "./arrays.js";
import { MAP } from "./parameters.js";
import { fieldSql, filterSql, isDuckDb, lengthSql, structSql } from "./sql.js";
import { mapType } from "./types.js";

/** Spark's collectors take no order. So each value is gathered with its keys, and the array is sorted. */
function sortedOnSparkSql(value: Scalar, sql: AggregateWriter): string {
  const keys = sql.order.map((key, i) => `'k${i}', ${sql.write(key.value)}`);
  const entries = sql.aggregate("collect_list", `named_struct(${keys.join(", ")}, 'v', ${sql.write(value)})`);
  const tests = sql.order.map(({ descending, nullsFirst }, i) => {
    const [x, y] = [`x.k${i}`, `y.k${i}`];
    const comesFirst = `COALESCE(${x} ${descending ? ">" : "<"} ${y}, ${nullsFirst ? x : y} IS NULL)`;
    return `WHEN NOT (${x} <=> ${y}) THEN IF(${comesFirst}, -1, 1)`;
  });
  const sorted = `array_sort(filter(${entries}, x -> x.v IS NOT NULL), (x, y) -> CASE ${tests.join(" ")} ELSE 0 END)`;
  return `transform(${sorted}, x -> x.v)`;
}

function gathering(name: string, distinct: boolean): AggregateFunction {
  const duckdb: AggregateTemplate = ([value], _, sql) => {
    // The engine's DISTINCT takes no order but that of the value itself.
    const isOrdered = sql.order.length > 0;
    const list = sql.aggregate("list", `${distinct && !isOrdered ? "DISTINCT " : ""}${sql.write(value)}`);
    const present = filterSql(list, ["x"], "x IS NOT NULL", sql);
    return distinct && isOrdered ? sql.dialect.bind({ a: present }, distinctSql("a")) : present;
  };
  const spark: AggregateTemplate = ([value], _, sql) => {
    const ofFloats = isFloating(value.type);
    if (sql.order.length === 0) {
      const gathered = sql.aggregate(name, sql.write(value));
      // Its set keeps every NaN.
      return distinct && ofFloats ? `array_distinct(${gathered})` : gathered;
    }
    const sorted = sortedOnSparkSql(value, sql);
    if (!distinct && !sql.distinct) return sorted;
    return ofFloats ? sql.dialect.bind({ a: sorted }, distinctFloatsSql("a")) : `array_distinct(${sorted})`;
  };
  return aggregateFunction(name, {
    orderSensitive: true,
    ignoresDuplicates: distinct,
    mergeable: false,
    duckdb,
    spark,
  });
}

function entry(fn: AggregateFunction, parameter: Parameter, summary: string): AggregateBuiltin {
  return {
    names: [fn.name],
    parameters: [parameter],
    summary,
    resolve: (args) => ({ fn, args, type: arrayOf(args[0].type) }),
  };
}

export const COLLECTORS: readonly AggregateBuiltin[] = [
  entry(gathering("collect_list", false), ANY, "An ARRAY of the values that are not NULL."),
  entry(gathering("collect_set", true), GROUPABLE, "An ARRAY of the distinct values that are not NULL."),
];

/** A MAP with one of the entries of each key that is not NULL, or NULL without any. */
function mapOfAnyEntriesSql(entries: string, sql: SqlWriter): string {
  const keyed = filterSql(entries, ["e"], `${fieldSql("e", "key", sql)} IS NOT NULL`, sql);
  // Sorting finds equal keys sooner than a search for each would.
  const [sorted, before] = isDuckDb(sql)
    ? [`list_sort(${keyed})`, "CASE WHEN i > 1 THEN sorted[i - 1] END"]
    : [
        `array_sort(${keyed}, (x, y) -> CASE WHEN x.key < y.key THEN -1 WHEN x.key > y.key THEN 1 ELSE 0 END)`,
        "get(sorted, i - 1)",
      ];
  const isFirst = `${fieldSql("e", "key", sql)} IS DISTINCT FROM ${fieldSql(before, "key", sql)}`;
  const firsts = filterSql("sorted", ["e", "i"], isFirst, sql);
  return sql.dialect.bind({ sorted }, `CASE WHEN ${lengthSql("sorted", sql)} > 0 THEN map_from_entries(${firsts}) END`);
}

function mapGathering(name: string, entries: AggregateTemplate): AggregateFunction {
  return aggregateFunction(name, {
    orderSensitive: true,
    mergeable: false,
    ...both<AggregateTemplate>((args, result, sql) => mapOfAnyEntriesSql(entries(args, result, sql), sql)),
  });
}

const MAP_AGG = mapGathering("map_agg", ([key, value], _, sql) =>
  sql.aggregate(
    isDuckDb(sql) ? "list" : "collect_list",
    structSql(structOf(["key", "value"], [key.type, value.type]), [sql.write(key), sql.write(value)], sql),
  ),
);

const MAP_UNION = mapGathering(
  "map_union",
  ([map], _, sql) =>
    `flatten(${sql.aggregate(isDuckDb(sql) ? "list" : "collect_list", `map_entries(${sql.write(map)})`)})`,
);

const HISTOGRAM = aggregateFunction("histogram", {
  mergeable: false,
  // DuckDB's counts are unsigned.
  duckdb: ([value], { type }, sql) => castSql(sql.aggregate("histogram", sql.write(value)), sql.dialect.typeSql(type)),
  spark([value], _, sql) {
    const starts = "filter(sequence(0, size(xs) - 1), i -> i = 0 OR get(xs, i) <> get(xs, i - 1))";
    const counts = "transform(starts, (start, n) -> CAST(COALESCE(get(starts, n + 1), size(xs)) - start AS BIGINT))";
    const map = sql.dialect.bind({ starts }, `map_from_arrays(transform(starts, i -> get(xs, i)), ${counts})`);
    const xs = `array_sort(${sql.aggregate("collect_list", sql.write(value))})`;
    return sql.dialect.bind({ xs }, `CASE WHEN size(xs) > 0 THEN ${map} END`);
  },
});

export const MAP_COLLECTORS: readonly AggregateBuiltin[] = [
  {
    names: ["map_agg"],
    parameters: [ANY, ANY],
    summary: "A MAP from each key that is not NULL to one of its values; NULL without any.",
    resolve: (args) => ({ fn: MAP_AGG, args, type: mapType(args[0].type, args[1].type) }),
  },
  {
    names: ["map_union"],
    parameters: [MAP],
    summary: "A MAP from each key of any of the maps to one of its values; NULL without any.",
    resolve: (args) => ({ fn: MAP_UNION, args, type: args[0].type }),
  },
  {
    names: ["histogram"],
    parameters: [ANY],
    summary: "A MAP from each value that is not NULL to its count; NULL without any.",
    resolve: (args) => ({ fn: HISTOGRAM, args, type: mapType(args[0].type, BIGINT) }),
  },
];

/**
 * The value of an aggregate or window call, given its column. Over no rows a collector is NULL to the optimizer, since
 * no constant could stand for the empty ARRAY that the script must see.
 */
export function finishAggregate(name: string, column: Scalar, env: FunctionEnvironment): Scalar {
  const collects = COLLECTORS.some(({ names }) => names.includes(name));
  return collects ? coalesce([column, emptyArray(column.type, env)]) : column;
}
