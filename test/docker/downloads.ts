// What the tests fetch into the cache. `.ci/run` runs this file first, since a private engine may have no route out.
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { cachedDirectory } from '../../scripts/kafka/cache.ts';
import { compileProgram, CURRENT_KAFKA } from '../../scripts/kafka/classpath.ts';
import { runProgram } from '../../scripts/kafka/run-program.ts';

/** The last line that runs on Node 20. */
const NODE_MODULE_VERSION = '11.14.0';
const JAVA_MODULE = 'org.testcontainers:testcontainers-kafka:2.0.5';

/** Returns the project that has `@testcontainers/kafka`. */
export function installNodeModule(): Promise<string> {
  return cachedDirectory(`testcontainers-${NODE_MODULE_VERSION}`, async (cwd) => {
    const dependencies = {
      '@testcontainers/kafka': NODE_MODULE_VERSION,
      testcontainers: NODE_MODULE_VERSION,
    };
    await writeFile(join(cwd, 'package.json'), JSON.stringify({ dependencies }));
    await runProgram('npm', ['install', '--ignore-scripts', '--no-audit', '--no-fund'], {
      cwd,
      timeoutMs: 600_000,
    });
  });
}

export function compileJavaModuleTest() {
  return compileProgram(join(import.meta.dirname, 'KafkaModules.java'), CURRENT_KAFKA, [
    'kafka-clients',
    JAVA_MODULE,
  ]);
}

if (process.argv[1] === import.meta.filename) {
  await installNodeModule();
  await compileJavaModuleTest();
}
