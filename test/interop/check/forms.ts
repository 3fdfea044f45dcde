import { join } from 'node:path';
import { compileProgram } from '../../../scripts/kafka/classpath.ts';
import { javaArguments } from '../../../scripts/kafka/jvm.ts';
import { installPythonPackages } from '../clients/install.ts';

const APPLICATIONS = join(import.meta.dirname, 'applications');

/** Each gives the command that runs its application, without the form. */
export const CLIENTS = {
  kafkajs: async () => [process.execPath, join(APPLICATIONS, 'service.js')],
  'confluent-kafka': async () => [
    'env',
    `PYTHONPATH=${await installPythonPackages()}`,
    'python3',
    join(APPLICATIONS, 'service.py'),
  ],
  java: async () => ['java', ...javaArguments(await compileProgram(join(APPLICATIONS, 'Service.java')), [])],
};

const atLeastOnce = { input: 'orders', output: 'invoices', match: 'json:id' } as const;
const exactlyOnce = { ...atLeastOnce, expect: 'exactly-once' } as const;
const alone = { output: 'invoices', expect: 'exactly-once' } as const;

/** How each is checked, and for one with a planted fault, the cause that must be named. */
export const FORMS = {
  correct: { options: atLeastOnce },
  transactional: { options: exactlyOnce },
  producer: { options: alone },
  'commit-first': { options: atLeastOnce, cause: /committed before its output was stored/ },
  'auto-commit': { options: atLeastOnce, cause: /committed before its output was stored/ },
  'unawaited-send': {
    options: atLeastOnce,
    cause: /committed before its output was stored|never sent again|took it for a repeat/,
  },
  'acks-1': { options: atLeastOnce, cause: /acks=1/ },
  'no-idempotence': { options: alone, cause: /without idempotence/ },
  'offsets-outside-transaction': { options: exactlyOnce, cause: /outside the transaction/ },
};
