// A properties file, and properties on the command line.
import { decodeText, messageOf, UserError } from '@odradek/platform';
import { lazyLibrary } from '@odradek/protocol';
import type * as PropertiesFile from 'properties-file';

const propertiesFile = lazyLibrary('properties-file') as () => typeof PropertiesFile;

type Properties = Record<string, string>;

const BACKSLASH_ADVICE =
  'a backslash starts an escape in a properties file, so write a path with / or with \\\\';

/** A line that may be quoted in a message: any other may hold a password. */
const PATH_LINE = /^\s*(?:log\.dirs?|[\w.-]+\.(?:location|dir|file))[\s=:]/;

/** The line that sets the log directories, if it has a backslash that was meant to separate folders. */
function findEscapedDirectories(text: string): string | undefined {
  const lines: string[] = text.match(/^[ \t]*log\.dirs?[\s=:](?:\\(?:\r\n|[^])|.)*/gm) ?? [];
  return lines.find((line) => /\\[\p{L}\d._]/u.test(line.replaceAll(/\\(?:\\|u[\da-fA-F]{4})/g, '')));
}

/** Java's .properties format, in the encodings that editors save. */
export function parsePropertiesFile(path: string, content: Buffer): Properties {
  const text = decodeText(content);
  if (text.includes('\0')) throw new UserError(`${path} is not a text file`);
  // Java drops the backslashes of C:\kafka\logs without a word, and the logs land somewhere else.
  const windowsPath =
    /^[^#!\n\r]*?\b[A-Za-z]\\?:\\[^\\\s].*/m.exec(text)?.[0] ?? findEscapedDirectories(text);
  if (windowsPath) {
    const place = PATH_LINE.test(windowsPath)
      ? `"${windowsPath.trim().replaceAll(/\s+/g, ' ')}"`
      : `line ${text.slice(0, text.indexOf(windowsPath)).split(/\r\n?|\n/).length}`;
    throw new UserError(`${path}, ${place}: ${BACKSLASH_ADVICE}`);
  }
  const { getProperties } = propertiesFile();
  try {
    return getProperties(text);
  } catch (error) {
    throw new UserError(`${path}: ${messageOf(error).replaceAll(/ '[^]*'|\.$/g, '')}; ${BACKSLASH_ADVICE}`);
  }
}

export function parseOverrides(overrides: readonly string[]): Properties {
  return Object.fromEntries(
    overrides.map((override) => {
      const separator = override.indexOf('=');
      if (separator < 1) throw new UserError(`Invalid override "${override}": it must be key=value`);
      return [override.slice(0, separator).trim(), override.slice(separator + 1)];
    }),
  );
}
