// With an error that sends a client elsewhere, Produce and Fetch say where (KIP-951). That spares the client a
// back-off and a Metadata request.
import type { Node, PartitionState, TopicImage } from '@odradek/metadata';
import { type Api, ErrorCode } from '@odradek/protocol';
import type { RequestContext } from '../handler.ts';

const { NOT_LEADER_OR_FOLLOWER, FENCED_LEADER_EPOCH } = ErrorCode;

interface HintRules {
  readonly firstVersion: number;
  /**
   * The version that @platformatic/kafka 1 speaks. It misreads whatever follows a tag, so here only the last
   * partition of a response gets a hint.
   */
  readonly fragileVersion?: number;
  readonly errorCodes: readonly number[];
}

const RULES: Record<'Produce' | 'Fetch' | 'Share', HintRules> = {
  Produce: { firstVersion: 10, fragileVersion: 11, errorCodes: [NOT_LEADER_OR_FOLLOWER] },
  Fetch: { firstVersion: 16, fragileVersion: 17, errorCodes: [NOT_LEADER_OR_FOLLOWER, FENCED_LEADER_EPOCH] },
  Share: { firstVersion: 1, errorCodes: [NOT_LEADER_OR_FOLLOWER] },
};

export interface CurrentLeader {
  readonly leaderId: number;
  readonly leaderEpoch: number;
}

type Hinted = { currentLeader?: CurrentLeader | undefined }[];

/** For a response that was put together from parts: what was the last partition of one may be so no longer. */
export function dropMisplacedHints({ name }: Api, apiVersion: number, response: unknown): void {
  if ((name !== 'Produce' && name !== 'Fetch') || apiVersion !== RULES[name].fragileVersion) return;
  const { responses } = response as { responses: { partitionResponses?: Hinted; partitions?: Hinted }[] };
  const lists = responses.map((topic) => topic.partitionResponses ?? topic.partitions ?? []);
  const last = lists.at(-1)?.at(-1);
  for (const partition of lists.flat()) if (partition !== last) partition.currentLeader = undefined;
}

/** The hints of one response. They name only a leader that this broker's Metadata would name now. */
export class LeaderHints {
  readonly #rules: HintRules;
  readonly #context: RequestContext;
  #leaders: Set<Node> | undefined;

  constructor(api: keyof typeof RULES, context: RequestContext) {
    this.#rules = RULES[api];
    this.#context = context;
  }

  /** The addresses of the leaders named so far, on the client's listener. */
  get nodeEndpoints(): (Omit<Node, 'id'> & { nodeId: number })[] | undefined {
    return this.#leaders && Array.from(this.#leaders, ({ id, ...node }) => ({ nodeId: id, ...node }));
  }

  currentLeader(
    topic: TopicImage | undefined,
    partition: number,
    errorCode: number,
    isLastInResponse: boolean,
  ): CurrentLeader | undefined {
    const { broker, apiVersion } = this.#context;
    const { firstVersion, fragileVersion, errorCodes } = this.#rules;
    if (apiVersion < firstVersion || !errorCodes.includes(errorCode)) return undefined;
    if (apiVersion === fragileVersion && !isLastInResponse) return undefined;
    const state = topic?.partitions[partition];
    const leader = state && this.#liveLeader(state);
    if (!leader) return undefined;
    // A leader that lacks a lease may have been replaced, and does not know by whom.
    if (leader.id === broker.brokerId && errorCode === NOT_LEADER_OR_FOLLOWER) return undefined;
    (this.#leaders ??= new Set()).add(leader);
    return { leaderId: leader.id, leaderEpoch: state.leaderEpoch };
  }

  /**
   * A follower that refuses a consumer names the leader as its preferred read replica. For librdkafka 2.0 the error
   * is not enough: it stays with the replica that it was sent to for five minutes, unless it is sent to another.
   */
  wayBackToLeader(topic: TopicImage | undefined, partition: number, errorCode: number): number | undefined {
    const { brokerId, config } = this.#context.broker;
    if (errorCode !== NOT_LEADER_OR_FOLLOWER || config.get('replica.selector.class') === undefined)
      return undefined;
    const state = topic?.partitions[partition];
    const isFollower = state && state.leader !== brokerId && state.replicas.includes(brokerId);
    return isFollower ? this.#liveLeader(state)?.id : undefined;
  }

  #liveLeader({ leader }: PartitionState): Node | undefined {
    const { broker, connection } = this.#context;
    const node = broker.metadataCache.nodes(connection.listenerName).get(leader);
    return broker.hasCurrentMetadata ? node : undefined;
  }
}
