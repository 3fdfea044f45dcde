// A demo that goes wrong in the way that its argument names.
import { DeleteRecordsApi } from '@odradek/protocol';
import { perform } from '../../../packages/cli/src/commands/demo/show.ts';
import { startStage } from '../../../packages/cli/src/commands/demo/stage.ts';

await perform(async (show) => {
  const { cluster, stage } = await startStage(show);
  if (process.argv[2] === 'throw') throw new Error('the scenery fell');

  const leader = await cluster.leader(stage.topic, 0);
  await stage.client.send(leader.id, DeleteRecordsApi, {
    topics: [{ name: stage.topic, partitions: [{ partitionIndex: 0, offset: 1 }] }],
    timeoutMs: 30_000,
  });
  await stage.verify();
});
