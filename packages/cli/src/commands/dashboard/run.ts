import { once } from 'node:events';
import { startDashboard } from '@odradek/dashboard';
import { defaultAddresses, loadCommandConfig } from '../admin/common/local-cluster.ts';
import { notify } from '../admin/common/output.ts';

interface DashboardFlags {
  readonly name?: string;
  readonly zookeeper?: string;
  readonly commandConfig?: string;
  readonly port: number;
  readonly allowLoad?: true;
  readonly inContainer?: true;
}

export async function runDashboard(flags: DashboardFlags): Promise<void> {
  const found =
    flags.zookeeper === undefined
      ? await defaultAddresses(flags, '--zookeeper')
      : { ...flags, zookeeper: flags.zookeeper };
  const config = await loadCommandConfig(flags.commandConfig ?? found.commandConfig);
  const dashboard = await startDashboard({
    zookeeper: found.zookeeper,
    security: { ...config?.connection, httpToken: config?.httpToken },
    port: flags.port,
    allowsLoad: flags.allowLoad,
    isInContainer: flags.inContainer,
  });
  const stopped = Promise.race([once(process, 'SIGINT'), once(process, 'SIGTERM')]);
  console.log(`Dashboard  ${dashboard.url}\nStop it with Ctrl+C.`);
  const problem = await Promise.race([dashboard.findAccessProblem(), stopped]);
  if (typeof problem === 'string') notify(`${problem}. Check --command-config.`);
  await stopped;
  await dashboard.close();
}
