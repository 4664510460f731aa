// Runs belong to the server and not to a request, so a page that is reloaded finds its run still going.
import { randomUUID } from "node:crypto";
import { setTimeout } from "node:timers/promises";
import type { Database } from "../runtime/database.js";
import { ScoriaError } from "../syntax/error.js";
import type { Plan, Run, RunState, RunSummary } from "./protocol.js";
import { callOf, type RunRequest } from "./requests.js";
import { ResultFile } from "./result-file.js";
import { RunLog } from "./run-log.js";
import { RunPlan } from "./run-plan.js";

export const MAX_RUNNING = 4;
/** Of the ended ones. */
export const RUNS_WITH_ROWS = 5;
const STATUS_INTERVAL_MS = 150;
const TITLE_LENGTH = 120;

class LiveRun {
  readonly id = randomUUID();
  readonly results = new ResultFile();
  readonly plan = new RunPlan();
  readonly ended: Promise<void>;
  state: RunState = "running";
  private readonly controller = new AbortController();
  private readonly startedAt = Date.now();
  private endedAt: number | undefined = undefined;
  private error: Error | undefined = undefined;

  constructor(
    db: Database,
    private readonly request: RunRequest,
  ) {
    this.ended = this.execute(db);
  }

  get summary(): RunSummary {
    const { id, state, startedAt, endedAt = Date.now() } = this;
    const { selection } = this.request;
    const title = this.request.script
      .slice(selection?.start, selection?.end)
      .slice(0, 10_000)
      .replace(/\s+/g, " ")
      .trim()
      .slice(0, TITLE_LENGTH);
    return { id, title, state, startedAt, milliseconds: endedAt - startedAt };
  }

  get status(): Run {
    const { request, error } = this;
    return {
      ...this.summary,
      request,
      error: error?.message,
      errorSpan: error instanceof ScoriaError && error.position !== undefined ? error.span : undefined,
      results: this.results.summaries,
      hasRows: true,
      progress: this.plan.progress,
    };
  }

  /** Settles once the engine has stopped and the writes are undone. */
  cancel(): Promise<void> {
    this.controller.abort();
    return this.ended;
  }

  private async execute(db: Database): Promise<void> {
    const [script, options] = callOf(this.request);
    const { signal } = this.controller;
    try {
      const batches = db.stream(script, {
        ...options,
        signal,
        lineFormat: "spreadsheet",
        onProgress: this.plan.hear,
        onResumed: this.plan.hearResumed,
      });
      await this.results.fill(batches);
      this.state = "committed";
    } catch (error) {
      this.state = signal.aborted ? "cancelled" : "failed";
      if (!signal.aborted) this.error = error as Error;
    }
    this.endedAt = Date.now();
  }
}

export class Runs {
  /** Oldest first. */
  private readonly live = new Map<string, LiveRun>();
  private readonly log: RunLog;

  constructor(
    private readonly db: Database,
    warehouse: string,
  ) {
    this.log = new RunLog(warehouse);
  }

  start(request: RunRequest): Run {
    const ended = [...this.live.values()].filter(({ state }) => state !== "running");
    if (this.live.size - ended.length >= MAX_RUNNING) {
      throw new ScoriaError(`${MAX_RUNNING} scripts are running already`, undefined, "Cancel one from the history.");
    }
    for (const old of ended.slice(0, 1 - RUNS_WITH_ROWS)) {
      old.results.remove();
      this.live.delete(old.id);
    }
    const run = new LiveRun(this.db, request);
    this.live.set(run.id, run);
    run.ended
      .then(() => this.log.add(run.summary, { ...run.status, hasRows: false }, run.plan.plan))
      .catch((error: Error) => console.error(`The run was not added to the history: ${error.message}`));
    return run.status;
  }

  /** Newest first. */
  list(): RunSummary[] {
    const logged = this.log.list().filter(({ id }) => !this.live.has(id));
    return logged.concat([...this.live.values()].map((run) => run.summary)).sort((a, b) => b.startedAt - a.startedAt);
  }

  /** Of a run that is under way, it waits a moment for the end. */
  async status(id: string): Promise<Run | undefined> {
    const run = this.live.get(id);
    if (run === undefined) return this.log.status(id);
    await Promise.race([run.ended, setTimeout(STATUS_INTERVAL_MS)]);
    return run.status;
  }

  plan(id: string): Plan | undefined {
    return this.live.get(id)?.plan.plan ?? this.log.plan(id);
  }

  results(id: string): ResultFile | undefined {
    return this.live.get(id)?.results;
  }

  async cancel(id: string): Promise<void> {
    await this.live.get(id)?.cancel();
  }

  async close(): Promise<void> {
    await Promise.all([...this.live.values()].map((run) => run.cancel()));
    for (const run of this.live.values()) run.results.remove();
    this.log.close();
  }
}
