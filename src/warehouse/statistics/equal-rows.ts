import type { HashedColumn } from "../../engines/duckdb/hashed-columns.js";

/** A column's rows in groups of one hash, numbered as they first appear. Two values of one hash could only hide a key. */
export interface EqualRows {
  /** -1 for NULL. */
  readonly groupOfRow: Int32Array;
  readonly firstRows: Int32Array;
  readonly counts: Int32Array;
}

/** A `Map` would need a heap object for each hash, so this is an open table of group numbers. */
export function equalRows({ hashes, present }: HashedColumn): EqualRows {
  const mask = 2 ** (33 - Math.clz32(present.length)) - 1;
  const slots = new Int32Array(mask + 1).fill(-1);
  const groupOfRow = new Int32Array(hashes.length / 2).fill(-1);
  const [firstRows, counts] = [new Int32Array(present.length), new Int32Array(present.length)];
  const differ = (a: number, b: number): boolean =>
    hashes[2 * a] !== hashes[2 * b] || hashes[2 * a + 1] !== hashes[2 * b + 1];
  let groups = 0;
  for (const row of present) {
    let slot = hashes[2 * row] & mask;
    while (slots[slot] >= 0 && differ(row, firstRows[slots[slot]])) slot = (slot + 1) & mask;
    if (slots[slot] < 0) firstRows[(slots[slot] = groups++)] = row;
    counts[(groupOfRow[row] = slots[slot])]++;
  }
  return { groupOfRow, firstRows: firstRows.subarray(0, groups), counts: counts.subarray(0, groups) };
}
