import { type Acl, formatSessionId } from '@odradek/zookeeper';
import type { FullStat } from '../store/data-tree.ts';

export class MalformedPacketError extends Error {
  override readonly name = 'MalformedPacketError';
}

/** Jute is ZooKeeper's serialisation: big-endian numbers, and lengths in which -1 means none. */
export class JuteReader {
  readonly #bytes: Buffer;
  #position = 0;

  constructor(bytes: Buffer) {
    this.#bytes = bytes;
  }

  get hasMore(): boolean {
    return this.#position < this.#bytes.length;
  }

  boolean(): boolean {
    return this.#bytes[this.#advance(1)] !== 0;
  }

  int(): number {
    return this.#bytes.readInt32BE(this.#advance(4));
  }

  long(): number {
    return Number(this.#bytes.readBigInt64BE(this.#advance(8)));
  }

  sessionId(): string {
    return formatSessionId(this.#bytes.readBigUInt64BE(this.#advance(8)));
  }

  buffer(): Buffer | undefined {
    const length = this.int();
    return length === -1 ? undefined : this.#bytes.subarray(this.#advance(length), this.#position);
  }

  string(): string {
    return this.buffer()?.toString() ?? '';
  }

  vector<T>(readItem: () => T): T[] {
    const items: T[] = [];
    for (let remaining = this.int(); remaining > 0; remaining--) items.push(readItem());
    return items;
  }

  acl(): Acl {
    return this.vector(() => ({ permissions: this.int(), scheme: this.string(), id: this.string() }));
  }

  #advance(length: number): number {
    const start = this.#position;
    if (length < 0 || start + length > this.#bytes.length)
      throw new MalformedPacketError('A packet ends early');
    this.#position += length;
    return start;
  }
}

export class JuteWriter {
  #bytes = Buffer.allocUnsafe(128);
  #length = 0;

  boolean(value: boolean): this {
    return this.#write(1, (bytes, at) => bytes.writeUInt8(value ? 1 : 0, at));
  }

  int(value: number): this {
    return this.#write(4, (bytes, at) => bytes.writeInt32BE(value, at));
  }

  /** A session id comes as a string. */
  long(value: number | string): this {
    return this.#write(8, (bytes, at) => bytes.writeBigInt64BE(BigInt(value), at));
  }

  buffer(value: Buffer | undefined): this {
    if (!value) return this.int(-1);
    return this.int(value.length).#write(value.length, (bytes, at) => value.copy(bytes, at));
  }

  string(value: string): this {
    return this.buffer(Buffer.from(value));
  }

  strings(values: readonly string[]): this {
    this.int(values.length);
    for (const value of values) this.string(value);
    return this;
  }

  acl(acl: Acl): this {
    this.int(acl.length);
    for (const { permissions, scheme, id } of acl) this.int(permissions).string(scheme).string(id);
    return this;
  }

  stat(stat: FullStat): this {
    this.long(stat.czxid).long(stat.mzxid).long(stat.ctimeMs).long(stat.mtimeMs);
    this.int(stat.version).int(stat.cversion).int(stat.aclVersion).long(stat.ephemeralOwner);
    return this.int(stat.dataLength).int(stat.numChildren).long(stat.pzxid);
  }

  finish(): Buffer {
    return this.#bytes.subarray(0, this.#length);
  }

  #write(length: number, fill: (bytes: Buffer, position: number) => void): this {
    const needed = this.#length + length;
    if (needed > this.#bytes.length) {
      const grown = Buffer.allocUnsafe(2 * needed);
      this.#bytes.copy(grown, 0, 0, this.#length);
      this.#bytes = grown;
    }
    fill(this.#bytes, this.#length);
    this.#length = needed;
    return this;
  }
}
