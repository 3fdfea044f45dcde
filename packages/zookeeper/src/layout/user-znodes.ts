// Kafka's layout: /config/users/NAME holds a config whose keys are SCRAM mechanisms.
import { parseFields } from './json.ts';

export const USERS_PATH = '/config/users';

export function userPath(name: string): string {
  return `${USERS_PATH}/${userZnodeName(name)}`;
}

/** Percent-encoded as in Kafka. So are "." and "..", which Kafka leaves for ZooKeeper to refuse. */
function userZnodeName(name: string): string {
  const escaped = /^\.\.?$/.test(name) ? /\./g : /[!'()*~]/g;
  return encodeURIComponent(name).replace(
    escaped,
    (mark) => `%${mark.charCodeAt(0).toString(16).toUpperCase()}`,
  );
}

/** Undefined for a znode that names no user, such as the <default> of Kafka's quotas. */
export function decodeUserName(znodeName: string): string | undefined {
  try {
    const name = decodeURIComponent(znodeName);
    return userZnodeName(name) === znodeName ? name : undefined;
  } catch {
    return undefined;
  }
}

/** The user that a notification in /config/changes is about, if any. */
export function decodeUserChange(data: Buffer): string | undefined {
  const znodeName = /^users\/(.+)$/.exec(String(parseFields(data).entity_path))?.[1];
  return znodeName === undefined ? undefined : decodeUserName(znodeName);
}
