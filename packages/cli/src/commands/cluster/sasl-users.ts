import type { SaslOptions } from '@odradek/cluster';
import { decodeText, UserError } from '@odradek/platform';
import { readInput } from '../admin/common/input-file.ts';

/** `name=password`, taken as typed, or a name alone. */
function parseUser(text: string): [name: string, password: string | null] {
  const separator = text.indexOf('=');
  const name = (separator < 0 ? text : text.slice(0, separator)).trim();
  // `alice:secret` must not become a user whose name is printed.
  if (!/^[^\s:]+$/.test(name)) {
    throw new UserError(
      'A SASL user is given as name=password, or by a name alone, with no space or colon in it.',
    );
  }
  return [name, separator < 0 ? null : text.slice(separator + 1).trim()];
}

export async function readSaslUsers(
  flags: readonly string[],
  file: string | undefined,
): Promise<SaslOptions | undefined> {
  if (flags.length === 0 && file === undefined) return undefined;
  const text = file === undefined ? '' : decodeText(await readInput(file));
  const lines = text.split(/\r?\n/).filter((line) => !/^\s*(#|$)/.test(line));
  const users = [...lines, ...flags].map(parseUser);
  if (users.length === 0)
    throw new UserError(`${String(file)} names no user. Give one name=password a line.`);
  const repeated = users.find(([name], index) => users.findIndex(([other]) => other === name) < index);
  if (repeated) throw new UserError(`User ${repeated[0]} is given twice.`);
  return { users: Object.fromEntries(users) };
}
