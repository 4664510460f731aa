import { join } from "node:path";
import { Projects } from "../../binder/projects.js";
import { splitEntryName } from "../../catalog/names.js";
import { OutOfMemory, OutOfSpillRoom } from "../../engines/duckdb/errors.js";
import { makeTemporaryDirectory, removeTemporaryDirectory } from "../../engines/duckdb/temporary-directory.js";
import { ScoriaError } from "../../syntax/error.js";
import type { Transaction } from "../transaction.js";
import { noteEscapes } from "./csv-conventions.js";
import { checkLayout } from "./csv-doubts.js";
import { endOfData } from "./csv-ending.js";
import { csvLayout } from "./csv-layout.js";
import { csvSource, dataRows, tidiedCsvSource } from "./csv-source.js";
import { jsonSource } from "./json-source.js";
import { mayLoseLastLine } from "./last-line.js";
import { Loader, UnreadableError } from "./loader.js";
import { parquetFileSource } from "./parquet-source.js";
import { checkEncoding, plainFile, REPLACEMENT } from "./plain-file.js";
import { MAX_RECORD_BYTES } from "./plain-text.js";
import type { ImportContext, ImportOptions, Source } from "./source.js";

export type { ImportOptions } from "./source.js";

export interface ImportResult {
  readonly table: string;
  readonly rows: number;
  readonly created: boolean;
  /** Decisions that the user might not expect, such as skipped lines. */
  readonly notes: string[];
}

/** Creates a table from a CSV, JSON Lines or Parquet file, or appends the file to it. The caller commits. */
export async function importFile(
  transaction: Transaction,
  tableName: string,
  file: string,
  options: ImportOptions = {},
): Promise<ImportResult> {
  const table = targetOf(transaction, tableName.toLowerCase());
  const existing = transaction.find(table);
  if (existing?.kind === "view") throw new ScoriaError(`Cannot import into ${table}, which is a view`);
  if (existing?.materialized) throw new ScoriaError(`Cannot import into ${table}, which is a materialized view`);
  if (existing?.source !== undefined) throw new ScoriaError(`Cannot import into ${table}, which is an external table`);

  const notes = new Set<string>();
  let scratch: string | undefined;
  let scratchFiles = 0;
  const context: ImportContext = {
    file,
    options,
    bytesPerThread: transaction.bytesPerThread,
    query: (sql) => transaction.query(sql),
    scratchFile: () => join((scratch ??= makeTemporaryDirectory()), String(scratchFiles++)),
    note: (text) => notes.add(text),
  };
  try {
    const rows = await read(context, notes, existing === undefined, async (source) =>
      (await Loader.of(context, source, existing)).load(transaction, table),
    );
    if (rows === 0) context.note("The file has column names, but no rows.");
    return { table, rows, created: existing === undefined, notes: [...notes] };
  } catch (error) {
    if (!(error instanceof OutOfMemory) || error instanceof OutOfSpillRoom) throw error;
    const hint =
      "Raise --memory-limit or lower --parallelism. Each thread needs about 32 MB for CSV and 64 MB for JSON, and more for long rows.";
    throw new OutOfMemory(`Importing ${file} takes more memory than the limit allows`, undefined, hint);
  } finally {
    if (scratch !== undefined) removeTemporaryDirectory(scratch);
  }
}

/** A plain name may stand for the table of one project, as in a script. A qualified one is only itself. */
function targetOf(transaction: Transaction, name: string): string {
  const { text, project } = splitEntryName(name);
  if (text.trim() === "" || project === "") throw new ScoriaError("The table needs a name");
  if (project !== undefined) return name;
  const found = new Projects([]).resolve(transaction, { text, project });
  if (found?.kind === "ambiguity") throw new ScoriaError(found.message, undefined, found.hint);
  return found?.name ?? name;
}

/** Tries the quick way to read the file, and then the one that takes more. */
async function read(
  context: ImportContext,
  notes: Set<string>,
  isNewTable: boolean,
  load: (source: Source) => Promise<number>,
): Promise<number> {
  const plain = await plainFile(context);
  if (plain.format === "parquet") return load(await parquetFileSource(context, plain));
  if (plain.format === "jsonl") {
    try {
      return await load(await jsonSource(context, plain, true));
    } catch (error) {
      if (!(error instanceof UnreadableError)) throw error;
    }
    notes.clear();
    return load(await jsonSource(context, plain, false));
  }
  const layout = csvLayout(context, plain.head);
  // DuckDB does not look at the header.
  if (layout.headings.some((heading) => heading.includes(REPLACEMENT))) await checkEncoding(context.file, plain.path);
  checkLayout(context, layout, isNewTable);
  noteEscapes(context, layout);
  const endLine = await endOfData(context, plain, layout, () => dataRows(context, plain.path, layout));
  const isRegular = !layout.padded && endLine === undefined && !mayLoseLastLine(plain.path, MAX_RECORD_BYTES);
  try {
    if (isRegular) return await load(await csvSource(context, plain, layout));
  } catch (error) {
    if (!(error instanceof UnreadableError)) throw error;
  }
  return load(await tidiedCsvSource(context, plain, layout, endLine));
}
