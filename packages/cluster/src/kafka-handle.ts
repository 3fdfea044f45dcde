import { types } from 'node:util';
import type { Broker, NewRecord, RecordsOptions, StoredRecord, TopicsAndGroups } from './api.ts';
import { idOf, spreadable } from './arguments.ts';
import type { Call } from './operations/index.ts';
import { checkInput, choice, isObject, optional, refuse } from './schema.ts';

/** Changes a record's key, value and headers' values. What has the wrong shape is left for the schema to judge. */
function mapData(record: unknown, change: (data: unknown) => unknown): unknown {
  if (!isObject(record)) return record;
  const changed: Record<string, unknown> = {
    ...record,
    key: change(record.key),
    value: change(record.value),
  };
  if (isObject(record.headers)) {
    const changeAll = (data: unknown): unknown => (Array.isArray(data) ? data.map(change) : change(data));
    changed.headers = Object.fromEntries(
      Object.entries(record.headers).map(([name, data]) => [name, changeAll(data)]),
    );
  }
  return changed;
}

const isData = (data: unknown): data is string | Uint8Array =>
  typeof data === 'string' || types.isUint8Array(data);
const toBase64 = (data: unknown): unknown => (isData(data) ? Buffer.from(data).toString('base64') : data);
const fromBase64 = (data: unknown): unknown =>
  typeof data === 'string' ? Buffer.from(data, 'base64') : data;

function hasBytes(record: unknown): boolean {
  if (!isObject(record)) return false;
  const headers = isObject(record.headers) ? Object.values(record.headers).flat() : [];
  return (
    types.isUint8Array(record.key) || types.isUint8Array(record.value) || headers.some(types.isUint8Array)
  );
}

export function createKafkaMethods(call: Call, broker: (id: number) => Broker): TopicsAndGroups {
  async function records(
    topic: string,
    options?: RecordsOptions & { encoding?: 'text' | 'bytes' },
  ): Promise<unknown[]> {
    checkInput(optional(choice(['text', 'bytes'])), options?.encoding, 'records.encoding');
    const encoding = options?.encoding === 'bytes' ? 'base64' : 'text';
    const found: readonly StoredRecord[] = (
      await call('records', { ...spreadable(options), topic, encoding })
    ).records;
    return found.map((record) => (encoding === 'text' ? record : mapData(record, fromBase64)));
  }
  return {
    createTopic: async (topic) => (await call('createTopic', topic)).name,
    async produce(topic, given, options) {
      if (!Array.isArray(given)) refuse('produce.records', 'an array', given);
      const whole = given.map((record: unknown) => (isData(record) ? { value: record } : record));
      const encoding = whole.some(hasBytes) ? 'base64' : 'text';
      const encoded = (
        encoding === 'text' ? whole : whole.map((it) => mapData(it, toBase64))
      ) as NewRecord<string>[];
      return (await call('produce', { ...spreadable(options), topic, records: encoded, encoding })).records;
    },
    records: records as TopicsAndGroups['records'],
    leader: async (topic, partition, options) =>
      broker((await call('leader', { ...spreadable(options), topic, partition })).id),
    moveLeader: async (topic, partition, to, options) =>
      broker((await call('moveLeader', { ...spreadable(options), topic, partition, to: idOf(to) })).id),
    async coordinator(id, options) {
      const subject = typeof id === 'string' ? { group: id } : spreadable(id);
      return broker((await call('coordinator', { ...spreadable(options), ...subject })).id);
    },
    waitForGroup: async (group, condition) => call('waitForGroup', { ...spreadable(condition), group }),
    async rebalance(group, options) {
      await call('rebalance', { ...spreadable(options), group });
    },
  };
}
