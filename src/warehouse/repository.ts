import { existsSync, statSync } from "node:fs";
import { dirname, join } from "node:path";
import type { Footprint } from "../catalog/materialization.js";
import { ScoriaError } from "../syntax/error.js";
import { CatalogStore } from "./catalog-store.js";
import { catalogPathOf, checkOwner, claimDataRoot } from "./data-root.js";
import { type FileStore, inodeOf } from "./files.js";
import { type Lock, Locks, type Writer } from "./locks.js";
import { reclaimSnapshots, sweep } from "./reclaim.js";
import type { Entry } from "./stored-table.js";

/** The catalog as of one commit. */
export interface Snapshot {
  readonly generation: number;
  readonly versions: ReadonlyMap<string, number>;
  readonly footprints: ReadonlyMap<string, Footprint>;
}

/** A snapshot, whose files stay until its lock is released. That of an empty warehouse needs none. */
export interface Pin {
  readonly snapshot: Snapshot;
  readonly lock?: Lock;
}

/** What a transaction has done to one name. */
export interface Change {
  readonly name: string;
  /** The version of `before`. */
  readonly base: number | undefined;
  readonly before: Entry | undefined;
  readonly after: Entry | undefined;
}

export type Publication =
  | { readonly outcome: "outdated"; readonly changes: readonly Change[] }
  /** `garbage` may be deleted now. */
  | { readonly outcome: "committed"; readonly garbage: readonly string[] };

const EMPTY: Snapshot = { generation: 0, versions: new Map(), footprints: new Map() };

/**
 * The committed state of a warehouse, shared by the transactions of one handle.
 *
 * A transaction shares the lock of the generation that it reads. A commit tries the locks of all earlier generations,
 * and forgets whatever belongs neither to its own nor to one that is being read. So a slow reader keeps one snapshot's
 * files, and no more, however many commits pass it.
 */
export class Repository {
  private opened: { readonly store: CatalogStore; readonly inode: bigint | undefined } | undefined = undefined;
  private readonly catalogPath: string;
  private readonly locks: Locks;
  private snapshot = EMPTY;
  private readonly entries = new Map<string, { readonly version: number; readonly entry: Entry }>();
  private closed = false;

  constructor(
    private readonly directory: string,
    private readonly files: FileStore,
  ) {
    this.catalogPath = catalogPathOf(directory);
    this.locks = new Locks(join(directory, "locks"));
  }

  /** Whether someone has deleted the catalog that is open, or put another in its place. */
  get isReplaced(): boolean {
    return this.opened !== undefined && this.opened.inode !== inodeOf(this.catalogPath);
  }

  /** The newest snapshot. */
  pin(): Pin {
    if (this.opened === undefined && !this.exists()) return { snapshot: EMPTY };
    const store = this.open();
    for (;;) {
      const generation = store.generation();
      if (generation === 0) return { snapshot: EMPTY };
      const lock = this.locks.shareSnapshot(generation);
      try {
        // A commit that came before we had the lock did not see it.
        if (store.generation() === generation) return { snapshot: this.snapshotAt(generation), lock };
      } catch (error) {
        lock.release();
        throw error;
      }
      lock.release();
    }
  }

  find(snapshot: Snapshot, name: string): Entry | undefined {
    const version = snapshot.versions.get(name);
    if (version === undefined) return undefined;
    const cached = this.entries.get(name);
    if (cached?.version === version) return cached.entry;
    const entry = this.open().load(name, version);
    this.entries.set(name, { version, entry });
    return entry;
  }

  /** Creates the warehouse if need be. The caller makes no file before this. */
  beginWriting(): Writer {
    this.openCurrent().initialize();
    checkOwner(this.directory, this.files);
    return this.locks.newWriter();
  }

  /** Commits all of the changes and releases the pins, or does neither if another transaction has changed one of their names. */
  publish(changes: readonly Change[], pins: readonly Pin[]): Publication {
    const store = this.openCurrent();
    let generation = 0;
    // Held until the commit is visible, so that no reader pins the generation before it meanwhile.
    let seized: readonly Lock[] = [];
    try {
      const publication = store.write((): Publication => {
        const outdated = changes.filter(({ name, base }) => store.versionOf(name) !== base);
        if (outdated.length > 0) return { outcome: "outdated", changes: outdated };
        generation = store.nextGeneration();
        for (const { name, before, after } of changes) store.replace(name, before, after, generation);
        for (const { lock } of pins) lock?.release();
        this.locks.provide(generation - 1);
        this.locks.provide(generation);
        const earlier = this.locks.seizeSnapshots(generation);
        seized = earlier.seized;
        return { outcome: "committed", garbage: store.purge(generation, earlier.read) };
      });
      if (publication.outcome === "outdated") return publication;
      for (const lock of seized) lock.remove();
      for (const { name, after } of changes) {
        if (after === undefined) this.entries.delete(name);
        else this.entries.set(name, { version: generation, entry: after });
      }
      return publication;
    } finally {
      for (const lock of seized) lock.release();
    }
  }

  /** Deletes what earlier runs have left. It never fails, as a later run can do the same. */
  async reclaim(): Promise<void> {
    for (const step of [reclaimSnapshots, sweep]) {
      try {
        await step(this.openCurrent(), this.locks, this.files);
      } catch {
        // Whatever has called for this step is still there.
      }
    }
  }

  close(): void {
    this.closed = true;
    this.opened?.store.close();
    this.opened = undefined;
  }

  private snapshotAt(generation: number): Snapshot {
    if (generation === this.snapshot.generation) return this.snapshot;
    const store = this.open();
    const [versions, footprints] = [store.versions(generation), store.footprints(generation)];
    // A process that stays open would otherwise remember every table that others have since dropped.
    for (const [name, { version }] of this.entries) if (versions.get(name) !== version) this.entries.delete(name);
    return (this.snapshot = { generation, versions, footprints });
  }

  private exists(): boolean {
    if (existsSync(this.catalogPath)) return true;
    let nearest = this.directory;
    while (!existsSync(nearest) && nearest !== dirname(nearest)) nearest = dirname(nearest);
    if (statSync(nearest).isDirectory()) return false;
    throw new ScoriaError(
      `Cannot use the warehouse: ${nearest} is not a folder`,
      undefined,
      "Name a folder with --warehouse.",
    );
  }

  private open(): CatalogStore {
    if (this.closed) throw new ScoriaError("The database is closed");
    if (this.opened === undefined) {
      claimDataRoot(this.directory, this.files);
      this.opened = { store: new CatalogStore(this.catalogPath), inode: inodeOf(this.catalogPath) };
    }
    return this.opened.store;
  }

  /** For whatever changes or deletes files, which a stale catalog must never do. */
  private openCurrent(): CatalogStore {
    if (!this.isReplaced) return this.open();
    const message = `The warehouse ${this.directory} was deleted or replaced during this run`;
    throw new ScoriaError(message, undefined, "Nothing was committed. Run it again.");
  }
}
