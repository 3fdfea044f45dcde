// Rewrites the generated parts of docs/ from the code. With --check it only reports those that are out of date.
import { readFileSync, writeFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { format, resolveConfig } from 'prettier';
import { openApiDocument } from '@odradek/cluster';
import { aclTables } from './acl-tables.ts';
import { apiTables } from './api-tables.ts';
import { configTables } from './config-tables.ts';
import { operationTables } from './operation-tables.ts';

const PAGES = {
  'configuration.md': configTables(),
  'apis.md': apiTables(),
  'security.md': aclTables(),
  'http-api.md': operationTables(),
};

async function update(name: string, rewrite: (current: string) => string): Promise<void> {
  const path = fileURLToPath(new URL(`../../docs/${name}`, import.meta.url));
  const current = readFileSync(path, 'utf8');
  const expected = await format(rewrite(current), { ...(await resolveConfig(path)), filepath: path });
  if (expected === current) return;
  if (process.argv.includes('--check')) {
    console.error(`docs/${name} is out of date: run "npm run docs"`);
    process.exitCode = 1;
  } else {
    writeFileSync(path, expected);
  }
}

for (const [name, tables] of Object.entries(PAGES)) {
  await update(name, (current) =>
    current.replaceAll(
      /(<!-- generated: ([\w-]+) -->)[^]*?(<!-- end -->)/g,
      (_all, start: string, key: string, end: string) => {
        const table = tables[key];
        if (table === undefined) throw new Error(`docs/${name} asks for an unknown table, ${key}`);
        return `${start}\n\n${table}\n\n${end}`;
      },
    ),
  );
}
const openApi = JSON.stringify(await openApiDocument());
await update('openapi.json', () => openApi);
