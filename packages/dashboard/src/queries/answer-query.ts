import type { ClusterObserver } from '../observe/cluster-observer.ts';
import type { ZooKeeperWatcher } from '../observe/zookeeper-watcher.ts';
import type { Query, QueryCalls } from '../query-messages.ts';
import { describeGroup, listGroups } from './groups.ts';
import { coverageOfReadings } from './readings.ts';
import { readRecord, readRecords } from './records.ts';
import { openTransactions } from './transactions.ts';
import { readZnode } from './znodes.ts';

export async function answerQuery(
  observer: ClusterObserver,
  zookeeper: ZooKeeperWatcher,
  query: Query,
): Promise<QueryCalls[keyof QueryCalls]['result']> {
  switch (query.type) {
    case 'readings':
      observer.requireDetail();
      return { coverage: coverageOfReadings(observer) };
    case 'groups':
      observer.requireDetail();
      return listGroups(observer, query);
    case 'group':
      observer.requireDetail();
      return describeGroup(observer, query);
    case 'transactions':
      observer.requireDetail();
      return openTransactions(observer);
    case 'znode':
      return readZnode(zookeeper, query);
    case 'records':
      return readRecords(observer, query);
    case 'record':
      return readRecord(observer, query);
  }
}
