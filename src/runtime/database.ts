import { availableParallelism, totalmem } from "node:os";
import { DuckDbEngine } from "../engines/duckdb/engine.js";
import { Prober } from "../engines/duckdb/prober.js";
import { DuckDbRunner } from "../engines/duckdb/runner.js";
import { duckDbWriter } from "../engines/duckdb/table-writer.js";
import { closedError } from "../engines/errors.js";
import type { TableWriter } from "../engines/table-writer.js";
import { type Objective, objectiveNamed, OBJECTIVES } from "../plan/objective.js";
import { ScoriaError } from "../syntax/error.js";
import type { ImportResult } from "../warehouse/import/import-file.js";
import { dropExpired, type Expired } from "../warehouse/lifecycle.js";
import { Warehouse } from "../warehouse/warehouse.js";
import { analyzeScript } from "./analyze.js";
import { bufferResults } from "./buffer.js";
import { Cancellation } from "./cancellation.js";
import { Comparison } from "./comparison.js";
import type { CheckReport } from "./check/report.js";
import type { RunContext } from "./context.js";
import { loadRunners, type RunnerFactory, type Runners } from "./engines.js";
import { executeScript } from "./execute.js";
import { explainScript } from "./explain.js";
import type { Explanation } from "./explanation.js";
import { ExternalTables } from "./external-tables.js";
import { RunHistory } from "./history.js";
import type {
  CheckOptions,
  ExplainOptions,
  ExportOptions,
  ImportFileOptions,
  OpenOptions,
  RunOptions,
} from "./options.js";
import { Planner } from "./planner.js";
import { ScanMeter } from "./profiles/meter.js";
import { resolveProfile } from "./profiles/resolve.js";
import type { Profile } from "./profiles/settings.js";
import { ProgressReporter } from "./progress.js";
import { reported } from "./report.js";
import type { Batch, Result } from "./result.js";
import { Script } from "./script.js";

/** Under `auto` with no memory limit, the share of this machine's memory that a stage may be predicted to hold. */
const DEFAULT_MEMORY_SHARE = 0.5;

export async function open(options: OpenOptions = {}): Promise<Database> {
  try {
    if (typeof options !== "object") {
      throw new ScoriaError("open() takes an object of options", undefined, 'Write open({ warehouse: "folder" }).');
    }
    const profile = await resolveProfile(options);
    return new Database(options, profile, await loadRunners(profile));
  } catch (error) {
    throw reported(error);
  }
}

/** A warehouse and an engine. Each call is one transaction, and calls may overlap. */
export class Database {
  private readonly engine: DuckDbEngine;
  private readonly warehouse: Warehouse;
  private readonly prober: Prober;
  private readonly runners: Runners;
  private readonly remembers: boolean;
  /** The calls under way, each with a way to wait until it has stopped once it is cancelled. */
  private readonly active = new Map<RunContext, () => Promise<unknown>>();
  private closing: Promise<void> | undefined = undefined;

  constructor(
    { warehouse = "warehouse", dataRoot, history = true, probeCache = true }: OpenOptions,
    private readonly profile: Profile,
    createRunners: RunnerFactory,
  ) {
    if (warehouse === "") throw new ScoriaError("The warehouse's path is empty", undefined, "Name a folder.");
    if (dataRoot === "") throw new ScoriaError("The data root's path is empty", undefined, "Name a folder.");
    this.engine = new DuckDbEngine(profile);
    this.remembers = history;
    this.warehouse = new Warehouse(warehouse, this.engine, dataRoot);
    this.prober = new Prober(this.engine, this.warehouse.locate, probeCache ? undefined : 0);
    this.runners = createRunners(this.engine, this.warehouse.locate);
  }

  /** Runs a script, and gives a result for each statement that shows rows. */
  async run(script: string, options: RunOptions = {}): Promise<{ results: Result[] }> {
    const parsed = this.toRun(script, options);
    const results = await this.transact(options, (context) =>
      bufferResults(executeScript(parsed, context), options.bufferBytes),
    );
    return { results };
  }

  /** Runs a script as its results are read. It commits after the last batch; leaving the loop early rolls it back. */
  async *stream(script: string, options: ExportOptions = {}): AsyncGenerator<Batch, void, void> {
    const parsed = this.toRun(script, options);
    const context = { ...this.begin(options), lineFormat: options.lineFormat };
    const batches = executeScript(parsed, context);
    this.active.set(context, () => batches.return());
    try {
      for await (const batch of batches) {
        yield batch;
        // A stream that `close` has ended must not pass for complete.
        context.cancellation.signal.throwIfAborted();
      }
    } finally {
      await this.end(context);
    }
  }

  /** Plans a script, and changes nothing. */
  async explain(script: string, options: ExplainOptions = {}): Promise<Explanation> {
    const parsed = new Script(script, options);
    const { analyze, tableRows = {} } = options;
    if (analyze && Object.keys(tableRows).length > 0) {
      throw reported(new ScoriaError("Tables of a supposed size can be planned for, but not analyzed"));
    }
    return this.transact(options, (context) =>
      analyze ? analyzeScript(parsed, context) : explainScript(parsed, context, tableRows),
    );
  }

  /** Plans a script under each objective, whichever it SETs, and changes nothing. */
  async compare(script: string, options: Omit<ExplainOptions, "analyze" | "objective"> = {}): Promise<Comparison> {
    const plans = await this.transact(options, async (context) => {
      const entries: [Objective, Explanation][] = [];
      for (const objective of OBJECTIVES) {
        const forced = { ...context, objectiveFor: (): Objective => objective };
        entries.push([objective, await explainScript(new Script(script, options), forced, options.tableRows)]);
      }
      return entries;
    });
    return new Comparison(Object.fromEntries(plans) as Comparison["plans"]);
  }

  /** Tries the annotations of the functions that a script calls, on this machine, and changes nothing. */
  async check(script: string, options: CheckOptions = {}): Promise<CheckReport> {
    const parsed = new Script(script, options);
    const runner = new DuckDbRunner(this.engine, this.warehouse.locate);
    const check = async (context: RunContext): Promise<CheckReport> => {
      const { checkScript } = await import("./check/check.js");
      const planner = context.planner.with({ history: undefined }, async () => undefined);
      const local = {
        ...context,
        runner,
        planner,
        remote: undefined,
        external: undefined,
        history: undefined,
        replans: false,
      };
      return checkScript(parsed, local, this.engine, options.sampleRows);
    };
    return this.transact(options, check, runner.writer);
  }

  /** Creates a table from a CSV, JSON Lines or Parquet file, or appends the file to it. */
  importFile(table: string, path: string, options: ImportFileOptions = {}): Promise<ImportResult> {
    const load = async ({ transaction, cancellation }: RunContext): Promise<ImportResult> => {
      this.engine.start();
      const { importFile } = await import("../warehouse/import/import-file.js");
      const result = await importFile(transaction, table, path, options);
      await cancellation.checkpoint();
      await transaction.commit();
      return result;
    };
    // The file is on this machine, where a cluster may not see it.
    return this.transact(options, load, duckDbWriter(this.engine));
  }

  /** Drops what has outlived its LIFECYCLE, and lists it. With `dryRun` it only lists. */
  expire({ dryRun, signal }: { readonly dryRun?: boolean; readonly signal?: AbortSignal } = {}): Promise<Expired[]> {
    const drop = async ({ transaction }: RunContext): Promise<Expired[]> => {
      const expired = await dropExpired(transaction, Date.now());
      if (dryRun) return expired;
      await transaction.commit();
      await transaction.kept.reclaim();
      return expired;
    };
    return this.transact({ signal }, drop);
  }

  /** Cancels and rolls back whatever still runs, then frees the engine. */
  close(): Promise<void> {
    return (this.closing ??= this.shutDown());
  }

  /** DuckDB starts while the script is bound and planned. */
  private toRun(text: string, options: RunOptions): Script {
    const script = new Script(text, options);
    if (script.hasQuery) this.engine.start();
    return script;
  }

  private async shutDown(): Promise<void> {
    const stopping = [...this.active].map(async ([context, stopped]) => {
      context.cancellation.cancel(reported(closedError()));
      await Promise.allSettled([stopped()]);
      await this.end(context);
    });
    await Promise.all(stopping);
    this.warehouse.close();
    const { runner, remote } = this.runners;
    await Promise.all([runner.close?.(), remote?.close?.(), this.engine.close()]);
  }

  private async transact<T>(
    options: ExplainOptions,
    work: (context: RunContext) => Promise<T>,
    writer?: TableWriter,
  ): Promise<T> {
    const context = this.begin(options, writer);
    try {
      const working = work(context);
      this.active.set(context, () => working);
      return await working;
    } catch (error) {
      throw context.cancellation.reasonOr(reported(error));
    } finally {
      await this.end(context);
    }
  }

  private begin(options: ExplainOptions, writer = (this.runners.remote ?? this.runners.runner).writer): RunContext {
    if (this.closing !== undefined) throw reported(closedError());
    const {
      runners: { runner, remote },
      profile,
    } = this;
    const stated = options.cluster ?? options.optimizer?.cluster;
    const cluster = (profile.cluster ?? stated) && { ...profile.cluster, ...stated };
    const objective = objectiveNamed(options.objective ?? options.optimizer?.objective ?? profile.objective);
    const history = this.remembers
      ? new RunHistory(this.warehouse.history, this.engine.callTimes, options.params)
      : undefined;
    const optimizer = { history, ...options.optimizer, inspect: options.inspect, objective, cluster: undefined };
    const { catalog } = remote ?? runner;
    const cancellation = new Cancellation(options.signal);
    const transaction = this.warehouse.begin(cancellation.signal, writer);
    return {
      runner,
      remote: remote && {
        runner: remote,
        findCluster: () => remote.cluster(cluster, cancellation.signal),
        localMemoryBytes: profile.memoryLimitBytes ?? totalmem() * DEFAULT_MEMORY_SHARE,
        localThreads: Math.min(profile.parallelism ?? Infinity, availableParallelism()),
      },
      transaction,
      external: catalog && new ExternalTables(catalog, transaction, cancellation.signal, remote !== undefined),
      planner: new Planner(this.prober, optimizer, cancellation, () =>
        runner.cluster(remote === undefined ? cluster : undefined, cancellation.signal),
      ),
      objectiveFor: (set) => set ?? objective,
      meter: profile.scanBudgetBytes === undefined ? undefined : new ScanMeter(profile.scanBudgetBytes),
      replans: options.replan ?? true,
      history,
      cancellation,
      progress: options.onProgress && new ProgressReporter(options.onProgress, options.inspect),
      onResumed: options.onResumed,
      onExecuted: options.onExecuted,
    };
  }

  /** Undoes whatever has not been committed. */
  private async end(context: RunContext): Promise<void> {
    context.cancellation.release();
    if (context.transaction.hasRemovedTable) this.warehouse.history.forgetRows();
    await context.transaction.rollback();
    this.active.delete(context);
  }
}
