import { Group, type KafkaClient } from '@odradek/client';
import { ErrorCode, HeartbeatApi, JoinGroupApi, KafkaError, SyncGroupApi } from '@odradek/protocol';
import { GroupHistory } from '../checkers/group-history.ts';
import type { SimulatedCluster } from '../simulated-cluster.ts';
import { keepDoing, type Workload } from './workload.ts';

const MEMBER_COUNT = 2;
const SHARED_PARTITIONS = [0, 1, 2, 3];
const SESSION_TIMEOUT_MS = 1000;

const whole = <T>(response: T): T => response;

/** A consumer that commits and reads its commits back, and a group whose members come and go. */
export class GroupsWorkload implements Workload {
  readonly name = 'the work of the groups';
  readonly #cluster: SimulatedCluster;
  readonly #topic: string;
  readonly #commits = new GroupHistory('committer');
  readonly #assignments = new GroupHistory('sharers');

  /** Offsets are committed to partition 0 of `topic`, which must exist. */
  constructor(cluster: SimulatedCluster, topic: string) {
    this.#cluster = cluster;
    this.#topic = topic;
  }

  prepare(): Promise<void> {
    return this.verify();
  }

  async run(isOver: () => boolean): Promise<void> {
    const members = Array.from({ length: MEMBER_COUNT }, (_, index) =>
      this.#share(this.#cluster.client(`member-${index}`), isOver),
    );
    await Promise.all([this.#commit(isOver), ...members]);
  }

  verify(): Promise<void> {
    return this.#readBack(new Group(this.#cluster.client('auditor'), 'committer'));
  }

  #commit(isOver: () => boolean): Promise<void> {
    const group = new Group(this.#cluster.client('committer'), 'committer');
    let offset = 0;
    return keepDoing(this.#cluster, isOver, 200, async () => {
      this.#commits.attemptCommit(0, ++offset);
      await group.commit([{ topic: this.#topic, partition: 0, offset }]);
      this.#commits.acknowledgeCommit(0, offset);
      await this.#cluster.sleep(100);
      await this.#readBack(group);
    });
  }

  async #readBack(group: Group): Promise<void> {
    const atLeast = this.#commits.acknowledgedOffset(0);
    this.#commits.observeCommitted(0, (await group.committedOffsets())[0]?.offset ?? -1, atLeast);
  }

  #share(client: KafkaClient, isOver: () => boolean): Promise<void> {
    const group: Group = new Group(client, 'sharers');
    let memberId = '';
    return keepDoing(this.#cluster, isOver, 20, async () => {
      try {
        const joined = await group.ask(
          JoinGroupApi,
          {
            groupId: group.id,
            memberId,
            sessionTimeoutMs: SESSION_TIMEOUT_MS,
            rebalanceTimeoutMs: SESSION_TIMEOUT_MS,
            protocolType: 'simulated',
            protocols: [{ name: 'deal', metadata: Buffer.alloc(0) }],
          },
          whole,
        );
        memberId = joined.memberId || memberId;
        group.check(joined);
        await this.#hold(
          group,
          { groupId: group.id, memberId, generationId: joined.generationId },
          joined.members,
          isOver,
        );
        // It goes without a word, and comes back as another.
        memberId = '';
      } catch (error) {
        if (error instanceof KafkaError && error.code === ErrorCode.UNKNOWN_MEMBER_ID) memberId = '';
        throw error;
      }
    });
  }

  async #hold(
    group: Group,
    membership: { groupId: string; memberId: string; generationId: number },
    members: readonly { memberId: string }[],
    isOver: () => boolean,
  ): Promise<void> {
    const dealt = SHARED_PARTITIONS.map(() => members.length > 0 && this.#cluster.pick(members));
    const assignments = members.map((member) => ({
      memberId: member.memberId,
      assignment: Buffer.from(SHARED_PARTITIONS.filter((partition) => dealt[partition] === member)),
    }));
    const synced = await group.ask(
      SyncGroupApi,
      { ...membership, protocolType: 'simulated', protocolName: 'deal', assignments },
      whole,
    );
    group.check(synced);
    this.#assignments.observeAssignment(membership.generationId, membership.memberId, [...synced.assignment]);
    while (!isOver() && this.#cluster.world.random.fraction() > 0.1) {
      await this.#cluster.sleep(SESSION_TIMEOUT_MS / 3);
      group.check(await group.ask(HeartbeatApi, membership, whole));
    }
  }
}
