import { crc32c } from '@node-rs/crc32';
import type { LogMarks } from '../log/log-state.ts';
import { isLegalIdentity } from './folder-names.ts';
import type { CopyIdentity } from './log-folder.ts';

export const CHECKPOINT_FILE = 'partitions-checkpoint';
const VERSION = '1';
const NUMBER_COLUMNS = 12;

export interface CheckpointEntry {
  readonly identity: CopyIdentity;
  readonly isFuture: boolean;
  readonly marks: LogMarks;
}

export interface Checkpoint {
  readonly metadataVersion: number | undefined;
  readonly entries: readonly CheckpointEntry[];
}

export function formatCheckpointEntry({ identity, isFuture, marks }: CheckpointEntry): string {
  const { recoveryPoint: point, cleaner } = marks;
  return [
    ...[identity.topic, identity.topicId, identity.partition, identity.incarnation, Number(isFuture)],
    ...[marks.startOffset, marks.highWatermark, cleaner.cleanedOffset, cleaner.tombstonesDueMs],
    ...[point.offset, point.segmentBaseOffset, point.position, point.offsetEntries, point.timeEntries],
  ].join(' ');
}

export function formatCheckpoint(metadataVersion: number | undefined, lines: readonly string[]): string {
  const body = [VERSION, metadataVersion ?? -1, lines.length, ...lines].join('\n');
  return `${body}\n${crc32c(body)}\n`;
}

/** Undefined for a damaged file. Recovery deletes by these numbers, so one wrong digit must not be believed. */
export function parseCheckpoint(text: string): Checkpoint | undefined {
  const body = text.trimEnd().split(/\r?\n/);
  if (body.pop() !== String(crc32c(body.join('\n')))) return undefined;
  const [version, metadataVersion = '', count, ...lines] = body;
  const entries = lines.map(parseEntry).filter((entry) => entry !== undefined);
  if (version !== VERSION || !/^-?\d+$/.test(metadataVersion) || count !== String(entries.length))
    return undefined;
  return { metadataVersion: metadataVersion === '-1' ? undefined : Number(metadataVersion), entries };
}

function parseEntry(line: string): CheckpointEntry | undefined {
  const [topic = '', topicId = '', ...columns] = line.split(' ');
  const numbers = columns.map(Number);
  if (numbers.length !== NUMBER_COLUMNS || !numbers.every(Number.isInteger)) return undefined;
  let column = 0;
  const next = (): number => numbers[column++] ?? 0;
  const identity = { topic, topicId, partition: next(), incarnation: next() };
  const isFuture = next() === 1;
  const marks: LogMarks = {
    startOffset: next(),
    highWatermark: next(),
    cleaner: { cleanedOffset: next(), tombstonesDueMs: next() },
    recoveryPoint: {
      offset: next(),
      segmentBaseOffset: next(),
      position: next(),
      offsetEntries: next(),
      timeEntries: next(),
    },
  };
  return isLegalIdentity(identity) ? { identity, isFuture, marks } : undefined;
}
