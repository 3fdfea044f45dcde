import { ErrorCode, InitProducerIdApi } from '@odradek/protocol';
import { defineHandler } from '../handler.ts';

const failure = (errorCode: number): { errorCode: number; producerEpoch: number } => ({
  errorCode,
  producerEpoch: -1,
});

/** For idempotent producers: each call gives a new id. A transactional id is refused. */
export const initProducerId = defineHandler({
  api: InitProducerIdApi,
  authorization: [
    { needs: 'Write', on: 'TransactionalId', namedBy: 'transactionalId' },
    { needs: 'IdempotentWrite', on: 'Cluster', askedByHandler: 'without a transactional id' },
    { needs: 'Write', on: 'Topic', askedByHandler: 'any one, in place of IdempotentWrite' },
  ],
  async handle({ transactionalId, producerId, producerEpoch }, { broker, access }) {
    if (transactionalId === null && !access.hasOnSome('Write', 'Topic'))
      access.require('IdempotentWrite', 'Cluster');
    if (transactionalId === '' || (producerId === -1) !== (producerEpoch === -1))
      return failure(ErrorCode.INVALID_REQUEST);
    if (transactionalId !== null) return failure(ErrorCode.UNSUPPORTED_VERSION);
    try {
      return { producerId: await broker.producerIds.next(), producerEpoch: 0 };
    } catch (error) {
      broker.platform.logger.warn({ err: error }, 'Cannot take a block of producer ids');
      return failure(ErrorCode.COORDINATOR_LOAD_IN_PROGRESS);
    }
  },
  errorResponse: (_request, errorCode) => failure(errorCode),
});
