import { array, bytes, int32, optionalString, string, structs } from './schema/fields.ts';
import { defineMessage, type InputOf, type Message, type ValueOf } from './schema/message.ts';
import { Reader } from './wire/reader.ts';
import { Writer } from './wire/writer.ts';

/** The protocol type of the groups whose members exchange the messages below. */
export const CONSUMER_PROTOCOL_TYPE = 'consumer';

const topicPartitions = structs({ topic: string, partitions: array(int32) });
const userData = bytes.nullable().default(null);

export const ConsumerProtocolSubscription = defineMessage({
  name: 'ConsumerProtocolSubscription',
  versions: [0, 3],
  fields: {
    topics: array(string),
    userData,
    ownedPartitions: topicPartitions.since(1),
    generationId: int32.since(2).default(-1),
    rackId: optionalString.since(3),
  },
});

export const ConsumerProtocolAssignment = defineMessage({
  name: 'ConsumerProtocolAssignment',
  versions: [0, 3],
  fields: { assignedPartitions: topicPartitions, userData },
});

/** A subscription or an assignment as JoinGroup and SyncGroup carry it: led by its version. */
export function encodeConsumerProtocol<M extends Message>(
  message: M,
  version: number,
  value: InputOf<M>,
): Buffer {
  const writer = new Writer();
  writer.int16(version);
  message.write(version, writer, value);
  return Buffer.concat(writer.finish());
}

/** New versions only add fields at the end, so one that is too new is read as the newest known. */
export function decodeConsumerProtocol<M extends Message>(message: M, encoded: Buffer): ValueOf<M> {
  const reader = new Reader(encoded);
  return message.read(Math.min(reader.int16(), message.maxVersion), reader);
}

/** Like Kafka, reads only the fields of version 0: some clients name a later version and leave out what it adds. */
export function decodeSubscribedTopics(subscription: Buffer): string[] {
  const reader = new Reader(subscription);
  reader.int16();
  return ConsumerProtocolSubscription.read(0, reader).topics;
}
