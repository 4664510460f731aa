import { DuckDBBlobValue, type DuckDBConnection, DuckDBInstance } from "@duckdb/node-api";

export type Rows = readonly (readonly (string | null)[])[];

/** A stock DuckDB of its own, which runs the generator's second text. */
export class Reference {
  /** After an internal error, DuckDB refuses every query. */
  isBroken = false;

  private constructor(
    private readonly instance: DuckDBInstance,
    private readonly connection: DuckDBConnection,
  ) {}

  static async open(): Promise<Reference> {
    const instance = await DuckDBInstance.create(":memory:", { threads: "1", autoinstall_known_extensions: "false" });
    return new Reference(instance, await instance.connect());
  }

  async run(text: string): Promise<Rows> {
    const reader = await this.connection.runAndReadAll(text).catch((error: Error) => {
      this.isBroken ||= /(INTERNAL|FATAL) Error/.test(error.message);
      throw error;
    });
    return reader
      .getRows()
      .map((row) =>
        row.map((cell) =>
          cell === null ? null : String(cell instanceof DuckDBBlobValue ? Buffer.from(cell.bytes) : cell),
        ),
      );
  }

  /** A second opinion, since DuckDB's optimizer has faults too. */
  async runUnoptimized(text: string): Promise<Rows> {
    await this.run("PRAGMA disable_optimizer");
    try {
      return await this.run(text);
    } finally {
      await this.run("PRAGMA enable_optimizer");
    }
  }

  close(): void {
    this.connection.closeSync();
    this.instance.closeSync();
  }
}
