import { groupBy, type KafkaClient } from '@odradek/client';
import { liveBrokerIds } from '../common/cluster.ts';
import {
  type Alteration,
  alterConfigs,
  alterManyConfigs,
  describeConfigs,
  type Entity,
} from '../common/configs.ts';
import { mapInFlight } from '../common/in-flight.ts';
import type { Move } from './moves.ts';

const LEADER_REPLICAS = 'leader.replication.throttled.replicas';
const FOLLOWER_REPLICAS = 'follower.replication.throttled.replicas';
const REPLICATION_RATES = ['leader.replication.throttled.rate', 'follower.replication.throttled.rate'];
const DIRECTORY_RATE = 'replica.alter.log.dirs.io.max.bytes.per.second';
const THROTTLE_KEYS = [LEADER_REPLICAS, FOLLOWER_REPLICAS, ...REPLICATION_RATES, DIRECTORY_RATE];

/** Any of the present replicas may be the source, so all are throttled as leaders, and the new ones as followers. */
export async function throttleMoves(
  client: KafkaClient,
  moves: readonly Move[],
  bytesPerSecond: number,
): Promise<void> {
  const alterations = Array.from(
    groupBy(moves, ({ topic }) => topic),
    ([name, own]): Alteration => {
      const list = (brokersOf: (move: Move) => readonly number[]): string =>
        [
          ...new Set(own.flatMap((move) => brokersOf(move).map((broker) => `${move.partition}:${broker}`))),
        ].join(',');
      const sources = list(({ replicas, addingReplicas }) =>
        replicas.filter((broker) => !addingReplicas.includes(broker)),
      );
      const changes = new Map([
        [LEADER_REPLICAS, sources],
        [FOLLOWER_REPLICAS, list(({ addingReplicas }) => addingReplicas)],
      ]);
      return { entity: { type: 'topic', name }, changes };
    },
  );
  await alterManyConfigs(client, alterations);
  await setRates(
    client,
    moves.flatMap(({ replicas }) => replicas),
    REPLICATION_RATES,
    bytesPerSecond,
  );
}

export function throttleDirectoryMoves(
  client: KafkaClient,
  brokerIds: readonly number[],
  bytesPerSecond: number,
): Promise<void> {
  return setRates(client, brokerIds, [DIRECTORY_RATE], bytesPerSecond);
}

/** Returns whether any was set. */
export async function liftThrottles(client: KafkaClient, topics: readonly string[]): Promise<boolean> {
  const entities = [
    ...[...new Set(topics)].map((name): Entity => ({ type: 'topic', name })),
    ...(await liveBrokerIds(client)).map((id): Entity => ({ type: 'broker', name: String(id) })),
  ];
  const found = await mapInFlight(entities, async (entity) => {
    const throttles = (await describeConfigs(client, entity)).filter(
      ({ name, isOverride }) => isOverride && THROTTLE_KEYS.includes(name),
    );
    return { entity, changes: new Map(throttles.map(({ name }) => [name, null])) };
  });
  const alterations = found.filter(({ changes }) => changes.size > 0);
  await alterManyConfigs(client, alterations);
  return alterations.length > 0;
}

async function setRates(
  client: KafkaClient,
  brokerIds: readonly number[],
  keys: readonly string[],
  bytesPerSecond: number,
): Promise<void> {
  const rates = new Map(keys.map((key) => [key, String(bytesPerSecond)]));
  for (const id of await liveBrokerIds(client)) {
    if (brokerIds.includes(id)) await alterConfigs(client, { type: 'broker', name: String(id) }, rates);
  }
}
