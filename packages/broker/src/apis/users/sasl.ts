// On a SASL listener the connection's session answers these. Elsewhere there is no login to make.
import { ErrorCode, SaslAuthenticateApi, SaslHandshakeApi } from '@odradek/protocol';
import { OPEN_TO_ALL } from '../../authorization/rules.ts';
import { defineHandler } from '../handler.ts';

export const saslHandshake = defineHandler({
  api: SaslHandshakeApi,
  authorization: OPEN_TO_ALL,
  handle: ({ mechanism }, { connection, apiVersion }) =>
    connection.sasl?.handshake(mechanism, apiVersion) ?? { errorCode: ErrorCode.ILLEGAL_SASL_STATE },
  errorResponse: (_request, errorCode) => ({ errorCode }),
});

export const saslAuthenticate = defineHandler({
  api: SaslAuthenticateApi,
  authorization: OPEN_TO_ALL,
  handle: ({ authBytes }, { connection }) =>
    connection.sasl?.authenticate(authBytes) ?? {
      errorCode: ErrorCode.ILLEGAL_SASL_STATE,
      errorMessage: `Listener ${connection.listenerName} has no SASL`,
    },
  errorResponse: (_request, errorCode) => ({ errorCode }),
});
