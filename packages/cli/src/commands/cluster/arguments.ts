import { InvalidArgumentError } from '@commander-js/extra-typings';
import type { TopicOptions } from '@odradek/cluster';

export const MAX_PORT = 65_535;

/** It becomes part of a file's name. */
export function parseClusterName(text: string): string {
  if (/^[a-z\d][\w.-]{0,63}$/i.test(text)) return text;
  throw new InvalidArgumentError('Expected up to 64 letters, digits, dots, dashes and underscores.');
}

export function parseTarget(text: string): number | 'controller' {
  if (text === 'controller') return text;
  if (/^\d+$/.test(text)) return Number(text);
  throw new InvalidArgumentError('Expected a broker id or "controller".');
}

export function parsePartition(text: string): { topic: string; partition: number } {
  const [, topic, partition] = /^([^:]+):(\d+)$/.exec(text) ?? [];
  if (!topic) throw new InvalidArgumentError('Expected topic:partition, such as orders:0.');
  return { topic, partition: Number(partition) };
}

export function collectTopic(text: string, earlier: TopicOptions[] = []): TopicOptions[] {
  const [, name, partitions, replicas] = /^([^:]+)(?::([1-9]\d*)(?::([1-9]\d*))?)?$/.exec(text) ?? [];
  if (!name) throw new InvalidArgumentError('Expected name[:partitions[:replicas]], such as orders:6:3.');
  const toCount = (digits?: string): number | undefined => (digits ? Number(digits) : undefined);
  return [...earlier, { name, partitions: toCount(partitions), replicationFactor: toCount(replicas) }];
}

export function collectOverride(text: string, earlier: Record<string, string> = {}): Record<string, string> {
  const separator = text.indexOf('=');
  if (separator < 1) throw new InvalidArgumentError('Expected key=value.');
  return { ...earlier, [text.slice(0, separator).trim()]: text.slice(separator + 1).trim() };
}

export function parseRacks(text: string): string[] {
  const racks = text.split(',').map((rack) => rack.trim());
  if (racks.includes(''))
    throw new InvalidArgumentError('Expected names with commas between them, such as a,b,c.');
  return racks;
}
