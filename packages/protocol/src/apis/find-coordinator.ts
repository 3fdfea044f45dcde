import { defineApi } from '../schema/api.ts';
import { array, int16, int32, int8, string, structs } from '../schema/fields.ts';
import { errorMessage } from './shared-fields.ts';

/** Names the broker that coordinates one key, or each of several from version 4. */
export const FindCoordinatorApi = defineApi({
  key: 10,
  name: 'FindCoordinator',
  versions: [0, 6],
  flexibleSince: 3,
  request: {
    key: string.until(3),
    keyType: int8.since(1),
    coordinatorKeys: array(string).since(4),
  },
  response: {
    throttleTimeMs: int32.since(1),
    errorCode: int16.until(3),
    errorMessage: errorMessage.since(1).until(3),
    nodeId: int32.until(3),
    host: string.until(3),
    port: int32.until(3),
    coordinators: structs({
      key: string,
      nodeId: int32,
      host: string,
      port: int32,
      errorCode: int16,
      errorMessage,
    }).since(4),
  },
});
