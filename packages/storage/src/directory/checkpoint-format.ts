import { crc32c } from '@odradek/protocol';
import type { OffsetRange } from '../log.ts';
import type { LogMarks } from '../log/log-state.ts';
import { isLegalIdentity } from './folder-names.ts';
import type { CopyIdentity } from './log-folder.ts';

export const CHECKPOINT_FILE = 'partitions-checkpoint';
const VERSION = '2';
const READABLE_VERSIONS = ['1', VERSION];
const NUMBER_COLUMNS = 11;

export interface CheckpointEntry {
  readonly identity: CopyIdentity;
  readonly isFuture: boolean;
  readonly marks: LogMarks;
}

/** For each topic that the controller could not read, the last metadata version from before that. */
export type UnreadTopics = ReadonlyMap<string, number>;

export interface Checkpoint {
  readonly metadataVersion: number | undefined;
  readonly unreadTopics: UnreadTopics;
  readonly entries: readonly CheckpointEntry[];
}

export function formatCheckpointEntry({ identity, isFuture, marks }: CheckpointEntry): string {
  const { recoveryPoint: point, cleaner } = marks;
  return [
    ...[identity.topic, identity.topicId, identity.partition, identity.incarnation, Number(isFuture)],
    ...[marks.startOffset, marks.highWatermark, cleaner.cleanedOffset, cleaner.tombstonesDueMs],
    ...[point.offset, point.segmentBaseOffset, point.position, marks.horizonOffset],
    ...marks.damagedRanges.flatMap(({ startOffset, endOffset }) => [startOffset, endOffset]),
  ].join(' ');
}

export function formatCheckpoint(
  { metadataVersion, unreadTopics }: Omit<Checkpoint, 'entries'>,
  lines: readonly string[],
): string {
  const versions = [metadataVersion ?? -1, ...Array.from(unreadTopics, (pair) => pair.join(':'))].join(' ');
  const body = [VERSION, versions, lines.length, ...lines].join('\n');
  return `${body}\n${crc32c(body)}\n`;
}

/** Undefined for a damaged file. Recovery deletes by these numbers, so one wrong digit must not be believed. */
export function parseCheckpoint(text: string): Checkpoint | undefined {
  const body = text.trimEnd().split(/\r?\n/);
  if (body.pop() !== String(crc32c(body.join('\n')))) return undefined;
  const [version = '', versions = '', count, ...lines] = body;
  const [metadataVersion = '', ...pairs] = versions.split(' ');
  const unreadTopics = new Map(
    pairs.map((pair) => pair.split(':')).map(([name = '', known]) => [name, Number(known)]),
  );
  const entries = lines.map((line) => parseEntry(line, version)).filter((entry) => entry !== undefined);
  if (
    !READABLE_VERSIONS.includes(version) ||
    !/^-?\d+$/.test(metadataVersion) ||
    count !== String(entries.length)
  )
    return undefined;
  return {
    metadataVersion: metadataVersion === '-1' ? undefined : Number(metadataVersion),
    unreadTopics,
    entries,
  };
}

function parseEntry(line: string, version: string): CheckpointEntry | undefined {
  const [topic = '', topicId = '', ...columns] = line.split(' ');
  const numbers = columns.map(Number);
  if (numbers.length < NUMBER_COLUMNS || !numbers.every(Number.isInteger)) return undefined;
  const next = (): number => numbers.shift() ?? 0;
  const identity = { topic, topicId, partition: next(), incarnation: next() };
  const isFuture = next() === 1;
  const [startOffset, highWatermark] = [next(), next()];
  const cleaner = { cleanedOffset: next(), tombstonesDueMs: next() };
  const recoveryPoint = { offset: next(), segmentBaseOffset: next(), position: next() };
  // Version 1 has no horizon, but no tombstone goes beyond the cleaned part. It ends with counts of index entries.
  const horizonOffset = version === VERSION ? next() : cleaner.cleanedOffset;
  const damagedRanges: OffsetRange[] = [];
  while (version === VERSION && numbers.length > 0)
    damagedRanges.push({ startOffset: next(), endOffset: next() });
  const marks = { startOffset, highWatermark, cleaner, recoveryPoint, horizonOffset, damagedRanges };
  return isLegalIdentity(identity) ? { identity, isFuture, marks } : undefined;
}
