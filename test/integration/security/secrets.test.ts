// One secured cluster from `odradek up`, used through the command line, then searched for its secrets.
import { readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { afterAll, beforeAll, expect, it, onTestFinished } from 'vitest';
import { runProgram } from '../../../scripts/kafka/run-program.ts';
import { openPage } from '../../support/dashboard-page.ts';
import { eventually } from '../../support/eventually.ts';
import { makeTemporaryDirectory, startProgram } from '../../support/processes.ts';

const CLI = fileURLToPath(new URL('../../../dist/cli.js', import.meta.url));
const home = makeTemporaryDirectory();
const env = { ...process.env, ODRADEK_HOME: home };
const file = (name: string) => join(home, name);
const MARKER = 'M4RK3R';
/** All that the commands have printed. */
const printed: string[] = [];
let up: ReturnType<typeof startProgram>;
let report;

async function odradek(line: string, input?: string) {
  const result = await runProgram(process.execPath, [CLI, ...line.split(' ')], { env, input, mayFail: true });
  printed.push(result.stdout, result.stderr);
  return result;
}

function getAsAdmin(url: string): Promise<Response> {
  return fetch(url, { headers: { authorization: `Bearer ${httpToken()}` } });
}

const httpToken = () =>
  /^http\.token=(.+)$/m.exec(readFileSync(report.security.configFiles.admin, 'utf8'))[1];

async function succeed(line: string, input?: string): Promise<string> {
  const { exitCode, stdout, stderr } = await odradek(line, input);
  expect([exitCode, stderr.replace(/^Processed.*\n/, '')], line).toEqual([0, '']);
  return stdout;
}

beforeAll(async () => {
  writeFileSync(file('users'), `# The first is the default.\nalice=${MARKER}-é\\"alice\n`);
  const overrides = [
    'authorizer.class.name=kafka.security.authorizer.AclAuthorizer',
    `ssl.key.password=${MARKER}-key`,
    `ssl.truststore.password=${MARKER}-trust`,
    `sasl.jaas.confg=${MARKER}-misspelt`,
  ].flatMap((override) => ['--override', override]);
  const flags = '--zookeeper embedded --port 0 --brokers 2 --topic orders:2:2 --log-level debug --tls'.split(
    ' ',
  );
  const users = ['--sasl-users-file', file('users'), '--sasl-user', `bob=${MARKER}-bob`];
  up = startProgram(process.execPath, [CLI, 'up', ...flags, ...users, ...overrides], { env });
  await up.waitForOutput(/The cluster is ready/);
  report = JSON.parse(await succeed('status --json'));
});

afterAll(async () => {
  up.child.kill('SIGTERM');
  await up.exitCode;
  rmSync(home, { recursive: true, maxRetries: 5 });
});

it('prints how to connect', () => {
  const { java, librdkafka } = report.security.configFiles;
  for (const line of [
    `--command-config ${java}`,
    `-F ${librdkafka}`,
    'SASL_SSL, for alice, bob',
    'sasl.username=alice',
  ])
    expect(up.output()).toContain(line);
});

it('is administered as its super user, or as the user in --command-config', async () => {
  const { java } = report.security.configFiles;
  const asAlice = `--topic orders --command-config ${java}`;
  expect((await odradek(`produce ${asAlice}`, 'first\n')).stderr).toMatch(/authoriz/i);
  await succeed('acls --add --allow-principal User:alice --producer --topic orders');
  await succeed(`produce ${asAlice}`, 'second\n');
  expect(await succeed('consume --topic orders --from-beginning --max-messages 1')).toBe('second\n');

  writeFileSync(file('wrong'), readFileSync(java, 'utf8').replace(MARKER, `${MARKER}-wrong`));
  writeFileSync(file('broken'), readFileSync(java, 'utf8').replace(';', ''));
  const failures = [
    `--command-config ${file('wrong')}`,
    `--command-config ${file('broken')}`,
    `-b ${report.bootstrapServers[0]}`,
  ];
  const results = await Promise.all(failures.map((flags) => odradek(`topics --list ${flags}`)));
  expect(results.map(({ exitCode, stderr }) => [exitCode, stderr])).toEqual([
    [1, expect.stringMatching(/authentication failed/i)],
    [1, expect.stringContaining('semicolon')],
    [1, expect.stringContaining('--command-config')],
  ]);
});

it('opens its dashboard only by the printed link', async () => {
  expect(up.output()).toContain(`Dashboard          ${report.dashboard}\n`);
  const { origin } = new URL(report.dashboard);
  for (const url of [origin, `${origin}/?token=`, `${report.dashboard}0`]) {
    expect((await fetch(url)).status).toBe(403);
    await expect(openPage(url)).rejects.toThrow('403');
  }
  const page = await openPage(report.dashboard);
  onTestFinished(() => page.socket.close());
  await eventually(async () =>
    expect(await page.ask({ type: 'records', topic: 'orders' })).toMatchObject({
      records: [{ value: { content: 'second' } }],
    }),
  );
});

it('names its topics and groups over HTTP only for the token', async () => {
  await succeed('consume --topic orders --group billing --from-beginning --max-messages 1');
  const read = async (get) => {
    const urls = report.brokers.flatMap(({ httpAddress }) =>
      ['state', 'state/summary', 'metrics'].map((route) => `http://${httpAddress}/${route}`),
    );
    return (await Promise.all(urls.map(async (url) => (await get(url)).text()))).join();
  };
  const [open, all] = [await read(fetch), await read(getAsAdmin)];
  expect(open).not.toMatch(/orders|billing/);
  expect(open).toContain('kafka_server_replicamanager_underreplicatedpartitions 0');
  for (const text of ['"groupId":"billing"', 'consumergroup="billing"', 'topic="orders"'])
    expect(all).toContain(text);
});

it('shows no secret anywhere, unless it is asked for with credentials', async () => {
  const { admin } = report.security.configFiles;
  const directory = join(report.dataDirectory, 'security');
  const passwords = JSON.parse(readFileSync(join(directory, 'passwords.json'), 'utf8'));
  const scram = await succeed(`zk get /config/users/alice --command-config ${admin}`);
  const secrets = [
    MARKER,
    passwords.admin,
    passwords.zookeeper,
    httpToken(),
    (await succeed(`zk get /odradek/secret --command-config ${admin}`)).trim(),
    ...[...scram.matchAll(/(?:stored|server)_key=([^,"]+)/g)].map(([, key]) => key),
    ...['authority', 'broker-1', 'client'].map(
      (name) => readFileSync(join(directory, `${name}.pem`), 'utf8').split('\n')[2],
    ),
  ];
  expect(secrets.filter((secret) => secret.length > 5)).toHaveLength(12);
  printed.splice(-4);

  const [znodes, configs, refused] = await Promise.all([
    succeed('zk ls -R /'),
    succeed('configs --describe --all --entity-type brokers --entity-name 1'),
    odradek('zk get /odradek/secret'),
    odradek('zk get /config/users/alice'),
    succeed('status'),
    succeed('users --list'),
  ]);
  expect(configs).toContain('zookeeper.digest.password');
  expect(refused.stderr).toContain('NO_AUTH');
  const places = new Map([
    ['commands', printed.join('\n')],
    ['up', up.output()],
  ]);

  const page = await openPage(/Dashboard +(\S+)/.exec(up.output())[1]);
  onTestFinished(() => page.socket.close());
  await page.ask({ type: 'load', isRunning: true });
  await page.progress();
  await page.ask({ type: 'load', isRunning: false });
  const paths = [...znodes.trim().split('\n'), '/config/users/alice'];
  const views = [];
  for (const path of paths) views.push(await page.ask({ type: 'znode', path, isWhole: true }));
  expect(views).toContainEqual(
    expect.objectContaining({ znode: expect.objectContaining({ path: '/odradek/secret', data: null }) }),
  );
  places.set('dashboard', JSON.stringify([views, page.cluster, await page.ask({ type: 'groups' })]));

  for (const { id, httpAddress, logFile, pid } of report.brokers) {
    for (const route of ['metrics', 'live', 'ready', 'state', 'state/summary'])
      places.set(`${route} of ${id}`, await (await getAsAdmin(`http://${httpAddress}/${route}`)).text());
    places.set(`log of ${id}`, readFileSync(logFile, 'utf8'));
    if (process.platform === 'linux')
      places.set(`environment of ${id}`, readFileSync(`/proc/${pid}/environ`, 'utf8'));
  }
  if (process.platform === 'linux') {
    const tasks = `/proc/${up.child.pid}/task`;
    const children = readdirSync(tasks).flatMap(
      (task) => readFileSync(`${tasks}/${task}/children`, 'utf8').match(/\d+/g) ?? [],
    );
    expect(children.length).toBeGreaterThan(2);
    for (const pid of [up.child.pid, ...children])
      places.set(`arguments of ${pid}`, readFileSync(`/proc/${pid}/cmdline`, 'utf8'));
  }

  const leaks = [...places].filter(([, text]) => secrets.some((secret) => text.includes(secret)));
  expect(leaks.map(([place]) => place)).toEqual([]);
});

it('has its znodes opened and secured again, and the dashboard withholds secrets even while they are open', async () => {
  const credentials = `--command-config ${report.security.configFiles.admin}`;
  expect(await succeed(`zk unsecure ${credentials}`)).toMatch(/^Opened \d+ znodes/);
  const dashboard = startProgram(process.execPath, [CLI, 'dashboard', '--port', '0'], { env });
  onTestFinished(() => void dashboard.child.kill('SIGKILL'));
  const page = await openPage((await dashboard.waitForOutput(/Dashboard +(\S+)\n/))[1]);
  for (const path of ['/odradek/secret', '/config/users/alice'])
    expect(await page.ask({ type: 'znode', path })).toMatchObject({ znode: { data: null } });
  await eventually(() => expect(page.partitions.get('orders-0').highWatermark).toBeTypeOf('number'));
  await expect(openPage(new URL(page.socket.url.replace('ws', 'http')).origin)).rejects.toThrow('403');

  expect(await succeed(`zk secure ${credentials}`)).toMatch(/^Secured \d+ znodes/);
  expect((await odradek('zk get /config/users/alice')).stderr).toContain('NO_AUTH');
});

it('tells a dashboard without credentials what it lacks', async () => {
  const flags = ['--port', '0', '--zookeeper', report.zookeeper.connectString];
  const dashboard = startProgram(process.execPath, [CLI, 'dashboard', ...flags], { env });
  onTestFinished(() => void dashboard.child.kill('SIGKILL'));
  await dashboard.waitForOutput(/The brokers take SASL_SSL.*Check --command-config/);
});

it('tells a dashboard without the token what it lacks, and shows no empty list of groups', async () => {
  const flags = ['--port', '0', '--command-config', report.security.configFiles.java];
  const dashboard = startProgram(process.execPath, [CLI, 'dashboard', ...flags], { env });
  onTestFinished(() => void dashboard.child.kill('SIGKILL'));
  await dashboard.waitForOutput(/only for their http.token.*Check --command-config/);
  const page = await openPage((await dashboard.waitForOutput(/Dashboard +(\S+)\n/))[1]);
  await eventually(() => expect(page.ask({ type: 'groups' })).rejects.toThrow('http.token'));
});
