// Keys with no effect that are described even when they are not set, since topics inherit them or tools read them.
import { dynamic, fixed } from './key-definition.ts';
import { boolean, int, long, string, ValueError, type ValueType } from './value-types.ts';

const release: ValueType<string> = {
  name: 'string',
  parse(text) {
    if (!/^\d+\.\d+([.-].+)?$/.test(text)) throw new ValueError('a release of Kafka, such as 3.0');
    return text;
  },
};

export const INERT_KEYS = {
  'inter.broker.protocol.version': fixed(string, '4.4', 'Web UIs show it, and choose their features by it.'),
  'log.message.format.version': fixed(release, '3.0-IV1', 'Batches always have format 2, as in Kafka 3.9.'),
  'log.message.downconversion.enable': dynamic(boolean, 'true', 'No Fetch that is served needs converting.'),
  'log.preallocate': dynamic(boolean, 'false', 'Segments grow as they are written.'),
  'compression.lz4.level': dynamic(int(1, 17), '9', 'The LZ4 library has one level.'),
  'log.local.retention.bytes': dynamic(long(-2), '-2', 'Only for tiered storage.'),
  'log.local.retention.ms': dynamic(long(-2), '-2', 'The same.'),
  'log.remote.copy.lag.bytes': dynamic(long(-1), '-1', 'The same.'),
  'log.remote.copy.lag.ms': dynamic(long(-1), '0', 'The same.'),
};
