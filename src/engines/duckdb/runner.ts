import type { Table } from "../../catalog/table.js";
import { rejectJava, type UserFunction } from "../../catalog/user-function.js";
import { type Cluster, describeCluster } from "../../optimizer/cost/cluster.js";
import type { Pipe, Scan } from "../../plan/relation.js";
import type { SqlType } from "../../types/type.js";
import type { Value } from "../../types/value.js";
import type { Profiles } from "../analysis/executed.js";
import type { LineFormat, Lines } from "../lines.js";
import {
  type EngineQuery,
  type LabelledQuery,
  labelOf,
  type Planned,
  type PlanRunner,
  type TextRow,
} from "../plan-runner.js";
import { commandsOf } from "../sql/duckdb-pipe.js";
import { emitQuery } from "../sql/query.js";
import { quoteIdentifier } from "../sql/scalars.js";
import type { TableWriter } from "../table-writer.js";
import type { DuckDbEngine } from "./engine.js";
import { profileQuery, queryWatcherOf } from "./profile.js";
import { type Locate, scanSource } from "./scan-source.js";
import { duckDbWriter } from "./table-writer.js";
import type { Prepared } from "./user/commands.js";

/** A result that cannot be larger is one batch anyway. */
const MAX_UNSTREAMED_ROWS = 2048;
/** Decoding this many values takes as long as getting ready to write lines. */
const MAX_DECODED_VALUES = 10_000;

/** Runs a stage and its own spools as one query. */
export class DuckDbRunner implements PlanRunner {
  readonly writer: TableWriter;
  readonly isRemote = false;

  constructor(
    private readonly engine: DuckDbEngine,
    private readonly locate: Locate,
  ) {
    this.writer = duckDbWriter(engine);
  }

  async cluster(stated: Partial<Cluster> | undefined): Promise<Cluster | undefined> {
    return stated && describeCluster(stated);
  }

  async makeReady(functions: readonly UserFunction[]): Promise<void> {
    functions.forEach(rejectJava);
  }

  async *rows(planned: Planned, signal: AbortSignal): AsyncGenerator<TextRow[], void, void> {
    const { columns, root } = planned.output;
    const types = columns.map(({ type }) => type);
    const watcher = queryWatcherOf(planned);
    const { sql, release } = await this.prepare(planned, signal);
    try {
      if (root.size.bound > MAX_UNSTREAMED_ROWS)
        return yield* this.engine.stream(sql, types, signal, undefined, watcher);
      const rows = await this.engine.queryText(sql, types, signal, watcher);
      if (rows.length > 0) yield rows;
    } finally {
      await release?.();
    }
  }

  lines(planned: Planned, format: LineFormat, signal: AbortSignal): AsyncGenerator<Lines, void, void> | undefined {
    const { columns, root } = planned.output;
    return root.size.bound * columns.length > MAX_DECODED_VALUES ? this.writeLines(planned, format, signal) : undefined;
  }

  values(planned: Planned, signal: AbortSignal): Promise<Value[][]> {
    return this.withSelect(planned, signal, ({ sql, watcher }) => this.engine.query(sql, signal, watcher));
  }

  profile(planned: Planned, signal: AbortSignal): Promise<Profiles> {
    return this.withSelect(planned, signal, ({ sql }) => profileQuery(this.engine, sql, planned, signal));
  }

  async withSelect<T>(planned: Planned, signal: AbortSignal, use: (query: EngineQuery) => Promise<T>): Promise<T> {
    const { sql, release } = await this.prepare(planned, signal);
    try {
      return await use({ sql, watcher: queryWatcherOf(planned) });
    } finally {
      await release?.();
    }
  }

  async storeSpool(planned: Planned, name: string, signal: AbortSignal): Promise<number> {
    const [[rows]] = await this.withSelect(planned, signal, ({ sql, watcher }) =>
      this.engine.query(`CREATE TABLE ${name} AS ${sql}`, signal, watcher),
    );
    return Number(rows);
  }

  askSpool(_stored: Planned, sql: string, _types: readonly SqlType[], signal: AbortSignal): Promise<Value[][]> {
    return this.engine.query(sql, signal);
  }

  async dropSpool(name: string): Promise<void> {
    await this.engine.execute(`DROP TABLE IF EXISTS ${name}`);
  }

  queriesOf(planned: Planned, isImagined: (table: Table) => boolean): LabelledQuery[] {
    const inputs = planned.plan.stages.flatMap(commandsOf).map(({ input }) => input);
    return [...inputs, planned.output].map((output) => ({
      label: labelOf(output, planned.stored),
      sql: this.sqlOf({ ...planned, output }, undefined, isImagined),
    }));
  }

  private async *writeLines(
    planned: Planned,
    format: LineFormat,
    signal: AbortSignal,
  ): AsyncGenerator<Lines, void, void> {
    const { LineWriter } = await import("./line-writer.js");
    const writer = new LineWriter(planned.output.columns, format, planned.output.root.size.rows);
    const { sql, release } = await this.prepare(planned, signal);
    try {
      const read = writer.piecesOf.bind(writer);
      for await (const pieces of this.engine.chunks(writer.sqlOver(sql), signal, read, queryWatcherOf(planned)))
        yield* pieces;
    } finally {
      await release?.();
    }
  }

  private async prepare(planned: Planned, signal: AbortSignal): Promise<Prepared> {
    if (!runsCommands(planned)) return { sql: this.sqlOf(planned) };
    const { runCommands } = await import("./user/commands.js");
    return runCommands(this.engine, planned, (part, outputs) => this.sqlOf(part, outputs), signal);
  }

  private sqlOf(
    { plan, output, stored }: Planned,
    commandOutputs?: ReadonlyMap<Pipe, string>,
    isImagined?: (table: Table) => boolean,
  ): string {
    const source = (scan: Scan): string =>
      isImagined?.(scan.table) ? quoteIdentifier(scan.table.name) : scanSource(scan, this.locate);
    return emitQuery(plan, output, source, stored, commandOutputs);
  }
}

function runsCommands({ plan }: Planned): boolean {
  return plan.stages.some((stage) => commandsOf(stage).length > 0);
}
