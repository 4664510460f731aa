import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { type Database, open } from "../../src/index.js";
import type { OptimizerOptions } from "../../src/standalone.js";
import { type Case, tablesRead } from "./cases.js";
import type { Query } from "./generator/scope.js";
import { isNumeric } from "./generator/sql.js";
import { createTable, type Table } from "./generator/tables.js";
import { callsUserCode, CREATE_FUNCTIONS } from "./generator/user-code.js";
import { Reference, type Rows } from "./reference.js";
import { optionsOf, type Variant } from "./variants.js";

export interface Failure {
  readonly case: Case;
  readonly variant: Variant;
  /** The same for failures that probably share a cause. */
  readonly symptom: string;
  readonly expected: Rows;
  readonly actual: Rows | Error;
  readonly rulesFired: ReadonlySet<string>;
}

/** One line a row, equal for equal results. */
export function canonical(rows: Rows, { outputs, ordered }: Query): string[] {
  const cells = (row: Rows[number]): unknown[] =>
    row.map((cell, i) =>
      cell !== null && (isNumeric(outputs[i].kind) || outputs[i].kind === "extreme") ? String(Number(cell)) : cell,
    );
  const lines = rows.map((row) => JSON.stringify(cells(row)));
  return ordered ? lines : lines.sort();
}

/** Runs cases on Scoria and on the reference, and compares. */
export class Oracle {
  /** In how many queries each rule has fired. */
  readonly rulesFired = new Map<string, number>();
  private readonly loaded = new Map<string, Table>();
  private hasFunctions = false;
  private readonly externalFiles = mkdtempSync(join(tmpdir(), "scoria-oracle-files-"));

  private constructor(
    readonly warehouse: string,
    /** DuckDB writes the tables, whichever engine reads them. */
    private readonly writer: Database,
    private readonly db: Database,
    private reference: Reference,
    private readonly rules: OptimizerOptions["rules"],
  ) {}

  /** `rules` join the optimizer's own in every run. */
  static async open(rules?: OptimizerOptions["rules"], engine = "duckdb"): Promise<Oracle> {
    const warehouse = mkdtempSync(join(tmpdir(), "scoria-oracle-"));
    // On tables this small, a second thread only waits.
    const writer = await open({ warehouse, history: false, parallelism: 1 });
    const db = engine === "duckdb" ? writer : await open({ warehouse, engine, history: false });
    return new Oracle(warehouse, writer, db, await Reference.open(), rules);
  }

  get onSpark(): boolean {
    return this.db !== this.writer;
  }

  private async load(testCase: Case): Promise<void> {
    if (this.reference.isBroken) {
      this.reference.close();
      this.reference = await Reference.open();
      this.loaded.clear();
    }
    if (!this.hasFunctions && callsUserCode(testCase.query.sql)) {
      await this.writer.run(CREATE_FUNCTIONS);
      this.hasFunctions = true;
    }
    for (const table of tablesRead(testCase)) {
      if (this.loaded.get(table.name) === table) continue;
      const { ours, reference } = createTable(table, table.format && mkdtempSync(join(this.externalFiles, "t")));
      await this.reference.run(reference);
      await this.writer.run(ours);
      this.loaded.set(table.name, table);
    }
  }

  /** The right answer, unless DuckDB cannot run the reference. */
  async expected(testCase: Case): Promise<Rows | undefined> {
    await this.load(testCase);
    return this.reference.run(testCase.query.sql.reference).catch(() => this.secondOpinion(testCase));
  }

  async check(testCase: Case, variant: Variant, expected: Rows): Promise<Failure | undefined> {
    const { query } = testCase;
    const rulesFired = new Set<string>();
    const onRule = this.noting(rulesFired);
    const actual = await this.db
      .run(query.sql.ours, { optimizer: { ...optionsOf(variant), rules: this.rules, onRule } })
      .then(
        ({ results }) => results[0].rows,
        (error: Error) => error,
      );
    const failure = { case: testCase, variant, expected, actual, rulesFired };
    if (actual instanceof Error) return { ...failure, symptom: symptomOf(actual) };

    const agrees = (rows: Rows | undefined): boolean =>
      rows !== undefined && canonical(rows, query).join() === canonical(actual, query).join();
    return agrees(expected) || agrees(await this.secondOpinion(testCase))
      ? undefined
      : { ...failure, symptom: "wrong rows" };
  }

  async engineSql(testCase: Case, variant: Variant): Promise<string> {
    await this.load(testCase);
    const optimizer = { ...optionsOf(variant), rules: this.rules, onRule: this.noting(new Set()) };
    return this.db
      .explain(testCase.query.sql.ours, { optimizer })
      .then(({ sql }) => sql)
      .catch(() => "(none)");
  }

  async close(): Promise<void> {
    await this.db.close();
    await this.writer.close();
    this.reference.close();
    for (const folder of [this.warehouse, this.externalFiles]) rmSync(folder, { recursive: true });
  }

  private noting(fired: Set<string>): (rule: string) => void {
    return (rule) => {
      if (!fired.has(rule)) this.rulesFired.set(rule, (this.rulesFired.get(rule) ?? 0) + 1);
      fired.add(rule);
    };
  }

  private async secondOpinion(testCase: Case): Promise<Rows | undefined> {
    await this.load(testCase);
    return this.reference.runUnoptimized(testCase.query.sql.reference).catch(() => undefined);
  }
}

function symptomOf({ message }: Error): string {
  return message
    .split("\n")[0]
    .replace(/"[^"]*"|'[^']*'|[\w.]*\d+/g, "_")
    .slice(0, 80);
}
