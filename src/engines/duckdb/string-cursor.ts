// DuckDB keeps a string in four words: its length, then up to 12 bytes in place, or else 4 bytes and an address. The
// driver makes a native call for each address, which costs more than all else that an export does. But the long strings
// of a result mostly lie end to end, so one call fetches a whole run of them.
import type { DuckDBVarCharVector, DuckDBVector } from "@duckdb/node-api";
import { loadDriver } from "./driver.js";

export const WORDS = 4;
const LENGTH = 0;
const ADDRESS_LOW = 2;
const ADDRESS_HIGH = 3;
export const INLINED_BYTES = 12;
const MAX_RUN_BYTES = 2 ** 24;

/** Shows the strings of a vector one after another, without copying them. */
export class StringCursor {
  /** The present string is in `view`, from the byte `from` up to `to`. */
  view: DataView;
  from = 0;
  to = 0;
  private readonly inlined: DataView;
  private readonly inlinedBytes: Buffer;
  readonly words: Int32Array;
  private readonly present: Presence;
  private run: DataView;
  private runBytes: Buffer;
  private runLength = 0;
  private runLow = 0;
  private runHigh = 0;

  constructor(private readonly vector: DuckDBVarCharVector) {
    this.view = this.run = this.inlined = vector["dataView"];
    this.runBytes = this.inlinedBytes = bytesOf(this.inlined);
    this.words = new Int32Array(this.inlined.buffer, this.inlined.byteOffset, WORDS * vector.itemCount);
    this.present = presenceOf(vector);
  }

  /** To a row that is not NULL. It is quickest in the order of the rows. */
  moveTo(row: number): this {
    const length = this.words[WORDS * row + LENGTH];
    if (length <= INLINED_BYTES) {
      this.view = this.inlined;
      this.from = 4 * (WORDS * row + 1);
    } else {
      const offset = this.words[WORDS * row + ADDRESS_LOW] - this.runLow;
      const isInRun =
        this.words[WORDS * row + ADDRESS_HIGH] === this.runHigh && offset >= 0 && offset + length <= this.runLength;
      if (!isInRun) this.fetchRun(row);
      this.view = this.run;
      this.from = isInRun ? offset : 0;
    }
    this.to = this.from + length;
    return this;
  }

  get text(): string {
    return (this.view === this.inlined ? this.inlinedBytes : this.runBytes).toString("utf8", this.from, this.to);
  }

  isNull(row: number): boolean {
    return isAbsent(this.present, row);
  }

  private fetchRun(first: number): void {
    const { words, vector } = this;
    for (let word = 0; word < WORDS; word++) RUN[word] = words[WORDS * first + word];
    for (let row = first + 1, at = WORDS * row; at < words.length && RUN[LENGTH] < MAX_RUN_BYTES; row++, at += WORDS) {
      if (words[at + LENGTH] <= INLINED_BYTES || this.isNull(row)) continue;
      const follows =
        words[at + ADDRESS_HIGH] === RUN[ADDRESS_HIGH] && words[at + ADDRESS_LOW] === RUN[ADDRESS_LOW] + RUN[LENGTH];
      if (!follows) break;
      RUN[LENGTH] += words[at + LENGTH];
    }
    const blob = new (loadDriver().DuckDBBlobVector)(
      RUN_VIEW,
      vector["validity"].slice(first, 1),
      vector["vector"],
      0,
      1,
    );
    const { buffer, byteOffset, byteLength } = blob.getItemBytes(0)!;
    this.run = new DataView(buffer, byteOffset, byteLength);
    this.runBytes = bytesOf(this.run);
    this.runLength = byteLength;
    this.runLow = RUN[ADDRESS_LOW];
    this.runHigh = RUN[ADDRESS_HIGH];
  }
}

/** A bit for each row. Undefined if none is NULL. */
export type Presence = Uint8Array | undefined;

export function presenceOf(vector: DuckDBVector): Presence {
  const bits = (vector as DuckDBVarCharVector)["validity"]["data"] as BigUint64Array | null;
  return bits === null ? undefined : new Uint8Array(bits.buffer, bits.byteOffset, bits.byteLength);
}

export function isAbsent(present: Presence, row: number): boolean {
  return present !== undefined && (present[row >> 3] & (1 << (row & 7))) === 0;
}

function bytesOf({ buffer, byteOffset, byteLength }: DataView): Buffer {
  return Buffer.from(buffer, byteOffset, byteLength);
}

/** The four words that show a run to the driver as one long blob. */
const RUN = new Int32Array(WORDS);
const RUN_VIEW = new DataView(RUN.buffer);
