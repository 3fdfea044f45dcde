import { Coordinator, type KafkaClient, partitionName, throwIfError } from '@odradek/client';
import { DEAD_LETTER_TOPIC_KEY } from '@odradek/metadata';
import { randomBelow } from '@odradek/platform';
import {
  ConfigResourceType,
  CoordinatorType,
  DescribeShareGroupOffsetsApi,
  ErrorCode,
  FindCoordinatorApi,
  IncrementalAlterConfigsApi,
  ListOffsetsTimestamp,
  ShareGroupHeartbeatApi,
} from '@odradek/protocol';
import { ShareHistory } from '../checkers/share-history.ts';
import type { SimulatedCluster } from '../simulated-cluster.ts';
import { type QueuePartition, ShareMember } from './share-member.ts';
import { createTopic, readToEnd } from './topics.ts';
import { expecting, insist, keepDoing, type Workload } from './workload.ts';

const GROUP = 'queue';
const HOSTS = ['worker-0', 'worker-1'];
export const DEAD_LETTER_TOPIC = 'dlq.queue';
const DELIVERY_COUNT_LIMIT = 4;
const CONFIGS = {
  'share.auto.offset.reset': 'earliest',
  'share.isolation.level': 'read_committed',
  'share.delivery.count.limit': String(DELIVERY_COUNT_LIMIT),
  'errors.deadletterqueue.topic.name': DEAD_LETTER_TOPIC,
};
const MAX_FETCHES_PER_SESSION = 10;
/** The broker has restarted, or the connection was made anew. */
const SESSION_ERRORS = [ErrorCode.SHARE_SESSION_NOT_FOUND];

/**
 * A share group that accepts, releases and rejects what other workloads write, and whose members crash and hang. No
 * record may come again once it is settled, and in the end each must have been accepted or have a dead letter.
 */
export class ShareGroupWorkload implements Workload {
  readonly name = 'the share group';
  readonly #cluster: SimulatedCluster;
  readonly #topics: { readonly plain: string; readonly compacted: string };
  readonly #auditor: KafkaClient;
  readonly #clients: readonly KafkaClient[];
  #partitions: QueuePartition[] = [];
  /** Any member then reads them, so that members meet in each partition. */
  readonly #assigned = new Set<QueuePartition>();
  #lifeCount = 0;

  /** Earlier workloads must have made the topics, and must have ended their transactions when this one verifies. */
  constructor(cluster: SimulatedCluster, topics: { readonly plain: string; readonly compacted: string }) {
    this.#cluster = cluster;
    this.#topics = topics;
    this.#auditor = cluster.client('auditor', { isolationLevel: 'read_committed' });
    this.#clients = HOSTS.map((host) => cluster.client(host, { retryTimeoutMs: 0 }));
  }

  async prepare(): Promise<void> {
    const configs = Object.entries(CONFIGS).map(([name, value]) => ({ name, value }));
    const resources = [{ resourceType: ConfigResourceType.GROUP, resourceName: GROUP, configs }];
    throwIfError(
      (await this.#auditor.sendToAny(IncrementalAlterConfigsApi, { resources })).responses[0],
      GROUP,
    );
    await createTopic(this.#auditor, DEAD_LETTER_TOPIC, 1, { [DEAD_LETTER_TOPIC_KEY]: 'true' });
    this.#partitions = this.#cluster.partitions
      .filter(({ topic }) => Object.values(this.#topics).includes(topic))
      .map(({ topic, topicId, partition }) => {
        const history = new ShareHistory(partitionName({ topic, partition }), DELIVERY_COUNT_LIMIT);
        return { topic, topicId, partition, history };
      });
    // The topic for the state could not be made while a broker is down.
    const coordinatorKeys = this.#partitions.map(({ topicId }) => `${GROUP}:${topicId}:0`);
    await this.#auditor.sendToAny(FindCoordinatorApi, { keyType: CoordinatorType.SHARE, coordinatorKeys });
  }

  async run(isOver: () => boolean): Promise<void> {
    await Promise.all(
      this.#clients.map((client) => keepDoing(this.#cluster, isOver, 50, () => this.#live(client, true))),
    );
  }

  async verify(): Promise<void> {
    await insist(this.#cluster, async () => {
      const lagging = await this.#laggingPartitions();
      for (const target of lagging) await this.#live(this.#cluster.pick(this.#clients), false, target);
      return lagging.length === 0;
    });
    await this.#readDeadLetters();
    for (const { topic, partition, history } of this.#partitions)
      history.observeFinalLog(
        await readToEnd(this.#auditor, topic, partition),
        topic === this.#topics.compacted,
      );
  }

  async #live(client: KafkaClient, isCareless: boolean, wanted?: QueuePartition): Promise<void> {
    const cluster = this.#cluster;
    if (this.#assigned.size < this.#partitions.length) await this.#join(client);
    const target = wanted ?? cluster.pick(this.#partitions);
    const leaderOf = ({ topicId, partition }: QueuePartition): number | undefined =>
      cluster.partitions.find((state) => state.topicId === topicId && state.partition === partition)?.leader;
    const brokerId = leaderOf(target);
    if (brokerId === undefined || !this.#assigned.has(target)) return;
    const led = [...this.#assigned].filter((each) => leaderOf(each) === brokerId);
    const identity = { groupId: GROUP, memberId: `worker.${++this.#lifeCount}` };
    const fetchCount = isCareless ? 1 + randomBelow(cluster.world.random, MAX_FETCHES_PER_SESSION) : 2;
    await new ShareMember(cluster, client, identity, brokerId, led)
      .live(fetchCount, isCareless)
      .catch(expecting(SESSION_ERRORS));
  }

  async #join(client: KafkaClient): Promise<void> {
    const request = { groupId: GROUP, memberId: 'joiner', subscribedTopicNames: Object.values(this.#topics) };
    const reply = await new Coordinator(client, 'Group', GROUP).ask(
      ShareGroupHeartbeatApi,
      request,
      (all) => all,
    );
    throwIfError(reply, GROUP);
    for (const target of this.#partitions) {
      const topic = reply.assignment?.topicPartitions.find(({ topicId }) => topicId === target.topicId);
      if (topic?.partitions.includes(target.partition)) this.#assigned.add(target);
    }
  }

  async #laggingPartitions(): Promise<QueuePartition[]> {
    const topics = this.#partitions.map(({ topic, partition }) => ({
      topicName: topic,
      partitions: [partition],
    }));
    const { groups } = await this.#auditor.sendToAny(DescribeShareGroupOffsetsApi, {
      groups: [{ groupId: GROUP, topics }],
    });
    return this.#partitions.filter((_, index) => groups[0]?.topics[index]?.partitions[0]?.lag !== 0);
  }

  async #readDeadLetters(): Promise<void> {
    const endOffset = await this.#auditor.listOffsets(DEAD_LETTER_TOPIC, 0, ListOffsetsTimestamp.LATEST);
    for (let offset = 0; offset < endOffset;) {
      const { records, nextOffset } = await this.#auditor.fetch(DEAD_LETTER_TOPIC, 0, offset, {
        maxWaitMs: 100,
      });
      offset = nextOffset;
      for (const { headers } of records) {
        const fact = (name: string): string =>
          String(headers.find(({ key }) => key === `__dlq.errors.${name}`)?.value);
        this.#partitions
          .find(({ history }) => history.name === `${fact('topic')}-${fact('partition')}`)
          ?.history.observeDeadLetter(Number(fact('offset')), Number(fact('delivery.count')));
      }
    }
  }
}
