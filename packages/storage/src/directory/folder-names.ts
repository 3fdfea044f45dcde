import type { LogIdentity } from '../log.ts';

export type FolderKind = 'current' | 'future' | 'delete' | 'stray';

const MAX_NAME_LENGTH = 255;
/** Leaves room for a partition, an incarnation, a time and a kind. */
const SHORT_TOPIC_LENGTH = 200;
const WINDOWS_DEVICE = /^(con|prn|aux|nul|com\d|lpt\d)\./i;

/** Only such names are ever joined to a path, so none can leave the log directory. */
export function isLegalIdentity({ topic, topicId, partition }: LogIdentity): boolean {
  return (
    /^[\w.-]{1,249}$/.test(topic) && /^[\w-]+$/.test(topicId) && Number.isInteger(partition) && partition >= 0
  );
}

/** Kafka's `topic-partition` where that is free and every file system takes it, else a name made unique. */
export function chooseFolderName(
  { topic, partition }: LogIdentity,
  incarnation: number,
  kind: 'current' | 'future',
  isTaken: (name: string) => boolean,
): string {
  const plain = `${topic}-${partition}`;
  const prefix = WINDOWS_DEVICE.test(topic) ? '_' : '';
  if (kind === 'current' && !prefix && plain.length <= MAX_NAME_LENGTH && !isTaken(plain)) return plain;
  const unique = `${prefix}${topic.slice(0, SHORT_TOPIC_LENGTH)}-${partition}.${incarnation}`;
  return kind === 'future' ? `${unique}-future` : unique;
}

/** Whether `chooseFolderName` may have given this name to this copy. */
export function isFolderNameOf(name: string, identity: LogIdentity, incarnation: number): boolean {
  return (
    name === chooseFolderName(identity, incarnation, 'current', () => false) ||
    name === chooseFolderName(identity, incarnation, 'current', () => true) ||
    name === chooseFolderName(identity, incarnation, 'future', () => true)
  );
}

/** The name carries the time, so that a restart does not start the delay again. */
export function retiredFolderName(
  name: string,
  kind: 'delete' | 'stray',
  sinceMs: number,
  serial: number,
): string {
  return `${name.slice(0, SHORT_TOPIC_LENGTH)}.${serial}.${Math.floor(sinceMs)}-${kind}`;
}

/** Undefined for a folder that is not a log's, such as lost+found. */
export function parseFolderName(name: string): { kind: FolderKind; sinceMs: number } | undefined {
  const retired = /\.(\d+)-(delete|stray)$/.exec(name);
  if (retired) return { kind: retired[2] === 'delete' ? 'delete' : 'stray', sinceMs: Number(retired[1]) };
  if (/-\d+\.\d+-future$/.test(name)) return { kind: 'future', sinceMs: 0 };
  return /.-\d+(\.\d+)?$/.test(name) ? { kind: 'current', sinceMs: 0 } : undefined;
}
