// Scripts that define something and then read it. The reference has no statements: it repeats each definition at its use.
import { aggregate } from "./aggregates.js";
import { changedTable } from "./changes.js";
import { from } from "./from.js";
import { predicate, test } from "./predicates.js";
import { query } from "./queries.js";
import {
  aliased,
  confinedTo,
  outermost,
  type Output,
  type Query,
  type Scope,
  selecting,
  type SqlFunction,
  type Term,
  textsOf,
  withTerms,
} from "./scope.js";
import { select } from "./select.js";
import { clause, differing, type Kind, list, type Sql, sql, TYPE_NAMES } from "./sql.js";
import { anyKind, constant, value } from "./values.js";

export interface Definition {
  readonly statements: readonly Sql[];
  /** Drops what would outlast the script. */
  readonly drop?: string;
  /** Its `sql` is what a FROM clause says to read it. */
  readonly rows?: Query;
  readonly variable?: Term;
  readonly function?: SqlFunction;
}

export function script(outside: Scope): Query {
  const { choose, statement } = outside;
  let scope = outside;
  const definitions = choose.several(1, choose.chance(0.4) ? 2 : 1, () => {
    statement.fuel = choose.between(0, 2);
    const made = definition(scope);
    scope = {
      ...scope,
      ctes: scope.ctes.concat(made.rows ?? []),
      variables: scope.variables.concat(made.variable ?? []),
      functions: scope.functions.concat(made.function ?? []),
    };
    return made;
  });
  statement.fuel = 2;
  const whole = (): Query => {
    const last = aliased(scope, scope.ctes.at(-1)!);
    return selecting(scope, last.terms, last);
  };
  const body = choose.chance(scope.ctes.length > 0 ? 0.5 : 0) ? whole() : select(scope);
  const before = definitions.flatMap(({ statements }) => statements).map(({ ours }) => `${ours};\n`);
  const after = definitions.flatMap(({ drop }) => drop ?? []).map((drop) => `;\n${drop}`);
  return { ...body, sql: sql`${differing(before.join(""), "")}${body.sql}${differing(after.join(""), "")}` };
}

function definition(scope: Scope): Definition {
  // What is stored sees none of the script's names.
  const stored = outermost(scope.statement);
  return scope.choose.oneOf("definition", [
    [3, () => named(scope, "@v", (name) => `${name} :=`)],
    [2, () => named(scope, "s", (name) => `CREATE TABLE ${name} AS`, "TABLE")],
    [1.5, () => named(stored, "s", (name) => `CREATE VIEW ${name} AS`, "VIEW")],
    [1.5, () => branched(scope)],
    [2, () => scalarVariable(scope)],
    [2, () => sqlFunction(stored)],
    [1, () => parameterizedView(stored, scope)],
    [scope.statement.vocabulary === "any code" ? 0 : 0.7, () => materializedView(stored)],
    [5, () => changedTable(scope)],
  ]);
}

export function readAs(ours: Sql | string, body: Query): Query {
  return { ...body, sql: differing(ours, sql`(${body.sql})`) };
}

export function declared(outputs: readonly Output[]): Sql {
  return list(outputs.map(({ name, kind }) => `${name} ${TYPE_NAMES[kind]}`));
}

/** The rows of `then` if the condition is true, and else those of `otherwise`. */
export function eitherOf(condition: Sql, then: Sql, otherwise: Sql): Sql {
  return sql`SELECT * FROM (${then}) WHERE (${condition}) IS TRUE UNION ALL SELECT * FROM (${otherwise}) WHERE (${condition}) IS NOT TRUE`;
}

function named(scope: Scope, prefix: string, opening: (name: string) => string, stored?: string): Definition {
  const [name, body] = [scope.statement.name(prefix), query(scope)];
  return {
    statements: [sql`${opening(name)} ${body.sql}`],
    drop: stored && `DROP ${stored} ${name}`,
    rows: readAs(name, body),
  };
}

function branched(scope: Scope): Definition {
  const name = scope.statement.name("@v");
  const condition = predicate(scope);
  const kinds: Kind[] = ["int", anyKind(scope)];
  const [then, otherwise] = [query(scope, kinds), query(scope, kinds)];
  const outputs = then.outputs.map((output) => ({ name: output.name, kind: output.kind }));
  return {
    statements: [
      sql`${name} TABLE(${declared(outputs)})`,
      sql`IF (${condition}) ${name} := ${then.sql}; ELSE ${name} := ${otherwise.sql}`,
    ],
    rows: readAs(name, {
      sql: eitherOf(condition, then.sql, otherwise.sql),
      outputs,
      rows: then.rows + otherwise.rows,
    }),
  };
}

function scalarVariable(scope: Scope): Definition {
  const { choose, statement } = scope;
  const [name, kind] = [statement.name("@v"), choose.pick(["int", "int", "int", "string"] as const)];
  const given = choose.chance(0.5) ? sql`(${select(scope, [kind], "one row").sql})` : value(scope, kind);
  return {
    statements: [sql`${name} ${TYPE_NAMES[kind]} := ${given}`],
    variable: { kind, sql: differing(name, sql`(SELECT ${given})`) },
  };
}

function sqlFunction(scope: Scope): Definition {
  const { choose, statement } = scope;
  const [name, x] = [statement.name("f"), `${statement.name("@x")}_`];
  const [parameter, result] = [choose.pick(["int", "int", "string"] as const), "int" as const];
  const body = value(confinedTo(scope, [{ kind: parameter, sql: sql`${x}` }]), result);
  const call = (argument: Sql): Sql =>
    differing(
      sql`${name}(${argument})`,
      `(${body.reference.replaceAll(x, () => `CAST(${argument.reference} AS ${TYPE_NAMES[parameter]})`)})`,
    );
  return {
    statements: [sql`FUNCTION ${name}(${x} ${TYPE_NAMES[parameter]}) AS ${body}`],
    function: { parameter, result, call },
  };
}

function parameterizedView(stored: Scope, caller: Scope): Definition {
  const { statement } = stored;
  const [name, table, n] = ["s", "@t", "@n"].map((prefix) => statement.name(prefix));
  const [given, number] = [query(caller, ["int", anyKind(caller)]), constant(caller, "int")];
  const variables = [{ kind: "int" as const, sql: differing(n, sql`CAST(${number} AS BIGINT)`) }];
  const body = select({ ...stored, ctes: [readAs(table, given)], variables });
  return {
    statements: [sql`CREATE VIEW ${name}(${table} TABLE(${declared(given.outputs)}), ${n} BIGINT) AS ${body.sql}`],
    drop: `DROP VIEW ${name}`,
    rows: readAs(sql`${name}((${given.sql}), ${number})`, body),
  };
}

/** A summary of any FROM clause, and coarser totals of the same clause, which the optimizer may take from it. */
function materializedView(outside: Scope): Definition {
  const { choose, statement } = outside;
  const name = statement.name("s");
  const source = from({ ...outside, subqueryLevels: 0, materialized: true });
  const scope = confinedTo(outside, source.terms);
  const keys = choose.sample(source.terms, 3);
  const calls = choose.several(1, 3, () => aggregate(scope));
  const common = [...(source.where ?? []), ...choose.several(0, 1, () => test(scope))];
  const summary = (by: readonly Term[], conditions: readonly Sql[]): Query =>
    selecting(
      scope,
      [...by, ...calls],
      source,
      sql`${clause("WHERE", conditions, " AND ")}${clause("GROUP BY", textsOf(by))}`,
    );
  const own = choose.several(0, 1, () => test(withTerms(scope, keys)));
  const asked = summary(choose.sample(keys, choose.between(0, 3)), [...common, ...own]);
  const stored = summary(keys, common).sql;
  // A materialized view may not hold a check, which its readers would skip.
  const view = stored.ours.includes("FAILIF") ? "VIEW" : "MATERIALIZED VIEW";
  return {
    statements: [sql`CREATE ${view} ${name} AS ${stored}`],
    drop: `DROP ${view} ${name}`,
    rows: { ...asked, sql: sql`(${asked.sql})` },
  };
}
