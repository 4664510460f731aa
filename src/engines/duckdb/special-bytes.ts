import type { LineStyle } from "../lines.js";
import { INLINED_BYTES, type StringCursor } from "./string-cursor.js";

/** JSON's `\u0001`. */
export const LONGEST_ESCAPE = 6;

const [QUOTE, SPACE] = Buffer.from('" ');

/** For each size, three words with a space in every byte beyond it. DuckDB has zeros there, which JSON would escape. */
const PADDING = new Int32Array(
  new Uint8Array(INLINED_BYTES * (INLINED_BYTES + 1)).map((_, i) =>
    i % INLINED_BYTES >= Math.floor(i / INLINED_BYTES) ? SPACE : 0,
  ).buffer,
);

/** The bytes that keep a string from being copied into a line as it is. */
export class SpecialBytes {
  /** For each byte, whether the style must see the whole of a string that starts with it. */
  readonly first: Uint8Array;
  /** For each two bytes, whether either is special. */
  private readonly pairs = new Uint8Array(1 << 16);
  /** What stands for each special byte, between quotes. */
  private readonly escapes: readonly (Buffer | undefined)[];

  constructor({ field, specialByte, specialFirstByte }: LineStyle) {
    const characters = Array.from({ length: 256 }, (_, byte) => String.fromCharCode(byte));
    this.first = Uint8Array.from(characters, (one) => Number(specialFirstByte?.test(one) ?? false));
    this.escapes = characters.map((one) =>
      specialByte.test(one) ? Buffer.from(field(`a${one}`).slice('"a'.length, -1)) : undefined,
    );
    const single = Uint8Array.from(this.escapes, (escape) => Number(escape !== undefined));
    single.forEach((isSpecial, byte) => {
      if (isSpecial) this.pairs.fill(1, byte << 8, (byte + 1) << 8);
      else this.pairs.set(single, byte << 8);
    });
  }

  /** Of a string that lies within three words. */
  areIn(first: number, second: number, third: number, size: number): boolean {
    const { pairs } = this;
    const at = 3 * size;
    const seen =
      inWord(first | PADDING[at], pairs) |
      inWord(second | PADDING[at + 1], pairs) |
      inWord(third | PADDING[at + 2], pairs);
    return seen !== 0;
  }

  /** Copies a string of at least four bytes, and tells whether it has any. */
  copy({ view: source, from, to }: StringCursor, view: DataView, start: number): boolean {
    const { pairs } = this;
    const shift = start - from;
    const last = source.getInt32(to - 4, true);
    let seen = inWord(last, pairs);
    for (let at = from; at < to - 4; at += 4) {
      const word = source.getInt32(at, true);
      view.setInt32(at + shift, word, true);
      seen |= inWord(word, pairs);
    }
    view.setInt32(to - 4 + shift, last, true);
    return seen !== 0;
  }

  /** Writes a string between quotes, and gives where that ends. */
  quote({ view: source, from, to }: StringCursor, view: DataView, start: number): number {
    const { escapes } = this;
    let end = start;
    view.setUint8(end++, QUOTE);
    for (let at = from; at < to; at++) {
      const byte = source.getUint8(at);
      const escape = escapes[byte];
      if (escape === undefined) view.setUint8(end++, byte);
      else for (let i = 0; i < escape.length; i++) view.setUint8(end++, escape[i]);
    }
    view.setUint8(end, QUOTE);
    return end + 1;
  }
}

function inWord(word: number, pairs: Uint8Array): number {
  return pairs[word & 0xff_ff] | pairs[word >>> 16];
}
