import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { ROOT } from './support.ts';

export interface Example {
  readonly language: string;
  /** `file:line`. */
  readonly place: string;
  readonly code: string;
}

/** The fenced blocks of a Markdown file. */
export function readExamples(file: string): Example[] {
  const text = readFileSync(join(ROOT, file), 'utf8');
  return Array.from(text.matchAll(/^( *)```(\w*).*\n([^]*?)^\1```/gm), ({ 2: language, 3: code, index }) => ({
    language,
    place: `${file}:${text.slice(0, index).split('\n').length}`,
    code,
  }));
}

/** One for each line, with continuations joined and comments dropped. */
export function commandsIn({ code }: Example): string[] {
  return code
    .replaceAll('\\\n', ' ')
    .split('\n')
    .map((line) => line.replace(/(^|\s)#\s.*/, '').trim())
    .filter(Boolean);
}
