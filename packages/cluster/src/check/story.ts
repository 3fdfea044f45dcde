// What happened to one record, in the order of the trace.
import type { TracedRequest } from '../api.ts';
import {
  errorOf,
  type Evidence,
  type FedRecord,
  isAmong,
  isTransactional,
  type RecordCase,
  type Send,
  wasCarriedOut,
} from './evidence.ts';

const MAX_LINES = 12;

interface Moment {
  readonly timeMs: number;
  readonly text: string;
}

/** What the application did with a record's place in the input. */
export interface Reading {
  /** Each that delivered it. */
  readonly fetches: readonly TracedRequest[];
  /** The first plain commit past it. */
  readonly commit?: Moment & { readonly runIndex: number };
  /** The first of a later process, which began beyond it. */
  readonly skip?: Moment;
}

const endOf = ({ timeMs, durationMs }: TracedRequest): number => timeMs + durationMs;

export function readingOf(evidence: Evidence, { partition, offset, timeMs: fedAtMs }: FedRecord): Reading {
  const all = evidence.onInput('Fetch', partition).filter(({ part }) => part.offset !== undefined);
  const fetches = all
    .filter(({ part }) => (part.offset ?? 0) <= offset && offset < (part.endOffset ?? 0))
    .map(({ request }) => request);
  const lastRunIndex = evidence.runIndexAt(fetches.at(-1)?.timeMs ?? fedAtMs);
  const later = all.filter(({ request }) => evidence.runIndexAt(request.timeMs) > lastRunIndex);
  const skip = later.every(({ part }) => (part.offset ?? 0) > offset) ? later[0] : undefined;
  // One that a broker died with has taken effect, if the next process began there.
  const commit = evidence
    .onInput('OffsetCommit', partition)
    .find(
      ({ request, part }) =>
        (part.offset ?? 0) > offset &&
        request.timeMs < (skip?.request.timeMs ?? Infinity) &&
        (wasCarriedOut(request) || (request.outcome === 'unanswered' && part.offset === skip?.part.offset)),
    );
  return {
    fetches,
    commit: commit && {
      timeMs: commit.request.timeMs,
      text: `offset ${String(commit.part.offset)} committed`,
      runIndex: evidence.runIndexAt(commit.request.timeMs),
    },
    skip: skip && {
      timeMs: skip.request.timeMs,
      text: `started again, and read on from offset ${String(skip.part.offset)}`,
    },
  };
}

/** Whether a restart would deliver the record again. Unknown for an application that keeps its offsets elsewhere. */
export function isUncommitted(evidence: Evidence, { partition, offset }: FedRecord): boolean | undefined {
  const lastCommits = ['OffsetCommit', 'TxnOffsetCommit'].flatMap(
    (api) => evidence.onInput(api, partition).at(-1) ?? [],
  );
  return lastCommits.length === 0 ? undefined : lastCommits.every(({ part }) => (part.offset ?? 0) <= offset);
}

function describeSend(send: Send): string {
  const { request, batch, offset } = send;
  const place = `${batch.topic}-${batch.partition}`;
  const stored = offset === undefined ? `sent to ${place}` : `written to ${place} at offset ${offset}`;
  const error = errorOf(send);
  if (error !== undefined) return `${stored}, and answered with ${error}`;
  if (request.fault?.action === 'disconnect') return `sent to ${place}, and still on its way`;
  if (request.outcome === 'unanswered') return `${stored}, and never answered`;
  if (request.outcome === 'disconnected') return `${stored}, but the acknowledgement was lost`;
  if (request.acks === 0 || request.acks === 1)
    return `${stored} with acks=${request.acks}, on broker ${request.broker}`;
  return isTransactional(send) ? `${stored}, in a transaction` : stored;
}

function momentsOfSend(evidence: Evidence, send: Send): Moment[] {
  const end = isTransactional(send) ? evidence.endOfTransaction(send) : undefined;
  return [
    { timeMs: send.request.timeMs, text: describeSend(send) },
    ...(end
      ? [{ timeMs: end.timeMs, text: `the transaction ${end.committed ? 'committed' : 'aborted'}` }]
      : []),
  ];
}

/** The ends of the processes that held it, where something came after or nothing was stored. */
function deaths(
  evidence: Evidence,
  { sends, copies }: RecordCase,
  moments: readonly Moment[],
  reading?: Reading,
): Moment[] {
  const holders = new Set(
    [...(reading?.fetches ?? []), ...sends.map((it) => it.request)].map((it) =>
      evidence.runIndexAt(it.timeMs),
    ),
  );
  const lastMs =
    copies.length === 0 ? Infinity : moments.reduce((max, { timeMs }) => Math.max(max, timeMs), 0);
  const ofApplication = evidence.runs.flatMap(({ end }, index) =>
    end && holders.has(index) && end.timeMs < lastMs
      ? {
          timeMs: end.timeMs,
          text: end.wasKilled ? 'the application was killed' : `the application exited with ${end.exitCode}`,
        }
      : [],
  );
  const isStored = isAmong(copies);
  const ofBrokers = sends
    .filter((send) => !isStored(send) && !errorOf(send) && send.request.fault?.action !== 'disconnect')
    .filter((send) => send.request.acks !== -1 || send.request.outcome === 'unanswered')
    .flatMap(
      ({ request }) =>
        evidence.brokerDeaths.find((it) => it.broker === request.broker && it.timeMs > request.timeMs) ?? [],
    )
    .map(({ timeMs, broker }) => ({ timeMs, text: `broker ${broker} was killed` }));
  return [...ofApplication, ...ofBrokers];
}

export function storyOf(evidence: Evidence, subject: RecordCase): string[] {
  const { fed, sends } = subject;
  const reading = fed && readingOf(evidence, fed);
  const place = fed && `${String(evidence.settings.input)}-${fed.partition} at offset ${fed.offset}`;
  const moments: Moment[] = [
    ...(fed && !reading?.fetches.length
      ? [{ timeMs: fed.timeMs, text: `fed to ${String(place)}, and never fetched` }]
      : []),
    ...(reading?.fetches ?? []).map((request, index) => ({
      timeMs: endOf(request),
      text: index === 0 ? `fetched from ${String(place)}` : 'fetched again',
    })),
    ...sends.flatMap((send) => momentsOfSend(evidence, send)),
  ];
  const aftermath = subject.copies.length === 0 ? [reading?.commit ?? [], reading?.skip ?? []].flat() : [];
  const lines = [...moments, ...aftermath, ...deaths(evidence, subject, moments, reading)]
    .sort((left, right) => left.timeMs - right.timeMs)
    .map(({ text }) => text)
    .filter((text, index, all) => text !== all[index - 1]);
  if (lines.length <= MAX_LINES) return lines;
  return [
    ...lines.slice(0, MAX_LINES / 2),
    `(${lines.length - MAX_LINES} more steps)`,
    ...lines.slice(-MAX_LINES / 2),
  ];
}
