// The files of an external table, as they are now. They are the user's, and are never written or removed.
import { existsSync, readdirSync, realpathSync, statSync } from "node:fs";
import { join, resolve, sep } from "node:path";
import { unescape } from "node:querystring";
import {
  type DataFile,
  dataColumnCount,
  type ExternalFiles,
  type FilePartition,
  type FileSource,
  type Partition,
  partitionColumnsOf,
  type Table,
} from "../catalog/table.js";
import { SPARK_SQL } from "../engines/sql/dialect.js";
import { ScoriaError } from "../syntax/error.js";
import { parseValue } from "../types/text.js";
import { faultInHead } from "./external-heads.js";
import { comparePartitions } from "./partition-list.js";

/** Low, so that a guess errs towards many rows. */
const BYTES_PER_VALUE = { csv: 4, json: 12, parquet: 2 };
/** Spark's rule for what is no data, such as `_SUCCESS` and checksums. It spares the folders of a column like `_day`. */
const HIDDEN = /^\.|^_[^=]*$/;
/** What Hive and Spark write as %XX in the name of a partition's folder. */
const ESCAPED = /["#%'*/:=?\\[\]^{]/g;

export function withExternalFiles(table: Table, source: FileSource): Table {
  const { partitions, stamps, problem } = survey(table, source);
  const total = (measure: "rows" | "bytes"): number => partitions.reduce((sum, part) => sum + part[measure], 0);
  const checked = new Set<string>();
  const files: ExternalFiles = {
    format: source.format,
    stamps,
    problem,
    check(paths) {
      paths.forEach((path, i) => {
        const fault = checked.has(path) ? undefined : faultInHead(table, source.format, path, i === 0);
        if (fault !== undefined)
          throw new ScoriaError(`Cannot read ${path} as ${table.name}: ${fault.cause}`, undefined, fault.hint);
        checked.add(path);
      });
    },
    partitionFolders: () =>
      reading(table, source, () =>
        foldersAt(
          source.location,
          partitionColumnsOf(table).map(({ name }) => name),
        ),
      ),
  };
  const [rows, bytes] = [total("rows"), total("bytes")];
  const external = { sql: SPARK_SQL.quoteIdentifier(table.name), unreadable: [], bytes, files };
  return { ...table, partitions, statistics: { rows, bytes, columns: [] }, external };
}

interface Survey extends Pick<ExternalFiles, "stamps" | "problem"> {
  readonly partitions: readonly Partition[];
}

/** A location that cannot be read is a fault only of a statement that reads rows. */
function survey(table: Table, source: FileSource): Survey {
  const levels = partitionColumnsOf(table);
  const added = levels.length === 0 ? [{ texts: [], location: source.location }] : (source.partitions ?? []);
  const rowBytes = BYTES_PER_VALUE[source.format.kind] * dataColumnCount(table);
  const stamps = new Map<string, string>();
  let problem: string | undefined;
  const filesOf = (partition: FilePartition): DataFile[] => {
    statSync(source.location);
    const folder = partition.location ?? usualFolder(table, source, partition);
    return (existsSync(folder) ? filesAt(folder) : []).map(({ path, size, time }) => {
      if (stamps.has(path)) throw new Error(`${path} lies in two partitions`);
      stamps.set(path, `${size}@${time}`);
      return { path, rows: Math.ceil(size / rowBytes), bytes: size, bucket: undefined, columns: [] };
    });
  };
  const partitions = added.map((partition): Partition => {
    let files: DataFile[] = [];
    try {
      files = reading(table, source, () => filesOf(partition));
    } catch (error) {
      problem ??= (error as ScoriaError).message;
    }
    return {
      values: partition.texts.map((text, level) => parseValue(text, levels[level].type)!),
      rows: files.reduce((sum, { rows }) => sum + rows, 0),
      bytes: files.reduce((sum, { bytes }) => sum + bytes, 0),
      files,
    };
  });
  return { partitions: partitions.sort(comparePartitions), stamps, problem };
}

function reading<T>({ name }: Table, { location }: FileSource, action: () => T): T {
  try {
    return action();
  } catch (error) {
    const { code, message } = error as NodeJS.ErrnoException;
    const cause = code === "ENOENT" ? "there is no such file or folder" : message;
    throw new ScoriaError(`Cannot read ${location}, the location of ${name}: ${cause}`);
  }
}

function usualFolder(table: Table, { location }: FileSource, { texts }: FilePartition): string {
  const escaped = (text: string): string =>
    text.replace(ESCAPED, (character) => `%${character.charCodeAt(0).toString(16).toUpperCase()}`);
  return join(location, ...partitionColumnsOf(table).map(({ name }, i) => `${escaped(name)}=${escaped(texts[i])}`));
}

function visibleIn(folder: string): string[] {
  return readdirSync(folder)
    .filter((name) => !HIDDEN.test(name))
    .sort();
}

function filesAt(path: string): { path: string; size: number; time: number }[] {
  const stats = statSync(path);
  if (stats.isDirectory()) return visibleIn(path).flatMap((name) => filesAt(join(path, name)));
  return stats.isFile() && stats.size > 0 ? [{ path, size: stats.size, time: stats.mtimeMs }] : [];
}

function foldersAt(location: string, levels: readonly string[]): Required<FilePartition>[] {
  if (levels.length === 0) return [{ texts: [], location }];
  return visibleIn(location).flatMap((name) => {
    const path = join(location, name);
    const parts = /^([^=]+)=(.+)$/s.exec(name);
    if (parts === null || !statSync(path).isDirectory()) return [];
    if (unescape(parts[1]).toLowerCase() !== levels[0]) throw new Error(`${path} should begin with ${levels[0]}=`);
    return foldersAt(path, levels.slice(1)).map((below) => ({ ...below, texts: [unescape(parts[2]), ...below.texts] }));
  });
}

/** With absolute paths, none of them in the data root, from which a commit removes whatever its catalog does not know. */
export function withFixedLocations(source: FileSource, dataRoot: string): FileSource {
  const real = (path: string): string => (existsSync(path) ? realpathSync(path) : resolve(path));
  const fixed = (location: string): string => {
    if (!`${real(location)}${sep}`.startsWith(`${real(dataRoot)}${sep}`)) return resolve(location);
    const message = `The location ${location} is in the data root, where the warehouse removes files that are not its own`;
    throw new ScoriaError(message, undefined, "Move the files to another folder.");
  };
  const partitions = source.partitions?.map(({ texts, location }) => ({
    texts,
    location: location && fixed(location),
  }));
  return { ...source, location: fixed(source.location), partitions };
}
