// Lines that are written a column at a time, which keeps each loop small enough for V8 to make it quick. Every line has
// room of its own until they are joined.

const [COMMA, QUOTE] = Buffer.from(',"');

export class OpenLines {
  /** By row of the chunk: the bytes that its fields are sure to find, and where the next one goes. */
  rooms = new Int32Array();
  ends = new Int32Array();
  view = new DataView(new ArrayBuffer(0));
  private bytes = Buffer.alloc(0);
  private starts = new Int32Array();
  private limits = new Int32Array();
  private used = 0;

  /** For a new chunk. */
  reset(rows: number, room: number): void {
    if (rows > this.rooms.length)
      [this.rooms, this.ends, this.starts, this.limits] = [0, 1, 2, 3].map(() => new Int32Array(rows));
    this.rooms.fill(room);
  }

  /** Opens the lines from the row `first` on, as many as need about so many bytes. Gives the row after them. */
  open(first: number, rows: number, bytes: number, start: string): number {
    const { rooms, starts, ends, limits } = this;
    let [row, used] = [first, 0];
    for (; row < rows && used < bytes; row++) {
      ends[row] = starts[row] = used;
      limits[row] = used += rooms[row];
    }
    this.used = 0;
    this.take(used);
    for (let opened = first; opened < row; opened++) this.add(opened, start);
    return row;
  }

  /** Adds what has been given room. */
  add(row: number, ascii: string): void {
    for (let i = 0; i < ascii.length; i++) this.view.setUint8(this.ends[row]++, ascii.charCodeAt(i));
  }

  /** Adds a field that may not fit in the room. */
  put(row: number, text: string): void {
    this.makeRoom(row, Buffer.byteLength(text));
    const { ends } = this;
    ends[row] = closeField(this.view, ends[row] + this.bytes.write(text, ends[row]), 0);
  }

  /** For so many bytes beyond the line's `rooms`. It may change `view`. */
  makeRoom(row: number, bytes: number): void {
    const { starts, ends, limits } = this;
    const needed = bytes + this.rooms[row];
    if (ends[row] + needed <= limits[row]) return;
    const held = ends[row] - starts[row];
    const start = this.take(Math.ceil(1.5 * (held + needed)));
    this.bytes.copyWithin(start, starts[row], ends[row]);
    starts[row] = start;
    ends[row] = start + held;
    limits[row] = this.used;
  }

  /** `end` takes the place of each line's last comma. */
  join(first: number, last: number, end: string): Buffer {
    const { starts, ends } = this;
    let size = 0;
    for (let row = first; row < last; row++) {
      ends[row]--;
      this.add(row, end);
      size += ends[row] - starts[row];
    }
    const start = this.take(size);
    const { bytes } = this;
    for (let row = first, at = start; row < last; at += ends[row] - starts[row], row++)
      bytes.copyWithin(at, starts[row], ends[row]);
    return Buffer.from(bytes.subarray(start, start + size));
  }

  private take(size: number): number {
    const start = this.used;
    if ((this.used += size) > this.bytes.length) {
      const bytes = Buffer.allocUnsafeSlow(Math.ceil(1.5 * this.used));
      this.bytes.copy(bytes, 0, 0, start);
      this.view = new DataView((this.bytes = bytes).buffer);
    }
    return start;
  }
}

/** Gives where the value starts. */
export function openField(view: DataView, at: number, quotes: number): number {
  view.setUint8(at, QUOTE);
  return at + quotes;
}

/** Gives where the next field goes. */
export function closeField(view: DataView, end: number, quotes: number): number {
  view.setUint8(end, QUOTE);
  view.setUint8(end + quotes, COMMA);
  return end + quotes + 1;
}
