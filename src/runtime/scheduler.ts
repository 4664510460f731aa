// The loop of a round: start the jobs that wait for nothing, observe each as it ends, and free what nothing reads.
import type { Table } from "../catalog/table.js";
import { OutOfMemory } from "../engines/duckdb/errors.js";
import { ScoriaError } from "../syntax/error.js";
import { batchesOf } from "./batches.js";
import type { RunContext } from "./context.js";
import { inOrder, type Job, waitsFor } from "./jobs.js";
import type { Batch } from "./result.js";
import type { Script } from "./script.js";
import { writeHintsOf } from "./write-hints.js";

/** One job seldom keeps every core busy from start to end, and many at once would compete for memory. */
const JOBS_AT_ONCE = 4;

/** Of the steps that take the place of those that DuckDB could not finish. */
const MOVED = "DuckDB ran out of memory, so the rest goes to Spark";

export class Scheduler {
  /** Set once a job has run out of memory where another engine could take over. Nothing starts after that. */
  overflow: unknown = undefined;
  /** In an order that they can run in. */
  private waiting: readonly Job[];
  private readonly running = new Set<Job>();
  private readonly spools = new Set<string>();

  constructor(
    jobs: readonly Job[],
    private readonly script: Script,
    private readonly context: RunContext,
    abandoned?: readonly Job[],
  ) {
    this.waiting = jobs;
    context.progress?.planned(jobs, jobs, script, context.placementOf, abandoned, abandoned && MOVED);
  }

  /** The first job that has not started. It is ready whenever none is running. */
  get next(): Job | undefined {
    return this.overflow === undefined ? this.waiting[0] : undefined;
  }

  /** Runs side by side all jobs but the results, which their reader pulls. The first failure cancels the run. */
  async storeAll(): Promise<void> {
    const { cancellation } = this.context;
    const ends = new Set<Promise<unknown>>();
    for (;;) {
      const hasRoom = ends.size < JOBS_AT_ONCE && !cancellation.signal.aborted && this.overflow === undefined;
      const job = hasRoom ? this.waiting.find((one) => one.sink.kind !== "result" && this.isReady(one)) : undefined;
      if (job !== undefined) {
        const end: Promise<unknown> = this.store(job)
          .catch((error: unknown) => this.overflows(error, job) || cancellation.cancel(this.located(error, job)))
          .then(() => ends.delete(end));
        ends.add(end);
      } else if (ends.size > 0) await Promise.race(ends);
      else return cancellation.signal.throwIfAborted();
    }
  }

  /** Runs a job into its sink. A result has none, and only passes for done. */
  async store(job: Job): Promise<void> {
    this.start(job);
    await this.finish(job, await this.send(job));
  }

  /** Runs a result for its reader. Gives false if it is left to another engine. */
  async *deliver(job: Job, resultIndex: number): AsyncGenerator<Batch, boolean> {
    let rows: number | undefined;
    try {
      this.start(job);
      for await (const batch of batchesOf(job.planned, resultIndex, this.context)) {
        rows = (rows ?? 0) + (batch.lines?.count ?? batch.rows.length);
        yield batch;
      }
      await this.finish(job, rows);
      return true;
    } catch (error) {
      // Rows that the reader has been given cannot be taken back.
      if (rows === undefined && this.overflows(error, job)) return false;
      throw this.located(error, job);
    }
  }

  private start(job: Job): void {
    this.context.meter?.add(job).check();
    this.waiting = this.waiting.filter((other) => other !== job);
    this.running.add(job);
    this.context.progress?.started(job);
    job.adaptation?.listenTo(job);
  }

  /** The job's readers wait until its rows are known, as they may be planned again. */
  private async finish(job: Job, rows: number | undefined): Promise<void> {
    const { progress } = this.context;
    const seen = await job.adaptation?.observe(job, rows);
    this.running.delete(job);
    progress?.finished(job, seen?.rows ?? rows);
    const revision = seen && job.adaptation!.revise(job, seen, this.waiting);
    if (revision !== undefined) {
      const { jobs, replaced, reason } = revision;
      this.waiting = inOrder(this.waiting.filter((other) => !replaced.includes(other)).concat(jobs));
      progress?.planned(jobs, this.unfinished, this.script, this.context.placementOf, replaced, reason);
    }
    const unread = [...job.reads].filter((name) => !this.unfinished.some(({ reads }) => reads.has(name)));
    for (const name of unread) await this.free(name);
  }

  /** Notes a failure that another engine may make good, and tells whether this is one. */
  private overflows(error: unknown, job: Job): boolean {
    if (!(error instanceof OutOfMemory) || this.context.fallback === undefined) return false;
    this.overflow ??= this.located(error, job);
    return true;
  }

  /** The error to throw for one that arose in a job, which may have done the work of several statements. */
  located(error: unknown, { origins: [own, ...earlier] }: Job): unknown {
    const { script } = this;
    if (!(error instanceof ScoriaError) || error.span !== undefined || earlier.length === 0) {
      return script.located(error, own.statement);
    }
    const lines = [...new Set(earlier.map(({ statement }) => script.lineOf(statement)))].sort((a, b) => a - b);
    const within = `This statement also computes what it reads from line ${lines.join(", ")}.`;
    const widened = new ScoriaError(error.message, undefined, error.hint ? `${error.hint} ${within}` : within);
    if (error.cause !== undefined) widened.cause = error.cause;
    return script.located(widened, own.statement);
  }

  async release(): Promise<void> {
    await Promise.allSettled([...this.spools].map((name) => this.free(name)));
  }

  get unfinished(): Job[] {
    return [...this.running, ...this.waiting];
  }

  private isReady(job: Job): boolean {
    return !this.unfinished.some((other) => waitsFor(job, other));
  }

  /** Gives the number of rows, if the engine tells. */
  private async send({ planned, sink }: Job): Promise<number | undefined> {
    const { runner, transaction, cancellation } = this.context;
    switch (sink.kind) {
      case "spool":
        this.spools.add(sink.name);
        return runner.storeSpool(planned, sink.name, cancellation.signal);
      case "write": {
        const hints = writeHintsOf(planned.output, transaction.find(sink.table) as Table);
        const options = { ...sink.options, hints, expectedRows: planned.output.root.size.rows, writer: runner.writer };
        return runner.withSelect(planned, cancellation.signal, ({ sql, settings, watcher }) =>
          transaction.write(sink.table, sql, { ...options, settings, watcher }),
        );
      }
      case "answer":
        sink.rows = await runner.values(planned, cancellation.signal);
        return sink.rows.length;
      case "result":
        return undefined;
    }
  }

  private async free(name: string): Promise<void> {
    this.spools.delete(name);
    await this.context.runner.dropSpool(name);
  }
}
