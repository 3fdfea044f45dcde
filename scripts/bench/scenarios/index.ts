import { ceiling } from './ceiling.ts';
import { compaction } from './compaction.ts';
import { connectionGrowth, connections } from './connections.ts';
import { controlUnderLoad } from './control-under-load.ts';
import { classicCoordinatorKill, consumerCoordinatorKill } from './coordinator-kill.ts';
import { groupJoin } from './group-join.ts';
import { coldLatency, warmLatency } from './latency.ts';
import { manyPartitions } from './many-partitions.ts';
import { memoryGrowth } from './memory-growth.ts';
import { oldLogReaders } from './old-log.ts';
import { partitionGrowth } from './partition-growth.ts';
import { coldProduce, producers } from './produce.ts';
import { restart } from './restart.ts';
import { coldCycle, coldOneAtATime, roundTrips } from './round-trips.ts';
import { shareConsumers } from './share-consume.ts';
import { startUp } from './start-up.ts';
import { tail } from './tail.ts';
import { controllerKill, leaderKill } from './write-pause.ts';

/** In the order in which they run. */
export const SCENARIOS = [
  startUp,
  coldCycle,
  coldLatency,
  coldOneAtATime,
  coldProduce,
  manyPartitions,
  partitionGrowth,
  ...producers,
  connections,
  tail,
  ...oldLogReaders,
  ...shareConsumers,
  ...roundTrips,
  warmLatency,
  compaction,
  memoryGrowth,
  connectionGrowth,
  ceiling,
  controlUnderLoad,
  groupJoin,
  restart,
  classicCoordinatorKill,
  consumerCoordinatorKill,
  leaderKill,
  controllerKill,
];

/** One case of each target that compares with Kafka. Java's producer is the load that Kafka is slowest to warm to. */
export const QUICK_NAMES = [
  'start-up',
  'cold-cycle',
  'cold-latency',
  'produce-java-plain',
  'produce-franz-go-plain',
  'tls',
  'read-franz-go',
  'catch-up',
  'share-consume-alone',
  'one-at-a-time',
  'transactions',
  'commits',
  'latency',
  'leader-kill',
];
