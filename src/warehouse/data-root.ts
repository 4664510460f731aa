// A run deletes the files that its catalog does not know, so a data root belongs to exactly one warehouse.
import { existsSync, readFileSync, realpathSync, statSync } from "node:fs";
import { dirname, join, relative, resolve, sep } from "node:path";
import { ScoriaError } from "../syntax/error.js";
import { createDurably, type FileStore, writeDurably } from "./files.js";
import { writeDirectories } from "./layout.js";

/** A file in the warehouse that holds the path of a data root apart from it. */
const RECORD = "data-root.txt";
/** A file in such a data root that holds the path of its warehouse. */
const OWNER = "warehouse.txt";

export function catalogPathOf(warehouse: string): string {
  return join(warehouse, "catalog.sqlite");
}

export function dataRootOf(warehouse: string): string {
  return resolve(warehouse, pathIn(join(warehouse, RECORD)) ?? "data");
}

/**
 * A new warehouse takes a folder without tables and remembers it. Any other must be given the one that it has. Another
 * process may be creating the same warehouse: its record and its catalog come before its files, so those are looked at first.
 */
export function claimDataRoot(warehouse: string, files: FileStore): void {
  const root = resolve(files.locate("."));
  const [contents, written] = hasCatalog(warehouse) ? [[], []] : [files.children("."), writeDirectories(files)];
  const isUnclaimed = !hasCatalog(warehouse);
  const known = dataRootOf(warehouse);
  const record = join(warehouse, RECORD);
  if (root !== known && !isUnclaimed) {
    const hint = `Leave out --data-root. To move the files, move that folder and write its new path into ${record}.`;
    throw new ScoriaError(`The warehouse keeps its files in ${known}, not in ${root}`, undefined, hint);
  }
  if (!isUnclaimed) return;
  if (root !== known && contents.length > 0) {
    throw new ScoriaError(`The data root ${root} is not empty`, undefined, "Give each warehouse a folder of its own.");
  }
  if (written.length > 0) {
    const hint = `Put catalog.sqlite back, or choose another warehouse. To start afresh, delete ${root}.`;
    throw new ScoriaError(
      `The warehouse has no catalog, but it has files in ${files.locate(written[0])}`,
      undefined,
      hint,
    );
  }
  createDurably(warehouse);
  createDurably(root);
  // One within the warehouse is moved and copied with it.
  if (root !== known) writeDurably(record, `${root.startsWith(warehouse + sep) ? relative(warehouse, root) : root}\n`);
}

/** A copy of a warehouse may still lead to the original's data root, and must not write there. */
export function checkOwner(warehouse: string, files: FileStore): void {
  const root = files.locate(".");
  if (!existsSync(root)) {
    // An archive may have left out an empty folder.
    if (!existsSync(join(warehouse, RECORD))) return createDurably(resolve(root));
    const hint = `Mount it, or write its new path into ${join(warehouse, RECORD)}.`;
    throw new ScoriaError(`The data root ${resolve(root)} does not exist`, undefined, hint);
  }
  const [own, real] = [realpathSync(warehouse), realpathSync(root)];
  if (real.startsWith(own + sep)) return;
  const mark = join(real, OWNER);
  const owner = pathIn(mark) ?? warehouseHolding(real);
  if (owner === own) return;
  if (owner !== undefined && realPathOf(owner) !== own) {
    const message = `The files in ${real} belong to the warehouse ${owner}`;
    const copying = `copy those files too, and write their new path into ${join(warehouse, RECORD)}.`;
    // One that cannot be seen from here may be at work on another machine.
    if (!hasCatalog(owner)) {
      throw new ScoriaError(
        message,
        undefined,
        `If that one has moved here, delete ${mark}. If this is a copy, ${copying}`,
      );
    }
    if (keepsFilesIn(owner, real)) throw new ScoriaError(message, undefined, `To write to a copy of it, ${copying}`);
  }
  writeDurably(mark, `${own}\n`);
}

/** A data root within its own warehouse does not name it. */
function warehouseHolding(root: string): string | undefined {
  for (let folder = dirname(root); folder !== dirname(folder); folder = dirname(folder)) {
    if (hasCatalog(folder) && keepsFilesIn(folder, root)) return folder;
  }
  return undefined;
}

/** An empty file is none: a catalog gets its tables before the first file is written. */
function hasCatalog(warehouse: string): boolean {
  const path = catalogPathOf(warehouse);
  return existsSync(path) && statSync(path).size > 0;
}

function keepsFilesIn(warehouse: string, root: string): boolean {
  return realPathOf(dataRootOf(warehouse)) === root;
}

function pathIn(file: string): string | undefined {
  return existsSync(file) ? readFileSync(file, "utf8").replace(/\r?\n$/, "") : undefined;
}

function realPathOf(path: string): string | undefined {
  return existsSync(path) ? realpathSync(path) : undefined;
}
