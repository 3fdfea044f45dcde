import { describeAbsence, lookForCluster, type ClusterChoice } from './registry.ts';

/** Succeeds if there is nothing to stop, so that a clean-up script can always call it. */
export async function down(choice: ClusterChoice): Promise<void> {
  const found = await lookForCluster(choice);
  await found?.backend.shutDown();
  console.log(found ? 'The cluster has stopped.' : describeAbsence(choice));
}
