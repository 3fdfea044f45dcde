// Reads a replica's files with a parser of its own. The workloads write no compressed batches.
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
const [LENGTH, LEADER_EPOCH, ATTRIBUTES, LAST_OFFSET_DELTA] = [8, 12, 21, 23];
const [PRODUCER_ID, RECORD_COUNT, RECORDS] = [43, 57, 61];
const [TRANSACTIONAL, CONTROL] = [0x10, 0x20];
const COMMIT_KEY = '\0\0\0\x01';

/** The path of the folder that holds the replica. An empty log may have none. */
export function findFolder(
  files: DirectoryNode,
  directory: string,
  topicId: string,
  partition: number,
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
    if (incarnation > (latest?.incarnation ?? -1)) latest = { path: `${directory}/${name}`, incarnation };
  }
  return latest?.path;
}

/** In the order of the files. Offsets repeat while a compacted segment stands beside those that it replaces. */
export function readRecords(
  files: DirectoryNode,
  folderPath: string,
  fromOffset: number,
  upToOffset: number,
): FiledRecord[] {
  const folder = files.find(folderPath);
  if (!(folder instanceof DirectoryNode)) return [];
  const records: FiledRecord[] = [];
  for (const name of [...folder.entries.keys()].filter((each) => SEGMENT.test(each)).sort()) {
    const { bytes } = folder.entries.get(name) as FileNode;
    for (
      let position = 0;
      position + RECORDS <= bytes.length;
      position += LEADER_EPOCH + bytes.readUInt32BE(position + LENGTH)
    ) {
      const baseOffset = bytes.readUInt32BE(position + 4);
      const lastOffset = baseOffset + bytes.readInt32BE(position + LAST_OFFSET_DELTA);
      if (lastOffset >= fromOffset && baseOffset < upToOffset)
        records.push(...parseBatch(bytes.subarray(position), baseOffset));
    }
  }
  return records.filter(({ offset }) => offset >= fromOffset && offset < upToOffset);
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
