// Odradek's own APIs, which Kafka has no counterpart for. They use the client listener for its logins and ACLs.
import { type Api, defineApi } from '../schema/api.ts';
import { int16, int32, int64, string, structs } from '../schema/fields.ts';
import { errorMessage } from './shared-fields.ts';

/** Far above any key that Kafka has given out. */
const FIRST_PRIVATE_KEY = 32_000;

/** ApiVersions leaves these out, so that clients see Kafka's list. */
export const isPrivateApi = ({ key }: Api): boolean => key >= FIRST_PRIVATE_KEY;

const ranges = structs({ startOffset: int64, endOffset: int64 });
const replica = { topic: string, partition: int32 };

/** Lists one broker's damaged replicas, and its latest repairs. */
export const DescribeDamageApi = defineApi({
  key: FIRST_PRIVATE_KEY,
  name: 'DescribeDamage',
  versions: [0, 0],
  flexibleSince: 0,
  request: {},
  response: {
    errorCode: int16,
    damagedReplicas: structs({ ...replica, ranges, repair: string, explanation: string }),
    recentRepairs: structs({ ...replica, ranges, givenUpRanges: ranges, finishedAtMs: int64 }),
  },
});

/** Has a partition's leader give up the damaged offsets that no replica can supply. */
export const AcceptLossApi = defineApi({
  key: FIRST_PRIVATE_KEY + 1,
  name: 'AcceptLoss',
  versions: [0, 0],
  flexibleSince: 0,
  request: replica,
  response: { errorCode: int16, errorMessage: errorMessage.default(null), ranges },
});
