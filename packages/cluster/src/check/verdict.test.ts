import { describe, expect, it } from 'vitest';
import { Evidence } from './evidence.ts';
import { judge } from './verdict.ts';

/** Tells a history step by step. Each step takes two seconds. */
function history(settings = {}) {
  const evidence = new Evidence({
    input: 'in',
    output: 'out',
    match: 'header:id',
    expect: 'exactly-once',
    ...settings,
  });
  let timeMs = 0;
  const request = (api, part, rest = {}) => {
    const names = { topics: [], groups: [], transactionalIds: [] };
    const partitions = part ? [{ partition: 0, ...part }] : [];
    evidence.add({
      timeMs: (timeMs += 2000),
      durationMs: 1,
      broker: 1,
      api,
      outcome: 'answered',
      ...names,
      partitions,
      ...rest,
    });
    return steps;
  };
  const steps = {
    evidence,
    feed(...ids) {
      for (const id of ids)
        evidence.fed.push({ id, key: 'k', partition: 0, offset: evidence.fed.length, timeMs });
      return steps;
    },
    fetch: (offset, endOffset) => request('Fetch', { topic: 'in', offset, endOffset }),
    commit: (offset, rest) => request('OffsetCommit', { topic: 'in', offset }, rest),
    send(id, offset, { error, producerId, ...rest } = {}) {
      const records = [{ key: 'k', value: id, headers: [{ key: 'id', value: id }] }];
      return request(
        'Produce',
        { topic: 'out', offset, records, error, producerId },
        { acks: -1, error, ...rest },
      );
    },
    end: (committed) => request('EndTxn', undefined, { committed, transactionalIds: ['t'] }),
    restart(exitCode = 137) {
      evidence.runs.at(-1).end = { timeMs: ++timeMs, exitCode, wasKilled: exitCode === 137 };
      evidence.runs.push({ startMs: ++timeMs });
      return steps;
    },
    killBroker: () => (evidence.brokerDeaths.push({ timeMs: ++timeMs, broker: 1 }), steps),
    judge(...ids) {
      evidence.output = ids.map((id, offset) => ({ id, partition: 0, offset }));
      return judge(evidence, true);
    },
  };
  evidence.runs.push({ startMs: 0 });
  return steps;
}

const caused = (kind, cause) => [{ kind, cause: expect.stringContaining(cause) }];
const inTransaction = { producerId: 1, transactionalIds: ['t'] };

describe('an application that reads and writes', () => {
  it('loses a record that it committed before it died', () => {
    const findings = history().feed('a').fetch(0, 1).commit(1).restart().fetch(1).judge();
    expect(findings).toMatchObject(caused('lost', 'committed before its output'));
    expect(findings[0].story).toEqual([
      'fetched from in-0 at offset 0',
      'offset 1 committed',
      'the application was killed',
      'started again, and read on from offset 1',
      'never written',
    ]);
  });

  it('is not blamed for a commit that came after it had skipped the record', () => {
    const findings = history()
      .feed('a', 'b')
      .fetch(0, 1)
      .restart()
      .fetch(1, 2)
      .send('b', 0)
      .commit(2)
      .judge('b');
    expect(findings).toMatchObject(caused('lost', 'no committed offset'));
  });

  it('gets no cause for a record that it merely dropped', () => {
    const [finding] = history().feed('a').fetch(0, 1).commit(1).judge();
    expect(finding.kind).toBe('lost');
    expect(finding.cause).toBeUndefined();
  });

  it('loses a record whose transaction died after a plain commit', () => {
    const steps = history().feed('a').fetch(0, 1).send('a', 0, inTransaction).commit(1).restart().fetch(1);
    expect(steps.judge()).toMatchObject(caused('lost', 'outside the transaction'));
  });

  it('may repeat records at least once, which does not change their order', () => {
    const replay = (expected) =>
      history({ expect: expected })
        .feed('a', 'b')
        .fetch(0, 2)
        .send('a', 0)
        .send('b', 1)
        .restart()
        .fetch(0, 2)
        .send('a', 2)
        .judge('a', 'b', 'a');
    expect(replay('at-least-once')).toEqual([]);
    expect(replay('exactly-once')).toMatchObject(caused('repeated', 'read again'));
  });

  it('reorders a key by writing again what acks=1 had lost', () => {
    const steps = history().feed('a', 'b').fetch(0, 2).send('a', 0, { acks: 1 }).killBroker().send('b', 0);
    expect(steps.fetch(0, 2).send('a', 1).judge('b', 'a')).toMatchObject(caused('out-of-order', 'acks=1'));
  });

  it('reorders a key by a retry without idempotence', () => {
    const steps = history().feed('a', 'b').fetch(0, 2).send('a', undefined, { error: 'NOT_ENOUGH_REPLICAS' });
    expect(steps.send('b', 0).send('a', 1).judge('b', 'a')).toMatchObject(
      caused('out-of-order', 'without idempotence'),
    );
  });
});

describe('a producer alone', () => {
  const alone = (settings = {}) => history({ input: undefined, ...settings });

  it('is judged for each run, so that a repeat in one does not hide a loss in another', () => {
    const steps = alone().send('a', 0, { outcome: 'disconnected' }).send('a', 1).restart(0);
    expect(steps.send('a', 2, { acks: 1 }).killBroker().judge('a', 'a')).toMatchObject([
      ...caused('lost', 'acks=1'),
      ...caused('repeated', 'without idempotence'),
    ]);
  });

  it('loses a failed write, unless it crashes and its next run sends it', () => {
    const failing = (exitCode) =>
      alone()
        .send('a', undefined, { error: 'NOT_ENOUGH_REPLICAS' })
        .restart(exitCode)
        .send('a', 0)
        .judge('a');
    expect(failing(0)).toMatchObject(caused('lost', 'never sent again'));
    expect(failing(1)).toEqual([]);
  });

  it('may abort a transaction', () => {
    expect(alone().send('a', 0, inTransaction).end(false).judge()).toEqual([]);
    expect(alone().send('a', 0, inTransaction).end(true).judge()).toMatchObject([{ kind: 'lost' }]);
  });

  it('has records that look alike if it sends one again with no failure', () => {
    expect(alone().send('a', 0).send('a', 1).evidence.findLookalike()).toBe('a');
    expect(
      alone().send('a', 0, { outcome: 'disconnected' }).send('a', 1).evidence.findLookalike(),
    ).toBeUndefined();
  });
});
