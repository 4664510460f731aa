import type { DuckDBConnection, DuckDBDataChunk, DuckDBResult } from "@duckdb/node-api";
import { OutOfSpillRoom, translateError } from "./errors.js";
import type { Watch } from "./watch.js";

/** DuckDB forgets an interrupt that arrives before its query starts, so an abort repeats it at this interval. */
const INTERRUPT_INTERVAL_MS = 10;

const INTERNAL_ERROR = /^(?:Failed to [a-z ]+: )?(?:INTERNAL|FATAL) Error: /;

/** What DuckDB's optimizer throws at some valid queries, where statistics have emptied a scan or made a value NULL. */
const OPTIMIZER_FAULT = /^[\w :]*Error: (?:Failed to bind column reference|BindBuiltinScalarFunction did not return)/;

/** One query's use of a connection, which a signal or the engine's closing can cut short. */
export class Lease {
  onEnd: (() => void) | undefined = undefined;
  /** Its DuckDB takes no more queries. */
  isBroken = false;
  hasFilledDisk = false;
  /** Its connection has the optimizer off, and must serve no other query. */
  isUnoptimized = false;
  private draining: Promise<void> | undefined = undefined;
  private result: DuckDBResult | undefined = undefined;
  private running: Promise<unknown> | undefined = undefined;
  private revoked: { readonly reason: unknown } | undefined = undefined;
  private readonly onAbort = (): void => void this.revoke(this.signal?.reason);

  constructor(
    readonly connection: DuckDBConnection,
    /** The engine's, when the connection was made. */
    readonly restarts: number,
    private readonly signal: AbortSignal | undefined,
    readonly watch: Watch | undefined,
  ) {
    if (signal?.aborted) this.revoked = { reason: signal.reason };
    signal?.addEventListener("abort", this.onAbort);
  }

  async start<Result extends DuckDBResult>(step: () => Promise<Result>): Promise<Result> {
    const { watch } = this;
    if (watch !== undefined) await this.wait(() => watch.start());
    return (this.result = await this.wait(() => step().catch((error: Error) => this.unoptimized(step, error))));
  }

  /** Nothing has run yet, and the SQL spells out its plan, so it can do without. */
  private async unoptimized<Result>(step: () => Promise<Result>, error: Error): Promise<Result> {
    if (!OPTIMIZER_FAULT.test(error.message)) throw error;
    this.isUnoptimized = true;
    await this.connection.run("PRAGMA disable_optimizer");
    return step();
  }

  async wait<T>(step: () => Promise<T>): Promise<T> {
    if (this.revoked !== undefined) throw this.revoked.reason;
    try {
      return await (this.running = step());
    } catch (error) {
      if (INTERNAL_ERROR.test((error as Error).message)) {
        this.isBroken = await (this.running = this.connection.run("SELECT 1")).then(
          () => false,
          ({ message }: Error) => INTERNAL_ERROR.test(message),
        );
      }
      throw this.failure(error as Error);
    } finally {
      this.running = undefined;
    }
  }

  /** Its failure matters only if the reader comes to wait for it. */
  fetchAhead(result: DuckDBResult): Promise<DuckDBDataChunk | null> {
    const chunk = this.wait(() => result.fetchChunk());
    chunk.catch(() => {});
    return chunk;
  }

  revoke(reason: unknown): Promise<void> {
    this.revoked ??= { reason };
    return this.quiet();
  }

  /** Interrupts the connection, and settles once it has stopped. */
  async quiet(): Promise<void> {
    this.connection.interrupt();
    if (this.running === undefined) return;
    const timer = setInterval(() => this.connection.interrupt(), INTERRUPT_INTERVAL_MS);
    await Promise.allSettled([this.running]);
    clearInterval(timer);
  }

  /** Lets a stream's tasks stop. They may be waiting for JavaScript, and so for the very thread that would close it. */
  drain(): Promise<void> {
    const fetchAll = async (): Promise<void> => {
      do this.connection.interrupt();
      while ((await this.result?.fetchChunk())?.rowCount);
    };
    return (this.draining ??= fetchAll().catch(() => {}));
  }

  end(): void {
    this.signal?.removeEventListener("abort", this.onAbort);
    // Closing a stream waits for the tasks that still compute it. The next query clears the interrupt.
    this.connection.interrupt();
    this.result?.closeSync();
    this.onEnd?.();
  }

  private failure(error: Error): unknown {
    if (this.revoked !== undefined) return this.revoked.reason;
    const translated = translateError(error);
    this.hasFilledDisk = translated instanceof OutOfSpillRoom;
    return translated;
  }
}
