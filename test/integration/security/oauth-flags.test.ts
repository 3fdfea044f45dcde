import { rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath, pathToFileURL } from 'node:url';
import { afterAll, expect, test } from 'vitest';
import { runProgram } from '../../../scripts/kafka/run-program.ts';
import { AUDIENCE, ISSUER, SigningKey, unsignedToken } from '../../support/identity-provider.ts';
import { makeTemporaryDirectory } from '../../support/processes.ts';
import { lacks } from '../../support/requirements.ts';

const CLI = fileURLToPath(new URL('../../../dist/cli.js', import.meta.url));
const home = makeTemporaryDirectory();
const env = { ...process.env, ODRADEK_HOME: home, NODE: process.execPath, CLI };
afterAll(() => rmSync(home, { recursive: true, maxRetries: 5 }));

/** Runs a script beside a cluster that has these flags. */
function runWith(flags: string[], script: string) {
  const cluster = '--brokers 1 --zookeeper embedded --topic orders'.split(' ');
  const args = [CLI, 'run', ...cluster, ...flags, '--', 'sh', '-c', script];
  return runProgram(process.execPath, args, { env, cwd: home });
}

function write(name: string, content: string) {
  writeFileSync(join(home, name), content);
  return pathToFileURL(join(home, name)).href;
}

test.skipIf(lacks('sh', 'kcat'))('--oauth-unsigned lets kcat in with a token of its own making', async () => {
  const settings = [
    'security.protocol=SASL_PLAINTEXT',
    'sasl.mechanisms=OAUTHBEARER',
    'enable.sasl.oauthbearer.unsecure.jwt=true',
    'sasl.oauthbearer.config=principal=alice',
  ];
  const kcat = `kcat -b "$KAFKA_BOOTSTRAP_SERVERS" -t orders -X ${settings.join(' -X ')}`;
  const { stdout } = await runWith(['--oauth-unsigned'], `echo one | ${kcat} -P && ${kcat} -C -c 1`);
  expect(stdout).toBe('one\n');
});

test.skipIf(lacks('sh'))('the flags for a provider let in its tokens, and no others', async () => {
  const key = new SigningKey('first');
  const tokens = {
    good: key.token(),
    issuer: key.token({ iss: 'https://other.example' }),
    audience: key.token({ aud: 'billing' }),
    unsigned: unsignedToken({ iss: ISSUER, aud: AUDIENCE, sub: 'alice', iat: 0, exp: 2 ** 32 }),
  };
  const logins = Object.entries(tokens).map(([name, token]) => {
    const source = `sasl.oauthbearer.token.endpoint.url=${write(name, token)}`;
    write(`${name}.properties`, `security.protocol=SASL_PLAINTEXT\nsasl.mechanism=OAUTHBEARER\n${source}\n`);
    return `"$NODE" "$CLI" topics --list --command-config ${name}.properties 2>&1`;
  });
  const keys = write('keys.json', JSON.stringify({ keys: [key.jwk] }));
  const flags = ['--oauth-jwks-url', keys, '--oauth-issuer', ISSUER, '--oauth-audience', AUDIENCE];
  const { stdout } = await runWith(flags, `${logins.join('; ')}; true`);
  expect(stdout.trim().split('\n')).toEqual([
    'orders',
    ...Array(3).fill(expect.stringContaining('invalid_token')),
  ]);
});
