import { defineApi } from '../schema/api.ts';
import { array, int16, string } from '../schema/fields.ts';

/** Picks a SASL mechanism. Its tokens follow as bare frames after version 0, and in SaslAuthenticate after 1. */
export const SaslHandshakeApi = defineApi({
  key: 17,
  name: 'SaslHandshake',
  versions: [0, 1],
  request: { mechanism: string },
  response: { errorCode: int16, mechanisms: array(string) },
});
