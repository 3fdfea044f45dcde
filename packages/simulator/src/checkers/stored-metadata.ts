// Reads the znodes with a parser of its own.
import type { ZnodeStore } from '@odradek/zookeeper-embedded';

export interface StoredPartition {
  readonly topic: string;
  readonly topicId: string;
  readonly partition: number;
  readonly replicas: readonly number[];
  readonly leader: number;
  readonly leaderEpoch: number;
  readonly partitionEpoch: number;
  readonly isr: readonly number[];
}

interface TopicZnode {
  readonly topic_id: string;
  readonly partitions: Readonly<Record<string, number[]>>;
  readonly deleted?: boolean;
}

interface StateZnode {
  readonly leader: number;
  readonly leader_epoch: number;
  readonly isr: number[];
}

type Tree = ZnodeStore['tree'];

export function readJson(tree: Tree, path: string): unknown {
  const data = tree.data(path);
  return data?.length ? JSON.parse(data.toString()) : undefined;
}

export function storedController(tree: Tree): number | undefined {
  return (readJson(tree, '/controller') as { brokerid: number } | undefined)?.brokerid;
}

export function storedPartitions(tree: Tree): StoredPartition[] {
  if (!tree.stat('/brokers/topics')) return [];
  return tree.children('/brokers/topics').flatMap((topic) => {
    const znode = readJson(tree, `/brokers/topics/${topic}`) as TopicZnode;
    if (znode.deleted) return [];
    return Object.entries(znode.partitions).map(([partition, replicas]) => {
      const path = `/brokers/topics/${topic}/partitions/${partition}/state`;
      const state = readJson(tree, path) as StateZnode | undefined;
      return {
        topic,
        topicId: znode.topic_id,
        partition: Number(partition),
        replicas,
        leader: state?.leader ?? -1,
        leaderEpoch: state?.leader_epoch ?? -1,
        partitionEpoch: tree.stat(path)?.version ?? -1,
        isr: state?.isr ?? [],
      };
    });
  });
}

export function describePartition({
  topic,
  topicId,
  partition,
  replicas,
  leader,
  leaderEpoch,
  partitionEpoch,
  isr,
}: StoredPartition): string {
  return `${topic}-${partition} (${topicId}) replicas ${replicas.join()} leader ${leader} epochs ${leaderEpoch}/${partitionEpoch} isr ${isr.join()}`;
}
