import { printable } from '@odradek/platform';
import type { TracedPartition, TracedRequest } from './api.ts';

/** Names are any client's choice, so one that could pass for further fields is quoted. */
const quote = (name: string): string => (/^[\w.-]+$/.test(name) ? name : JSON.stringify(name));

function pairs(values: Record<string, string | number | boolean | undefined>): string[] {
  return Object.entries(values).flatMap(([key, value]) =>
    value === undefined ? [] : `${key}=${typeof value === 'string' ? quote(value) : value}`,
  );
}

const producerOf = ({ producerId, producerEpoch }: TracedPartition | TracedRequest): string[] =>
  pairs({ producer: producerId, epoch: producerEpoch });

function formatPartition(traced: TracedPartition): string {
  const { topic, partition, offset, endOffset, recordCount, sequence, error, records = [] } = traced;
  const words = [
    `${quote(topic)}-${partition}`,
    ...pairs({ offset, end: endOffset, records: recordCount }),
    ...producerOf(traced),
    ...pairs({ sequence, error }),
    ...records.map((record) => JSON.stringify(record)),
  ];
  return `[${words.join(' ')}]`;
}

/** An entry of the trace as one line, for a person. */
export function formatRequest(request: TracedRequest): string {
  const { timeMs, durationMs, broker, clientId, api, version, outcome, error, fault, partitions } = request;
  const { principal, acks, committed, memberId, generation } = request;
  const otherTopics = request.topics.filter((name) => !partitions.some(({ topic }) => topic === name));
  const words = [
    new Date(timeMs).toISOString(),
    `broker ${broker}`,
    quote(clientId),
    `${api} v${version}`,
    ...request.groups.flatMap((group) => pairs({ group })),
    ...request.transactionalIds.flatMap((transaction) => pairs({ transaction })),
    ...otherTopics.flatMap((topic) => pairs({ topic })),
    ...pairs({ principal, acks, commit: committed, member: memberId, generation }),
    ...producerOf(request),
    ...partitions.map(formatPartition),
    '->',
    outcome === 'answered' ? (error ?? 'ok') : [outcome, error].join(' ').trim(),
    `${durationMs.toFixed(1)} ms`,
    ...(fault ? [`(fault ${fault.id}: ${fault.action})`] : []),
  ];
  return printable(words.join(' '));
}
