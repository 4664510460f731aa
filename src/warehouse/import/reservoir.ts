import { hashInt } from "../../catalog/buckets.js";

/** Wider records are sampled from the table's files, which takes no memory. */
const MAX_BYTES = 32 << 20;

/** A uniform draw from records that pass by once, the same for the same seed (Vitter's algorithm R). */
export class Reservoir {
  private held: string[] = [];
  private bytes = 0;
  private seen = 0;

  constructor(
    private size: number,
    private readonly seed: number,
  ) {}

  /** As Latin-1. Undefined if they are all that there are, or too long to hold. */
  get records(): readonly string[] | undefined {
    return this.size > 0 && this.seen > this.size ? this.held : undefined;
  }

  offer(source: Buffer, start: number, end: number): void {
    const before = this.seen++;
    const slot = before < this.size ? before : Math.floor((hashInt(before, this.seed) >>> 0) * 2 ** -32 * this.seen);
    if (slot >= this.size) return;
    this.bytes += end - start - (this.held[slot]?.length ?? 0);
    this.held[slot] = source.toString("latin1", start, end);
    if (this.bytes > MAX_BYTES) [this.size, this.held] = [0, []];
  }
}
