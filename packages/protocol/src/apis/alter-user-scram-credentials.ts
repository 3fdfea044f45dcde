import { defineApi } from '../schema/api.ts';
import { bytes, int16, int32, int8, string, structs } from '../schema/fields.ts';
import { errorMessage } from './shared-fields.ts';

/** Sets and deletes SCRAM credentials. The client salts the password, so no broker ever sees it. */
export const AlterUserScramCredentialsApi = defineApi({
  key: 51,
  name: 'AlterUserScramCredentials',
  versions: [0, 0],
  flexibleSince: 0,
  request: {
    deletions: structs({ name: string, mechanism: int8 }),
    upsertions: structs({
      name: string,
      mechanism: int8,
      iterations: int32,
      salt: bytes,
      saltedPassword: bytes,
    }),
  },
  response: {
    throttleTimeMs: int32,
    results: structs({ user: string, errorCode: int16, errorMessage }),
  },
});
