import { expect, it, onTestFinished } from 'vitest';
import { node, odradek } from './support.ts';

const FAILOVER = `
  const cluster = await startCluster({ topics: [{ name: 'orders' }] });
  const leader = await cluster.leader('orders', 0);
  await cluster.injectError({ api: 'Produce', error: 'NOT_ENOUGH_REPLICAS' });
  await leader.kill();
  await cluster.waitUntilHealthy();
  console.log(cluster.bootstrapServers.length, (await cluster.leader('orders', 0)) !== leader);
  await cluster.close();`;

const PROGRAMS = {
  module: `import { startCluster } from 'odradek'; ${FAILOVER}`,
  commonjs: `const { startCluster } = require('odradek'); (async () => { ${FAILOVER} })();`,
};

/** What must work however the package was installed. */
export function itRunsClusters(project: () => string): void {
  it.each(Object.entries(PROGRAMS))('runs a cluster from a %s program', async (type, program) => {
    const { stdout, stderr } = await node(project(), [`--input-type=${type}`, '--eval', program]);
    expect([stdout, stderr]).toEqual(['3 true\n', '']);
  });

  it('runs a cluster from the command line', async () => {
    onTestFinished(async () => void (await odradek(project(), ['down'])));
    const up = ['up', '--detach', '--json', '--port', '0', '--zookeeper', 'embedded', '--topic', 'orders'];
    const { bootstrapServers } = JSON.parse((await odradek(project(), up)).stdout);
    const target = ['--bootstrap-server', bootstrapServers.join(','), '--topic', 'orders'];
    await odradek(project(), ['produce', ...target], { input: 'one\ntwo\n' });
    const { stdout } = await odradek(project(), [
      'consume',
      ...target,
      '--from-beginning',
      '--max-messages',
      '2',
    ]);
    expect(stdout).toBe('one\ntwo\n');
  });
}
