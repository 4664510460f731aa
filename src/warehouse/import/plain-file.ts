import { isUtf8 } from "node:buffer";
import { createReadStream, createWriteStream } from "node:fs";
import { open, stat, writeFile } from "node:fs/promises";
import { extname, resolve } from "node:path";
import { createInterface } from "node:readline";
import { Duplex } from "node:stream";
import * as consumers from "node:stream/consumers";
import { pipeline } from "node:stream/promises";
import { createGunzip } from "node:zlib";
import { ScoriaError } from "../../syntax/error.js";
import { HEAD_BYTES } from "./csv-layout.js";
import type { ImportContext, ImportFormat } from "./source.js";

/** The file in a form that can be read many times and in parallel: uncompressed, and UTF-8 if it is text. */
export interface PlainFile {
  readonly path: string;
  readonly format: ImportFormat;
  readonly head: Buffer;
  readonly bytes: number;
}

const TAIL_BYTES = 4096;
const COPY_BYTES = 1 << 20;

/** What a decoder puts in the place of bytes that it cannot read. */
export const REPLACEMENT = "\uFFFD";

const BYTE_ORDER_MARKS: Readonly<Record<string, string>> = { fffe: "utf-16le", feff: "utf-16be" };

/** Copies the file only where it has to. */
export async function plainFile(context: ImportContext): Promise<PlainFile> {
  const { file, options } = context;
  let path = resolve(file);
  const copy = async (start: number, ...transforms: Duplex[]): Promise<Buffer> =>
    headOf((path = await scratchCopy(context, path, start, ...transforms)));
  try {
    let head = (await stat(path)).isFile() ? await headOf(path) : await copy(0);
    if (head.toString("hex", 0, 2) === "1f8b") head = await copy(0, createGunzip());
    if (head.toString("hex", 0, 4) === "504b0304")
      throw new Error("it is a ZIP archive or a spreadsheet, not CSV, JSON Lines or Parquet");
    const found = async (format: ImportFormat): Promise<PlainFile> => ({
      path,
      format,
      head,
      bytes: (await stat(path)).size,
    });
    if (options.format === "parquet" || (options.format === undefined && isParquet(file, head)))
      return await found("parquet");

    const encoding = BYTE_ORDER_MARKS[head.toString("hex", 0, 2)] ?? options.encoding;
    if (head.toString("hex", 0, 3) === "efbbbf") head = await copy(3);
    else if (encoding !== undefined) head = await headOf((path = await decodedCopy(context, path, encoding)));
    return await found(options.format ?? textFormat(file, head));
  } catch (error) {
    if (error instanceof ScoriaError) throw error;
    const { code, message } = error as NodeJS.ErrnoException;
    const cause = code === "ENOENT" ? "there is no such file" : code === "EISDIR" ? "it is a folder" : message;
    throw new ScoriaError(`Cannot read ${file}: ${cause}`);
  }
}

/** Of a file from the byte `start` on. Gives the copy's path. */
export async function scratchCopy(
  context: ImportContext,
  path: string,
  start: number,
  ...transforms: Duplex[]
): Promise<string> {
  const target = context.scratchFile();
  // A pipe cannot be read at a position, not even at 0.
  const input = createReadStream(path, { start: start || undefined, highWaterMark: COPY_BYTES });
  await pipeline([input, ...transforms, createWriteStream(target)]);
  return target;
}

/** Of bytes that were read as Latin-1. Gives the file's path. */
export async function scratchText(context: ImportContext, parts: readonly string[]): Promise<string> {
  const path = context.scratchFile();
  await writeFile(path, parts.join(""), "latin1");
  return path;
}

async function decodedCopy(context: ImportContext, path: string, encoding: string): Promise<string> {
  if (!/^utf-?(8|16)/i.test(encoding) && (await isUtf8BeyondAscii(path))) {
    const hint = `Leave out --encoding. If the file really is ${encoding}, save it as UTF-8.`;
    throw new ScoriaError(`${context.file} reads as UTF-8, which ${encoding} would garble`, undefined, hint);
  }
  try {
    return await scratchCopy(context, path, 0, decoder(encoding, true));
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== "ERR_ENCODING_INVALID_ENCODED_DATA") throw error;
    const marked = await scratchCopy(context, path, 0, decoder(encoding, false));
    const found = await findLine(context.file, marked, (text) => text.includes(REPLACEMENT));
    const hint = "Name the file's encoding with --encoding. For rare Chinese characters, that is gb18030.";
    throw new ScoriaError(`${context.file}, line ${found?.line}: the text is not ${encoding}`, undefined, hint);
  }
}

/** Text in another encoding hardly ever is, beyond a character or two. */
async function isUtf8BeyondAscii(path: string): Promise<boolean> {
  let found = false;
  const look = async (texts: AsyncIterable<string>): Promise<boolean> => {
    for await (const text of texts) found ||= Buffer.byteLength(text) > text.length;
    return found;
  };
  return pipeline(createReadStream(path), decoder("utf-8", true), look).catch(() => false);
}

function decoder(encoding: string, fatal: boolean): Duplex {
  const text = new TextDecoder(encoding === "latin-1" ? "latin1" : encoding, { fatal });
  return Duplex.from(async function* (chunks: AsyncIterable<Buffer>) {
    for await (const chunk of chunks) yield text.decode(chunk, { stream: true });
    yield text.decode();
  });
}

async function headOf(path: string): Promise<Buffer> {
  const handle = await open(path);
  const { buffer, bytesRead } = await handle.read(Buffer.alloc(HEAD_BYTES)).finally(() => handle.close());
  return buffer.subarray(0, bytesRead);
}

export function tailOf({ path, bytes }: PlainFile): Promise<string> {
  return consumers.text(createReadStream(path, { start: Math.max(0, bytes - TAIL_BYTES) }));
}

/** About how often a text occurs in the file, going by its head. It is at least 1. */
export function expectedCount({ head, bytes }: PlainFile, text: string): number {
  return head.toString("latin1").split(text).length * Math.max(1, bytes / HEAD_BYTES);
}

function isParquet(file: string, head: Buffer): boolean {
  return head.toString("latin1", 0, 5) === "PAR1\x15" || extensionOf(file) === ".parquet";
}

function textFormat(file: string, head: Buffer): ImportFormat {
  if ([".jsonl", ".ndjson", ".json"].includes(extensionOf(file))) return "jsonl";
  return /^\s*(\[\s*)?\{\s*"/.test(head.toString("utf8", 0, 1000)) ? "jsonl" : "csv";
}

function extensionOf(file: string): string {
  return extname(file.toLowerCase().replace(/\.gz$/, ""));
}

/** The first line that is not blank and passes the test. Bytes that are not UTF-8 on the way there are an error. */
export async function findLine(
  file: string,
  path: string,
  test: (text: string) => boolean,
): Promise<{ text: string; line: number } | undefined> {
  const input = createReadStream(path, "latin1");
  let line = 0;
  try {
    for await (const raw of createInterface({ input, crlfDelay: Infinity })) {
      const bytes = Buffer.from(raw, "latin1");
      line++;
      if (!isUtf8(bytes)) {
        const hint = "Name the file's encoding, as in --encoding windows-1252 or --encoding gbk.";
        throw new ScoriaError(`${file}, line ${line}: the text is not UTF-8`, undefined, hint);
      }
      const text = bytes.toString();
      if (text.trim() !== "" && test(text)) return { text, line };
    }
    return undefined;
  } finally {
    input.destroy();
  }
}

export async function checkEncoding(file: string, path: string): Promise<void> {
  await findLine(file, path, () => false);
}
