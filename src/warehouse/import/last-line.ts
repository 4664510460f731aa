// DuckDB's CSV reader reports a line that is longer than it allows, unless that is the file's last. That one it may drop.
import { closeSync, fstatSync, openSync, readSync } from "node:fs";

const BLOCK_BYTES = 1 << 14;
/** DuckDB counts line ends too. */
const MARGIN_BYTES = 4;

/** Of the last line that is not empty. */
export function mayLoseLastLine(path: string, lineBytes: number): boolean {
  const file = openSync(path, "r");
  try {
    const block = Buffer.alloc(BLOCK_BYTES);
    let length = 0;
    for (let end = fstatSync(file).size; end > 0; end -= BLOCK_BYTES) {
      const start = Math.max(0, end - BLOCK_BYTES);
      const lines = block.toString("latin1", 0, readSync(file, block, 0, end - start, start)).split(/[\r\n]/);
      while (length === 0 && lines.at(-1) === "") lines.pop();
      length += lines.at(-1)?.length ?? 0;
      if (length + MARGIN_BYTES > lineBytes) return true;
      if (lines.length > 1) return false;
    }
    return false;
  } finally {
    closeSync(file);
  }
}
