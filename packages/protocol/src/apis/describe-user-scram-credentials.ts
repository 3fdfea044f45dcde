import { defineApi } from '../schema/api.ts';
import { int16, int32, int8, string, structs } from '../schema/fields.ts';
import { errorMessage } from './shared-fields.ts';

/** Tells which SCRAM mechanisms users have credentials for. With no users named, it tells of all. */
export const DescribeUserScramCredentialsApi = defineApi({
  key: 50,
  name: 'DescribeUserScramCredentials',
  versions: [0, 0],
  flexibleSince: 0,
  request: { users: structs({ name: string }).nullable() },
  response: {
    throttleTimeMs: int32,
    errorCode: int16,
    errorMessage,
    results: structs({
      user: string,
      errorCode: int16,
      errorMessage,
      credentialInfos: structs({ mechanism: int8, iterations: int32 }),
    }),
  },
});
