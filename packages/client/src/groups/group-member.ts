import {
  CONSUMER_PROTOCOL_TYPE,
  ConsumerProtocolAssignment,
  ConsumerProtocolSubscription,
  decodeConsumerProtocol,
  decodeSubscribedTopics,
  encodeConsumerProtocol,
  ErrorCode,
  HeartbeatApi,
  JoinGroupApi,
  LeaveGroupApi,
  type ResponseOf,
  SyncGroupApi,
} from '@odradek/protocol';
import { hasCode } from '../errors.ts';
import { KafkaClient } from '../kafka-client.ts';
import { byTopic, type PartitionOffset, type TopicPartition } from '../partitions.ts';
import { Group, type Membership } from './group.ts';
import { assignRanges } from './range-assignor.ts';

const SESSION_TIMEOUT_MS = 10_000;
const REBALANCE_TIMEOUT_MS = 60_000;
/** A join lasts as long as the slowest member may take, which for Java's is five minutes. */
const JOIN_TIMEOUT_MS = 305_000;
const LEAVE_TIMEOUT_MS = 2000;
const REJOIN_CODES = [
  ErrorCode.REBALANCE_IN_PROGRESS,
  ErrorCode.ILLEGAL_GENERATION,
  ErrorCode.UNKNOWN_MEMBER_ID,
];

/** One member of a consumer group, which rebalances eagerly. Its owner calls `heartbeat` every second or so. */
export class GroupMember {
  /** Has its own connections: a broker answers in order, and a heartbeat must not wait behind a fetch. */
  readonly #client: KafkaClient;
  readonly group: Group;
  #membership: Membership = { memberId: '', generationId: -1 };

  constructor({ platform, options }: KafkaClient, groupId: string) {
    this.#client = new KafkaClient(platform, { ...options, retryTimeoutMs: Infinity });
    this.group = new Group(this.#client, groupId);
  }

  /** Takes part in a rebalance, and returns this member's partitions. */
  async join(topics: readonly string[]): Promise<TopicPartition[]> {
    for (;;) {
      try {
        return await this.#sync(await this.#joinGroup(topics));
      } catch (error) {
        if (!hasCode(error, ErrorCode.MEMBER_ID_REQUIRED)) this.#expectRebalance(error);
      }
    }
  }

  /** False if the member must join again. */
  heartbeat(): Promise<boolean> {
    return this.#whileMember(async () => {
      this.group.check(
        await this.group.ask(HeartbeatApi, { groupId: this.group.id, ...this.#membership }, whole),
      );
    });
  }

  /** False if the member must join again. The offsets were then not stored. */
  commit(offsets: readonly PartitionOffset[]): Promise<boolean> {
    return this.#whileMember(() => this.group.commit(offsets, this.#membership));
  }

  /** Ends any call under way, and leaves so that the others need not wait for this member's session to expire. */
  async close(): Promise<void> {
    this.#client.close();
    const { memberId } = this.#membership;
    if (!memberId) return;
    const limits = {
      retryTimeoutMs: 0,
      requestTimeoutMs: LEAVE_TIMEOUT_MS,
      connectTimeoutMs: LEAVE_TIMEOUT_MS,
    };
    const client = new KafkaClient(this.#client.platform, { ...this.#client.options, ...limits });
    const request = { groupId: this.group.id, memberId, members: [{ memberId }] };
    // If this fails, the session timeout does the same.
    await Promise.allSettled([new Group(client, this.group.id).ask(LeaveGroupApi, request, whole)]);
    client.close();
  }

  async #joinGroup(topics: readonly string[]): Promise<ResponseOf<typeof JoinGroupApi>> {
    const request = {
      groupId: this.group.id,
      memberId: this.#membership.memberId,
      sessionTimeoutMs: SESSION_TIMEOUT_MS,
      rebalanceTimeoutMs: REBALANCE_TIMEOUT_MS,
      protocolType: CONSUMER_PROTOCOL_TYPE,
      protocols: [
        { name: 'range', metadata: encodeConsumerProtocol(ConsumerProtocolSubscription, 0, { topics }) },
      ],
    };
    const joined = await this.group.ask(JoinGroupApi, request, whole, JOIN_TIMEOUT_MS);
    if (joined.memberId) this.#membership = { memberId: joined.memberId, generationId: joined.generationId };
    this.group.check(joined);
    return joined;
  }

  async #sync({
    members,
    protocolType,
    protocolName,
  }: ResponseOf<typeof JoinGroupApi>): Promise<TopicPartition[]> {
    const assignments = members.length > 0 ? await this.#assign(members) : [];
    const request = { groupId: this.group.id, ...this.#membership, protocolType, protocolName, assignments };
    const synced = await this.group.ask(SyncGroupApi, request, whole, JOIN_TIMEOUT_MS);
    this.group.check(synced);
    return assignedPartitions(synced.assignment);
  }

  /** The leader's work. */
  async #assign(
    members: ResponseOf<typeof JoinGroupApi>['members'],
  ): Promise<{ memberId: string; assignment: Buffer }[]> {
    const topicsByMember = new Map(
      members.map(({ memberId, metadata }) => [memberId, decodeSubscribedTopics(metadata)]),
    );
    const wanted = [...new Set([...topicsByMember.values()].flat())];
    const { topics } = await this.#client.retry(() => this.#client.metadata(wanted));
    const partitionCounts = new Map(topics.map(({ name, partitions }) => [name ?? '', partitions.length]));
    return [...assignRanges(topicsByMember, partitionCounts)].map(([memberId, partitions]) => ({
      memberId,
      assignment: encodeConsumerProtocol(ConsumerProtocolAssignment, 0, {
        assignedPartitions: byTopic(partitions, ({ partition }) => partition),
      }),
    }));
  }

  async #whileMember(call: () => Promise<void>): Promise<boolean> {
    try {
      await call();
      return true;
    } catch (error) {
      this.#expectRebalance(error);
      return false;
    }
  }

  #expectRebalance(error: unknown): void {
    if (!hasCode(error, ...REJOIN_CODES)) throw error;
    if (hasCode(error, ErrorCode.UNKNOWN_MEMBER_ID)) this.#membership = { memberId: '', generationId: -1 };
  }
}

/** A member that was given nothing may have an empty assignment rather than an empty list. */
export function assignedPartitions(assignment: Buffer): TopicPartition[] {
  if (assignment.length === 0) return [];
  return decodeConsumerProtocol(ConsumerProtocolAssignment, assignment).assignedPartitions.flatMap(
    ({ topic, partitions }) => partitions.map((partition) => ({ topic, partition })),
  );
}

function whole<Response>(response: Response): Response {
  return response;
}
