import { win32 } from 'node:path';
import type { TopicPartition } from '@odradek/client';
import { checkNoRepeats, type JsonValue, readJsonFile } from '../common/input-file.ts';

/** Where one partition should be. The first replica is the preferred leader. */
export interface Target extends TopicPartition {
  readonly replicas: readonly number[];
  /** By broker, for those whose log directory is prescribed. */
  readonly directories?: ReadonlyMap<number, string>;
}

export async function readPlan(path: string): Promise<Target[]> {
  const plan = (await readJsonFile(path)).field('partitions').items().map(parseTarget);
  checkNoRepeats(plan, path);
  return plan;
}

export async function readTopicsToMove(path: string): Promise<string[]> {
  return (await readJsonFile(path))
    .field('topics')
    .items()
    .map((item) => item.field('topic').text());
}

/** In the format that Kafka's tool reads and writes, one partition to a line. */
export function formatPlan(plan: readonly Target[]): string {
  const lines = plan.map(
    ({ topic, partition, replicas }) => `  ${JSON.stringify({ topic, partition, replicas })}`,
  );
  return `{"version":1,"partitions":[\n${lines.join(',\n')}\n]}`;
}

function parseTarget(item: JsonValue): Target {
  const replicas = item
    .field('replicas')
    .items()
    .map((replica) => replica.integer());
  if (new Set(replicas).size < replicas.length)
    throw item.field('replicas').mustBe('a list of different brokers');
  const logDirs = item.field('log_dirs');
  const paths = logDirs.isMissing ? replicas.map(() => 'any') : logDirs.items().map(parseDirectory);
  if (paths.length !== replicas.length) throw logDirs.mustBe('as long as "replicas"');
  const entries = replicas.map((broker, index) => [broker, paths[index] ?? 'any'] as const);
  return {
    ...item.topicPartition(),
    replicas,
    directories: new Map(entries.filter(([, path]) => path !== 'any')),
  };
}

function parseDirectory(item: JsonValue): string {
  const path = item.text();
  // The broker may run on another system than this command. Windows's rule covers both.
  if (path !== 'any' && !win32.isAbsolute(path)) throw item.mustBe('"any" or an absolute path');
  return path.replace(/(?<=[^:\\/])[\\/]+$/, '');
}
