import { defineApi } from '../schema/api.ts';
import { array, int32, string, structs } from '../schema/fields.ts';
import { partitionErrors } from './shared-fields.ts';

/** Moves replicas between the log directories of the broker that receives it. */
export const AlterReplicaLogDirsApi = defineApi({
  key: 34,
  name: 'AlterReplicaLogDirs',
  versions: [0, 2],
  flexibleSince: 2,
  request: {
    dirs: structs({ path: string, topics: structs({ name: string, partitions: array(int32) }) }),
  },
  response: {
    throttleTimeMs: int32,
    results: structs({ topicName: string, partitions: partitionErrors }),
  },
});
