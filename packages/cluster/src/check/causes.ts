// Each cause is named only if the trace leaves no other way to read a record's story.
import {
  type Evidence,
  isAcknowledged,
  isAmong,
  isTransactional,
  type RecordCase,
  type Send,
} from './evidence.ts';
import { readingOf } from './story.ts';

export interface Diagnosis {
  readonly cause?: string;
  readonly remedy: string;
}

const IDEMPOTENCE = 'Turn on idempotence (enable.idempotence=true; in kafkajs, idempotent: true).';

const OFFSETS_OUTSIDE_TRANSACTION: Diagnosis = {
  cause: 'Offsets are committed outside the transaction, so a crash can come between the two.',
  remedy: 'Send the offsets to the transaction (sendOffsetsToTransaction), and turn off auto-commit.',
};

const isIdempotent = ({ batch }: Send): boolean => batch.producerId !== undefined;

const wasRefused = ({ request: { fault } }: Send): boolean =>
  fault?.action === 'error' || fault?.action === 'disconnect';

/** Whether a stored batch without this record had taken the sequence number of its last send. */
function hasUsedSequence(evidence: Evidence, sends: readonly Send[], last: Send): boolean {
  const sequenceOf = ({ batch }: Send): string =>
    [batch.producerId, batch.producerEpoch, batch.partition, batch.sequence].join();
  const own = new Set(sends.map(({ batch }) => batch));
  return (
    isIdempotent(last) &&
    evidence.sends.some(
      (other) =>
        other.offset !== undefined &&
        other.request.timeMs < last.request.timeMs &&
        !own.has(other.batch) &&
        sequenceOf(other) === sequenceOf(last),
    )
  );
}

/** Of a write that is not in the log. With acks=1, only its leader's death explains that. */
function hadWeakAcks({ brokerDeaths }: Evidence, send: Send): boolean {
  const { acks, broker, timeMs } = send.request;
  const hasDied = brokerDeaths.some((it) => it.broker === broker && it.timeMs > timeMs);
  return isAcknowledged(send) && (acks === 0 || (acks === 1 && hasDied));
}

const weakAcks = ({ request }: Send): Diagnosis => ({
  cause: `With acks=${String(request.acks)}, the write counted as done before any follower had it.`,
  remedy: 'Produce with acks=all.',
});

export function diagnoseLoss(evidence: Evidence, { fed, sends }: RecordCase): Diagnosis {
  const last = sends.at(-1);
  const { commit, skip } = fed ? readingOf(evidence, fed) : {};
  const hasCommits = (partition: number): boolean =>
    ['OffsetCommit', 'TxnOffsetCommit'].some((api) =>
      evidence.onInput(api, partition).some(({ request }) => request.timeMs < (skip?.timeMs ?? 0)),
    );
  if (last && hadWeakAcks(evidence, last)) return weakAcks(last);
  if (last && isAcknowledged(last) && hasUsedSequence(evidence, sends, last)) {
    return {
      cause:
        'The producer gave it the sequence number of an earlier write, so the broker took it for a repeat.',
      remedy: 'Await each send before the next.',
    };
  }
  if (commit && (last ? isTransactional(last) : evidence.sends.some(isTransactional)))
    return OFFSETS_OUTSIDE_TRANSACTION;
  if (fed && last && isTransactional(last) && evidence.endOfTransaction(last)?.committed === false) {
    return {
      cause: 'Its transaction was aborted, and it was never sent again.',
      remedy: 'After an abort, seek the consumer back to its committed offsets, or exit.',
    };
  }
  const wasOnItsWay = !last || last.request.fault?.action === 'disconnect';
  if (last && !wasOnItsWay && !isAcknowledged(last)) {
    return {
      cause: 'Its write failed, and was never sent again.',
      remedy:
        'Let the producer retry, wait for the result of each send, and do not go on past one that has failed.',
    };
  }
  if (wasOnItsWay && commit && skip && evidence.runs[commit.runIndex]?.end) {
    return {
      cause: 'Its offset was committed before its output was stored.',
      remedy:
        'Await each send, and commit only after that. Auto-commit does not wait for work that is still under way.',
    };
  }
  if (fed && skip && !hasCommits(fed.partition)) {
    return {
      cause: 'With no committed offset, the consumer began again beyond it.',
      remedy: 'Set auto.offset.reset=earliest (in kafkajs, fromBeginning: true).',
    };
  }
  return {
    remedy: 'Look for an error that is swallowed, and commit an offset only once its output is stored.',
  };
}

export function diagnoseRepeat(evidence: Evidence, { fed, sends, copies }: RecordCase): Diagnosis {
  const isStored = isAmong(copies);
  const partitions = new Set(copies.map(({ partition }) => partition));
  // One that was refused has stored nothing, and explains no repeat.
  const stored = sends.filter((send) =>
    send.offset === undefined ? partitions.has(send.batch.partition) && !wasRefused(send) : isStored(send),
  );
  const [first, last] = [stored[0], stored.at(-1)];
  const usual = {
    remedy: 'Write each record once, with an idempotent producer, and its offset in the same transaction.',
  };
  if (!first || !last) return usual;
  const isFetchedAgain =
    fed &&
    readingOf(evidence, fed).fetches.some(
      ({ timeMs, durationMs }) => timeMs + durationMs > first.request.timeMs && timeMs < last.request.timeMs,
    );
  if (isFetchedAgain && !isTransactional(first)) {
    return {
      cause: 'It was read again after its output was stored, since the write and the commit are two steps.',
      remedy:
        'Write the output and the offsets in one transaction, or expect at-least-once and let readers drop repeats.',
    };
  }
  if (isFetchedAgain)
    return evidence.requests.some(({ api }) => api === 'TxnOffsetCommit')
      ? usual
      : OFFSETS_OUTSIDE_TRANSACTION;
  if (isAcknowledged(first)) return usual;
  if (!isIdempotent(first))
    return {
      cause: 'A producer without idempotence sent it again, after a write that had been stored.',
      remedy: IDEMPOTENCE,
    };
  return {
    cause: 'It was sent again as a new record, which idempotence cannot recognise.',
    remedy:
      "Leave retries to the producer, and raise its limits on them, rather than send again in the application's code.",
  };
}

export function diagnoseDisorder(earlier: RecordCase, later: RecordCase, evidence: Evidence): Diagnosis {
  const [first, overtaking] = [earlier.sends[0], later.sends[0]];
  const usual = {
    remedy: 'Handle the records of one key one after another, and send them with an idempotent producer.',
  };
  if (!first || !overtaking) return usual;
  if (first.offset !== undefined && !isAmong(earlier.copies)(first) && hadWeakAcks(evidence, first))
    return weakAcks(first);
  if (first.request.timeMs < overtaking.request.timeMs && !isAcknowledged(first) && !isIdempotent(first))
    return {
      cause: 'A producer without idempotence retried it after a later write had passed.',
      remedy: IDEMPOTENCE,
    };
  const wasSentLater =
    first.request === overtaking.request
      ? evidence.sends.indexOf(first) > evidence.sends.indexOf(overtaking)
      : first.request.timeMs > overtaking.request.timeMs;
  return wasSentLater ? { ...usual, cause: 'The application sent the later record first.' } : usual;
}
