import { hasSecret } from '../hide-arguments.ts';

/** The application's arguments are here too, and it names its secrets as it pleases. */
const SECRET_NAME = /(passw(or)?d|secret|token|(api|access|secret|private)[-_.]?key)=/i;
const URL_PASSWORD = /(?<=:\/\/[^\s/:@]*:)[^\s/]+(?=@)/g;

const quote = (word: string): string =>
  /^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", `'\\''`)}'`;

function hide(word: string, previous = ''): string {
  if (/^-[^=]+$/.test(previous) && SECRET_NAME.test(`${previous}=`) && !word.startsWith('--'))
    return 'SECRET';
  if (!hasSecret(previous === '--sasl-user' ? `${previous} ${word}` : word) && !SECRET_NAME.test(word))
    return word.replace(URL_PASSWORD, 'SECRET');
  return word.replace(/(?<!^--(override|sasl-user))=.*/s, '=SECRET');
}

/** For a POSIX shell. It goes into reports, so it leaves out passwords. */
export function repeatCommand(args: readonly string[]): string {
  return ['odradek', 'check', ...args.map((word, index) => hide(word, args[index - 1]))].map(quote).join(' ');
}
