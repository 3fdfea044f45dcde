import { createHash } from 'node:crypto';
import { UserError } from '@odradek/platform';
import type { ZnodeData } from '@odradek/zookeeper';
import type { Change, Snapshot } from '../store/znode-store.ts';

// A journal is a header line, a snapshot, and the changes since. Each entry is a line:
// eight hexadecimal digits of checksum, a space, and JSON in which every `data` is base64.

/** Version 2 added ACLs, and nothing else. */
const VERSION = 2;
export const HEADER_LINE = Buffer.from(`odradek-zookeeper-journal ${VERSION}\n`);
const HEADER = /^odradek-zookeeper-journal (\d+)$/;
const CHECKSUM_LENGTH = 8;
const NEWLINE = 0x0a;

export interface JournalContents {
  readonly isOlderVersion: boolean;
  readonly snapshot: Snapshot;
  readonly changes: readonly Change[];
  /** Where the snapshot ends. */
  readonly snapshotBytes: number;
  /** Where the last whole entry ends. */
  readonly intactBytes: number;
}

function checksum(json: string | Buffer): string {
  return createHash('sha256').update(json).digest('hex').slice(0, CHECKSUM_LENGTH);
}

function encodeEntry(entry: object): Buffer {
  const json = JSON.stringify(entry);
  return Buffer.from(`${checksum(json)} ${json}\n`);
}

function withBase64(holder: object & { data?: ZnodeData }): object {
  return holder.data === undefined
    ? holder
    : { ...holder, data: Buffer.from(holder.data).toString('base64') };
}

export function encodeJournalStart(snapshot: Snapshot): Buffer {
  const znodes = snapshot.znodes.map(([path, record]) => [path, withBase64(record)]);
  return Buffer.concat([HEADER_LINE, encodeEntry({ ...snapshot, znodes })]);
}

export function encodeChange(change: Change): Buffer {
  return encodeEntry(
    change.type === 'write' ? { ...change, operations: change.operations.map(withBase64) } : change,
  );
}

function decodeEntry(line: Buffer): unknown {
  const json = line.subarray(CHECKSUM_LENGTH + 1);
  if (line.toString('latin1', 0, CHECKSUM_LENGTH) !== checksum(json)) return undefined;
  return JSON.parse(json.toString(), (key, value: unknown) =>
    key === 'data' && typeof value === 'string' ? Buffer.from(value, 'base64') : value,
  );
}

function* lines(bytes: Buffer): Generator<{ line: Buffer; end: number }, undefined> {
  for (let start = 0, end; (end = bytes.indexOf(NEWLINE, start)) >= 0; start = end + 1) {
    yield { line: bytes.subarray(start, end), end: end + 1 };
  }
}

/** A crash can only tear the end. Damage with whole entries after it is refused, as it would lose them. */
export function decodeJournal(bytes: Buffer, path: string): JournalContents {
  const damaged = (position: number): UserError =>
    new UserError(
      `The embedded ZooKeeper's journal ${path} is damaged at byte ${position}. ` +
        'Restore it from a copy, or start again in an empty data directory.',
    );
  const reader = lines(bytes);
  const header = reader.next().value;
  const version = HEADER.exec(header?.line.toString('latin1') ?? '')?.[1];
  if (!header || version === undefined) throw damaged(0);
  if (Number(version) > VERSION) {
    throw new UserError(`${path} has format ${version}, and this Odradek reads up to ${VERSION}: upgrade it`);
  }

  if (header.end !== HEADER_LINE.length) throw damaged(0);

  const first = reader.next().value;
  const snapshot = first && (decodeEntry(first.line) as Snapshot | undefined);
  if (!snapshot) throw damaged(header.end);

  const changes: Change[] = [];
  let intactBytes = first.end;
  let isTorn = false;
  for (const { line, end } of reader) {
    const change = decodeEntry(line) as Change | undefined;
    if (!change) isTorn = true;
    else if (isTorn) throw damaged(intactBytes);
    else {
      changes.push(change);
      intactBytes = end;
    }
  }
  return {
    isOlderVersion: Number(version) < VERSION,
    snapshot,
    changes,
    snapshotBytes: first.end,
    intactBytes,
  };
}
