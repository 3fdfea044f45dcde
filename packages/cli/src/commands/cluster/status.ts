import { setTimeout as sleep } from 'node:timers/promises';
import type { ClusterChoice } from './local-command.ts';
import { findCluster, lookForCluster } from './registry.ts';
import { formatReport, reportOn } from './report.ts';

const EXIT_NOT_HEALTHY = 3;
const DEFAULT_WAIT_SECONDS = 60;
const LOOK_INTERVAL_MS = 100;

interface StatusFlags extends ClusterChoice {
  readonly wait?: number | true;
  readonly json?: boolean;
}

export async function status({ wait = 0, json, ...choice }: StatusFlags): Promise<void> {
  const deadlineMs = performance.now() + (wait === true ? DEFAULT_WAIT_SECONDS : wait) * 1000;
  const msLeft = (): number => Math.max(Math.ceil(deadlineMs - performance.now()), 0);
  // After `odradek up &` there is no cluster to find until it has started.
  while (msLeft() > 0 && !(await lookForCluster(choice))) await sleep(LOOK_INTERVAL_MS);
  const { backend, dashboard } = await findCluster(choice);
  let report = await reportOn(backend, dashboard);
  while (!report.healthy && msLeft() > 0) {
    await sleep(LOOK_INTERVAL_MS);
    report = await reportOn(backend, dashboard);
  }
  console.log(json ? JSON.stringify(report, null, 2) : formatReport(report));
  if (!report.healthy) process.exitCode = EXIT_NOT_HEALTHY;
}
