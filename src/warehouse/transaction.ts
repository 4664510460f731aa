import { type Alteration, altered, incomplete } from "../catalog/alteration.js";
import { type Footprint, footprintsAfter } from "../catalog/materialization.js";
import { ProjectIndex } from "../catalog/names.js";
import type { Catalog, DataFile, Partition, Table, TableSchema, View } from "../catalog/table.js";
import type { DuckDbEngine } from "../engines/duckdb/engine.js";
import type { TableWriter } from "../engines/table-writer.js";
import type { LogicalPlan } from "../plan/logical-plan.js";
import { treesReached } from "../plan/reach.js";
import { visit } from "../plan/traverse.js";
import { ScoriaError } from "../syntax/error.js";
import type { Value } from "../types/value.js";
import { withExternalFiles, withFixedLocations } from "./external-files.js";
import type { FileStore } from "./files.js";
import { type KeepAs, KeptWrites, type Written } from "./kept-writes.js";
import { newId } from "./layout.js";
import type { Writer } from "./locks.js";
import { partitionKeysOf } from "./partition-list.js";
import { rebase } from "./rebase.js";
import type { Change, Pin, Publication, Repository, Snapshot } from "./repository.js";
import { collectProfile, withSegments } from "./statistics/collect.js";
import { isRecordName, recordNameOf, surveyExternal, withSurvey } from "./statistics/external.js";
import { discoverInclusions } from "./statistics/inclusions.js";
import { columnsToSurvey, surveyColumns } from "./statistics/on-demand.js";
import { emptyProfile } from "./statistics/profile.js";
import {
  bytesOf,
  type Entry,
  filesGained,
  onDemandVersionOf,
  partitionKeyOf,
  rowsOf,
  type Segment,
  type StoredTable,
  storedTable,
} from "./stored-table.js";
import { Workspace } from "./workspace.js";
import { emptySegment, mergeSegments, type SegmentOptions, writeSegments } from "./write-segments.js";
import { type Companion, writeSurveyed } from "./write-surveyed.js";

export interface WriteOptions extends SegmentOptions {
  readonly overwrite: boolean;
  /** Partitions that lose their rows even if they receive none, and stay in the table. */
  readonly emptied?: readonly Partition[];
  /** Of the engine that `select` is for, if that is not the transaction's own. */
  readonly writer?: TableWriter;
  /** Keeps the files beyond the transaction, for `resume`. */
  readonly keepAs?: KeepAs;
  readonly companion?: Companion;
}

/** An append rewrites a table this small, so that a run of tiny INSERTs leaves one file, which is its own sample. */
const REWRITE_LIMIT = { rows: 1000, bytes: 1 << 20 };

/** Inclusions are looked for among so many tables, the last that were changed. */
const MAX_COMPARED_TABLES = 32;

/** Reads one snapshot, sees its own writes, and commits all of them or none. Its calls must not overlap. */
export class Transaction implements Catalog {
  /** The snapshot that it reads, and then those that its commit is redone on. */
  private readonly pins: Pin[] = [];
  /** Every name that has been looked up, changed or not. */
  private readonly changes = new Map<string, Change>();
  /** External tables, with the files that they had when this transaction first looked. */
  private readonly listed = new Map<StoredTable, Table>();
  /** The table versions that only appends have made, with all that those added. */
  private readonly appends = new Map<Entry | undefined, readonly Segment[]>();
  /** The tables whose rows or partitions it has read. */
  private readonly read = new Set<string>();
  private readonly workspace: Workspace;
  readonly kept: KeptWrites;
  /** It has committed, and a table that stood before it is gone. */
  hasRemovedTable = false;
  private projects: ProjectIndex | undefined = undefined;
  private asWriter: Writer | undefined = undefined;
  private room: Promise<void> | undefined = undefined;
  private ended = false;

  constructor(
    private readonly repository: Repository,
    private readonly files: FileStore,
    engine: DuckDbEngine,
    writer: TableWriter,
    private readonly signal: AbortSignal | undefined,
  ) {
    this.workspace = new Workspace(files, engine, writer, signal, () => this.beginWriting().id);
    this.kept = new KeptWrites(files, this.workspace);
  }

  find(name: string): Table | View | undefined {
    const entry = this.entry(name);
    if (entry?.kind !== "table" || entry.source === undefined) return entry;
    if (!this.listed.has(entry)) this.listed.set(entry, withExternalFiles(entry, entry.source));
    return this.listed.get(entry);
  }

  names(): readonly string[] {
    const names = new Set(this.snapshot().versions.keys());
    for (const { name, after } of this.changes.values()) {
      if (after === undefined) names.delete(name);
      else names.add(name);
    }
    return [...names].filter((name) => !isRecordName(name)).sort();
  }

  projectsWith(text: string): string[] {
    return (this.projects ??= new ProjectIndex(this.names())).projectsWith(text);
  }

  /** Of the materialized views that queries may be rewritten onto, by name. */
  footprints(): ReadonlyMap<string, Footprint> {
    const changes = [...this.changes.values()].map(({ name, after }) => [name, after] as const);
    return footprintsAfter(this.snapshot().footprints, changes);
  }

  createTable(schema: TableSchema): Table {
    const existing = this.entry(schema.name);
    if (existing !== undefined) throw nameTaken(existing);
    const source = schema.source && withFixedLocations(schema.source, this.files.locate(""));
    const table = storedTable(newId(), { ...schema, source }, [], emptyProfile(schema));
    this.set(schema.name, table);
    return table;
  }

  /** Replaces a view of the same name. */
  createView(view: View): void {
    const existing = this.entry(view.name);
    if (existing?.kind === "table") throw nameTaken(existing);
    this.set(view.name, view);
  }

  drop(name: string): void {
    this.set(name, undefined);
  }

  async alter(name: string, alteration: Alteration): Promise<void> {
    if (alteration.kind === "rename" || alteration.kind === "annotate") {
      let next = altered(this.entry(name) ?? this.table(name), alteration) as Entry;
      if (next.kind === "table" && next.source !== undefined) {
        next = { ...next, source: withFixedLocations(next.source, this.files.locate("")) };
      }
      const namesake = next.name === name ? undefined : this.entry(next.name);
      if (namesake !== undefined) throw nameTaken(namesake);
      this.drop(name);
      return this.set(next.name, next);
    }
    const table = this.table(name);
    const { kind, partitions } = alteration;
    const dropped = new Set(kind === "dropPartitions" ? partitions.map(partitionKeyOf) : []);
    const added = kind === "addPartitions" ? partitions.map((values) => emptySegment(table, values)) : [];
    this.set(name, await withSegments(this.workspace, incomplete(table), dropped, added));
  }

  /**
   * Stores the rows of a query in the writer's dialect, whose columns `o0, o1, …` are the data columns and then the
   * dynamic partition columns, and counts them. An overwrite replaces the partition named in full, or else those that
   * receive rows.
   */
  async write(name: string, select: string, given: WriteOptions): Promise<number> {
    const table = this.table(name);
    const options = optionsFor(table, given);
    await this.makeRoom();
    const workspace = this.workspace.using(options.writer);
    const write = (own: Workspace): Promise<Segment[]> => writeSegments(own, table, select, options);
    const written =
      options.companion === undefined
        ? { segments: await write(workspace) }
        : await writeSurveyed(workspace, table, options.companion, write);
    const next = await this.add(table, written, options);
    if (options.keepAs !== undefined) await this.kept.keep(options.keepAs, written.segments, table, next);
    return rowsOf(written.segments);
  }

  /** Repeats a write that an earlier transaction has kept under this key, and tells whether there was one. */
  resume(name: string, key: string, options: WriteOptions): Promise<boolean> {
    const table = this.table(name);
    return this.kept.resume(key, table, (written) => this.add(table, written, optionsFor(table, options)));
  }

  private async add(
    table: StoredTable,
    { segments: written, profile }: Written,
    options: WriteOptions,
  ): Promise<StoredTable> {
    const { name } = table;
    const { overwrite, staticValues = [], emptied = [] } = options;
    const all = overwrite ? written : table.segments.concat(written);
    const merges = !overwrite && table.segments.length > 0 && written.length > 0 && isTiny(table, all);
    const added = merges ? await mergeSegments(this.workspace.readerOf(all), table, all) : [...written];
    const replaced = overwrite || merges ? partitionKeysOf(added) : new Set<string>();
    if (added.length === 0 && staticValues.length === table.partitionLevels) {
      const key = partitionKeyOf(staticValues);
      const exists = table.segments.some(({ partitionKey }) => partitionKey === key);
      if (overwrite) replaced.add(key);
      if (table.partitionLevels > 0 && (overwrite || !exists)) added.push(emptySegment(table, staticValues));
    }
    for (const { values } of emptied) {
      if (replaced.has(partitionKeyOf(values))) continue;
      replaced.add(partitionKeyOf(values));
      added.push(emptySegment(table, values));
    }
    const earlier = this.change(name).before === table ? [] : this.appends.get(table);
    const isAlone =
      !merges &&
      added.length === written.length &&
      table.segments.every(({ partitionKey }) => replaced.has(partitionKey));
    let next =
      profile !== undefined && isAlone
        ? storedTable(table.id, table, added, profile)
        : await withSegments(this.workspace, table, replaced, added, options.thorough);
    const isImport = options.thorough && table.materialized === undefined;
    if (isImport && next !== table) next = await this.withInclusions(next, rowsOf(written));
    if (earlier !== undefined && !overwrite && emptied.length === 0) {
      this.appends.set(next, earlier.concat(merges ? written : added));
    }
    this.set(name, next);
    return next;
  }

  /** Collects a table's statistics afresh from all of its rows. */
  async analyze(name: string, writer?: TableWriter): Promise<void> {
    const table = this.table(name);
    const profile = await collectProfile(this.workspace.using(writer), table, table.segments);
    const analyzed = storedTable(table.id, table, table.segments, profile);
    this.set(name, await this.withInclusions(analyzed, analyzed.statistics.rows));
  }

  /** Completes the statistics of some columns of a table that this transaction has found. */
  async survey(table: Table, ordinals: readonly number[]): Promise<void> {
    const stored = onDemandVersionOf(table);
    if (stored !== undefined) await surveyColumns(this.workspace.readerOf(stored.segments), stored, ordinals);
  }

  /** An append to this table may rest on what was read, and so conflicts as any other write does. */
  noteRead(name: string): void {
    this.read.add(name);
  }

  /**
   * Notes the tables that a plan reads, and completes the statistics that it needs. A file that cannot be read is left
   * for the plan to report.
   */
  async surveyFor(plan: LogicalPlan): Promise<void> {
    for (const tree of treesReached(...plan.outputs.map(({ relation }) => relation))) {
      visit(tree, (node) => node.kind === "scan" && this.noteRead(node.table.name));
    }
    const found = [...this.changes.values()].flatMap(({ before, after }) => [before, after]);
    if (!found.some(onDemandVersionOf)) return;
    const surveys = columnsToSurvey(plan).map(([table, ordinals]) => this.survey(table, ordinals));
    for (const outcome of await Promise.allSettled(surveys)) {
      if (outcome.status === "rejected" && !(outcome.reason instanceof ScoriaError)) throw outcome.reason;
    }
    this.signal?.throwIfAborted();
  }

  /** Collects the statistics of a table in the engine's own catalog, whose rows the writer finds in `source`. */
  async analyzeExternal(table: Table, source: string): Promise<void> {
    this.set(recordNameOf(table), await surveyExternal(this.workspace, table, source));
  }

  /** Such a table, with the statistics of its last ANALYZE if it has had one. */
  withKeptStatistics(table: Table): Table {
    const survey = this.entry(recordNameOf(table));
    return survey?.kind === "table" ? withSurvey(table, survey) : table;
  }

  writtenAt({ path }: DataFile): number {
    return this.files.writtenAt(path);
  }

  get bytesPerThread(): number {
    return this.workspace.engine.bytesPerThread;
  }

  /** Runs a DuckDB query under this transaction's signal. */
  query(sql: string): Promise<Value[][]> {
    return this.workspace.query(sql);
  }

  async commit(): Promise<void> {
    if (this.ended) throw new Error("The transaction has ended");
    let changes = [...this.changes.values()].filter(({ before, after }) => before !== after);
    try {
      while (changes.length > 0) {
        this.beginWriting();
        const used = new Set(changes.flatMap(({ before, after }) => filesGained(before, after)));
        await this.workspace.sync(used);
        this.signal?.throwIfAborted();
        const published = await this.publish(changes);
        if (published.outcome === "committed") {
          this.hasRemovedTable = changes.some(({ before, after }) => before?.kind === "table" && after === undefined);
          return await this.end([...this.workspace.unused(used), ...published.garbage]);
        }
        const latest = this.pin();
        changes = changes.filter((change) => !published.changes.includes(change));
        for (const change of published.changes) {
          const appended = this.read.has(change.name) ? undefined : this.appends.get(change.after);
          const rebased = await rebase(this.workspace, this.repository, latest, change, appended);
          if (appended !== undefined) this.appends.set(rebased.after, appended);
          changes.push(rebased);
        }
      }
    } finally {
      await this.rollback();
    }
  }

  /** Does nothing once the transaction has ended. */
  async rollback(): Promise<void> {
    if (!this.ended) await this.end(this.workspace.unused(new Set()));
  }

  private async publish(changes: readonly Change[]): Promise<Publication> {
    try {
      return this.repository.publish(changes, this.pins);
    } catch (error) {
      // A commit can report a failure and stand all the same, so only the catalog can tell which files may go.
      await this.end(undefined);
      throw error;
    }
  }

  /** A writer that does not delete its garbage leaves its lock, as a killed one does, and is swept up after. */
  private async end(garbage: readonly string[] | undefined): Promise<void> {
    this.ended = true;
    for (const { lock } of this.pins) lock?.release();
    if (this.asWriter === undefined) return;
    const { lock } = this.asWriter;
    if (garbage !== undefined)
      await this.files.remove(garbage).then(
        () => lock.remove(),
        () => {},
      );
    lock.release();
    await this.repository.reclaim();
  }

  private async withInclusions(table: StoredTable, newRows: number): Promise<StoredTable> {
    const { versions } = this.snapshot();
    const age = (name: string): number => -(versions.get(name) ?? Number.MAX_SAFE_INTEGER);
    const others = this.names()
      .filter((name) => name !== table.name)
      .sort((a, b) => age(a) - age(b))
      .slice(0, MAX_COMPARED_TABLES)
      .flatMap((name) => {
        const entry = this.entry(name);
        return entry?.kind === "table" && entry.source === undefined ? entry : [];
      });
    const inclusions = await discoverInclusions(this.workspace, table, others, newRows);
    return inclusions.length === 0
      ? table
      : storedTable(table.id, table, table.segments, { ...table.profile, inclusions });
  }

  private snapshot(): Snapshot {
    if (this.ended) throw new Error("The transaction has ended");
    return this.pins.at(0)?.snapshot ?? this.pin();
  }

  private pin(): Snapshot {
    const pin = this.repository.pin();
    this.pins.push(pin);
    return pin.snapshot;
  }

  private entry(name: string): Entry | undefined {
    return this.change(name).after;
  }

  private change(name: string): Change {
    let change = this.changes.get(name);
    if (change === undefined) {
      const snapshot = this.snapshot();
      const entry = this.repository.find(snapshot, name);
      this.changes.set(name, (change = { name, base: snapshot.versions.get(name), before: entry, after: entry }));
    }
    return change;
  }

  private table(name: string): StoredTable {
    const entry = this.entry(name);
    if (entry?.kind === "table") return entry;
    throw new ScoriaError(entry === undefined ? `Table ${name} does not exist` : `${name} is a view, not a table`);
  }

  private set(name: string, after: Entry | undefined): void {
    this.changes.set(name, { ...this.change(name), after });
    if (!isRecordName(name)) this.projects?.set(name, after !== undefined);
  }

  private beginWriting(): Writer {
    if (this.ended) throw new Error("The transaction has ended");
    return (this.asWriter ??= this.repository.beginWriting());
  }

  /** What earlier runs have left may be the very space that this one needs. */
  private makeRoom(): Promise<void> {
    this.beginWriting();
    return (this.room ??= this.repository.reclaim());
  }
}

/** A plan comes to read a materialized view only after its tables have been surveyed. */
function optionsFor({ materialized }: TableSchema, given: WriteOptions): WriteOptions {
  return materialized === undefined ? given : { ...given, thorough: true };
}

function isTiny({ partitionLevels }: TableSchema, segments: readonly Segment[]): boolean {
  return partitionLevels === 0 && rowsOf(segments) <= REWRITE_LIMIT.rows && bytesOf(segments) <= REWRITE_LIMIT.bytes;
}

function nameTaken({ kind, name }: Entry): ScoriaError {
  return new ScoriaError(`A ${kind} named ${name} already exists`, undefined, "Drop it first, or choose another name.");
}
