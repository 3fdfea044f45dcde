import js from '@eslint/js';
import { defineConfig } from 'eslint/config';
import globals from 'globals';
import tseslint from 'typescript-eslint';

/** A package imports only from those before it. */
const LAYERS = [
  'protocol',
  'platform',
  'rpc',
  'metadata',
  'storage',
  'zookeeper',
  'zookeeper-embedded',
  'controller',
  'replication',
  'coordinator',
  'broker',
  'client',
  'observer',
  'cluster',
  'dashboard',
  'cli',
  'simulator',
];
/** These get all I/O, time and randomness from `platform`, so that they can run from a seed. */
const DETERMINISTIC = LAYERS.slice(LAYERS.indexOf('rpc'), LAYERS.indexOf('client') + 1);
const TESTS = ['**/*.test.ts', '**/test-support/**', 'test/**'];
const IO_EXCEPTIONS = ['packages/zookeeper/src/adapter/**', 'packages/*/src/process/**'];

const PAGE = 'packages/dashboard/src/page/**/*.{ts,tsx}';

const viaPlatform = 'I/O, time and randomness come through @odradek/platform.';

const layeringPatterns = (name) => [
  {
    group: LAYERS.slice(LAYERS.indexOf(name)).map((later) => `@odradek/${later}`),
    message: 'A package imports only from the packages above it in docs/architecture.md.',
  },
  {
    regex: `^@odradek/[^/]+/|\\.\\./(${LAYERS.join('|')})/src/`,
    message: 'Import another package through its index.ts.',
  },
];

const ioPatterns = [
  {
    regex: '^(node:(?!(assert/strict|buffer|path|crypto)$).*|ws|pino|prom-client|node-zookeeper-client)$',
    message: viaPlatform,
  },
  {
    group: ['node:crypto'],
    importNamePattern: '^(random|generate|getRandom|default$)',
    message: viaPlatform,
  },
  { group: ['@odradek/platform'], importNamePattern: '^(createNode|node[A-Z])', message: viaPlatform },
];

const ioRules = {
  'no-restricted-globals': [
    'error',
    ...[
      'setTimeout',
      'setInterval',
      'setImmediate',
      'performance',
      'process',
      'fetch',
      'crypto',
      'console',
    ].map((name) => ({ name, message: viaPlatform })),
  ],
  'no-restricted-properties': [
    'error',
    { object: 'Date', property: 'now', message: viaPlatform },
    { object: 'Math', property: 'random', message: viaPlatform },
    { object: 'AbortSignal', property: 'timeout', message: viaPlatform },
  ],
  'no-restricted-syntax': [
    'error',
    { selector: 'NewExpression[callee.name="Date"][arguments.length=0]', message: viaPlatform },
  ],
};

const pageRules = {
  'no-restricted-syntax': [
    'error',
    {
      selector: ':matches(Identifier, JSXIdentifier)[name=/(innerHTML|outerHTML|AdjacentHTML)$/i]',
      message: 'Any client can choose a name or a record, so the page shows them as text, never as markup.',
    },
  ],
};

export default defineConfig(
  { ignores: ['dist', '.cache'] },
  js.configs.recommended,
  { languageOptions: { globals: globals.node }, rules: { eqeqeq: 'error' } },
  {
    files: ['**/*.ts', '**/*.tsx'],
    ignores: TESTS,
    extends: [tseslint.configs.strictTypeChecked],
    languageOptions: { parserOptions: { projectService: true } },
    rules: {
      '@typescript-eslint/explicit-module-boundary-types': 'error',
      '@typescript-eslint/switch-exhaustiveness-check': [
        'error',
        { considerDefaultExhaustiveForUnions: true },
      ],
      '@typescript-eslint/restrict-template-expressions': [
        'error',
        { allowNumber: true, allowBoolean: true },
      ],
      '@typescript-eslint/no-confusing-void-expression': ['error', { ignoreArrowShorthand: true }],
      '@typescript-eslint/no-unused-vars': ['error', { argsIgnorePattern: '^_', ignoreRestSiblings: true }],
    },
  },
  { files: TESTS.map((pattern) => [pattern, '**/*.ts']), extends: [tseslint.configs.recommended] },
  LAYERS.map((name) => ({
    files: [`packages/${name}/**/*.ts`],
    rules: { 'no-restricted-imports': ['error', { patterns: layeringPatterns(name) }] },
  })),
  { files: [PAGE], languageOptions: { globals: globals.browser }, rules: pageRules },
  DETERMINISTIC.map((name) => ({
    files: [`packages/${name}/**/*.ts`],
    ignores: [...TESTS, ...IO_EXCEPTIONS],
    rules: {
      ...ioRules,
      'no-restricted-imports': ['error', { patterns: [...layeringPatterns(name), ...ioPatterns] }],
    },
  })),
);
