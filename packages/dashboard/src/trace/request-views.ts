import { type Call, isRoutine, type TracedPartition, type TracedRequest } from '@odradek/cluster';
import type { RequestFilter, RequestView, TraceCalls } from '../trace-messages.ts';
import { traceLacks } from './trace-coverage.ts';

const MAX_REQUESTS = 100;
const MAX_SUBJECTS = 4;

const FAILED_OUTCOMES: Partial<Record<TracedRequest['outcome'], string>> = {
  disconnected: 'Connection closed',
  unanswered: 'Broker died',
  refused: 'Not served',
};

export function failureOf({ outcome, error }: TracedRequest): string | null {
  return FAILED_OUTCOMES[outcome] ?? error ?? null;
}

function describePartition({ topic, partition, offset, endOffset, error }: TracedPartition): string {
  const name = `${topic}-${partition}`;
  if (error !== undefined) return `${name}: ${error}`;
  if (offset === undefined) return name;
  const lastOffset = (endOffset ?? offset) - 1;
  return lastOffset > offset ? `${name} at ${offset} to ${lastOffset}` : `${name} at ${offset}`;
}

function requestView(request: TracedRequest, isPending: boolean): RequestView {
  const { timeMs, broker, connection, correlationId, clientId, api, version, partitions } = request;
  // What failed or moved records says more than what was only named.
  const weight = ({ error, endOffset }: TracedPartition): number =>
    error ? 2 : Number(endOffset !== undefined);
  const topicsOfPartitions = new Set(partitions.map(({ topic }) => topic));
  const subjects = [
    ...request.groups.map((group) => `group ${group}`),
    ...request.transactionalIds.map((id) => `transaction ${id}`),
    ...partitions.toSorted((left, right) => weight(right) - weight(left)).map(describePartition),
    ...request.topics.filter((topic) => !topicsOfPartitions.has(topic)),
  ];
  return {
    key: `${broker} ${connection} ${correlationId} ${timeMs}`,
    timeMs,
    durationMs: isPending ? null : request.durationMs,
    brokerId: broker,
    clientId,
    api,
    version,
    subjects: subjects.slice(0, MAX_SUBJECTS),
    subjectCount: subjects.length,
    failure: isPending ? null : failureOf(request),
    fault: request.fault ?? null,
  };
}

export async function listRequests(
  operate: Call,
  { show, ...filter }: RequestFilter,
): Promise<TraceCalls['requests']['result']> {
  const trace = await operate('requests', {
    ...filter,
    fault: filter.fault ?? (show === 'struck' || undefined),
  });
  const ended = trace.requests.filter((request) =>
    show === 'failed' ? failureOf(request) !== null : show !== 'work' || !isRoutine(request),
  );
  const pending = show === 'failed' ? [] : trace.pending;
  // One that a fault holds stays in view, however many have ended since.
  const shownPending = pending.slice(-MAX_REQUESTS).reverse();
  const shownEnded = ended.slice(-MAX_REQUESTS).reverse();
  const count = (value: number): string => value.toLocaleString('en');
  const total = ended.length + pending.length;
  const requests = [
    ...shownPending.map((request) => requestView(request, true)),
    ...shownEnded.map((request) => requestView(request, false)),
  ].slice(0, MAX_REQUESTS);
  return {
    coverage: {
      scope:
        total === 1
          ? '1 request in the trace matches.'
          : `${count(total)} requests in the trace match, newest first.`,
      ageMs: 0,
      unread: traceLacks(trace, ended.length > MAX_REQUESTS ? (shownEnded.at(-1)?.timeMs ?? 0) : 0),
      cut: [
        ...(total > requests.length ? [`The latest ${MAX_REQUESTS} are shown.`] : []),
        ...(trace.dropped > 0
          ? [`The trace is full, and has dropped its oldest ${count(trace.dropped)} requests.`]
          : []),
      ],
    },
    requests,
  };
}
