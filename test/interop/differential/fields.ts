import {
  batchCompression,
  batchLeaderEpoch,
  errorName,
  readMarker,
  readRecords,
  splitBatches,
  ZERO_UUID,
} from '@odradek/protocol';

/** A response as paths and values, such as `topics[orders].partitions[0].errorCode` and `NONE`. */
export type Fields = Record<string, string>;

/** Prose for people: each system words it in its own way. */
const PROSE = new Set([
  'errorMessage',
  'acknowledgeErrorMessage',
  'batchIndexErrorMessage',
  'documentation',
  'statusDetail',
]);

/** Values that a cluster chooses freely, each with the kind of label that stands for it. */
const CHOSEN = {
  clusterId: 'cluster',
  topicId: 'topic',
  memberId: 'member',
  leader: 'member',
  producerId: 'producer',
  sessionId: 'session',
  logDir: 'directory',
  port: 'port',
};

/** Read from a broker's clock. */
const TIMES = new Set(['transactionStartTimeMs', 'lastTimestamp']);

/** The fields by which an element of a list is known, so that the order of a list does not matter. */
const IDENTITIES =
  'key name topic topicName resourceName groupId memberId logDir apiKey nodeId brokerId partitionIndex partition partitionId index transactionalId producerId user mechanism subtopologyId statusCode'.split(
    ' ',
  );

/** Flattens responses. A freely chosen value becomes a label, which is the same each time the value recurs. */
export class Flattener {
  readonly #labels = new Map<string, string>();

  label(kind: string, value: unknown): string {
    const isAbsent =
      [null, '', -1, ZERO_UUID].includes(value as never) || (kind === 'session' && value === 0);
    if (isAbsent) return JSON.stringify(value);
    const key = `${kind} ${value}`;
    const count = [...this.#labels.keys()].filter((known) => known.startsWith(`${kind} `)).length;
    if (!this.#labels.has(key)) this.#labels.set(key, `${kind}-${count + 1}`);
    return this.#labels.get(key);
  }

  flatten(response: object): Fields {
    return Object.fromEntries(this.#entries('', '', response));
  }

  #entries(path: string, field: string, value: unknown): [string, string][] {
    if (PROSE.has(field)) return [];
    if (Array.isArray(value) && typeof value[0] === 'object') {
      const seen = new Set<string>();
      return value.flatMap((element, position) => {
        const identity = IDENTITIES.find((name) => name in element);
        let name = identity ? this.#scalar(identity, element[identity]) : String(position);
        while (seen.has(name)) name += "'";
        seen.add(name);
        return this.#entries(`${path}[${name}]`, '', element);
      });
    }
    if (value?.constructor !== Object) return [[path, this.#scalar(field, value)]];
    return Object.entries(value).flatMap(([name, inner]) =>
      this.#entries(path ? `${path}.${name}` : name, name, inner),
    );
  }

  #scalar(field: string, value): string {
    if (field in CHOSEN) return this.label(CHOSEN[field], value);
    if (/errorCode$/i.test(field)) return errorName(value);
    if (field === 'controllerId') return value > 0 ? 'a broker' : String(value);
    if (TIMES.has(field)) return value > 0 ? 'a time' : String(value);
    if (field === 'records' && value) return describeBatches(value);
    if (Buffer.isBuffer(value)) return JSON.stringify(value.toString('latin1'));
    return typeof value === 'string' && value !== '' ? value : JSON.stringify(value);
  }
}

/** A batch cut off at the end is left out: Kafka may send one, and clients drop it. */
function describeBatches(bytes: Buffer): string {
  const describe = ({ offset, timestamp, key, value, headers }) =>
    `${offset}@${timestamp} ${key}=${value?.subarray(0, 20) ?? null}${headers.map((header) => ` ${header.key}:${header.value}`).join('')}`;
  const contents = (batch: Buffer) => {
    const [records, marker] = [readRecords(batch), readMarker(batch)];
    if (!marker) return records.map(describe).join(', ');
    const { isCommit, producerEpoch, coordinatorEpoch } = marker;
    return `${records[0].offset} ${isCommit ? 'commit' : 'abort'} at ${producerEpoch} by ${coordinatorEpoch}`;
  };
  const batches = [...splitBatches(bytes)].map(
    (batch) => `${batchCompression(batch)} epoch ${batchLeaderEpoch(batch)} (${contents(batch)})`,
  );
  return `[${batches.join(', ')}]`;
}

export interface Difference {
  path: string;
  ours: string | undefined;
  theirs: string | undefined;
}

export function compareFields(ours: Fields, theirs: Fields): Difference[] {
  return Object.keys({ ...ours, ...theirs })
    .filter((path) => ours[path] !== theirs[path])
    .map((path) => ({ path, ours: ours[path], theirs: theirs[path] }));
}
