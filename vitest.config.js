import { defineConfig } from 'vitest/config';

/** Suites that start real processes run one file at a time, so that they do not starve each other. */
const processSuite = (name) => ({
  test: {
    name,
    include: [`test/${name}/**/*.test.ts`],
    fileParallelism: false,
    testTimeout: 120_000,
    hookTimeout: 300_000,
    sequence: { groupOrder: 1 },
  },
});

export default defineConfig({
  test: {
    projects: [
      {
        test: {
          name: 'unit',
          include: ['packages/*/src/**/*.test.ts', 'scripts/**/*.test.ts'],
          testTimeout: 60_000,
          isolate: false,
          setupFiles: ['test/support/seed-properties.ts'],
        },
      },
      ...['integration', 'abuse', 'interop', 'package', 'docker', 'browser'].map(processSuite),
    ],
  },
});
