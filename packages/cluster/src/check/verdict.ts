import type { RecordPosition } from '../api.ts';
import type { CheckFinding } from '../check-api.ts';
import { formatRequest } from '../format-request.ts';
import { type Diagnosis, diagnoseDisorder, diagnoseLoss, diagnoseRepeat } from './causes.ts';
import { byArrival, type Evidence, isAcknowledged, isTransactional, type RecordCase } from './evidence.ts';
import { storyOf } from './story.ts';

/** Of so many records, the first with a proven cause is told. */
const MAX_DIAGNOSED = 20;
const MAX_ID_LENGTH = 100;
const LAST_REQUEST_COUNT = 5;

export const counted = (count: number, noun: string): string => `${count} ${noun}${count === 1 ? '' : 's'}`;

export const shortened = (id: string): string =>
  id.length > MAX_ID_LENGTH ? `${id.slice(0, MAX_ID_LENGTH)}…` : id;

/** A producer alone may abort a transaction on purpose, or crash on a failed write so that its next run sends it. */
function wasGivenUp(
  evidence: Evidence,
  { id, sends }: RecordCase,
  lastStoringRuns: ReadonlyMap<string, number>,
): boolean {
  const last = sends.at(-1);
  if (!last) return false;
  if (isAcknowledged(last) && isTransactional(last) && !evidence.endOfTransaction(last)?.committed)
    return true;
  const isStoredLater = (lastStoringRuns.get(id) ?? 0) > last.runIndex;
  return Boolean(evidence.runs[last.runIndex]?.end?.exitCode) && !isAcknowledged(last) && isStoredLater;
}

export function missingRecords(evidence: Evidence, cases = evidence.cases()): RecordCase[] {
  const lastStoringRuns = new Map(
    cases.filter(({ copies }) => copies.length > 0).map(({ id, sends }) => [id, sends[0]?.runIndex ?? 0]),
  );
  return cases.filter(
    (it) => it.copies.length === 0 && (it.fed !== undefined || !wasGivenUp(evidence, it, lastStoringRuns)),
  );
}

/** Only first copies count: an application that starts again from an earlier offset repeats, but keeps the order. */
function overtakenRecords(cases: readonly RecordCase[]): (readonly [RecordCase, RecordCase])[] {
  const pairs: [RecordCase, RecordCase][] = [];
  const foremost = new Map<string, { readonly later: RecordCase; readonly offset: number }>();
  for (const each of cases.toReversed()) {
    const [copy] = each.copies;
    if (!copy || each.orderKey === undefined) continue;
    const lane = `${copy.partition} ${each.orderKey}`;
    const ahead = foremost.get(lane);
    if (ahead && ahead.offset < copy.offset) pairs.push([each, ahead.later]);
    else foremost.set(lane, { later: each, offset: copy.offset });
  }
  return pairs.reverse();
}

function toFinding<T>(
  kind: CheckFinding['kind'],
  summary: string,
  subjects: readonly T[],
  diagnose: (subject: T) => Diagnosis,
  tell: (subject: T) => { readonly id: string; readonly story: string[] },
): CheckFinding[] {
  const diagnosed = subjects.slice(0, MAX_DIAGNOSED).map((subject) => ({ subject, ...diagnose(subject) }));
  const chosen = diagnosed.find(({ cause }) => cause) ?? diagnosed[0];
  if (!chosen) return [];
  const { subject, ...diagnosis } = chosen;
  const { id, story } = tell(subject);
  const { length: count } = subjects;
  return [
    {
      kind,
      count,
      summary: `${counted(count, 'record')} ${summary}`,
      record: shortened(id),
      story,
      ...diagnosis,
    },
  ];
}

/** A missing record counts as lost only if the application `hasCaughtUp`. */
export function judge(evidence: Evidence, hasCaughtUp: boolean): CheckFinding[] {
  const { output, expect } = evidence.settings;
  const cases = evidence.cases();
  const tell = (subject: RecordCase, ending: string) => ({
    id: subject.id,
    story: [...storyOf(evidence, subject), ending],
  });
  const places = (copies: readonly RecordPosition[]): string =>
    copies
      .map(({ partition, offset }) => `${output}-${partition} at ${offset}`)
      .slice(0, 3)
      .join(', ');
  return [
    ...toFinding(
      'lost',
      'lost',
      hasCaughtUp ? missingRecords(evidence, cases) : [],
      (subject) => diagnoseLoss(evidence, subject),
      (subject) => tell(subject, subject.sends.length > 0 ? `not in ${output}` : 'never written'),
    ),
    ...toFinding(
      'repeated',
      'stored more than once',
      expect === 'exactly-once' ? cases.filter(({ copies }) => copies.length > 1) : [],
      (subject) => diagnoseRepeat(evidence, subject),
      (subject) => tell(subject, `stored ${subject.copies.length} times: ${places(subject.copies)}`),
    ),
    ...toFinding(
      'out-of-order',
      'out of order within a key',
      overtakenRecords(cases),
      ([earlier, later]) => diagnoseDisorder(earlier, later, evidence),
      ([earlier, later]) =>
        tell(
          earlier,
          `stored after the later ${shortened(later.id)}, which is in ${places(later.copies.slice(0, 1))}`,
        ),
    ),
  ];
}

export function stuckFinding(evidence: Evidence, stalledMs: number): CheckFinding {
  const missing = missingRecords(evidence);
  const subject = missing.at(-1);
  const lastRequests = evidence.requests.toSorted(byArrival).slice(-LAST_REQUEST_COUNT);
  return {
    kind: 'stuck',
    count: missing.length,
    summary: `No new output for ${Math.round(stalledMs / 1000)} s, with ${counted(missing.length, 'record')} waiting`,
    ...(subject && { record: shortened(subject.id) }),
    story: [
      ...(subject ? storyOf(evidence, subject) : []),
      ...lastRequests.map((request) => `lately: ${formatRequest({ ...request, partitions: [] })}`),
    ],
    remedy:
      'When a client has failed for good, make a new one, or exit so that the process is started again.',
  };
}

export function crashFinding({ runs }: Evidence): CheckFinding {
  const exits = runs.flatMap(({ startMs, end }) =>
    end && !end.wasKilled
      ? `exited with ${end.exitCode} after ${((end.timeMs - startMs) / 1000).toFixed(1)} s`
      : [],
  );
  return {
    kind: 'crashing',
    count: exits.length,
    summary: `The application ended by itself ${exits.length} times, and no longer gets ahead`,
    story: exits.slice(-LAST_REQUEST_COUNT),
    remedy:
      'Read its last lines. A record that always fails must be put aside, since each start meets it again.',
  };
}
