// Which bucket a key belongs in. The hash is Spark's variant of 32-bit Murmur3, so that Spark can trust our buckets.
import type { SqlType } from "../types/type.js";
import type { Value } from "../types/value.js";
import type { Layout } from "./table.js";

export const MAX_BUCKETS = 4096;

/** Spark's `hash` of several values starts from this, and each value's hash seeds the next. */
export const HASH_SEED = 42;

/** Spark keeps a DECIMAL of up to this many digits in a long. */
const MAX_LONG_DIGITS = 18;

/** Of a hash or direct layout, for one value of each of its columns. */
export function bucketOf({ kind, buckets }: Layout, key: readonly Value[], types: readonly SqlType[]): number {
  const count = buckets!;
  const remainder =
    kind === "direct"
      ? Number(((key[0] as bigint | null) ?? 0n) % BigInt(count))
      : key.reduce<number>((seed, value, i) => hashValue(value, types[i], seed), HASH_SEED) % count;
  return (remainder + count) % count;
}

const utf8 = new TextEncoder();
const word = new DataView(new ArrayBuffer(8));

export function hashValue(value: Value, type: SqlType, seed: number): number {
  if (value === null) return seed;
  switch (type.kind) {
    case "VOID":
    case "BOOLEAN":
    case "TINYINT":
    case "SMALLINT":
    case "INT":
    case "DATE":
      return hashInt(Number(value), seed);
    // Spark holds our TIMESTAMP as a BIGINT of nanoseconds.
    case "TIMESTAMP":
    case "BIGINT":
      return hashLong(value as bigint, seed);
    case "DATETIME":
      return hashLong((value as bigint) * 1000n, seed);
    // Equal values must hash alike, so there is one NaN, and adding 0 turns -0 into 0.
    case "FLOAT":
      word.setFloat32(0, (value as number) + 0);
      return hashInt(Number.isNaN(value) ? 0x7fc00000 : word.getInt32(0), seed);
    case "DOUBLE":
      if (Number.isNaN(value)) return hashLong(0x7ff8000000000000n, seed);
      word.setFloat64(0, (value as number) + 0);
      return hashWord(seed);
    case "DECIMAL":
      if (type.precision <= MAX_LONG_DIGITS) return hashLong(value as bigint, seed);
      return hashBytes(twosComplement(value as bigint), seed);
    case "STRING":
    case "VARCHAR":
    case "CHAR":
      return hashBytes(utf8.encode(value as string), seed);
    case "BINARY":
      return hashBytes(
        ((value as string).match(/../g) ?? []).map((digits) => parseInt(digits, 16)),
        seed,
      );
    case "ARRAY":
    case "MAP":
    case "STRUCT":
      throw new Error(`A bucket key has the type ${type.text}`);
  }
}

/** Of the bytes of a BINARY, or of a string in UTF-8. Unlike Murmur3 proper, each odd byte at the end is a signed block. */
export function hashBytes(bytes: ArrayLike<number>, seed: number): number {
  const { length } = bytes;
  let state = seed;
  let i = 0;
  for (; i + 4 <= length; i += 4) {
    state = absorb(state, bytes[i] | (bytes[i + 1] << 8) | (bytes[i + 2] << 16) | (bytes[i + 3] << 24));
  }
  for (; i < length; i++) state = absorb(state, (bytes[i] << 24) >> 24);
  return finish(state, length);
}

/** As few bytes as hold the number and its sign, highest first. */
function twosComplement(number: bigint): number[] {
  const bytes: number[] = [];
  for (let rest = number; ; rest >>= 8n) {
    bytes.push(Number(rest & 0xffn));
    if (rest >= -128n && rest < 128n) return bytes.reverse();
  }
}

export function hashInt(number: number, seed: number): number {
  return finish(absorb(seed, number), 4);
}

function hashLong(number: bigint, seed: number): number {
  word.setBigInt64(0, number);
  return hashWord(seed);
}

function hashWord(seed: number): number {
  return finish(absorb(absorb(seed, word.getInt32(4)), word.getInt32(0)), 8);
}

function absorb(state: number, block: number): number {
  const mixed = Math.imul(rotateLeft(Math.imul(block, 0xcc9e2d51), 15), 0x1b873593);
  return (Math.imul(rotateLeft(state ^ mixed, 13), 5) + 0xe6546b64) | 0;
}

function finish(state: number, length: number): number {
  let hash = state ^ length;
  hash = Math.imul(hash ^ (hash >>> 16), 0x85ebca6b);
  hash = Math.imul(hash ^ (hash >>> 13), 0xc2b2ae35);
  return hash ^ (hash >>> 16);
}

function rotateLeft(bits: number, by: number): number {
  return (bits << by) | (bits >>> (32 - by));
}
