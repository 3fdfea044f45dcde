// A password is never an argument, since other users of the machine can read those.
import { createInterface } from 'node:readline';
import { Writable } from 'node:stream';
import { decodeText, UserError } from '@odradek/platform';
import { readInput } from '../common/input-file.ts';

export async function readPassword(user: string, path = '-'): Promise<string> {
  const password = path === '-' && process.stdin.isTTY ? await prompt(user) : await readLine(path);
  if (password === '') throw new UserError('The password is empty');
  return password;
}

async function readLine(path: string): Promise<string> {
  const [line = '', ...rest] = decodeText(await readInput(path)).split(/[\r\n]/);
  if (rest.join('').trim() !== '' || line.includes('\0'))
    throw new UserError('The password must be one line of text');
  // Windows' echo adds one, and nobody could then log in.
  if (line !== line.trim())
    throw new UserError(
      'The password begins or ends with a space: remove it, or type the password at the prompt',
    );
  return line;
}

async function prompt(user: string): Promise<string> {
  const noEcho = new Writable({ write: (_chunk, _encoding, done) => done() });
  const terminal = createInterface({ input: process.stdin, output: noEcho, terminal: true, historySize: 0 });
  const lines = terminal[Symbol.asyncIterator]();
  const ask = async (question: string): Promise<string> => {
    process.stderr.write(question);
    const line = await lines.next();
    process.stderr.write('\n');
    if (line.done) throw new UserError('No password was given');
    return line.value;
  };
  try {
    const password = await ask(`New password for ${user}: `);
    if ((await ask('Again: ')) !== password) throw new UserError('The two passwords differ');
    return password;
  } finally {
    terminal.close();
  }
}
