import {
  ConsumerProtocolAssignment,
  ConsumerProtocolSubscription,
  decodeConsumerProtocol,
  encodeConsumerProtocol,
  ErrorCode,
} from '@odradek/protocol';
import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { ConsumerHarness, given, held, ORDERS_ID } from '../../test-support/consumer-harness.ts';
import { REBALANCE_MS, SESSION_MS, topicImage } from '../../test-support/harness.ts';

const owning = (...partitions: number[]) => {
  const subscription = { topics: ['orders'], ownedPartitions: [{ topic: 'orders', partitions }] };
  return {
    protocols: [
      { name: 'sticky', metadata: encodeConsumerProtocol(ConsumerProtocolSubscription, 1, subscription) },
    ],
  };
};
const partitionsIn = ({ assignment }) =>
  decodeConsumerProtocol(ConsumerProtocolAssignment, assignment).assignedPartitions.flatMap(
    ({ partitions }) => partitions,
  );

/** A classic group whose one member holds all of orders. */
async function formClassic(harness: ConsumerHarness, fields = {}) {
  const member = await harness.join({ ...owning(), ...fields });
  const assignedPartitions = [{ topic: 'orders', partitions: [0, 1, 2, 3] }];
  const assignment = encodeConsumerProtocol(ConsumerProtocolAssignment, 1, { assignedPartitions });
  await harness.sync(member, { assignments: [{ memberId: member.memberId, assignment }] });
  return member;
}

/** At epoch 2, the classic member holds 0 and 1, and the member a holds 2 and 3. */
async function formMixed(harness: ConsumerHarness, fieldsOfA = {}) {
  const { memberId } = await formClassic(harness);
  await harness.enter('a', fieldsOfA);
  const member = await harness.join({ memberId, ...owning(0, 1) });
  expect(partitionsIn(await harness.sync(member))).toEqual([0, 1]);
  expect(await harness.beat('a', 2)).toMatchObject(given(2, 2, 3));
  return member;
}

describe('an upgrade', () => {
  it('answers the requests that the classic group held', async () => {
    const harness = new ConsumerHarness();
    await formClassic(harness);
    const joining = harness.join(owning());
    expect(await harness.isHeld(joining)).toBe(true);
    await harness.enter('a');
    expect(await joining).toMatchObject({ errorCode: ErrorCode.REBALANCE_IN_PROGRESS });
  });

  it('leaves a member its partitions between a generation and its assignment', async () => {
    const harness = new ConsumerHarness();
    const { memberId } = await formClassic(harness);
    await harness.join({ memberId, ...owning(0, 1, 2, 3) });
    expect(await harness.enter('a')).toMatchObject(given(3));
  });

  it('hands on what a cooperative member is giving up only once it has joined again', async () => {
    const harness = new ConsumerHarness();
    const { memberId } = await formClassic(harness);
    const member = await harness.join({ memberId, ...owning(0, 1, 2, 3) });
    const assignedPartitions = [{ topic: 'orders', partitions: [0, 1] }];
    const assignment = encodeConsumerProtocol(ConsumerProtocolAssignment, 1, { assignedPartitions });
    await harness.sync(member, { assignments: [{ memberId, assignment }] });
    expect(await harness.enter('a')).toMatchObject(given(3));
    await harness.join({ memberId, ...owning(0, 1) });
    expect(await harness.beat('a', 3)).toMatchObject(given(3, 2, 3));
  });

  describe('by a static member that returns with the same subscription', () => {
    it('needs no new epoch if every partition has an owner', async () => {
      const harness = new ConsumerHarness();
      await formClassic(harness, { groupInstanceId: 'host' });
      expect(await harness.enter('a', { instanceId: 'host' })).toMatchObject(given(1, 0, 1, 2, 3));
    });

    it('hands out the partitions that the classic leader had yet to assign', async () => {
      const harness = new ConsumerHarness();
      await harness.join({ groupInstanceId: 'host', ...owning() });
      expect(await harness.enter('a', { instanceId: 'host' })).toMatchObject(given(2, 0, 1, 2, 3));
    });

    it('hands out the partitions that the classic leader had yet to notice', async () => {
      const harness = new ConsumerHarness();
      await formClassic(harness, { groupInstanceId: 'host' });
      harness.setTopics(topicImage('orders', 5));
      expect(await harness.enter('a', { instanceId: 'host' })).toMatchObject(given(2, 0, 1, 2, 3, 4));
    });

    it('gives its share to a member that was waiting to join', async () => {
      const harness = new ConsumerHarness();
      await formClassic(harness, { groupInstanceId: 'host' });
      const joining = harness.join(owning());
      expect(await harness.isHeld(joining)).toBe(true);
      expect(await harness.enter('a', { instanceId: 'host' })).toMatchObject(given(2, 0, 1));
    });
  });

  it.each(['downgrade', 'disabled'] as const)('is refused under the policy %s', async (migrationPolicy) => {
    const harness = new ConsumerHarness({ migrationPolicy });
    const member = await formClassic(harness);
    expect(await harness.enter('a')).toEqual({ errorCode: ErrorCode.GROUP_ID_NOT_FOUND });
    expect(await harness.heartbeat(member)).toBe(ErrorCode.NONE);
  });

  it('removes a classic member that does not rejoin in time', async () => {
    const harness = new ConsumerHarness();
    const member = await formClassic(harness);
    await harness.enter('a');
    for (let passedMs = 0; passedMs < REBALANCE_MS; passedMs += SESSION_MS / 2) {
      expect(await harness.heartbeat(member)).toBe(ErrorCode.REBALANCE_IN_PROGRESS);
      await harness.beat('a', 2);
      await harness.advance(SESSION_MS / 2);
    }
    expect(await harness.memberIds()).toEqual(['a']);
  });
});

describe('a downgrade', () => {
  it("hands out the last new member's partitions, even if the coordinator dies first", async () => {
    const harness = new ConsumerHarness();
    const member = await formMixed(harness);
    await harness.beat('a', -1);
    harness.compactAndFailOver();
    expect(await harness.heartbeat(member)).toBe(ErrorCode.REBALANCE_IN_PROGRESS);
    expect(await harness.join({ memberId: member.memberId, ...owning(0, 1) })).toMatchObject({
      generationId: 3,
      leader: member.memberId,
    });
  });

  it('needs no rebalance if a static member returns with the classic protocol', async () => {
    const harness = new ConsumerHarness();
    const member = await formMixed(harness, { instanceId: 'host' });
    await harness.beat('a', -2, null, { instanceId: 'host' });
    const returned = await harness.join({ groupInstanceId: 'host', ...owning() });
    expect(await harness.state()).toBe('Stable');
    expect(partitionsIn(await harness.sync(returned))).toEqual([2, 3]);
    expect(await harness.heartbeat(member)).toBe(ErrorCode.NONE);
  });

  it('that would not fit a batch does not keep the last new member from leaving', async () => {
    const harness = new ConsumerHarness();
    await harness.enter('a');
    const metadata = encodeConsumerProtocol(ConsumerProtocolSubscription, 0, {
      topics: ['orders'],
      userData: Buffer.alloc(600_000),
    });
    for (const memberId of ['b', 'c'])
      await harness.join({ memberId, protocols: [{ name: 'sticky', metadata }] });
    await harness.beat('a', -1);
    expect(await harness.memberIds()).toEqual(['b', 'c']);
  });

  it('is not needed for classic members to get the partitions of a leaver', async () => {
    const harness = new ConsumerHarness({ migrationPolicy: 'upgrade' });
    const member = await formMixed(harness);
    await harness.beat('a', -1);
    expect(await harness.heartbeat(member)).toBe(ErrorCode.REBALANCE_IN_PROGRESS);
    const rejoined = await harness.join({ memberId: member.memberId, ...owning(0, 1) });
    expect(partitionsIn(await harness.sync(rejoined))).toEqual([0, 1, 2, 3]);
  });
});

/** A client of either protocol, which acts on what it is told at its next step, and may miss a reply. */
class Client {
  owned: number[] = [];
  memberId = '';
  #epoch = 0;
  #told: number[] = [];
  #assignor = 'uniform';
  #runs = 0;
  readonly #harness: ConsumerHarness;
  readonly #name: string;

  constructor(harness: ConsumerHarness, name: string) {
    this.#harness = harness;
    this.#name = name;
  }

  async step(isReplyLost = false) {
    this.owned = this.#told;
    if (this.#name === 'classic') return this.#rejoin();
    if (this.#epoch === 0) this.memberId ||= `${this.#name}-${this.#runs++}`;
    const fields = {
      ...this.#identity,
      rebalanceTimeoutMs: REBALANCE_MS,
      subscribedTopicNames: ['orders'],
      serverAssignor: this.#assignor,
    };
    const reply = await this.#harness.beat(this.memberId, this.#epoch, held(...this.owned), fields);
    if (isReplyLost) return;
    // As in Kafka, a static member cannot join over itself.
    if (reply.errorCode === ErrorCode.UNRELEASED_INSTANCE_ID) return this.stop();
    if (reply.errorCode) return this.#forget();
    this.#epoch = reply.memberEpoch;
    this.#told =
      reply.assignment.topicPartitions.find(({ topicId }) => topicId === ORDERS_ID)?.partitions ?? [];
    this.owned = [...new Set([...this.owned, ...this.#told])];
  }

  async stop() {
    this.#forget();
    if (this.#name === 'classic') await this.#harness.leave(this.memberId);
    else await this.#harness.beat(this.memberId, this.#name === 'static' ? -2 : -1, null, this.#identity);
    this.memberId = '';
  }

  changeAssignor() {
    this.#assignor = this.#assignor === 'range' ? 'uniform' : 'range';
  }

  get #identity() {
    return { instanceId: this.#name === 'static' ? 'host' : null };
  }

  async #rejoin() {
    const joined = await this.#harness.join({ memberId: this.memberId, ...owning(...this.owned) });
    this.memberId = joined.memberId;
    this.#told = partitionsIn(await this.#harness.sync(joined));
    this.owned = [...new Set([...this.owned, ...this.#told])];
  }

  #forget() {
    this.owned = this.#told = [];
    this.#epoch = 0;
  }
}

it('never gives a partition two owners, and settles, through lost replies, restarts, growth and failovers', async () => {
  const actions = fc.tuple(
    fc.constantFrom('step', 'step', 'step', 'step', 'lose', 'stop', 'vote', 'grow', 'reload', 'refuse'),
    fc.nat(3),
  );
  const property = fc.asyncProperty(fc.array(actions, { maxLength: 40, size: 'max' }), async (script) => {
    // With this policy the group stays one in which the coordinator assigns.
    const harness = new ConsumerHarness({ migrationPolicy: 'upgrade' });
    const clients = ['x', 'y', 'static', 'classic'].map((name) => new Client(harness, name));
    const ownedByAll = () => clients.flatMap(({ owned }) => owned).sort((a, b) => a - b);
    const described = async () => {
      const { members, ...group } = await harness.group();
      return { ...group, members: new Set(members) };
    };
    let partitionCount = 4;
    await clients[0].step();
    for (const [action, index] of script) {
      const client = clients[index];
      if (index === 3 && (action === 'refuse' || !(await harness.group()).members?.length)) continue;
      if (action === 'step' || action === 'lose') await client.step(action === 'lose');
      if (action === 'stop') await client.stop();
      if (action === 'vote') client.changeAssignor();
      if (action === 'grow') harness.setTopics(topicImage('orders', ++partitionCount));
      if (action === 'refuse') {
        harness.partition.appendError = ErrorCode.NOT_ENOUGH_REPLICAS;
        await client.step(true);
        harness.partition.appendError = undefined;
      }
      if (action === 'reload') {
        const before = await described();
        harness.compactAndFailOver({ dropsTombstones: index === 0 });
        expect(await described()).toEqual(before);
      }
      expect(new Set(ownedByAll()).size).toBe(ownedByAll().length);
    }
    for (let round = 0; round < 6; round++) for (const client of clients) await client.step();
    expect(ownedByAll()).toEqual([...Array(partitionCount).keys()]);
    expect(await harness.group()).toMatchObject({ groupState: 'Stable' });
  });
  await fc.assert(property, { numRuns: 100 });
});

describe("while a topic's znode is unreadable", () => {
  const { partitions, ...standIn } = topicImage('orders', 4, 2);
  const unreadable = { ...standIn, partitions: partitions.map((state) => ({ ...state, replicas: [] })) };

  it('nobody is given its partitions under the id that stands in', async () => {
    const harness = new ConsumerHarness();
    await harness.enter('a');
    harness.setTopics(unreadable);
    expect(await harness.enter('b')).toMatchObject(given(3));
  });

  it('a classic member that claims them has not let go of them', async () => {
    const harness = new ConsumerHarness();
    const { memberId } = await formMixed(harness);
    harness.setTopics(unreadable);
    await harness.join({ memberId, ...owning(0, 1) });
    harness.setTopics(topicImage('orders', 4));
    const { memberEpoch, assignment } = await harness.enter('a');
    const later = await harness.beat('a', memberEpoch, assignment.topicPartitions);
    const granted = [assignment, later.assignment].flatMap((it) => it?.topicPartitions ?? []);
    expect(granted.flatMap((it) => it.partitions).filter((partition) => partition < 2)).toEqual([]);
    expect(granted).not.toEqual([]);
  });

  it('an upgrade waits', async () => {
    const harness = new ConsumerHarness();
    await formClassic(harness);
    harness.setTopics(unreadable);
    expect(await harness.enter('a')).toMatchObject({ errorCode: ErrorCode.COORDINATOR_NOT_AVAILABLE });
  });
});
