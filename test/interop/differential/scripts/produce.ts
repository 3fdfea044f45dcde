import { crc32c } from '@node-rs/crc32';
import { buildBatch, COMPRESSIONS, InitProducerIdApi, ProduceApi } from '@odradek/protocol';
import { exchange } from '../exchange.ts';
import { batchOf, NOW, produceRequest, type Script, versionsOf } from '../session.ts';

/** Positions in a batch's header. */
const [MAGIC, CRC, ATTRIBUTES, LAST_OFFSET_DELTA, RECORD_COUNT] = [16, 17, 21, 23, 57];

/** A batch that is wrong in some way, yet has the right checksum. */
function tampered(change: (batch: Buffer) => unknown) {
  const batch = batchOf(['a', 'b']);
  change(batch);
  batch.writeUInt32BE(crc32c(batch.subarray(ATTRIBUTES)), CRC);
  return batch;
}

export const produce: Script = async (session) => {
  await session.createTopic('written', [[1, 2]], { 'max.message.bytes': '1000' });
  await session.createTopic('written-elsewhere', [[2]]);
  const valid = produceRequest('written', batchOf(['a', 'b']));
  for (const version of versionsOf(ProduceApi))
    await session.ask(`valid, v${version}`, ProduceApi, valid, { version });
  for (const compression of COMPRESSIONS) {
    await session.ask(compression, ProduceApi, produceRequest('written', batchOf(['a'], { compression })));
  }
  await session.ask('acks 1', ProduceApi, { ...valid, acks: 1 });
  await session.ask('acks 2', ProduceApi, { ...valid, acks: 2 });
  await session.ask('no topics', ProduceApi, { ...valid, topicData: [] });
  await session.ask('to a follower', ProduceApi, valid, { broker: 2 });
  await session.ask(
    'to a broker with no replica',
    ProduceApi,
    produceRequest('written-elsewhere', batchOf(['a'])),
  );
  await session.ask('unknown partition', ProduceApi, produceRequest('written', batchOf(['a']), 9));
  await session.ask('unknown topic', ProduceApi, produceRequest('absent', batchOf(['a'])));
  await session.ask('internal topic', ProduceApi, produceRequest('__consumer_offsets', batchOf(['a'])), {
    broker: session.coordinatorId,
  });
  await session.ask(
    'zstd, v6',
    ProduceApi,
    produceRequest('written', batchOf(['a'], { compression: 'zstd' })),
    { version: 6 },
  );
  await session.ask('failure with acks 0', ProduceApi, {
    ...produceRequest('absent', batchOf(['a'])),
    acks: 0,
  });

  const unanswered = session.encode(ProduceApi, { ...valid, acks: 0 });
  const answered = session.encode(ProduceApi, valid);
  answered.writeInt32BE(2, 8);
  const first = await exchange(session.brokers[0].address, Buffer.concat([unanswered, answered]));
  session.record('acks 0 is not answered', ProduceApi, { firstCorrelationId: first.readInt32BE() });

  const flipped = batchOf(['a']);
  flipped[flipped.length - 2] ^= 1;
  const invalid = {
    'empty records': Buffer.alloc(0),
    'wrong checksum': flipped,
    'batch cut short': batchOf(['a']).subarray(0, -1),
    'two batches': Buffer.concat([batchOf(['a']), batchOf(['b'])]),
    'too large': batchOf(['x'.repeat(2000)]),
    'magic 1': tampered((batch) => batch.writeInt8(1, MAGIC)),
    'magic 3': tampered((batch) => batch.writeInt8(3, MAGIC)),
    'count too high': tampered((batch) => batch.writeInt32BE(3, RECORD_COUNT)),
    'count of zero': tampered((batch) => batch.writeInt32BE(0, RECORD_COUNT)),
    'wrong last offset': tampered((batch) => batch.writeInt32BE(5, LAST_OFFSET_DELTA)),
    'not really gzip': tampered((batch) => batch.writeInt16BE(1, ATTRIBUTES)),
    'unknown codec': tampered((batch) => batch.writeInt16BE(7, ATTRIBUTES)),
    'base offset not zero': batchOf(['a'], { baseOffset: 5 }),
    'control batch': batchOf(['a'], { isControl: true }),
    'producer without a sequence': batchOf(['a'], { producerId: 5000, producerEpoch: 0 }),
    'transactional without an id': batchOf(['a'], {
      producerId: 5001,
      producerEpoch: 0,
      baseSequence: 0,
      isTransactional: true,
    }),
  };
  for (const [label, batch] of Object.entries(invalid))
    await session.ask(label, ProduceApi, produceRequest('written', batch));
  await session.ask('nothing invalid was appended', ProduceApi, valid);
};

export const produceByTopicConfig: Script = async (session) => {
  const write = (label: string, topic: string, batch: Buffer, options = {}) =>
    session.ask(label, ProduceApi, produceRequest(topic, batch), options);

  await session.createTopic('keyed', [[1]], { 'cleanup.policy': 'compact' });
  await write(
    'no key in a compacted topic',
    'keyed',
    buildBatch([{ key: Buffer.from('k') }, {}], { timestamp: NOW }),
  );

  await session.createTopic('punctual', [[1]], {
    'message.timestamp.before.max.ms': '3600000',
    'message.timestamp.after.max.ms': '3600000',
  });
  await write('timestamp too old', 'punctual', batchOf(['a'], { timestamp: 1000 }));
  await write('timestamp too new', 'punctual', batchOf(['a'], { timestamp: NOW + 86_400_000 }));
  await write('no timestamp', 'punctual', batchOf(['a'], { timestamp: -1 }));

  await session.createTopic('stamped', [[1]], { 'message.timestamp.type': 'LogAppendTime' });
  const view = ({ responses }) => ({ isStamped: responses[0].partitionResponses[0].logAppendTimeMs >= NOW });
  await write('log append time', 'stamped', batchOf(['a'], { timestamp: 1000 }), { view });

  await session.createTopic('demanding', [[1]], { 'min.insync.replicas': '2' });
  await write('minimum ISR above the replica count', 'demanding', batchOf(['a']));
};

export const idempotence: Script = async (session) => {
  await session.createTopic('deduplicated');
  const request = { transactionalId: null, transactionTimeoutMs: 60_000 };
  const { producerId } = await session.until(InitProducerIdApi, request, ({ errorCode }) => errorCode === 0);
  await session.askInEachVersion('new producer', InitProducerIdApi, request);
  await session.ask('known producer', InitProducerIdApi, { ...request, producerId, producerEpoch: 0 });
  await session.ask('id without an epoch', InitProducerIdApi, { ...request, producerId });
  await session.ask('empty transactional id', InitProducerIdApi, { ...request, transactionalId: '' });

  const write = (label: string, baseSequence: number, producerEpoch = 0, id = producerId) =>
    session.ask(
      label,
      ProduceApi,
      produceRequest('deduplicated', batchOf(['a', 'b'], { producerId: id, producerEpoch, baseSequence })),
    );
  await write('first batch', 0);
  await write('second batch', 2);
  await write('repeat', 0);
  await write('gap', 6);
  await write('overlap', 3);
  for (const sequence of [4, 6, 8, 10]) await write(`sequence ${sequence}`, sequence);
  await write('repeat of the fifth last', 2);
  await write('repeat of the sixth last', 0);
  await write('new epoch, not from zero', 12, 1);
  await write('new epoch', 0, 1);
  await write('old epoch', 12, 0);
  await write('unknown producer, not from zero', 2 ** 31 - 2, 0, producerId + 900);
  await write('sequence wraps', 0, 0, producerId + 900);

  await session.createTopic('untouched', [[1]]);
  const late = batchOf(['a'], { producerId, producerEpoch: 0, baseSequence: 5 });
  await session.ask('first in a partition, not from zero', ProduceApi, produceRequest('untouched', late));
};
