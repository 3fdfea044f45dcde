import { ClusterImage } from '@odradek/metadata';
import { MAX_REQUEST_BYTES } from '@odradek/zookeeper';
import { expect, it } from 'vitest';
import { newPartition, ORIGIN_NOW, settledOn } from '../decisions/partition.ts';
import { MetadataStore } from './metadata-store.ts';
import { sumBytes } from './multi-log.ts';

function openStore(failingVersion?: number) {
  const multis = [];
  const deltas = [];
  const store = new MetadataStore(
    { ...new ClusterImage().snapshot(), version: 0, acls: [] },
    {
      store: async (version, writes) => {
        if (version === failingVersion) throw new Error('fenced');
        multis.push(writes);
      },
      onStored: (delta) => deltas.push(delta),
    },
  );
  const createTopic = (name: string, count: number) => {
    const partitions = Array.from({ length: count }, (_, index) => newPartition(index, settledOn([1, 2, 3])));
    store.createTopic({ name, id: name, config: {}, partitions });
    return store.decided.topic(name);
  };
  return { store, multis, deltas, createTopic };
}

it('splits by bytes as well as by count', async () => {
  const { store, multis, createTopic } = openStore();
  for (const name of ['a', 'b', 'c']) createTopic(name, 40_000);
  await store.flush();
  expect(multis.map((writes) => sumBytes(writes) < MAX_REQUEST_BYTES)).toEqual([true, true, true]);
});

it('gives each new history the version of the very multi that stores it', async () => {
  const { store, deltas, createTopic } = openStore();
  const topic = createTopic('t', 600);
  for (const state of topic.partitions)
    store.setPartition(topic, { ...state, partitionEpoch: 0, originVersion: ORIGIN_NOW });
  await store.flush();

  expect(deltas.map(({ baseVersion, version }) => [baseVersion, version])).toEqual([
    [0, 1],
    [1, 2],
    [2, 3],
  ]);
  for (const { version, topics } of deltas) {
    const stored = topics[0].partitions.filter(({ partitionEpoch }) => partitionEpoch === 0);
    expect(new Set(stored.map(({ originVersion }) => originVersion))).toEqual(new Set([version]));
  }
});

it('stores and announces nothing after a multi that failed', async () => {
  const { store, multis, deltas, createTopic } = openStore(2);
  for (const name of ['a', 'b', 'c']) createTopic(name, 40_000);
  await expect(store.flush()).rejects.toThrow('fenced');
  expect([multis.length, deltas.length, store.stored.version]).toEqual([1, 1, 1]);
});
