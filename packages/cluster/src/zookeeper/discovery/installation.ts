import { existsSync, readdirSync } from 'node:fs';
import { delimiter, join, resolve } from 'node:path';

const DEBIAN_JAR = '/usr/share/java/zookeeper.jar';
const DEBIAN_LOGGER_JAR = '/usr/share/java/slf4j-simple.jar';

export type Installation =
  { readonly java: string; readonly classpath: string } | { readonly missing: string };

function findJava({ JAVA_HOME, PATH = '' }: NodeJS.ProcessEnv): string | undefined {
  const name = process.platform === 'win32' ? 'java.exe' : 'java';
  const directories = [...(JAVA_HOME ? [join(JAVA_HOME, 'bin')] : []), ...PATH.split(delimiter)];
  return directories.map((directory) => resolve(directory, name)).find((path) => existsSync(path));
}

function classpathIn(home: string): string[] {
  // Apache's archive, Homebrew, and the layout of Debian and of ZooKeeper 3.4.
  const directories = ['lib', 'libexec', '.']
    .map((name) => resolve(home, name))
    .filter((path) => existsSync(path));
  const holdsServer = (directory: string): boolean =>
    readdirSync(directory).some((name) => /^zookeeper(-\d.*)?\.jar$/.test(name));
  if (!directories.some(holdsServer)) return [];
  return [...directories.map((directory) => join(directory, '*')), resolve(home, 'conf')];
}

/** ZOOKEEPER_HOME if it is set, or else Debian's package. */
export function findInstallation(environment = process.env): Installation {
  const home = environment.ZOOKEEPER_HOME;
  const debian = existsSync(DEBIAN_JAR) ? [DEBIAN_JAR, DEBIAN_LOGGER_JAR] : [];
  const classpath = home ? classpathIn(home) : debian;
  if (classpath.length === 0) {
    return {
      missing: home
        ? `ZOOKEEPER_HOME (${home}) holds no ZooKeeper jar`
        : 'ZooKeeper is not installed (apt install zookeeper, or set ZOOKEEPER_HOME)',
    };
  }
  const java = findJava(environment);
  return java
    ? { java, classpath: classpath.join(delimiter) }
    : { missing: 'there is no java in JAVA_HOME or on the PATH' };
}
