import { defineApi } from '../schema/api.ts';
import { bytes, int16, int64 } from '../schema/fields.ts';
import { errorMessage } from './shared-fields.ts';

/** Carries one SASL token each way. */
export const SaslAuthenticateApi = defineApi({
  key: 36,
  name: 'SaslAuthenticate',
  versions: [0, 2],
  flexibleSince: 2,
  request: { authBytes: bytes },
  response: { errorCode: int16, errorMessage, authBytes: bytes, sessionLifetimeMs: int64.since(1) },
});
