import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Cluster } from '@odradek/cluster';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import type { KafkaTool } from '../../../scripts/kafka/jvm.ts';
import { startTestCluster } from '../../support/cluster.ts';
import { eventually } from '../../support/eventually.ts';
import { startIdentityProvider } from '../../support/identity-provider.ts';
import { runKafkaTool } from '../../support/java.ts';
import { kcat } from '../../support/kcat.ts';
import { lacks } from '../../support/requirements.ts';

describe.skipIf(lacks('java', 'kcat'))("Kafka's tools for ACLs, users and quotas, over SASL_SSL", () => {
  let cluster: Cluster;
  let provider: Awaited<ReturnType<typeof startIdentityProvider>>;

  beforeAll(async () => {
    provider = await startIdentityProvider();
    cluster = await startTestCluster({
      brokers: 2,
      topics: [{ name: 'orders', partitions: 1 }],
      tls: true,
      sasl: { users: { admin: 'admin-secret', alice: 'alice-secret' }, oauth: provider.oauth },
      overrides: {
        'authorizer.class.name': 'kafka.security.authorizer.AclAuthorizer',
        'super.users': 'User:admin',
      },
    });
  });
  afterAll(() => Promise.all([cluster?.close(), provider?.close()]));

  async function run(name: KafkaTool, flags: string, user: string, mayFail: boolean, changes = {}) {
    const file = join(cluster.dataDirectory, `${user}.properties`);
    const settings = Object.entries<string>({ ...cluster.clientSettings({ user }).java, ...changes });
    writeFileSync(
      file,
      settings.map(([key, value]) => `${key}=${value.replaceAll('\\', '\\\\')}\n`).join(''),
    );
    const connection = ['--bootstrap-server', cluster.bootstrapServers.join(), '--command-config', file];
    const env = {
      ...process.env,
      JAVA_TOOL_OPTIONS: `-Dorg.apache.kafka.sasl.oauthbearer.allowed.urls=${provider.tokenUrl}`,
    };
    return runKafkaTool(name, [...connection, ...flags.split(' ')], { mayFail, env });
  }
  const tool = async (name: KafkaTool, flags: string) => (await run(name, flags, 'admin', false)).stdout;

  /** What kcat complains of, or nothing. */
  async function complaint(args: string[], settings: Record<string, string>) {
    const all = { ...cluster.clientSettings({ user: 'alice' }).librdkafka, ...settings };
    const flags = Object.entries(all).flatMap(([key, value]) => ['-X', `${key}=${value}`]);
    const { exitCode, stderr } = await kcat(cluster.bootstrapServers, [...flags, ...args], {
      input: 'a\n',
      mayFail: true,
    });
    return exitCode === 0 ? '' : stderr;
  }

  it('kafka-acls grants, lists and removes the rights of a producer', async () => {
    const write = () => complaint(['-P', '-t', 'orders'], {});
    const rights = '--allow-principal User:alice --producer --topic ord --resource-pattern-type prefixed';
    expect(await write()).toMatch(/Topic authorization failed/);

    await tool('acls', `--add ${rights}`);
    await eventually(async () => expect(await write()).toBe(''));
    const listed = await tool('acls', '--list --topic orders --resource-pattern-type match');
    expect(listed).toContain('resourceType=TOPIC, name=ord, patternType=PREFIXED');
    for (const operation of ['WRITE', 'DESCRIBE', 'CREATE'])
      expect(listed).toContain(`principal=User:alice, host=*, operation=${operation}, permissionType=ALLOW`);

    await tool('acls', `--remove --force ${rights}`);
    await eventually(async () => expect(await write()).toMatch(/Topic authorization failed/));
  });

  it('kafka-acls is refused to a user who may not manage them', async () => {
    const { exitCode, stdout, stderr } = await run('acls', '--list', 'alice', true);
    expect(exitCode).not.toBe(0);
    expect(stdout + stderr).toContain('ClusterAuthorizationException');
  });

  it('kafka-configs, with a token from a provider, sets, describes and deletes quotas', async () => {
    const oauth = 'org.apache.kafka.common.security.oauthbearer';
    const withToken = {
      'sasl.mechanism': 'OAUTHBEARER',
      'sasl.jaas.config': `${oauth}.OAuthBearerLoginModule required clientId="admin" clientSecret="any";`,
      'sasl.login.callback.handler.class': `${oauth}.OAuthBearerLoginCallbackHandler`,
      'sasl.oauthbearer.token.endpoint.url': provider.tokenUrl,
    };
    const configs = async (flags: string) => (await run('configs', flags, 'admin', false, withToken)).stdout;
    const entity = '--entity-type users --entity-name carol --entity-type clients --entity-default';
    await configs(`--alter ${entity} --add-config producer_byte_rate=1024,request_percentage=12.5`);
    await configs(`--alter ${entity} --delete-config request_percentage`);
    expect(await configs('--describe --entity-type users --entity-type clients')).toMatch(
      /user-principal 'carol', the default client-id are producer_byte_rate=1024\.0$/m,
    );
  });

  it('librdkafka is told that an unsigned token is refused', async () => {
    const unsigned = {
      'sasl.mechanisms': 'OAUTHBEARER',
      'enable.sasl.oauthbearer.unsecure.jwt': 'true',
      'sasl.oauthbearer.config': 'principal=admin',
    };
    await eventually(async () =>
      expect(await complaint(['-L', '-m', '2'], unsigned)).toContain('invalid_token'),
    );
  });

  it('kafka-configs adds, describes and deletes a SCRAM user', async () => {
    const bob = { 'sasl.mechanisms': 'SCRAM-SHA-512', 'sasl.username': 'bob', 'sasl.password': 'bob-secret' };
    const logIn = () => complaint(['-L', '-m', '2'], bob);
    const entity = '--entity-type users --entity-name bob';

    await tool(
      'configs',
      `--alter ${entity} --add-config SCRAM-SHA-512=[iterations=8192,password=bob-secret]`,
    );
    await eventually(async () => expect(await logIn()).toBe(''));
    expect(await tool('configs', `--describe ${entity}`)).toContain(
      "SCRAM credential configs for user-principal 'bob' are SCRAM-SHA-512=iterations=8192",
    );
    expect(await tool('configs', '--describe --entity-type users')).toMatch(/user-principal 'bob'/);

    await tool('configs', `--alter ${entity} --delete-config SCRAM-SHA-512`);
    await eventually(async () => expect(await logIn()).toMatch(/Authentication failed/));
  });
});
