import { ListTransactionsApi } from '@odradek/protocol';
import { defineHandler } from '../handler.ts';

/** Each broker lists its own: a client asks them all. */
export const listTransactions = defineHandler({
  api: ListTransactionsApi,
  authorization: [{ needs: 'Describe', on: 'TransactionalId', isListing: true }],
  handle: (filters, { broker }) => broker.transactionCoordinator.listTransactions(filters),
  errorResponse: (_request, errorCode) => ({ errorCode }),
});
