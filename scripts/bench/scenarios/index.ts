import { controlUnderLoad } from './control-under-load.ts';
import { coordinatorKill } from './coordinator-kill.ts';
import { manyPartitions } from './many-partitions.ts';
import { startUp } from './start-up.ts';
import { throughput } from './throughput.ts';
import { controllerKill, leaderKill } from './write-pause.ts';

/** In the order in which they run on one cluster: those that restart brokers come after those that need them warm. */
export const SCENARIOS = [
  startUp,
  throughput,
  controlUnderLoad,
  coordinatorKill,
  leaderKill,
  controllerKill,
  manyPartitions,
];
