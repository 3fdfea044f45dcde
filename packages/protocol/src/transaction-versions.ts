import { AddPartitionsToTxnApi, EndTxnApi, ProduceApi, TxnOffsetCommitApi } from './apis/index.ts';
import type { Api } from './schema/api.ts';

/**
 * In version 1 of transactions a producer adds its partitions itself, and keeps its epoch. In version 2 (KIP-890) its
 * writes add them, and each transaction has an epoch of its own. The version of a request says which is meant.
 */
export type TransactionVersion = 1 | 2;

const FIRST_API_VERSIONS_OF_2 = new Map<Api, number>([
  [ProduceApi, 12],
  [AddPartitionsToTxnApi, 4],
  [EndTxnApi, 5],
  [TxnOffsetCommitApi, 5],
]);

/** Infinity for an API that means the same in both. */
export function lastApiVersionOfTransactions1(api: Api): number {
  return (FIRST_API_VERSIONS_OF_2.get(api) ?? Infinity) - 1;
}

export function transactionVersionOf(api: Api, apiVersion: number): TransactionVersion {
  return apiVersion > lastApiVersionOfTransactions1(api) ? 2 : 1;
}
