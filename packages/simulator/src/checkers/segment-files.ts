// Reads a replica's files with a parser of its own. The workloads write no compressed batches.
import { crc32c } from '@node-rs/crc32';
import { DirectoryNode, FileNode } from '../world/file-tree.ts';

export interface FiledRecord {
  readonly offset: number;
  readonly leaderEpoch: number;
  readonly key: string;
  readonly value: string;
  /** Of a record or a marker of a transaction. */
  readonly producerId: number | undefined;
  readonly marker: 'commit' | 'abort' | undefined;
}

const SEGMENT = /^(\d{20})\.log(\.swap)?$/;
const RETIRED = /-(delete|stray)$/;
/** Positions in a batch. */
const [LENGTH, LEADER_EPOCH, CRC, ATTRIBUTES, LAST_OFFSET_DELTA] = [8, 12, 17, 21, 23];
const [PRODUCER_ID, RECORD_COUNT, RECORDS] = [43, 57, 61];
const [TRANSACTIONAL, CONTROL] = [0x10, 0x20];
const COMMIT_KEY = '\0\0\0\x01';

/** The path of the folder that holds one copy of the replica, by default the latest. An empty log may have none. */
export function findFolder(
  files: DirectoryNode,
  directory: string,
  topicId: string,
  partition: number,
  wantedIncarnation?: number,
): string | undefined {
  const parent = files.find(directory);
  if (!(parent instanceof DirectoryNode)) return undefined;
  // The copy that a move has made is in use before its folder is renamed.
  let latest: { path: string; incarnation: number } | undefined;
  for (const name of parent.entries.keys()) {
    const identity = RETIRED.test(name) ? undefined : parent.find(`${name}/partition.metadata`);
    const text = identity instanceof FileNode ? identity.bytes.toString() : '';
    if (!text.includes(`topic_id: ${topicId}\n`) || !text.includes(`partition: ${partition}\n`)) continue;
    const incarnation = Number(/incarnation: (\d+)/.exec(text)?.[1]);
    if (incarnation !== (wantedIncarnation ?? incarnation)) continue;
    if (incarnation > (latest?.incarnation ?? -1)) latest = { path: `${directory}/${name}`, incarnation };
  }
  return latest?.path;
}

export interface SegmentFile {
  readonly name: string;
  readonly baseOffset: number;
  readonly file: FileNode;
}

export function segmentFiles(files: DirectoryNode, folderPath: string): SegmentFile[] {
  const folder = files.find(folderPath);
  if (!(folder instanceof DirectoryNode)) return [];
  return [...folder.entries.keys()]
    .filter((name) => SEGMENT.test(name))
    .sort()
    .map((name) => ({ name, baseOffset: parseInt(name, 10), file: folder.entries.get(name) as FileNode }));
}

/** Views of all that is framed as a batch, from the front. */
export function batchesOf(bytes: Buffer): Buffer[] {
  const batches: Buffer[] = [];
  for (let position = 0; position + RECORDS <= bytes.length;) {
    const end = position + LEADER_EPOCH + bytes.readUInt32BE(position + LENGTH);
    if (end < position + RECORDS || end > bytes.length) break;
    batches.push(bytes.subarray(position, end));
    position = end;
  }
  return batches;
}

const baseOffsetOf = (batch: Buffer): number => batch.readUInt32BE(4);
const lastOffsetOf = (batch: Buffer): number => baseOffsetOf(batch) + batch.readInt32BE(LAST_OFFSET_DELTA);

/** Whether the segments are intact batches from offset 0 to `endOffset`, each segment starting where the last ends. */
export function isUnbroken(segments: readonly SegmentFile[], endOffset: number): boolean {
  let offset = 0;
  for (const { baseOffset, file } of segments) {
    if (baseOffset !== offset) return false;
    let sizeBytes = 0;
    for (const batch of batchesOf(file.bytes)) {
      if (crc32c(batch.subarray(ATTRIBUTES)) !== batch.readUInt32BE(CRC)) return false;
      sizeBytes += batch.length;
      offset = lastOffsetOf(batch) + 1;
    }
    if (sizeBytes < file.bytes.length) return false;
  }
  return offset >= endOffset;
}

/** In the order of the files. Offsets repeat while a compacted segment stands beside those that it replaces. */
export function readRecords(
  files: DirectoryNode,
  folderPath: string,
  fromOffset: number,
  upToOffset: number,
): FiledRecord[] {
  return segmentFiles(files, folderPath)
    .flatMap(({ file }) => batchesOf(file.bytes))
    .filter((batch) => lastOffsetOf(batch) >= fromOffset && baseOffsetOf(batch) < upToOffset)
    .flatMap((batch) => parseBatch(batch, baseOffsetOf(batch)))
    .filter(({ offset }) => offset >= fromOffset && offset < upToOffset);
}

function parseBatch(batch: Buffer, baseOffset: number): FiledRecord[] {
  let position = RECORDS;
  const varint = (): number => {
    let zigzag = 0;
    for (let scale = 1, byte = 0x80; byte >= 0x80; scale *= 0x80) {
      byte = batch.readUInt8(position++);
      zigzag += (byte & 0x7f) * scale;
    }
    return zigzag % 2 === 0 ? zigzag / 2 : -(zigzag + 1) / 2;
  };
  const text = (): string => {
    const length = Math.max(varint(), 0);
    position += length;
    return batch.toString('latin1', position - length, position);
  };
  const attributes = batch.readInt16BE(ATTRIBUTES);
  const leaderEpoch = batch.readInt32BE(LEADER_EPOCH);
  const producerId = attributes & TRANSACTIONAL ? Number(batch.readBigInt64BE(PRODUCER_ID)) : undefined;
  return Array.from({ length: batch.readInt32BE(RECORD_COUNT) }, () => {
    const length = varint();
    const end = position + length;
    position++; // The attributes.
    varint(); // The timestamp.
    const [offset, key, value] = [baseOffset + varint(), text(), text()];
    position = end;
    const outcome = key === COMMIT_KEY ? 'commit' : 'abort';
    return {
      offset,
      leaderEpoch,
      key,
      value,
      producerId,
      marker: attributes & CONTROL ? outcome : undefined,
    };
  });
}
