import { ClusterUnreachableError } from '@odradek/cluster';
import type { ClusterChoice } from './local-command.ts';
import { describeAbsence, lookForCluster } from './registry.ts';

/** Succeeds if there is nothing to stop, so that a clean-up script can always call it. */
export async function down(choice: ClusterChoice): Promise<void> {
  const found = await lookForCluster(choice);
  try {
    await found?.backend.call('shutDown', {});
  } catch (error) {
    // Something else has ended it since it was found.
    if (!(error instanceof ClusterUnreachableError)) throw error;
  }
  console.log(found ? 'The cluster has stopped.' : describeAbsence(choice));
}
