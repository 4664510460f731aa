import { builtInWeight, lateralView } from "./built-ins.js";
import { idiom } from "./idioms.js";
import { comparablePair, link, predicate, test } from "./predicates.js";
import { query } from "./queries.js";
import { reshaped } from "./reshaping.js";
import {
  aliased,
  columnsOf,
  derived,
  type From,
  markSafe,
  namesOf,
  type Query,
  type Scope,
  selecting,
  type Term,
  whileFuelled,
  withTerms,
} from "./scope.js";
import { differing, list, type Sql, sql } from "./sql.js";
import { membersOf, type Table } from "./tables.js";
import { userWeight } from "./user-code.js";
import { userTable } from "./user-tables.js";
import { anyKind, canBeUnsafe, constant, value } from "./values.js";

/** Past this many rows a join only filters. */
const ROW_LIMIT = 600;

export const SEMI = differing("LEFT SEMI JOIN", "SEMI JOIN");
export const ANTI = differing("LEFT ANTI JOIN", "ANTI JOIN");
export const JOINS = [
  "JOIN",
  "JOIN",
  "JOIN",
  "LEFT JOIN",
  "LEFT JOIN",
  "LEFT JOIN",
  "RIGHT JOIN",
  "FULL JOIN",
  SEMI,
  ANTI,
];

export function from(scope: Scope): From {
  const { choose, statement } = scope;
  const count = (): number =>
    choose.between(2, Math.max(2, Math.min(Math.floor(statement.fuel), choose.pick([2, 3, 4, 7]))));
  return choose.oneOf("from", [
    [5, () => source(scope)],
    [whileFuelled(scope, scope.outer.length > 0 ? 2 : 6), () => joinTree(scope, count())],
    [whileFuelled(scope, 0.7), () => commaJoin(scope, Math.min(count(), 4))],
  ]);
}

export function source(scope: Scope): From {
  const { choose, statement, ctes } = scope;
  const inner = (make: (scope: Scope) => Query) => (): From => {
    statement.fuel -= 0.5;
    return derived(scope, make(withTerms(scope, [])));
  };
  const made = choose.oneOf("source", [
    [10, () => tableIn(scope, choose.pick(statement.tables.filter(({ name }) => !/tiny|empty/.test(name))))],
    [1.7, () => tableIn(scope, choose.pick(statement.tables))],
    [scope.materialized ? 0 : 0.5, () => tableIn(scope, choose.pick(statement.externalTables))],
    [whileFuelled(scope, 6), inner(query)],
    [ctes.length > 0 ? 16 : 0, () => aliased(scope, choose.pick(ctes))],
    [0.5, () => inlineRows(scope)],
    [0.2, inner(withoutFrom)],
    [whileFuelled(scope, 1.2), inner(reshaped)],
    [whileFuelled(scope, 0.7), inner(idiom)],
    [whileFuelled(scope, builtInWeight(scope, 5)), inner(lateralView)],
    [whileFuelled(scope, userWeight(scope, 7)), inner(userTable)],
    [builtInWeight(scope, 2), () => members(scope)],
  ]);
  statement.fuel--;
  return made;
}

/** The source of a query that is itself read in FROM. */
export function innerSource(scope: Scope): From {
  scope.statement.fuel -= 0.5;
  return source(scope);
}

export function tableIn(scope: Scope, table: Table): From {
  return aliased(scope, stored(table));
}

function members(scope: Scope): From {
  const { choose, statement } = scope;
  const table = statement.tables.find(({ nested }) => nested)!;
  const alias = statement.name("r");
  const terms = [...columnsOf(alias, table.columns.slice(0, 2)), ...choose.sample(membersOf(alias), 3)];
  return derived(scope, selecting(scope, terms, { sql: sql`${table.name} ${alias}`, terms, rows: table.rows.length }));
}

function stored({ name, columns, partitionLevels, keyed, rows }: Table): Query {
  const outputs = columns.map(({ name: column, kind }, i) => {
    const key = keyed && i === 0;
    return { name: column, kind, safe: key, favoured: key || i >= columns.length - partitionLevels };
  });
  return { sql: sql`${name}`, outputs, rows: Math.max(1, rows.length) };
}

function inlineRows(scope: Scope): From {
  const { choose, statement } = scope;
  const outputs = ["int" as const, anyKind(scope)].map((kind) => ({ kind, name: statement.name("c") }));
  const rows = choose.several(1, 4, () => sql`(${list(outputs.map(({ kind }) => constant(scope, kind, 0.2)))})`);
  const alias = statement.name("r");
  return {
    sql: sql`(VALUES ${list(rows)}) ${alias} (${namesOf(outputs)})`,
    terms: columnsOf(alias, outputs),
    rows: rows.length,
  };
}

function withoutFrom(scope: Scope): Query {
  const outputs = ["int" as const, anyKind(scope)].map((kind) => ({ kind, name: scope.statement.name("c") }));
  return {
    sql: sql`SELECT ${list(outputs.map(({ kind, name }) => sql`${value(scope, kind)} AS ${name}`))}`,
    outputs,
    rows: 1,
  };
}

function commaJoin(scope: Scope, count: number): From {
  let joined = source(scope);
  for (let i = 1; i < count && joined.rows < ROW_LIMIT; i++) {
    const next = source(scope);
    const terms = [...joined.terms, ...next.terms];
    const where = [...(joined.where ?? []), link(withTerms(scope, terms), joined.terms, next.terms)];
    joined = { sql: sql`${joined.sql}, ${next.sql}`, terms, rows: (joined.rows * next.rows) / 3, where };
  }
  return joined;
}

function joinTree(scope: Scope, count: number): From {
  if (count === 1) return source(scope);
  const { choose } = scope;
  return choose.part("join", () => {
    const rightCount = choose.chance(0.4) ? choose.between(1, count - 1) : 1;
    const left = joinTree(scope, count - rightCount);
    const right = joinTree(scope, rightCount);
    return join(scope, left, rightCount > 1 ? { ...right, sql: sql`(${right.sql})` } : right);
  });
}

function join(outside: Scope, left: From, right: From): From {
  const { choose } = outside;
  const product = left.rows * right.rows;
  const both = [...left.terms, ...right.terms];
  if (choose.chance(0.04) && product < ROW_LIMIT) {
    return { sql: sql`${left.sql} CROSS JOIN ${right.sql}`, terms: both, rows: product };
  }
  const kind = choose.pick(product > 3 * ROW_LIMIT ? [SEMI, SEMI, ANTI] : JOINS);
  const scope = { ...withTerms(outside, both), subqueryLevels: choose.chance(0.3) ? outside.subqueryLevels : 0 };
  const filters = kind === SEMI || kind === ANTI;
  let terms: readonly Term[] = filters ? left.terms : both;

  // Equality with a safe column makes the other one safe, above the join but not below it.
  const guardingEquality = (): Sql => {
    const pair = comparablePair(
      scope,
      left.terms.filter(canBeUnsafe),
      right.terms.filter((term) => term.safe),
    );
    if (pair === undefined) return link(scope, left.terms, right.terms);
    if (kind === "JOIN" || kind === "RIGHT JOIN" || kind === SEMI) terms = markSafe(terms, pair[0]);
    return sql`${pair[0].sql} = ${pair[1].sql}`;
  };
  const first = choose.oneOf("on", [
    [12, () => link(scope, left.terms, right.terms)],
    [3, guardingEquality],
    [1, () => predicate(scope)],
    [0.3, () => sql`${choose.pick(["true", "1 = 1", "false"])}`],
  ]);
  const second = choose.maybe(kind === "JOIN" || kind === SEMI ? 0.2 : 0.45, () =>
    choose.oneOf("on too", [
      [3, () => test(withTerms(scope, choose.pick([left, right]).terms))],
      [2, () => link(scope, left.terms, right.terms)],
      [3, () => predicate(scope)],
    ]),
  );
  const on = sql`${first}${second && sql` AND ${second}`}`;
  return {
    sql: sql`${left.sql} ${kind} ${right.sql} ON ${on}`,
    terms,
    rows: filters ? left.rows : Math.max(left.rows, right.rows, product / 3),
  };
}
