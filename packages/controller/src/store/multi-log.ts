import {
  ClusterImage,
  type ClusterState,
  type MetadataDelta,
  type MetadataSnapshot,
  type TopicImage,
} from '@odradek/metadata';
import { operationBytes, type Operation } from '@odradek/zookeeper';
import { DeltaBuilder, type DeltaChanges } from './delta-builder.ts';
import { assignmentZnode, partitionsZnode, type ZnodeContent } from './topic-znodes.ts';

/** Longer multis are no faster, and the first partitions of a failover should not wait for the last. */
const MAX_OPERATIONS = 500;
/** ZooKeeper takes 1 MiB. The rest is for the fence, and for a chroot before every path. */
export const MAX_MULTI_BYTES = 900_000;

export type Change = Partial<DeltaChanges & Omit<ClusterState, 'version'>>;

export interface MultiSink {
  store(version: number, writes: readonly Operation[]): Promise<void>;
  onStored(delta: MetadataDelta): void;
}

class OpenMulti {
  readonly writes: Operation[] = [];
  readonly delta = new DeltaBuilder();
  /** A topic's znode lists all its partitions, so it is written once per multi, when the multi is sealed. */
  readonly reassignedTopicIds = new Set<string>();
  /** Likewise its count of state znodes. */
  readonly initializedTopicIds = new Set<string>();
  bytes = 0;
  isEmpty = true;
}

/**
 * Cuts the stream of changes into numbered multis and stores them in order. Each multi takes the image from
 * one version to the next, so ZooKeeper always holds a whole image, whenever the controller may die.
 */
export class MultiLog {
  /** With every change that has been decided. Decisions read this one. */
  readonly decided = new ClusterImage();
  /** With every change that ZooKeeper holds. Brokers hear only of this one. */
  readonly stored = new ClusterImage();
  readonly #sink: MultiSink;
  #open = new OpenMulti();
  #sealedVersion: number;
  #lastWrite = Promise.resolve();
  #writeBeforeLast = Promise.resolve();

  constructor(snapshot: MetadataSnapshot, sink: MultiSink) {
    this.decided.apply(snapshot);
    this.stored.apply(snapshot);
    this.#sealedVersion = snapshot.version;
    this.#sink = sink;
  }

  /** Decisions have run ahead of ZooKeeper, and a long job should `catchUp` before it goes on. */
  get isAhead(): boolean {
    return this.#sealedVersion - this.stored.version > 1;
  }

  /** Makes sure that the next `append`, of at most this size, fits. Returns the version that it will have. */
  reserve(operationCount: number, bytes: number, reassignedTopicId?: string): number {
    const topicBytes = (): number => {
      const isNew = reassignedTopicId !== undefined && !this.#open.reassignedTopicIds.has(reassignedTopicId);
      return isNew ? sumBytes(this.#topicWrites([reassignedTopicId], assignmentZnode)) : 0;
    };
    const { writes, reassignedTopicIds, initializedTopicIds, bytes: usedBytes } = this.#open;
    const usedCount = writes.length + reassignedTopicIds.size + initializedTopicIds.size;
    const isFull = usedCount + operationCount > MAX_OPERATIONS;
    if (isFull || usedBytes + bytes + topicBytes() > MAX_MULTI_BYTES) this.#seal();
    this.#open.bytes += bytes + topicBytes();
    if (reassignedTopicId !== undefined) this.#open.reassignedTopicIds.add(reassignedTopicId);
    return this.#sealedVersion + 1;
  }

  /** The writes go into one multi together. `change` is what they mean for the image. */
  append(writes: readonly Operation[], change: Change = {}): void {
    const { state } = this.decided;
    const delta = {
      kind: 'delta',
      ...state,
      baseVersion: state.version,
      deletedTopicIds: [],
      topics: [],
      acls: [],
      entities: [],
      ...change,
    } as const;
    this.decided.apply(delta);
    this.#open.delta.add(delta);
    this.#open.writes.push(...writes);
    this.#open.isEmpty = false;
  }

  /** The open multi creates a state znode of this topic. */
  protected countStatesOf(topicId: string): void {
    this.#open.initializedTopicIds.add(topicId);
  }

  /** Leaves one multi in flight, so that deciding and storing overlap. */
  catchUp(): Promise<void> {
    return this.#writeBeforeLast;
  }

  /** Resolves once everything decided is stored. After a failure nothing more is. */
  flush(): Promise<void> {
    this.#seal();
    return this.#lastWrite;
  }

  #seal(): void {
    const multi = this.#open;
    if (multi.isEmpty) return;
    this.#open = new OpenMulti();
    const version = ++this.#sealedVersion;
    const writes = [
      ...multi.writes,
      ...this.#topicWrites(multi.reassignedTopicIds, assignmentZnode),
      ...this.#topicWrites(multi.initializedTopicIds, partitionsZnode),
    ];
    const delta = multi.delta.build(version - 1, { ...this.decided.state, version });
    this.#writeBeforeLast = this.#lastWrite;
    this.#lastWrite = this.#lastWrite.then(async () => {
      await this.#sink.store(version, writes);
      this.stored.apply(delta);
      this.#sink.onStored(delta);
    });
    // The failure reaches whoever next calls `catchUp` or `flush`.
    this.#lastWrite.catch(() => undefined);
  }

  #topicWrites(topicIds: Iterable<string>, znodeOf: (topic: TopicImage) => ZnodeContent): Operation[] {
    return [...topicIds]
      .flatMap((id) => this.decided.topicById(id) ?? [])
      .map((topic) => ({ type: 'setData', ...znodeOf(topic) }));
  }
}

export function sumBytes(writes: readonly Operation[]): number {
  return writes.reduce((sum, write) => sum + operationBytes(write), 0);
}
