import { ceiling } from './ceiling.ts';
import { connections } from './connections.ts';
import { controlUnderLoad } from './control-under-load.ts';
import { classicCoordinatorKill, consumerCoordinatorKill } from './coordinator-kill.ts';
import { groupJoin } from './group-join.ts';
import { largeLog } from './large-log.ts';
import { latency } from './latency.ts';
import { manyPartitions } from './many-partitions.ts';
import { partitionGrowth } from './partition-growth.ts';
import { restart } from './restart.ts';
import { shareConsume } from './share-consume.ts';
import { startUp } from './start-up.ts';
import { tail } from './tail.ts';
import { librdkafkaThroughput, throughput } from './throughput.ts';
import { controllerKill, leaderKill } from './write-pause.ts';

/** In the order in which they run. */
export const SCENARIOS = [
  throughput,
  librdkafkaThroughput,
  ceiling,
  connections,
  tail,
  shareConsume,
  latency,
  controlUnderLoad,
  largeLog,
  groupJoin,
  restart,
  classicCoordinatorKill,
  consumerCoordinatorKill,
  leaderKill,
  controllerKill,
  startUp,
  manyPartitions,
  partitionGrowth,
];
