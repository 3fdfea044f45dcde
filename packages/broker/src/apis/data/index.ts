import type { Handler } from '../handler.ts';
import { alterReplicaLogDirsHandler } from './alter-replica-log-dirs.ts';
import { acceptLossHandler, describeDamageHandler } from './damage.ts';
import { deleteRecordsHandler } from './delete-records.ts';
import { describeLogDirsHandler } from './describe-log-dirs.ts';
import { describeProducersHandler } from './describe-producers.ts';
import { fetchHandler } from './fetch.ts';
import { listOffsetsHandler } from './list-offsets.ts';
import { offsetForLeaderEpochHandler } from './offset-for-leader-epoch.ts';
import { produceHandler } from './produce.ts';

export const dataHandlers: readonly Handler[] = [
  produceHandler,
  fetchHandler,
  listOffsetsHandler,
  offsetForLeaderEpochHandler,
  deleteRecordsHandler,
  describeProducersHandler,
  describeLogDirsHandler,
  alterReplicaLogDirsHandler,
  describeDamageHandler,
  acceptLossHandler,
];
