import { offsetsAt } from '@odradek/client';
import { UserError } from '@odradek/platform';
import { ListOffsetsTimestamp } from '@odradek/protocol';
import { topicPattern, topicsOf } from '../commands/admin/common/cluster.ts';
import { idList, integer } from '../commands/admin/common/usage.ts';
import { withCluster } from './connect.ts';
import { defineScript } from './define.ts';
import { print } from './output.ts';

const { EARLIEST, LATEST } = ListOffsetsTimestamp;

function parseTime(text: string): number {
  if (text === 'earliest') return EARLIEST;
  return text === 'latest' ? LATEST : integer(EARLIEST, Number.MAX_SAFE_INTEGER)(text);
}

export const kafkaGetOffsets = defineScript('kafka-get-offsets', 'Print an offset of each partition')
  .option('--topic <pattern>', 'a name or a regular expression', '.*')
  .option('--partitions <0,1>', 'only these', idList)
  .option('--time <time>', 'latest (-1), earliest (-2), or a timestamp in milliseconds', parseTime, LATEST)
  .option('--exclude-internal-topics', 'leave out internal topics')
  .action((options) =>
    withCluster(options, async (client) => {
      const pattern = topicPattern(options.topic);
      const partitions = topicsOf(await client.metadata())
        .filter(
          ({ name, isInternal }) => pattern.test(name) && !(isInternal && options.excludeInternalTopics),
        )
        .flatMap((topic) => topic.partitions)
        .filter(({ partition }) => options.partitions?.includes(partition) ?? true);
      if (partitions.length === 0)
        throw new UserError('Could not match any topic-partitions with the specified filters');
      const offsets = (await offsetsAt(client, partitions, options.time)).filter(({ offset }) => offset >= 0);
      await print(offsets.map(({ topic, partition, offset }) => `${topic}:${partition}:${offset}`));
    }),
  );
