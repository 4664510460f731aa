import { tmpdir } from "node:os";
import { ScoriaError } from "../../syntax/error.js";
import { WIDEN } from "../errors.js";
import { missingColumn } from "../external-scan.js";
import { MAKE_ROOM } from "../full-disk.js";

const TYPE_NAMES: Readonly<Record<string, string>> = {
  INT8: "TINYINT",
  INT16: "SMALLINT",
  INT32: "INT",
  INT64: "BIGINT",
  INT128: "a 128-bit integer",
  HUGEINT: "128-bit",
};

const MISSING_COLUMN = /Binder Error: Table "external_files" does not have a column named "(.*)"/;
/** What lies between these parts is advice on options that the user cannot set. */
const MALFORMED_CSV = /CSV Error on Line: (\d+)\n[^]*?^(.+)\n+Possible [^]*^ {2}file = (.+)/m;
const CONFUSED_CSV = /The CSV Parser state machine reached an invalid state/;
const UNSPLITTABLE_CSV = /The Parallel CSV Reader currently does not support a full read/;
const MALFORMED_JSON = /((?:Malformed JSON|JSON transform error) in file .*?)(?: Try auto-detecting.*)?$/m;
const LONG_CSV_LINE = /^Maximum line size of (\d+) bytes/;
const LONG_JSON = /"maximum_object_size" of (\d+) bytes exceeded while reading file "(.*)"/;
/** It comes as an internal error. */
const DEEP_JSON = /JSON exceeds maximum recursion depth/;
export const MAX_JSON_DEPTH = 127;
/** It may come wrapped in the JSON of another error. */
const FAILED_WRITE = /Could not write file \\?"(.*?)\\?": ([^"\n]+)/;
const SPLIT_PATH = /Path: cannot join incompatible paths: ".*" onto "(.*)"/s;
const NO_ROOM =
  /(?:Cannot open file|Failed to create directory) \\?"(.*?)\\?": (No space left on device|Disk quota exceeded)/;
const SPILL_LIMIT = /failed to offload data block/;

/** It names settings that the user cannot reach. */
const OWN_ADVICE = /\s+Possible solutions:.*/s;

/** The classes of error that data or the machine can cause. Any other means that we wrote bad SQL. */
const HINTS: ReadonlyMap<string, string | undefined> = new Map([
  ["Invalid Input", undefined],
  ["Conversion", undefined],
  ["Out of Range", WIDEN],
  ["Decimal", WIDEN],
  ["Divide by Zero", undefined],
  ["IO", undefined],
  [
    "Out of Memory",
    "Filter earlier, raise the memory limit, or run on a machine with more memory or temporary disk space.",
  ],
]);

export class OutOfMemory extends ScoriaError {}

/** What does not fit in memory does not fit on the disk either. */
export class OutOfSpillRoom extends OutOfMemory {}

/** A value or a file's text is to blame, and not the machine. */
export class BadInput extends ScoriaError {}

export function failedWrite(path: string, cause: string): ScoriaError {
  return new ScoriaError(`Cannot write ${path}: ${cause}`, undefined, MAKE_ROOM);
}

/** A ScoriaError where the fault is the data's; otherwise the error itself. */
export function translateError(error: Error): Error {
  const missing = MISSING_COLUMN.exec(error.message);
  if (missing !== null) return missingColumn(missing[1]);
  const unwritten = FAILED_WRITE.exec(error.message) ?? NO_ROOM.exec(error.message);
  if (unwritten !== null) return failedWrite(unwritten[1], unwritten[2]);
  if (SPILL_LIMIT.test(error.message)) {
    const hint = `${MAKE_ROOM} TMPDIR can name another folder.`;
    return new OutOfSpillRoom(
      `The query needs more memory than it may use, and ${tmpdir()} has no room for the rest`,
      undefined,
      hint,
    );
  }
  const split = SPLIT_PATH.exec(error.message);
  if (split !== null) {
    return new ScoriaError(
      `DuckDB cannot open a name that begins with a backslash, in ${split[1]}`,
      undefined,
      "Rename it.",
    );
  }
  const malformed = MALFORMED_CSV.exec(error.message);
  if (malformed !== null) {
    const [, line, cause, file] = malformed;
    const limit = LONG_CSV_LINE.exec(cause)?.[1];
    if (limit !== undefined) {
      const message = `${file}, line ${line}: the row is longer than ${Number(limit) >> 20} MB`;
      return new BadInput(message, undefined, "Look for a quote on this line that is never closed.");
    }
    const hint = "Check the columns, the delimiter and the quotes of the table against the file.";
    return new BadInput(`${file}, line ${line}: ${cause}`, undefined, hint);
  }
  if (CONFUSED_CSV.test(error.message)) {
    const hint = "End all of its lines the same way, and close each quote.";
    return new BadInput("A CSV file mixes kinds of line ends, or has a stray quote", undefined, hint);
  }
  if (UNSPLITTABLE_CSV.test(error.message)) {
    const cause = "A CSV file cannot be read in parts, because its quoted values hold lines that look like rows";
    return new BadInput(cause, undefined, "Load it with scoria import.");
  }
  const long = LONG_JSON.exec(error.message);
  if (long !== null) return new BadInput(`A record of ${long[2]} is longer than ${Number(long[1]) >> 20} MB`);
  if (DEEP_JSON.test(error.message)) return new BadInput(`A JSON value is nested more than ${MAX_JSON_DEPTH} deep`);
  const json = MALFORMED_JSON.exec(error.message);
  if (json !== null) {
    return new BadInput(json[1], undefined, "Write JSON Lines: one object a line, with no array around them.");
  }
  const match = /^(?:Failed to [a-z ]+: )?([A-Za-z ]+) Error: (.*)$/s.exec(error.message);
  if (match === null || !HINTS.has(match[1])) return error;
  // The excerpt that follows is of our SQL, which the user has never seen.
  const cause = match[2].replace(/\n\nLINE \d+: .*\n *\^+\s*$/, "").replace(OWN_ADVICE, "");
  const numeric = match[1] === "Conversion" || match[1] === "Out of Range";
  const Kind = match[1] === "Out of Memory" ? OutOfMemory : match[1] === "IO" ? ScoriaError : BadInput;
  const translated = new Kind(numeric ? inOurTerms(cause) : cause, undefined, HINTS.get(match[1]));
  translated.cause = error;
  return translated;
}

function inOurTerms(message: string): string {
  return message
    .replace(/ when casting from source column .*$/s, "")
    .replace(/\. You might want to add an explicit cast.*$|[!;]$/s, "")
    .replace(/^Type \S+ with value (\S+) can't be cast .* destination type /, "Overflow: $1 does not fit in ")
    .replace(/'.*'|".*"|\b(?:INT\d+|HUGEINT)\b/gs, (word) => TYPE_NAMES[word] ?? word);
}
