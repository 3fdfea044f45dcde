import { type KafkaClient, throwIfError } from '@odradek/client';
import { randomBelow } from '@odradek/platform';
import {
  AcknowledgeType,
  ErrorCode,
  isControlBatch,
  readRecords,
  type RequestInput,
  type ResponseOf,
  ShareAcknowledgeApi,
  ShareFetchApi,
  ShareSessionEpoch,
  splitBatches,
} from '@odradek/protocol';
import type { ShareHistory } from '../checkers/share-history.ts';
import type { SimulatedCluster } from '../simulated-cluster.ts';
import { toSeen } from './topics.ts';
import { checkCodes } from './workload.ts';

const { GAP, ACCEPT, RELEASE, REJECT } = AcknowledgeType;
const VERDICTS = [...Array<number>(12).fill(ACCEPT), RELEASE, RELEASE, RELEASE, REJECT];
/** The broker has changed nothing. After any other error it may have. */
const REFUSALS: readonly number[] = [ErrorCode.INVALID_RECORD_STATE, ErrorCode.INVALID_REQUEST];
const MEAN_PAUSE_MS = 120;

export interface QueuePartition {
  readonly topic: string;
  readonly topicId: string;
  readonly partition: number;
  readonly history: ShareHistory;
}

type Fetched = ResponseOf<typeof ShareFetchApi>['responses'][number]['partitions'][number];

/** One share session with one broker. It stays for as long as that answers, as a real member does with a deposed one. */
export class ShareMember {
  readonly #cluster: SimulatedCluster;
  readonly #client: KafkaClient;
  readonly #identity: { readonly groupId: string; readonly memberId: string };
  readonly #brokerId: number;
  readonly #partitions: readonly QueuePartition[];
  /** The acknowledgement that each acquired offset is to get. */
  #held = new Map<QueuePartition, Map<number, number>>();
  #epoch = 0;

  constructor(
    cluster: SimulatedCluster,
    client: KafkaClient,
    identity: { readonly groupId: string; readonly memberId: string },
    brokerId: number,
    partitions: readonly QueuePartition[],
  ) {
    this.#cluster = cluster;
    this.#client = client;
    this.#identity = identity;
    this.#brokerId = brokerId;
    this.#partitions = partitions;
  }

  /** Works through some fetches. A careless member may then go without a word, and with records. */
  async live(fetchCount: number, isCareless: boolean): Promise<void> {
    const cluster = this.#cluster;
    const { random } = cluster.world;
    for (let count = 0; count < fetchCount; count++) {
      if (!(await this.#fetch(isCareless))) return;
      if (isCareless) await cluster.sleep(2 * MEAN_PAUSE_MS * random.fraction());
      if (this.#held.size > 0 && random.fraction() < 0.3) await this.#acknowledge(this.#epoch++);
    }
    const ending = isCareless ? cluster.pick(['close', 'crash', 'hang']) : 'close';
    if (ending === 'close') await this.#acknowledge(ShareSessionEpoch.FINAL);
    if (ending === 'crash') (await this.#client.connectionTo(this.#brokerId)).close();
  }

  /** False if the broker no longer serves all the partitions. */
  async #fetch(isCareless: boolean): Promise<boolean> {
    const cluster = this.#cluster;
    const askedAtMs = cluster.nowMs;
    const limits = {
      maxWaitMs: 200,
      minBytes: 1,
      maxRecords: isCareless ? 1 + randomBelow(cluster.world.random, 20) : 100,
      batchSize: 5,
      shareAcquireMode: cluster.pick([0, 1]),
    };
    const fetched = await this.#send(this.#epoch++, async (request) => {
      const response = await this.#client.send(this.#brokerId, ShareFetchApi, { ...request, ...limits });
      throwIfError(response, 'ShareFetch');
      checkCodes('ShareFetch', response);
      return response.responses;
    });
    for (const [target, part] of fetched) this.#take(target, part, askedAtMs);
    return [...fetched.values()].every(({ errorCode }) => errorCode === ErrorCode.NONE);
  }

  async #acknowledge(epoch: number): Promise<void> {
    await this.#send(epoch, async (request) => {
      const response = await this.#client.send(this.#brokerId, ShareAcknowledgeApi, request);
      throwIfError(response, 'ShareAcknowledge');
      return response.responses.map(({ topicId, partitions }) => ({
        topicId,
        partitions: partitions.map((each) => ({ ...each, acknowledgeErrorCode: each.errorCode })),
      }));
    });
  }

  /** Sends the acknowledgements that are due, and tells the histories what became of them. */
  async #send<Part extends Pick<Fetched, 'partitionIndex' | 'acknowledgeErrorCode'>>(
    shareSessionEpoch: number,
    exchange: (
      request: RequestInput<typeof ShareAcknowledgeApi>,
    ) => Promise<{ topicId: string; partitions: Part[] }[]>,
  ): Promise<Map<QueuePartition, Part>> {
    const sent = this.#held;
    this.#held = new Map();
    const topics = (
      shareSessionEpoch === ShareSessionEpoch.INITIAL ? this.#partitions : [...sent.keys()]
    ).map((target) => {
      const acknowledgementBatches = Array.from(sent.get(target) ?? [], ([offset, type]) => ({
        firstOffset: offset,
        lastOffset: offset,
        acknowledgeTypes: [type],
      }));
      return {
        topicId: target.topicId,
        partitions: [{ partitionIndex: target.partition, acknowledgementBatches }],
      };
    });
    const parts = new Map<QueuePartition, Part>();
    try {
      const responses = await exchange({ ...this.#identity, shareSessionEpoch, topics });
      for (const target of this.#partitions) {
        const topic = responses.find(({ topicId }) => topicId === target.topicId);
        const part = topic?.partitions.find(({ partitionIndex }) => partitionIndex === target.partition);
        if (part) parts.set(target, part);
      }
      return parts;
    } finally {
      for (const [target, types] of sent)
        this.#report(target, types, parts.get(target)?.acknowledgeErrorCode);
    }
  }

  #report(
    { history }: QueuePartition,
    types: ReadonlyMap<number, number>,
    errorCode: number | undefined,
  ): void {
    checkCodes('An acknowledgement', { errorCode }, REFUSALS);
    if (errorCode !== undefined && REFUSALS.includes(errorCode)) return;
    const confirmedAtMs = errorCode === ErrorCode.NONE ? this.#cluster.nowMs : undefined;
    for (const [offset, type] of types) {
      if (type === ACCEPT || type === REJECT)
        history.observeVerdict(offset, type === ACCEPT ? 'accepted' : 'rejected', confirmedAtMs);
    }
  }

  #take(target: QueuePartition, { records, acquiredRecords }: Fetched, askedAtMs: number): void {
    const batches = [...splitBatches(records)].filter((batch) => !isControlBatch(batch));
    const byOffset = new Map(
      batches.flatMap((batch) => readRecords(batch)).map((each) => [each.offset, each]),
    );
    const types = new Map<number, number>();
    for (const { firstOffset, lastOffset, deliveryCount } of acquiredRecords) {
      for (let offset = firstOffset; offset <= lastOffset; offset++) {
        const record = byOffset.get(offset);
        if (record) target.history.observeDelivery(toSeen(record), deliveryCount, askedAtMs);
        types.set(offset, record ? this.#cluster.pick(VERDICTS) : GAP);
      }
    }
    if (types.size > 0) this.#held.set(target, types);
  }
}
