import type { Handler } from '../handler.ts';
import { alterUserScramCredentials } from './alter-user-scram-credentials.ts';
import { describeUserScramCredentials } from './describe-user-scram-credentials.ts';
import { saslAuthenticate, saslHandshake } from './sasl.ts';

export const userHandlers: readonly Handler[] = [
  saslHandshake,
  saslAuthenticate,
  describeUserScramCredentials,
  alterUserScramCredentials,
];
