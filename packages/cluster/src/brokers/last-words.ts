import { closeSync, fstatSync, openSync, readSync } from 'node:fs';

const TAIL_BYTES = 16 * 1024;

function readTail(path: string, fromPosition: number): string {
  const file = openSync(path, 'r');
  try {
    const position = Math.max(fromPosition, fstatSync(file).size - TAIL_BYTES);
    const tail = Buffer.alloc(TAIL_BYTES);
    return tail.toString('utf8', 0, readSync(file, tail, 0, TAIL_BYTES, position));
  } finally {
    closeSync(file);
  }
}

function reasonIn(line: string): string | undefined {
  if (line.startsWith('odradek: ')) return line.slice('odradek: '.length);
  if (/^\w*Error\b/.test(line)) return line;
  if (!line.startsWith('{"level":"error"')) return undefined;
  const { msg, err } = JSON.parse(line) as { msg?: string; err?: { message?: string } };
  return err?.message ?? msg;
}

/** Why a broker says that it exited. It goes into the error, since a temporary log file is soon gone. */
export function lastWords(logFile: string, fromPosition: number): string | undefined {
  try {
    const lines = readTail(logFile, fromPosition).split(/\r?\n/);
    return reasonIn(lines.findLast((line) => reasonIn(line) !== undefined) ?? '');
  } catch {
    return undefined;
  }
}
