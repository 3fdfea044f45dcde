import { beforeAll, describe, expect, test } from 'vitest';
import {
  buildBatch,
  COMPRESSIONS,
  ConsumerProtocolAssignment,
  ConsumerProtocolSubscription,
  defineMessage,
  encodeConsumerProtocol,
  encodeRequest,
  encodeResponse,
  ErrorCode,
  filterBatch,
  isRetriable,
  readRecords,
  validateProducedBatch,
} from '@odradek/protocol';
import { partitionForKey } from '../../packages/client/src/partitioner.ts';
import {
  ALL_APIS,
  sample,
  versionsOf,
  withoutLength,
} from '../../packages/protocol/src/test-support/samples.ts';
import { CURRENT_KAFKA, ZOOKEEPER_KAFKA } from '../../scripts/kafka/classpath.ts';
import { runJavaProgram } from '../support/java.ts';
import { lacks } from '../support/requirements.ts';
import { FIRST_IN_KAFKA_4 } from './dropped-versions.ts';

const missing = lacks('java');

/** Kafka's classes do not know the fields that are Odradek's own. */
function withoutOwnFields(message) {
  const { liveBrokersOnly, ...shape } = message.shape;
  return liveBrokersOnly ? shape : message.shape;
}

/** Each Kafka's classes have only the fields of the versions that it serves. */
function withinVersions(shape, [first, last]) {
  const narrowed = (type) => {
    if (type.kind === 'array')
      return { ...type, element: { ...type.element, type: narrowed(type.element.type) } };
    return type.kind === 'struct' ? { ...type, shape: withinVersions(type.shape, [first, last]) } : type;
  };
  return Object.fromEntries(
    Object.entries(shape)
      .filter(([, { spec }]) => spec.sinceVersion <= last && spec.untilVersion >= first)
      .map(([name, field]) => [
        name,
        new field.constructor({ ...field.spec, type: narrowed(field.spec.type) }),
      ]),
  );
}

const FORMATS = [
  ...ALL_APIS.flatMap((api) => [
    {
      key: api.key,
      firstInKafka4: FIRST_IN_KAFKA_4.get(api),
      message: api.request,
      frame: (version, value) => withoutLength(encodeRequest(api, version, 7, 'me', value)),
    },
    {
      key: api.key,
      firstInKafka4: FIRST_IN_KAFKA_4.get(api),
      message: api.response,
      frame: (version, value) => withoutLength(encodeResponse(api, version, 7, value)),
    },
  ]),
  ...[ConsumerProtocolSubscription, ConsumerProtocolAssignment].map((message) => ({
    key: undefined,
    message,
    frame: (version, value) => encodeConsumerProtocol(message, version, value),
  })),
];

const CASES = FORMATS.flatMap(({ key, firstInKafka4 = 0, message, frame }) =>
  versionsOf(message)
    // Kafka 4 has dropped Produce 0 to 2, which are listed but not served here either.
    .filter((version) => key !== 0 || version >= 3)
    .flatMap((version) =>
      (['full', 'nulls', 'nullArrays'] as const).map((variant) => {
        const value = sample(withoutOwnFields(message), version, variant);
        const [kafka, versions] =
          version < firstInKafka4
            ? [ZOOKEEPER_KAFKA, [0, firstInKafka4 - 1]]
            : [CURRENT_KAFKA, [firstInKafka4, Infinity]];
        return {
          name: message.name,
          key,
          version,
          variant,
          value,
          bytes: frame(version, value),
          kafka,
          versions,
        };
      }),
    ),
);

/** Large enough for several blocks in each codec, with timestamps that run backwards. */
const RECORDS = Array.from({ length: 3000 }, (_, offset) => ({
  offset,
  timestamp: 1_800_000_000_000 + (offset % 3 === 1 ? -1e10 : offset),
  key: [null, Buffer.alloc(0), Buffer.from(`key ${offset}`)][offset % 3],
  value: offset % 50 === 0 ? null : Buffer.alloc(offset % 300, `value ${offset * 7919} `),
  headers:
    offset % 4
      ? []
      : [
          { key: 'ü', value: Buffer.from([offset]) },
          { key: '', value: null },
        ],
}));
const PRODUCER = { producerId: 42, producerEpoch: 3, baseSequence: 10 };
const KEYS = Array.from({ length: 40 }, (_, length) => Buffer.alloc(length, `\xff${length}é`));

const toJson = (value) =>
  JSON.stringify(value, function (name, converted) {
    return Buffer.isBuffer(this[name]) ? this[name].toString('base64') : converted;
  });
const plain = (value) => JSON.parse(toJson(value));
const asTuple = ({ offset, timestamp, key, value, headers }) => [
  offset,
  timestamp,
  key,
  value,
  headers.map((it) => [it.key, it.value]),
];

function fieldsIn(type, value) {
  if (value === null) return null;
  if (type.kind === 'array') return value.map((element) => fieldsIn(type.element.type, element));
  if (type.kind !== 'struct') return value;
  return Object.fromEntries(
    Object.entries(type.shape).map(([name, { spec }]) => [name, fieldsIn(spec.type, value[name])]),
  );
}

function defaultsOf(shape) {
  const fields = Object.fromEntries(Object.entries(shape).map(([name, field]) => [name, field.since(1)]));
  return plain(defineMessage({ name: 'Defaults', versions: [0, 1], fields }).decode(0, Buffer.alloc(0)));
}

/** Compares the defaults of each struct within a value that Java dumped. */
function expectSameDefaults(type, dumped, path: string) {
  if (type.kind === 'array' && dumped?.length) expectSameDefaults(type.element.type, dumped[0], path);
  if (type.kind !== 'struct' || dumped === null) return;
  // The one departure: librdkafka rejects null records in a fetch, and a ShareFetch cannot carry them.
  const ours = {
    ...defaultsOf(type.shape),
    ...(/^(Share)?FetchResponse\.responses\.partitions$/.test(path) && { records: null }),
  };
  expect(dumped.$defaults, path).toMatchObject(ours);
  for (const [name, { spec }] of Object.entries(type.shape))
    expectSameDefaults(spec.type, dumped[name], `${path}.${name}`);
}

describe.skipIf(missing)(`against Kafka's Java client${missing ? ` (${missing})` : ''}`, () => {
  const isKept = ({ offset }) => offset % 10 === 0;
  const answers = new Map();
  let java;

  beforeAll(() =>
    Promise.all(
      ([CURRENT_KAFKA, ZOOKEEPER_KAFKA] as const).map(async (version) => {
        const cases = CASES.filter(({ kafka }) => kafka === version);
        const program = new URL('codecs/MessageCheck.java', import.meta.url);
        const { stdout } = await runJavaProgram(program, [], { input: toJson(cases), version });
        JSON.parse(stdout).forEach((answer, index) => answers.set(cases[index], answer));
      }),
    ),
  );

  beforeAll(async () => {
    const built = COMPRESSIONS.map((compression) => buildBatch(RECORDS, { compression, ...PRODUCER }));
    const batches = [
      ...built,
      ...built.map((batch) => filterBatch(batch, isKept, 12_345)),
      filterBatch(built[1], () => false),
    ];
    const input = toJson({ batches, records: RECORDS.map(asTuple), keys: KEYS });
    const { stdout } = await runJavaProgram(new URL('codecs/CodecCheck.java', import.meta.url), [], {
      input,
    });
    java = JSON.parse(stdout.toString());
  });

  test.each(FORMATS.map(({ message }) => [message.name, message]))(
    '%s has the same bytes, names and defaults',
    (name, message) => {
      for (const question of CASES.filter((each) => each.name === name)) {
        const { version, variant, value, bytes, versions } = question;
        const label = `${name} v${version}, ${variant}`;
        const { error, encoded, decoded, unread } = answers.get(question);
        expect({ error, unread }, label).toEqual({ error: undefined, unread: 0 });
        expect(encoded, label).toBe(bytes.toString('base64'));
        // Our reading of those bytes, with the defaults of the fields that the version lacks.
        const ours = message.decode(version, message.encode(version, value));
        expect(ours, label).toMatchObject(value);
        const type = { kind: 'struct', shape: withinVersions(withoutOwnFields(message), versions) };
        expect(decoded, label).toMatchObject(plain(fieldsIn(type, ours)));
        expectSameDefaults(type, decoded, name);
      }
    },
  );

  describe.each(COMPRESSIONS.map((compression, index) => ({ compression, index })))(
    '$compression',
    ({ compression, index }) => {
      const header = { lastOffset: 2999, producerId: 42, lastSequence: 3009 };

      test('Java reads our batch', () => {
        expect(java.read[index]).toEqual({
          ...header,
          compression,
          deleteHorizonMs: -1,
          records: plain(RECORDS.map(asTuple)),
        });
      });

      test('Java reads it after compaction', () => {
        const records = plain(RECORDS.filter(isKept).map(asTuple));
        expect(java.read[COMPRESSIONS.length + index]).toMatchObject({
          ...header,
          deleteHorizonMs: 12_345,
          records,
        });
      });

      test("we accept Java's batch unchanged, and read it", () => {
        const batch = Buffer.from(java.built[compression], 'base64');
        validateProducedBatch(batch, { nowMs: 0, maxBatchBytes: Infinity });
        expect(batch.toString('base64')).toBe(java.built[compression]);
        expect(plain(readRecords(batch))).toEqual(plain(RECORDS));
      });
    },
  );

  test('an uncompressed batch is the same byte for byte', () => {
    expect(buildBatch(RECORDS, PRODUCER).toString('base64')).toBe(java.built.none);
  });

  test('Java reads a batch that compaction has emptied', () => {
    expect(java.read.at(-1)).toMatchObject({ records: [], lastOffset: 2999, lastSequence: 3009 });
  });

  test('error codes have the same names, and the same ones are retriable', () => {
    const ours = Object.entries(ErrorCode).map(([name, code]) => [name, [code, isRetriable(code)]]);
    expect(java.errors).toMatchObject(Object.fromEntries(ours));
  });

  test('a key goes to the same partition', () => {
    expect(KEYS.map((key) => partitionForKey(key, 1009))).toEqual(java.partitions);
  });
});
