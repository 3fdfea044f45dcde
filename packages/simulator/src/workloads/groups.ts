import { Group, hasCode, type KafkaClient, type Membership } from '@odradek/client';
import { OFFSETS_TOPIC } from '@odradek/metadata';
import { ErrorCode, HeartbeatApi, JoinGroupApi, SyncGroupApi } from '@odradek/protocol';
import { GroupHistory } from '../checkers/group-history.ts';
import type { SimulatedCluster } from '../simulated-cluster.ts';
import { expecting, insist, keepDoing, type Workload } from './workload.ts';

const MEMBER_COUNT = 2;
const SHARED_PARTITIONS = [0, 1, 2, 3];
export const SESSION_TIMEOUT_MS = 1000;
export const REJOIN_CODES = [
  ErrorCode.MEMBER_ID_REQUIRED,
  ErrorCode.REBALANCE_IN_PROGRESS,
  ErrorCode.ILLEGAL_GENERATION,
  ErrorCode.UNKNOWN_MEMBER_ID,
];

export interface ClassicMember {
  readonly group: Group;
  memberId: string;
}

export const whole = <T>(response: T): T => response;

/** A consumer that commits and reads its commits back, and a group whose members come and go. */
export class GroupsWorkload implements Workload {
  readonly name = 'the work of the groups';
  readonly #cluster: SimulatedCluster;
  readonly #topic: string;
  readonly #auditor: KafkaClient;
  readonly #commits = new GroupHistory('committer');
  readonly #assignments = new GroupHistory('sharers');

  /** Offsets are committed to partition 0 of `topic`, which must exist. */
  constructor(cluster: SimulatedCluster, topic: string) {
    this.#cluster = cluster;
    this.#topic = topic;
    this.#auditor = cluster.client('auditor');
  }

  prepare(): Promise<void> {
    return this.#readBack(new Group(this.#auditor, 'committer'));
  }

  async run(isOver: () => boolean): Promise<void> {
    const members = Array.from({ length: MEMBER_COUNT }, (_, index) =>
      this.#share(this.#cluster.client(`member-${index}`), isOver),
    );
    await Promise.all([this.#commit(isOver), ...members]);
  }

  /** A new member must get past those that have gone silent, be given partitions, and commit. */
  async verify(): Promise<void> {
    await this.#readBack(new Group(this.#auditor, 'committer'));
    const member = { group: new Group(this.#auditor, 'sharers'), memberId: '' };
    const offsets = [{ topic: this.#topic, partition: 0, offset: 1 }];
    await insist(this.#cluster, () =>
      this.#asMember(member, (membership) => member.group.commit(offsets, membership)),
    );
    this.#assignments.attemptCommit(0, 1);
    this.#assignments.acknowledgeCommit(0, 1);
    await this.#readBack(member.group, this.#assignments);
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

  async #readBack(group: Group, history = this.#commits): Promise<void> {
    const atLeast = this.#cluster.isLeadershipKnown(OFFSETS_TOPIC) ? history.acknowledgedOffset(0) : -1;
    history.observeCommitted(0, (await group.committedOffsets())[0]?.offset ?? -1, atLeast);
  }

  #share(client: KafkaClient, isOver: () => boolean): Promise<void> {
    const group: Group = new Group(client, 'sharers');
    const member = { group, memberId: '' };
    return keepDoing(this.#cluster, isOver, 20, () =>
      this.#asMember(member, async (membership) => {
        while (!isOver() && this.#cluster.world.random.fraction() > 0.1) {
          await this.#cluster.sleep(SESSION_TIMEOUT_MS / 3);
          group.check(await group.ask(HeartbeatApi, { groupId: group.id, ...membership }, whole));
        }
        // It goes without a word, and comes back as another.
        member.memberId = '';
      }),
    );
  }

  /** Joins, and does `work` in that generation. False if the group has moved on. */
  async #asMember(member: ClassicMember, work: (membership: Membership) => Promise<void>): Promise<boolean> {
    try {
      await work(await this.#join(member));
      return true;
    } catch (error) {
      expecting(REJOIN_CODES)(error);
      if (hasCode(error, ErrorCode.UNKNOWN_MEMBER_ID)) member.memberId = '';
      return false;
    }
  }

  async #join(member: ClassicMember): Promise<Membership> {
    const { membership, assignment } = await joinAndSync(member, 'simulated', Buffer.alloc(0), (members) => {
      const dealt = SHARED_PARTITIONS.map(() => this.#cluster.pick(members));
      return members.map((each) =>
        Buffer.from(SHARED_PARTITIONS.filter((partition) => dealt[partition] === each)),
      );
    });
    this.#assignments.observeAssignment(membership.generationId, member.memberId, [...assignment]);
    return membership;
  }
}

/** One rebalance of the classic protocol. If the member leads, `deal` gives each member's assignment, in order. */
export async function joinAndSync(
  member: ClassicMember,
  protocolType: string,
  metadata: Buffer,
  deal: (members: readonly { metadata: Buffer }[]) => Buffer[],
): Promise<{ membership: Membership; assignment: Buffer }> {
  const group: Group = member.group;
  const common = { groupId: group.id, protocolType };
  const timeouts = { sessionTimeoutMs: SESSION_TIMEOUT_MS, rebalanceTimeoutMs: SESSION_TIMEOUT_MS };
  const protocols = [{ name: 'deal', metadata }];
  const joined = await group.ask(
    JoinGroupApi,
    { ...common, ...timeouts, memberId: member.memberId, protocols },
    whole,
  );
  member.memberId = joined.memberId || member.memberId;
  group.check(joined);

  const { members, generationId } = joined;
  const membership = { memberId: member.memberId, generationId };
  const dealt = members.length > 0 ? deal(members) : [];
  const assignments = members.map(({ memberId }, index) => ({ memberId, assignment: dealt[index] }));
  const synced = await group.ask(
    SyncGroupApi,
    { ...common, ...membership, protocolName: 'deal', assignments },
    whole,
  );
  group.check(synced);
  return { membership, assignment: synced.assignment };
}
