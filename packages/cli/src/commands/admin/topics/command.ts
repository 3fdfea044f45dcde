import { clientCommand } from '../common/define.ts';
import { commaList, idList, integer, repeated } from '../common/usage.ts';

export const topics = clientCommand('topics', 'List, describe, create, grow or delete topics', [
  '--create --topic orders --partitions 6 --replication-factor 3 --config retention.ms=3600000',
  '--describe --topic orders',
  '--describe --under-replicated-partitions',
  "--delete --topic 'test-.*'",
])
  .option('--list', 'print the names of topics')
  .option('--describe', 'print leaders, replicas and configs')
  .option('--create', 'create a topic')
  .option('--alter', 'add partitions')
  .option('--delete', 'delete topics and their records')
  .option('--topic <name>', 'a topic; except with --create, a regular expression will do')
  .option('--partitions <count>', "how many in all (default: the broker's)", integer(1))
  .option(
    '--replication-factor <count>',
    "copies of each partition (default: the broker's)",
    integer(1, 32_767),
  )
  .option('--replica-assignment <1:2,2:3,...>', 'the brokers of each partition', (text) =>
    commaList(text).map((replicas) => idList(replicas.replaceAll(':', ','))),
  )
  .option('--config <key=value>', 'a config of the new topic; may be repeated', repeated)
  .option('--if-exists', 'succeed if the topic is missing')
  .option('--if-not-exists', 'succeed if the topic is there already')
  .option('--exclude-internal', 'leave out internal topics')
  .option('--topics-with-overrides', 'describe only topics with configs of their own')
  .option('--under-replicated-partitions', 'describe only partitions with a replica out of sync')
  .option('--unavailable-partitions', 'describe only partitions without a leader')
  .option('--under-min-isr-partitions', 'describe only partitions below min.insync.replicas')
  .option('--at-min-isr-partitions', 'describe only partitions at exactly min.insync.replicas');

export type TopicsOptions = ReturnType<typeof topics.opts>;
