import type { Footprint } from "../catalog/materialization.js";
import { ScoriaError } from "../syntax/error.js";
import { decodeEntry, encodeEntry, encodeSegment, encodeValues, type SegmentHead } from "./records.js";
import { type Database, openDatabase, sqliteFailure, type Statement } from "./sqlite.js";
import { difference, type Entry, segmentsOf } from "./stored-table.js";

export const FORMAT_VERSION = 1;

const FOOTPRINT = "json_extract(definition, '$.materialized.build.footprint')";
const REWRITES = "json_extract(definition, '$.materialized.rewrites') = 1";

/** Each commit is a generation. A row belongs to the generations from `added` up to, but not including, `removed`. */
const SCHEMA = `
  CREATE TABLE state (generation INTEGER NOT NULL);
  INSERT INTO state VALUES (0);
  CREATE TABLE entries (
    name TEXT NOT NULL, added INTEGER NOT NULL, removed INTEGER, sample TEXT, definition TEXT NOT NULL,
    PRIMARY KEY (name, added));
  CREATE INDEX removed_entries ON entries (removed) WHERE removed IS NOT NULL;
  CREATE INDEX materialized_views ON entries (name, added, removed, ${FOOTPRINT}) WHERE ${REWRITES};
  CREATE TABLE segments (
    name TEXT NOT NULL, added INTEGER NOT NULL, removed INTEGER,
    file TEXT, partition_values TEXT NOT NULL, row_count INTEGER NOT NULL, bytes INTEGER NOT NULL, bucket INTEGER,
    columns TEXT NOT NULL);
  CREATE INDEX segments_by_partition ON segments (name, partition_values, file);
  CREATE INDEX segments_by_file ON segments (file) WHERE file IS NOT NULL;
  CREATE INDEX removed_segments ON segments (removed) WHERE removed IS NOT NULL;
  PRAGMA user_version = ${FORMAT_VERSION};`;

const VISIBLE = "added <= ?1 AND (removed IS NULL OR removed > ?1)";

/** In neither the generation `?1`, nor a later one, nor any of those in the JSON array `?2`. */
const FORGOTTEN = `removed IS NOT NULL AND removed <= ?1
  AND NOT EXISTS (SELECT 1 FROM json_each(?2) WHERE added <= value AND value < removed)`;

/** A file may have several rows: a renamed table keeps its files, and a small file is its own sample. */
const RELEASED_FILES = `
  WITH released AS MATERIALIZED (
    SELECT file FROM segments WHERE ${FORGOTTEN} UNION ALL SELECT sample FROM entries WHERE ${FORGOTTEN})
  SELECT file FROM released WHERE file IS NOT NULL
  EXCEPT SELECT file FROM segments WHERE file IS NOT NULL AND file IN released AND NOT (${FORGOTTEN})
  EXCEPT SELECT sample FROM entries WHERE NOT (${FORGOTTEN})`;

/**
 * A commit is the deletion of the journal, and only EXTRA waits until that is on the disk. Otherwise a power failure
 * could bring back a generation whose files we have deleted. On macOS, nothing short of `fullfsync` reaches the disk.
 */
const DURABLE = "PRAGMA synchronous = EXTRA; PRAGMA fullfsync = ON";

/** The SQLite file that says which tables and views exist, and which files are theirs. */
export class CatalogStore {
  private readonly database: Database;
  private readonly statements = new Map<string, Statement>();
  private initialized = false;

  constructor(private readonly path: string) {
    this.database = this.guarded(() => openDatabase(path));
  }

  /** 0 until the first commit. */
  generation(): number {
    return this.isInitialized() ? this.all<[number]>("SELECT generation FROM state")[0][0] : 0;
  }

  /** For each name, the generation that last changed it. */
  versions(generation: number): Map<string, number> {
    return new Map(this.all<[string, number]>(`SELECT name, added FROM entries WHERE ${VISIBLE}`, generation));
  }

  /** Of the materialized views that queries may be rewritten onto. It reads their index and no other entry. */
  footprints(generation: number): Map<string, Footprint> {
    const sql = `SELECT name, ${FOOTPRINT} FROM entries WHERE ${REWRITES} AND ${FOOTPRINT} IS NOT NULL AND ${VISIBLE}`;
    return new Map(
      this.all<[string, string]>(sql, generation).map(([name, json]) => [name, JSON.parse(json) as Footprint]),
    );
  }

  load(name: string, version: number): Entry {
    const [[definition]] = this.all<[string]>(
      "SELECT definition FROM entries WHERE added = ? AND name = ?",
      version,
      name,
    );
    // The driver takes longer over each row that it hands out than SQLite takes to join them all.
    const segments = `SELECT json_group_array(json_array(file, json(partition_values), row_count, bytes, bucket) ORDER BY rowid)
      FROM segments WHERE name = ?2 AND ${VISIBLE}`;
    const summaries = "SELECT file, columns FROM segments WHERE file IN (SELECT value FROM json_each(?))";
    return decodeEntry(definition, {
      heads: () => JSON.parse(this.all<[string]>(segments, version, name)[0][0]) as SegmentHead[],
      summariesOf: (files) => new Map(this.all<[string, string]>(summaries, JSON.stringify(files))),
    });
  }

  /** The files of every generation that has not been purged. */
  allFiles(): string[] {
    if (!this.isInitialized()) return [];
    const sql = `SELECT file FROM segments WHERE file IS NOT NULL
      UNION ALL SELECT sample FROM entries WHERE sample IS NOT NULL`;
    return this.all<[string]>(sql).map(([file]) => file);
  }

  /** The files that only generations before `newest` have, and none of those that are `read`. */
  releasedFiles(newest: number, read: readonly number[]): string[] {
    return this.all<[string]>(RELEASED_FILES, newest, JSON.stringify(read)).map(([file]) => file);
  }

  initialize(): void {
    if (!this.isInitialized()) this.write(() => {});
  }

  /** Runs `change` as one SQLite transaction, during which no other process can write. */
  write<T>(change: () => T): T {
    this.guarded(() => this.database.exec(`${DURABLE}; BEGIN IMMEDIATE`));
    const wasInitialized = this.initialized;
    try {
      if (!this.isInitialized()) this.guarded(() => this.database.exec(SCHEMA));
      const result = change();
      this.guarded(() => this.database.exec("COMMIT"));
      return result;
    } catch (error) {
      this.initialized = wasInitialized;
      if (this.database.inTransaction) this.guarded(() => this.database.exec("ROLLBACK"));
      throw error;
    }
  }

  versionOf(name: string): number | undefined {
    return this.all<[number]>("SELECT added FROM entries WHERE name = ? AND removed IS NULL", name).at(0)?.[0];
  }

  nextGeneration(): number {
    this.run("UPDATE state SET generation = generation + 1");
    return this.generation();
  }

  /** Touches only the segments that differ. */
  replace(name: string, before: Entry | undefined, after: Entry | undefined, generation: number): void {
    this.run("UPDATE entries SET removed = ? WHERE name = ? AND removed IS NULL", generation, name);
    if (after !== undefined) {
      const sample = after.kind === "table" ? (after.profile.sample?.file ?? null) : null;
      this.run("INSERT INTO entries VALUES (?, ?, NULL, ?, ?)", name, generation, sample, encodeEntry(after));
    }
    const { removed, added } = difference(before, after);
    const retire = "UPDATE segments SET removed = ? WHERE name = ? AND removed IS NULL";
    if (removed.length === segmentsOf(before).length) this.run(retire, generation, name);
    else {
      for (const { values, file } of removed) {
        this.run(`${retire} AND partition_values = ? AND file IS ?`, generation, name, encodeValues(values), file);
      }
    }
    for (const segment of added) {
      this.run(
        "INSERT INTO segments VALUES (?, ?, NULL, ?, ?, ?, ?, ?, ?)",
        name,
        generation,
        ...encodeSegment(segment),
      );
    }
  }

  /** Forgets every generation but the newest and those that are `read`, and gives the files that only the others had. */
  purge(newest: number, read: readonly number[]): string[] {
    const released = this.releasedFiles(newest, read);
    for (const table of ["entries", "segments"]) {
      this.run(`DELETE FROM ${table} WHERE ${FORGOTTEN}`, newest, JSON.stringify(read));
    }
    return released;
  }

  close(): void {
    this.statements.clear();
    this.database.close();
  }

  private isInitialized(): boolean {
    if (this.initialized) return true;
    const [[version]] = this.all<[number]>("SELECT user_version FROM pragma_user_version");
    if (version > FORMAT_VERSION) {
      const message = `The warehouse catalog ${this.path} has format ${version}, but this Scoria reads up to format ${FORMAT_VERSION}`;
      throw new ScoriaError(message, undefined, "Upgrade Scoria to use this warehouse.");
    }
    return (this.initialized = version > 0);
  }

  private all<Row>(sql: string, ...parameters: unknown[]): Row[] {
    return this.guarded(() => this.prepared(sql).raw().all(parameters) as Row[]);
  }

  private run(sql: string, ...parameters: unknown[]): void {
    this.guarded(() => this.prepared(sql).run(parameters));
  }

  private prepared(sql: string): Statement {
    let statement = this.statements.get(sql);
    if (statement === undefined) this.statements.set(sql, (statement = this.database.prepare(sql)));
    return statement;
  }

  private guarded<T>(use: () => T): T {
    try {
      return use();
    } catch (error) {
      throw sqliteFailure(`Cannot use the warehouse catalog ${this.path}`, error);
    }
  }
}
