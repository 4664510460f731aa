import { createWriteStream } from "node:fs";
import { join } from "node:path";
import type { Readable } from "node:stream";
import { finished } from "node:stream/promises";
import { makeTemporaryDirectory, removeTemporaryDirectory } from "../engines/duckdb/temporary-directory.js";
import type { Database } from "../runtime/database.js";
import { ScoriaError } from "../syntax/error.js";
import type { Imported } from "./protocol.js";
import type { ImportRequest } from "./requests.js";

/** All of the user's name for a file that reaches a path. It tells the format. */
const EXTENSIONS = /(?:\.\w{1,10}){0,2}$/;

/** Imports the body of a request, by way of a temporary file. */
export async function importUpload(
  db: Database,
  { table, file, encoding }: ImportRequest,
  body: Readable,
  signal: AbortSignal,
): Promise<Imported> {
  const directory = makeTemporaryDirectory();
  const path = join(directory, `upload${EXTENSIONS.exec(file)![0]}`);
  try {
    await receive(body, path).catch(({ message }: Error) => {
      throw new ScoriaError(`Cannot receive ${file}: ${message}`);
    });
    return await db.importFile(table, path, { encoding, signal });
  } catch (error) {
    if (error instanceof ScoriaError) error.message = error.message.replaceAll(path, () => file);
    throw error;
  } finally {
    removeTemporaryDirectory(directory);
  }
}

/** A browser reads no answer before it has sent everything, so the body is read to its end even if it cannot be stored. */
async function receive(body: Readable, path: string): Promise<void> {
  const file = body.pipe(createWriteStream(path, { highWaterMark: 2 ** 20 })).on("error", () => body.resume());
  try {
    await finished(body);
    await finished(file);
  } finally {
    file.destroy();
  }
}
