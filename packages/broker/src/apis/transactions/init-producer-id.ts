import { ErrorCode, InitProducerIdApi } from '@odradek/protocol';
import { defineHandler } from '../handler.ts';
import { withFencingFor } from './fencing.ts';

const failure = (errorCode: number): { errorCode: number; producerEpoch: number } => ({
  errorCode,
  producerEpoch: -1,
});

/** Without a transactional id, each call gives a new producer id. With one, it fences the producer before. */
export const initProducerId = defineHandler({
  api: InitProducerIdApi,
  authorization: [
    { needs: 'Write', on: 'TransactionalId' },
    { needs: 'IdempotentWrite', on: 'Cluster', askedByHandler: 'without a transactional id' },
    { needs: 'Write', on: 'Topic', askedByHandler: 'whichever, in place of IdempotentWrite' },
  ],
  async handle(request, { broker, access, apiVersion }) {
    const { transactionalId, producerId, producerEpoch } = request;
    if (transactionalId === null && !access.hasOnSome('Write', 'Topic'))
      access.require('IdempotentWrite', 'Cluster');
    if (transactionalId === '' || (producerId === -1) !== (producerEpoch === -1))
      return failure(ErrorCode.INVALID_REQUEST);
    if (transactionalId !== null) {
      const granting = broker.transactionCoordinator.initProducer({ ...request, transactionalId });
      return withFencingFor('InitProducerId', apiVersion, granting);
    }
    try {
      return { producerId: await broker.producerIds.next(), producerEpoch: 0 };
    } catch (error) {
      broker.platform.logger.warn({ err: error }, 'Cannot take a block of producer ids');
      return failure(ErrorCode.COORDINATOR_LOAD_IN_PROGRESS);
    }
  },
  errorResponse: (_request, errorCode) => failure(errorCode),
});
