import { hideSecretArguments } from '../hide-arguments.ts';
import { startDetached } from './detach.ts';
import { hostCluster, type HostRequest, type Started } from './host-cluster.ts';
import { findParents } from './parents.ts';
import { formatClientSettings, formatReport } from './report.ts';
import type { UpFlags } from './start-flags.ts';
import { readStartOptions } from './start-options.ts';

const KAFKA_PORT = 9092;

export async function up(flags: UpFlags): Promise<void> {
  hideSecretArguments('up');
  const { name, detach, json } = flags;
  const request: HostRequest = {
    parentPids: findParents(flags.exitWithParent, detach ?? false),
    options: await readStartOptions(flags, { port: name === undefined ? KAFKA_PORT : 0, zookeeper: 'auto' }),
    name,
    hasDashboard: flags.dashboard,
  };

  const announce = ({ report, notes }: Started): void => {
    for (const note of notes) console.error(note);
    const howToStop = detach ? `"odradek down${name === undefined ? '' : ` --name ${name}`}"` : 'Ctrl+C';
    const ready = `The cluster is ready. Stop it with ${howToStop}.`;
    console.log(
      json
        ? JSON.stringify(report, null, 2)
        : [formatReport(report), ...formatClientSettings(report), ready].join('\n\n'),
    );
  };
  if (detach) {
    announce(await startDetached(request));
    return;
  }
  await hostCluster(request, announce, console.error);
  console.error('The cluster has stopped.');
}
