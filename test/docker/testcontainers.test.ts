import { readFileSync, rmSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { javaArguments } from '../../scripts/kafka/jvm.ts';
import { runProgram } from '../../scripts/kafka/run-program.ts';
import { makeTemporaryDirectory } from '../support/processes.ts';
import { lacks } from '../support/requirements.ts';
import { buildImage, docker, IMAGE } from './compose.ts';
import { compileJavaModuleTest, installNodeModule } from './downloads.ts';
import { onHost, readOrder } from './scripts.ts';

/** Node's module takes the tag for a version of Confluent's: from 8 it sets up KRaft, and before that ZooKeeper. */
const TAGS = { kraft: 'odradek-test:8.0.0', zookeeper: 'odradek-test:7.9.0' };

beforeAll(async () => {
  await buildImage();
  for (const tag of Object.values(TAGS)) await docker('tag', IMAGE, tag);
});
afterAll(async () => void (await docker('rmi', ...Object.values(TAGS))));

describe.concurrent('Testcontainers', { timeout: 300_000 }, () => {
  test.skipIf(lacks('java'))("for Java starts the image in place of Apache's and Confluent's", async () => {
    // Its checks would pull an image, and so would its search for the engine's host from inside a container.
    const env = {
      ...process.env,
      TESTCONTAINERS_CHECKS_DISABLE: 'true',
      TESTCONTAINERS_HOST_OVERRIDE: 'localhost',
    };
    const { stdout } = await runProgram('java', javaArguments(await compileJavaModuleTest(), [IMAGE]), {
      env,
      timeoutMs: 280_000,
    });
    expect(stdout).toBe('KafkaContainer\nConfluentKafkaContainer\ncontainers.KafkaContainer\n');
  });

  const kafkaModule = async () =>
    createRequire(join(await installNodeModule(), 'package.json'))('@testcontainers/kafka');

  test.for(Object.entries(TAGS))('for Node starts it with %s', async ([, tag], { onTestFinished }) => {
    const kafka = await new (await kafkaModule()).KafkaContainer(tag).start();
    onTestFinished(() => kafka.stop());
    const server = `${kafka.getHost()}:${kafka.getMappedPort(9093)}`;
    await onHost(server, 'kafka-console-producer --topic orders', 'paid');
    expect(await readOrder(server)).toBe('paid');
  });

  test.for(Object.entries(TAGS))(
    'for Node gives it a SASL_SSL listener and a user with %s',
    async ([, tag], { onTestFinished }) => {
      const directory = makeTemporaryDirectory();
      onTestFinished(() => rmSync(directory, { recursive: true }));
      const openssl = (line: string) => runProgram('openssl', line.split(' '), { cwd: directory });
      await openssl(
        'req -x509 -newkey rsa:2048 -nodes -subj /CN=localhost -keyout key.pem -out certificate.pem',
      );
      await openssl(
        'pkcs12 -export -inkey key.pem -in certificate.pem -passout pass:store-secret -out store.pfx',
      );
      const kafka = await new (await kafkaModule()).KafkaContainer(tag)
        .withSaslSslListener({
          port: 9096,
          sasl: { mechanism: 'SCRAM-SHA-512', user: { name: 'ann', password: 'ann-secret' } },
          keystore: { content: readFileSync(join(directory, 'store.pfx')), passphrase: 'store-secret' },
        })
        .start();
      onTestFinished(() => kafka.stop());

      const file = join(directory, 'client.properties');
      const settings = [
        'security.protocol=SASL_SSL',
        'sasl.mechanism=SCRAM-SHA-512',
        'sasl.jaas.config=org.apache.kafka.common.security.scram.ScramLoginModule required username="ann" password="ann-secret";',
        // The host may be localhost, or the engine's gateway.
        'ssl.endpoint.identification.algorithm=',
        'ssl.truststore.type=PEM',
        `ssl.truststore.location=${join(directory, 'certificate.pem')}`,
      ];
      writeFileSync(file, settings.join('\n'));
      const server = `${kafka.getHost()}:${kafka.getMappedPort(9096)}`;
      await onHost(server, `kafka-console-producer --topic orders --producer.config ${file}`, 'paid');
      expect(await readOrder(server, `--consumer.config ${file}`)).toBe('paid');
    },
  );
});
