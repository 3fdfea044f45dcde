import { EndTxnApi, transactionVersionOf } from '@odradek/protocol';
import { CLOSE_CONNECTION, defineHandler } from '../handler.ts';
import { withFencingFor } from './fencing.ts';
import { isLate } from './late-requests.ts';

/** Answered once the decision is replicated. Consumers see its effect a moment later, when the markers are. */
export const endTxn = defineHandler({
  api: EndTxnApi,
  authorization: [{ needs: 'Write', on: 'TransactionalId' }],
  async handle(request, context) {
    const { broker, apiVersion } = context;
    const shard = await broker.transactionCoordinator.shardFor(request.transactionalId);
    if (isLate(EndTxnApi, request, context)) return CLOSE_CONNECTION;
    const transactionVersion = transactionVersionOf(EndTxnApi, apiVersion);
    const ending = shard.endTransaction({ isCommit: request.committed, transactionVersion, ...request });
    return withFencingFor('EndTxn', apiVersion, ending);
  },
  errorResponse: (_request, errorCode) => ({ errorCode }),
});
