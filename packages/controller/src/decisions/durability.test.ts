// One partition under random crashes, restarts and ISR changes, with logs modelled as lists of leader epochs.
import assert from 'node:assert/strict';
import { NO_LEADER } from '@odradek/metadata';
import fc from 'fast-check';
import { expect, it } from 'vitest';
import { decideIsrChange } from './isr-change.ts';
import { electPreferredLeader } from './leader-election.ts';
import {
  isRefusal,
  newPartition,
  type ReplicaStatus,
  settledOn,
  withNextEpochs,
  without,
} from './partition.ts';
import { reassign } from './reassignment.ts';
import { reconcilePartition } from './reconcile.ts';

const BROKER_IDS = [0, 1, 2, 3, 4];

class Model {
  state = newPartition(0, settledOn([0, 1, 2]));
  committed: number[] = [];
  readonly statuses: ReplicaStatus[] = BROKER_IDS.map(() => 'online');
  /** Undefined where the disk has been wiped. */
  readonly logs: (number[] | undefined)[] = BROKER_IDS.map(() => []);
  readonly lossyIds = new Set<number>();
  readonly damagedOffsets = BROKER_IDS.map(() => 0);
  readonly minIsr: number;

  readonly facts = {
    status: (id: number) =>
      this.statuses[id] === 'online' && !this.logs[id] ? 'missing' : this.statuses[id],
    damagedOffsets: (id: number) => this.damagedOffsets[id],
    syncsSoleReplica: true,
    minIsr: () => this.minIsr,
    allowsUncleanElection: () => false,
    logEnd: (id: number) => ({ lastBatchEpoch: this.logs[id].at(-1) ?? -1, endOffset: this.logs[id].length }),
  };

  constructor(minIsr: number) {
    this.minIsr = minIsr;
    this.decide();
  }

  decide(decided = this.state) {
    if (isRefusal(decided)) return;
    const next = withNextEpochs(this.state, reconcilePartition(decided, this.facts), 1);
    const state = (this.state = { ...next, originVersion: 0 });
    assert.equal(withNextEpochs(state, reconcilePartition(state, this.facts), 1), state, 'Not idempotent');

    const members = [...state.isr, ...state.eligibleLeaders, ...state.lastKnownMembers];
    assert.equal(new Set(members).size, members.length);
    assert.equal(without(members, state.replicas).length, 0);
    for (const id of without(BROKER_IDS, members)) if (this.statuses[id] === 'online') this.logs[id] ??= [];
    if (state.leader === NO_LEADER) return;
    assert(state.isr.includes(state.leader));
    if (this.damagedOffsets[state.leader] === 0)
      assert(state.isr.every((id) => this.damagedOffsets[id] === 0));
    assert.equal(this.logs[state.leader]?.slice(0, this.committed.length).join(), this.committed.join());
  }

  /** The leader appends. With `isCommitted`, the whole ISR copies it, and it is acknowledged if that is enough. */
  write(isCommitted: boolean) {
    const { leader, leaderEpoch, isr } = this.state;
    if (leader === NO_LEADER) return;
    this.logs[leader].push(leaderEpoch);
    if (!isCommitted || !isr.every((id) => this.fetch(id))) return;
    if (isr.length >= this.minIsr) this.committed = [...this.logs[leader]];
  }

  fetch(id: number): boolean {
    const { leader, replicas } = this.state;
    const canFetch =
      leader !== NO_LEADER &&
      replicas.includes(id) &&
      ['online', 'shutting-down'].includes(this.facts.status(id));
    if (canFetch && this.logs[id]) this.logs[id] = [...this.logs[leader]];
    return canFetch;
  }

  proposeIsr(ids: number[]) {
    const isr = ids.map((brokerId) => ({ brokerId, brokerEpoch: 1 }));
    this.decide(
      decideIsrChange(
        this.state,
        { ...this.state, topicId: '', leaderId: this.state.leader, isr },
        this.facts,
        () => 1,
      ),
    );
  }

  become(id: number, ...statuses: ReplicaStatus[]) {
    for (const status of statuses) {
      this.statuses[id] = status;
      this.decide();
    }
  }

  /** Damage is done only while fewer than min.insync.replicas brokers have suffered any. */
  restartDamaged(id: number, damage: (log: number[] | undefined) => number[] | undefined) {
    if (new Set([...this.lossyIds, id]).size < this.minIsr) {
      this.lossyIds.add(id);
      this.logs[id] = damage(this.logs[id]);
    }
    this.become(id, 'unclean', 'unconfirmed');
  }
}

const ACTIONS: Record<string, (model: Model, id: number) => void> = {
  commit: (model) => model.write(true),
  append: (model) => model.write(false),
  fetch: (model, id) => model.fetch(id),
  expand: (model, id) => model.fetch(id) && model.proposeIsr([...model.state.isr, id]),
  shrink: (model, id) => model.proposeIsr(without(model.state.isr, [id])),
  die: (model, id) => model.become(id, 'dead'),
  shutDown: (model, id) => model.facts.status(id) === 'online' && model.become(id, 'shutting-down'),
  restartClean: (model, id) => model.become(id, 'dead', 'unconfirmed'),
  restartTorn: (model, id) => model.restartDamaged(id, (log) => log?.slice(0, log.length >> 1)),
  restartWiped: (model, id) => model.restartDamaged(id, () => undefined),
  acknowledge: (model, id) => model.statuses[id] === 'unconfirmed' && model.become(id, 'online'),
  acknowledgeAll: (model) => BROKER_IDS.forEach((id) => ACTIONS.acknowledge(model, id)),
  harm: (model, id) => (model.damagedOffsets[id]++, model.decide()),
  repair: (model, id) => ((model.damagedOffsets[id] = 0), model.decide()),
  confirmSync: (model) => model.state.isr.length === 1 && model.proposeIsr([...model.state.isr]),
  prefer: (model) => model.decide(electPreferredLeader(model.state, model.facts)),
  reassign: (model, id) =>
    model.decide(
      reassign(
        model.state,
        [0, 1, 2].map((step) => (id + step) % 5),
        model.facts,
      ),
    ),
  cancel: (model) => model.decide(reassign(model.state, null, model.facts)),
};

it('loses no committed record, and finds a leader again, while fewer than min.insync.replicas lose data', () => {
  const step = fc.tuple(fc.constantFrom(...Object.keys(ACTIONS)), fc.constantFrom(...BROKER_IDS));
  fc.assert(
    fc.property(
      fc.integer({ min: 1, max: 3 }),
      fc.array(step, { maxLength: 60, size: 'max' }),
      (minIsr, steps) => {
        const model = new Model(minIsr);
        model.write(true);
        for (const [action, id] of steps) ACTIONS[action](model, id);
        for (const id of BROKER_IDS) model.become(id, 'unclean', 'unconfirmed', 'online');
        expect(model.state.leader).not.toBe(NO_LEADER);
      },
    ),
    { numRuns: 2000 },
  );
});
