import { UserError } from '@odradek/platform';
import { findCluster, type ClusterChoice } from './registry.ts';
import { formatReport, reportOn } from './report.ts';

const EXIT_NOT_HEALTHY = 3;

export interface StatusFlags extends ClusterChoice {
  readonly wait?: number | true;
  readonly json?: boolean;
}

export async function status({ wait, json, ...choice }: StatusFlags): Promise<void> {
  const { cluster, backend } = await findCluster(choice);
  try {
    if (wait) await cluster.waitUntilHealthy(wait === true ? {} : { timeoutMs: wait * 1000 });
  } catch (error) {
    // The report says what is missing.
    if (!(error instanceof UserError)) throw error;
  }
  const report = await reportOn(backend);
  console.log(json ? JSON.stringify(report, null, 2) : formatReport(report));
  if (!report.healthy) process.exitCode = EXIT_NOT_HEALTHY;
}
